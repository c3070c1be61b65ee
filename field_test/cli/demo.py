from pathlib import Path
from typing import Annotated

from typer import Option

from field_test.cli import options


def demo(
    sandbox: options.Sandbox = None,
    results: Annotated[
        Path | None, Option("--results", metavar="DIR", help="Keep the runs here. Default: a new temp folder.")
    ] = None,
) -> int:
    """See all three verdicts on an example package. Needs no key."""
    import tempfile

    from field_test.cli.output import out, progress
    from field_test.gate.run import execute
    from field_test.report.terminal import print_summary
    from field_test.workflows.demo import acts

    kept = results or Path(tempfile.mkdtemp(prefix="field-test-demo-"))
    surprises = []
    with tempfile.TemporaryDirectory() as folder:
        for number, act in enumerate(acts(Path(folder), kept, sandbox), 1):
            out.line((f"{number}. {act.title}", "bold"))
            concluded = execute(act.plan, progress(steps=False))
            print_summary(out, concluded)
            out.line()
            if concluded.summary.verdict is not act.expected:
                surprises.append(f"{number} was {concluded.summary.verdict}, not {act.expected}")
    if surprises:
        out.line(("The demo did not come out as it should: ", "bold red"), "; ".join(surprises))
        return 2
    out.line(
        ("Pass, fail and inconclusive, each as it should be.", "bold"), " Next, in your own package: field-test init"
    )
    return 0
