"""`field-test run`: start the gate, resume it, or show its plan."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from field_test.cli import options


def run(
    context: Context,
    config: options.ConfigOption = None,
    agent: options.Agents = None,
    agent_cmd: options.AgentCommand = None,
    provider: options.Provider = None,
    persona: Annotated[
        list[str] | None, Option("--persona", metavar="NAME", help="A built-in persona or a Markdown file. Repeatable.")
    ] = None,
    fixture: options.Fixtures = None,
    scenario: options.Scenarios = None,
    arm: options.Arms = None,
    baseline: Annotated[
        bool, Option("--baseline", help="Add an arm without the docs, named no-docs, to see what they add.")
    ] = False,
    rounds: options.Rounds = None,
    timeout: options.Timeout = None,
    source: options.Source = None,
    jobs: options.Jobs = None,
    sandbox: options.Sandbox = None,
    max_cost: options.MaxCost = None,
    max_attempt_cost: options.MaxAttemptCost = None,
    max_attempts: options.MaxAttempts = None,
    fail_fast: Annotated[bool, Option("--fail-fast", help="Stop launching once the verdict is settled.")] = False,
    against: Annotated[
        str | None, Option("--against", metavar="RUN", help="Run only what changed since RUN, and compare.")
    ] = None,
    shard: Annotated[
        str | None, Option("--shard", metavar="I/N", help="Run only this share of the cells, from 1.")
    ] = None,
    scheduler: Annotated[
        str | None, Option("--scheduler", metavar="ADDRESS", help="Run attempts on this Dask cluster.")
    ] = None,
    results: options.Results = None,
    keep: options.Keep = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the cells and what each agent would get. Launch nothing.")
    ] = False,
    resume: Annotated[str | None, Option("--resume", metavar="RUN", help="Run what a stored run still lacks.")] = None,
    as_json: options.Json = False,
) -> int:
    """Run the gate."""
    from field_test.cli import output
    from field_test.errors import GateError
    from field_test.workflows import gate

    flags = options.flags_of(context, "resume", "dry_run", "against")
    if resume is not None:
        if dry_run or against:
            raise GateError(
                "--resume goes with neither --dry-run nor --against. `field-test show RUN` says what a run has"
            )
        from field_test.workflows.resume import resume as resume_run

        concluded = resume_run(resume, config, flags, output.progress(as_json))
        return output.finish(concluded, as_json)
    plan = gate.plan_from(config or Path(), flags)
    if dry_run:
        from field_test.cli.dry_run import show_plan

        show_plan(plan, as_json)
        return 0
    concluded = gate.execute(plan, output.progress(as_json), against=against)
    return output.finish(concluded, as_json)
