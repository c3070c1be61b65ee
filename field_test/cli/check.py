"""`field-test check`: run the docs' own setup steps."""

from pathlib import Path
from typing import Annotated

from typer import Option

from field_test.cli import options


def check(
    config: options.ConfigOption = None,
    source: options.Source = None,
    release: Annotated[
        str | None,
        Option("--release", metavar="SOURCE", help="What a failure is compared with: published, any source, or none."),
    ] = None,
    follow: Annotated[
        list[str] | None, Option("--follow", metavar="DOC[#HEADING]", help="Where the steps are. Repeatable.")
    ] = None,
    fill: Annotated[
        list[str] | None, Option("--fill", metavar="BLANK=VALUE", help="What to put in a blank. Repeatable.")
    ] = None,
    ecosystem: Annotated[
        str | None, Option("--ecosystem", metavar="NAME", help="With no config: npm or pypi, where there are both.")
    ] = None,
    fixture: options.Fixtures = None,
    scenario: options.Scenarios = None,
    timeout: Annotated[str | None, Option("--timeout", metavar="TIME", help="For all steps: 15m, 90s.")] = None,
    sandbox: options.Sandbox = None,
    results: options.Results = None,
    junit: Annotated[Path | None, Option("--junit", metavar="FILE", help="Also write JUnit XML here.")] = None,
    as_json: options.Json = False,
) -> int:
    """Run your docs' own setup steps. Needs no config, key or tokens."""
    import os

    from field_test.cli import output
    from field_test.workflows.check import reports
    from field_test.workflows.check.printing import print_check
    from field_test.workflows.check.run import run_check
    from field_test.workflows.check.settings import CheckRequest

    request = CheckRequest(
        config=config,
        source=source,
        release=release,
        ecosystem=ecosystem,
        follow=follow or (),
        fill=fill or (),
        fixture=fixture or (),
        scenario=scenario or (),
        timeout=timeout,
        sandbox=sandbox,
        results=results,
    )
    out = output.for_people(as_json)
    # Only on a terminal: in a log, the first line is to be the one that is wrong.
    report, folder = run_check(request, output.progress(as_json, steps=output.err.console.is_terminal))
    print_check(out, report, folder)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for line in reports.annotations(report, Path(os.environ.get("GITHUB_WORKSPACE", "."))):
            out.console.out(line, highlight=False)  # the one place that speaks to the runner
    output.add_job_summary(reports.job_summary(report))
    if junit:
        try:
            junit.parent.mkdir(parents=True, exist_ok=True)
            junit.write_text(reports.junit(report), "utf-8")
        except OSError as error:  # no reason to withhold a verdict
            output.warn(f"cannot write {junit}: {error.strerror}")
    if as_json:
        output.print_json(report.model_dump())
    return report.exit_code
