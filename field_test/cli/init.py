from pathlib import Path
from typing import Annotated

from typer import Option

from field_test.cli import options


def init(
    config: options.ConfigOption = None,
    ecosystem: Annotated[
        str | None, Option("--ecosystem", metavar="NAME", help="npm or pypi, where the folder has both.")
    ] = None,
) -> int:
    """Write a config from the package in this folder."""
    from field_test.cli.output import err, out
    from field_test.config.files import DEFAULT_NAME
    from field_test.workflows import init as workflow

    path = config or Path()
    path = path / DEFAULT_NAME if path.is_dir() else path
    written = workflow.init(path, ecosystem)
    for warning in written.warnings:
        err.line(("warning: ", "yellow"), warning)
    out.line(("Wrote ", "bold"), f"{path} for {written.name}")
    out.line(("  docs    ", "dim"), ", ".join(written.docs))
    out.line(("  agents  ", "dim"), ", ".join(written.agents) or "none found; `field-test doctor` says how to get one")
    out.line("Next: fill in the checks, then `field-test selftest`, then `field-test run`.")
    return 0
