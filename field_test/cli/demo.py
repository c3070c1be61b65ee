"""`field-test demo`: the three verdicts on an example package."""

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
    from field_test.report.terminal import print_summary
    from field_test.workflows.demo import acts, shared_session
    from field_test.workflows.new_run import execute_in

    kept = results or Path(tempfile.mkdtemp(prefix="field-test-demo-"))
    surprises = []
    with tempfile.TemporaryDirectory() as folder:
        all_acts = list(acts(Path(folder), kept, sandbox))
        with shared_session(all_acts, progress(steps=False)) as session:
            for number, act in enumerate(all_acts, 1):
                out.line((f"{number}. {act.title}", "bold"))
                concluded = execute_in(session, act.plan)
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
