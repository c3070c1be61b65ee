from typing import Annotated

from typer import Option

from field_test.cli import options


def report(
    run: options.RunArgument = "latest",
    record: Annotated[bool, Option("--record", help="Add the run to results/RESULTS.md.")] = False,
    show: Annotated[bool, Option("--open", help="Open report.html in a browser.")] = False,
    config: options.ConfigOption = None,
    results: options.Results = None,
    as_json: options.Json = False,
) -> int:
    """Write a run's reports again, or record it in the ledger."""
    from field_test.cli import output
    from field_test.gate.summary import conclude
    from field_test.report import ledger, words
    from field_test.store import runs
    from field_test.store.redaction import Redactor

    folder = runs.find(run, runs.results_folder(config, results))
    concluded = conclude(folder, Redactor({}))
    out = output.err if as_json else output.out
    for name in ("report.html", "SUMMARY.md", "junit.xml", "summary.json"):
        out.line(words.near(folder / name))
    if record:
        kept_in = runs.results_folder(config, results) if config or results else folder.parent
        runs.prepare_results(kept_in)
        is_new = ledger.record(concluded.stored, concluded.summary, kept_in)
        out.line("Recorded in " if is_new else "Already recorded in ", words.near(kept_in / runs.LEDGER))
    if as_json:
        output.print_text((folder / "summary.json").read_text("utf-8"))
    if show:
        import webbrowser

        webbrowser.open((folder / "report.html").as_uri())
    return 0
