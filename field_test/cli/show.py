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
    from field_test.cli.output import err, out, print_text
    from field_test.errors import GateError
    from field_test.gate.summary import assess, summarise
    from field_test.report import listing, terminal
    from field_test.store import atomic, runs

    folder = runs.results_folder(config, results)
    if run is None:
        found = []
        for path in reversed(runs.run_folders(folder)):
            try:
                found.append((stored := runs.load(path), summarise(stored)))
            except GateError as error:
                err.line(("warning: ", "yellow"), str(error))
        if as_json:
            print_text(atomic.as_json([summary.model_dump() for _, summary in found]))
        else:
            listing.print_runs(out, folder, found)
        return 0
    for path in (Path(run).resolve(), folder / run):
        if (path / "scorecard.json").is_file():
            run, attempt = str(path.parents[1]), f"{path.parent.name}/{path.name}"
            break
    stored = runs.load(runs.find(run, folder))
    if attempt is not None:
        card = stored.card(attempt)
        if as_json:
            print_text(atomic.as_json(card.model_dump()))
        else:
            listing.print_attempt(out, stored, card)
    elif as_json:
        print_text(atomic.as_json(summarise(stored).model_dump()))
    else:
        assessed = assess(stored)
        listing.print_attempts(out, stored, assessed.summary)
        terminal.print_summary(out, assessed)
    return 0
