from pathlib import Path

from field_test.cli import options


def selftest(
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
    from field_test.report import terminal, words
    from field_test.report.console import Piece
    from field_test.store import atomic
    from field_test.workflows.selftest import run_selftest

    flags = {
        "fixture": fixture,
        "scenario": scenario,
        "arm": arm,
        "source": source,
        "timeout": timeout,
        "jobs": jobs,
        "sandbox": sandbox,
    }
    tested = run_selftest(config or Path(), {**flags, "results": results}, output.progress(as_json, scorecards=False))
    stored, summary = tested.concluded.stored, tested.concluded.summary
    out = output.err if as_json else output.out
    if as_json:
        output.print_text(atomic.as_json(out.redactor.tree(tested.as_document())))
    if summary.reason:
        terminal.print_summary(out, tested.concluded)
        return tested.exit_code
    axes = [axis for axis in words.varying(stored.run.cells) if axis != "agent"]
    rows: list[list[Piece]] = [
        [
            ("✓", "green") if row.behaved else ("✗", "red"),
            row.cell.agent,
            *(getattr(row.cell, axis) for axis in axes),
            row.expected,
            row.actual,
        ]
        for row in tested.rows
    ]
    out.line()
    out.table(["", "stub", *axes, "expected", "actual"], rows)
    for stub, why in tested.not_applicable.items():
        out.line((f"  –  {stub} does not apply: {why}", "dim"))
    for row in tested.rows:
        if not row.behaved:
            out.line()
            out.line((f"{row.cell.agent}: ", "bold"), row.hint)
            if row.card:
                terminal.print_scorecard(out, words.cell_name(row.cell, axes), row.card, in_full=False)
    out.line()
    if tested.never_failed:
        out.line(("No stub made these checks fail, so they are unproven: ", "yellow"), ", ".join(tested.never_failed))
    if misbehaved := sum(not row.behaved for row in tested.rows):
        out.line(
            (f"SELFTEST FAILED (exit {tested.exit_code})", "bold red"),
            f"  {misbehaved} of {len(rows)} did not behave as expected",
        )
    else:
        out.line(("SELFTEST PASSED", "bold green"), f"  all {len(rows)} behaved as expected. {words.STUBS_ARE_SCRIPTS}")
    out.line(("  results  ", "dim"), words.near(stored.folder))
    return tested.exit_code
