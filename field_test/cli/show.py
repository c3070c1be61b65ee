"""`field-test show`: read the stored runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from field_test.cli import options


def show(
    run: Annotated[
        str | None, Argument(metavar="[RUN]", help="A run's folder, its id, or latest; or an attempt's folder.")
    ] = None,
    attempt: Annotated[
        str | None, Argument(metavar="[ATTEMPT]", help="Its number in the run's list, or its folder's name.")
    ] = None,
    config: options.ConfigOption = None,
    results: options.Results = None,
    as_json: options.Json = False,
) -> int:
    """List the stored runs, or show a run or an attempt."""
    from field_test.cli.lookup import find_run
    from field_test.store import runs

    folder = runs.results_folder(config, results)
    if run is None:
        _list_runs(folder, as_json)
        return 0
    for path in (Path(run).resolve(), folder / run):
        if (path / "scorecard.json").is_file():  # an attempt's folder names its run too
            _show_attempt(find_run(str(path.parents[1]), folder), f"{path.parent.name}/{path.name}", as_json)
            return 0
    if attempt is None:
        _show_run(find_run(run, folder), as_json)
    else:
        _show_attempt(find_run(run, folder), attempt, as_json)
    return 0


def _list_runs(results: Path, as_json: bool) -> None:
    """List the runs, newest first. One that cannot be read gets a warning, and hides no other."""
    from field_test.cli import output
    from field_test.errors import GateError
    from field_test.report import listing
    from field_test.store import runs
    from field_test.verdict.summary import summarise

    found = []
    for folder in reversed(runs.run_folders(results)):
        try:
            stored = runs.load(folder)
            found.append((stored, summarise(stored)))
        except GateError as error:
            output.warn(str(error))
    if as_json:
        output.print_json([summary.model_dump() for _, summary in found])
    else:
        listing.print_runs(output.out, results, found)


def _show_run(folder: Path, as_json: bool) -> None:
    from field_test.cli import output
    from field_test.report import listing, terminal
    from field_test.store import runs
    from field_test.verdict.summary import assess, summarise

    stored = runs.load(folder)
    if as_json:
        output.print_json(summarise(stored).model_dump())
        return
    assessed = assess(stored)
    listing.print_attempts(output.out, stored, assessed.summary)
    terminal.print_summary(output.out, assessed)


def _show_attempt(folder: Path, attempt: str, as_json: bool) -> None:
    from field_test.cli import output
    from field_test.report import listing
    from field_test.store import runs

    stored = runs.load(folder)
    card = stored.card(attempt)
    if as_json:
        output.print_json(card.model_dump())
    else:
        listing.print_attempt(output.out, stored, card)
