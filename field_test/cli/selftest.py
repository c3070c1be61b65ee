"""`field-test selftest`: try the user's gate with the stubs."""

from pathlib import Path

from typer import Context

from field_test.cli import options


def selftest(
    context: Context,
    config: options.ConfigOption = None,
    fixture: options.Fixtures = None,
    scenario: options.Scenarios = None,
    arm: options.Arms = None,
    source: options.Source = None,
    timeout: options.Timeout = None,
    jobs: options.Jobs = None,
    sandbox: options.Sandbox = None,
    results: options.Results = None,
    as_json: options.Json = False,
) -> int:
    """Run the stubs against your gate, spending no tokens."""
    from field_test.cli import output
    from field_test.workflows.printing.selftest import print_selftest
    from field_test.workflows.selftest import run_selftest

    flags = options.flags_of(context)
    tested = run_selftest(config or Path(), flags, output.progress(as_json, scorecards=False))
    out = output.for_people(as_json)
    if as_json:
        output.print_json(out.redactor.tree(tested.as_document()))
    print_selftest(out, tested)
    return tested.exit_code
