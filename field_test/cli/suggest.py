"""`field-test suggest`: corrections learned from a stored run."""

from typing import Annotated

from typer import Option

from field_test.cli import options


def suggest(
    run: options.RunArgument = "latest",
    arms: Annotated[bool, Option("--arms", help="Print the corrections as arms to add to the config.")] = False,
    config: options.ConfigOption = None,
    results: options.Results = None,
    as_json: options.Json = False,
) -> int:
    """Learn corrections from commands that failed and then worked."""
    from dataclasses import asdict

    from field_test.cli import output
    from field_test.cli.lookup import find_run
    from field_test.errors import GateError
    from field_test.report.corrections import print_corrections, render_arms
    from field_test.store import runs
    from field_test.text import plural
    from field_test.verdict.corrections import learn

    stored = runs.load(find_run(run, runs.results_folder(config, results)))
    corrections, attempts = learn(stored)
    if not attempts:
        raise GateError(f"run {stored.run.id} has no tool calls to learn from. A plain command gives none")
    if as_json:
        output.print_json([{**asdict(correction), "advice": correction.advice} for correction in corrections])
    elif not corrections:
        out = output.err if arms else output.out  # with --arms, stdout may be appended to a config
        out.line(f"No failed command was followed by a working one, in {plural(attempts, 'attempt')}.")
    elif arms:
        output.print_text(render_arms(corrections))
    else:
        print_corrections(output.out, corrections)
    return 0
