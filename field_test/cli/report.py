"""`field-test report`: write a stored run's reports again."""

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
    from field_test.cli.lookup import find_run
    from field_test.report import ledger, words
    from field_test.store import runs
    from field_test.store.redaction import Redactor
    from field_test.workflows.conclude import conclude

    results_folder = runs.results_folder(config, results)
    folder = find_run(run, results_folder)
    concluded = conclude(folder, Redactor({}))
    out = output.for_people(as_json)
    for name in ("report.html", "SUMMARY.md", "junit.xml", "summary.json"):
        out.line(words.near(folder / name))
    if record:
        kept_in = results_folder if config or results else folder.parent
        runs.prepare_results(kept_in)
        is_new = ledger.record(concluded.stored, concluded.summary, kept_in)
        out.line("Recorded in " if is_new else "Already recorded in ", words.near(kept_in / runs.LEDGER))
    if as_json:
        output.print_text((folder / "summary.json").read_text("utf-8"))
    if show:
        import webbrowser

        webbrowser.open((folder / "report.html").as_uri())
    return 0
