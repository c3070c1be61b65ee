"""`field-test drill`: test the package's error messages."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from field_test.cli import options


def drill(
    context: Context,
    config: options.ConfigOption = None,
    agent: Annotated[
        list[str] | None,
        Option(
            "--agent",
            metavar="NAME[:MODEL]",
            help="As for `run`, or stub:follows-hints to spend nothing. Repeatable.",
        ),
    ] = None,
    drill: Annotated[list[str] | None, Option("--drill", metavar="NAME", help="Only this drill. Repeatable.")] = None,
    arm: Annotated[
        list[str] | None, Option("--arm", metavar="NAME", help="Only full, no-hints or generic. Repeatable.")
    ] = None,
    persona: Annotated[
        str | None, Option("--persona", metavar="NAME", help="A built-in persona or a Markdown file.")
    ] = None,
    fixture: Annotated[str | None, Option("--fixture", metavar="NAME", help="A built-in project or a folder.")] = None,
    rounds: Annotated[int | None, Option("--rounds", metavar="N", help="Rounds of each drill in each arm.")] = None,
    timeout: options.Timeout = None,
    source: options.Source = None,
    jobs: options.Jobs = None,
    sandbox: options.Sandbox = None,
    max_cost: options.MaxCost = None,
    max_attempt_cost: options.MaxAttemptCost = None,
    max_attempts: options.MaxAttempts = None,
    results: options.Results = None,
    keep: options.Keep = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Try each drill for real and show its messages. Launch no agent.")
    ] = False,
    as_json: options.Json = False,
) -> int:
    """Do your error messages help an agent repair its mistake?"""
    from field_test.cli import output
    from field_test.workflows.drill.plan import plan_drills
    from field_test.workflows.drill.printing import DrillProgress, print_messages, print_report
    from field_test.workflows.drill.run import run_drills

    flags = options.flags_of(context, "dry_run")
    out = output.for_people(as_json)
    plan = plan_drills(config or Path(), flags, launches=not dry_run)
    drilled = run_drills(plan, DrillProgress(out, output.err), launches=not dry_run)
    if dry_run:
        print_messages(out, drilled.report)
    print_report(out, drilled.report, drilled.folder)
    if as_json:
        output.print_json(out.redactor.record(drilled.report.model_dump()))
    return drilled.report.exit_code
