from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from field_test.cli import options


def compare(
    base: Annotated[str, Argument(metavar="BASE", help="RUN, RUN:ARM, or an arm of the run that --run names.")],
    new: Annotated[str, Argument(metavar="NEW", help="The same, for the other side.")],
    run: Annotated[str, Option("--run", metavar="RUN", help="The run that bare arm names belong to.")] = "latest",
    first_try: Annotated[bool, Option("--first-try", help="Decide by the first-try rate, not the docs rate.")] = False,
    markdown: Annotated[bool, Option("--markdown", help="Print Markdown.")] = False,
    html: Annotated[
        Path | None, Option("--html", metavar="FILE", help="Also write a page with an interval plot.")
    ] = None,
    config: options.ConfigOption = None,
    results: options.Results = None,
    as_json: options.Json = False,
) -> int:
    """Say whether a change really helped: two runs, or two arms."""
    from functools import cache

    from field_test.analysis import compare as analysis
    from field_test.cli import output
    from field_test.errors import GateError
    from field_test.report import comparison
    from field_test.report.markdown import render_comparison
    from field_test.store import atomic, runs

    folder, load = runs.results_folder(config, results), cache(runs.load)

    def side(reference: str) -> analysis.Side:
        name, _, arm = reference.rpartition(":")
        for where, which in ((reference, None), (name, arm)):
            if where == "latest" or (where and runs.lookup(where, folder)):
                return analysis.Side(load(runs.find(where, folder)), which)
        stored = load(runs.find(run, folder))
        if all(cell.arm != reference for cell in stored.run.cells):
            arms = ", ".join(dict.fromkeys(cell.arm for cell in stored.run.cells))
            raise GateError(f"'{reference}' is neither a run in {folder} nor an arm of run {stored.run.id} ({arms})")
        return analysis.Side(stored, reference)

    compared = analysis.compare(side(base), side(new), "first-try" if first_try else "docs")
    if html:
        from field_test.report import html as page

        atomic.write(html, page.render_comparison(compared))
    if as_json or markdown:
        output.print_text(atomic.as_json(compared.model_dump()) if as_json else render_comparison(compared) + "\n")
    else:
        comparison.print_comparison(output.out, compared, with_exit_code=True)
    output.add_job_summary(render_comparison(compared))
    return compared.exit_code
