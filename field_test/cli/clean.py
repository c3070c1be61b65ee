"""`field-test clean`: delete old runs."""

from typing import Annotated

from typer import Option

from field_test.cli import options


def clean(
    older_than: Annotated[
        str | None, Option("--older-than", metavar="TIME", help="Delete runs older than this: 30d.")
    ] = None,
    keep: Annotated[int | None, Option("--keep", metavar="N", min=0, help="Keep the newest N runs.")] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    config: options.ConfigOption = None,
    results: options.Results = None,
) -> int:
    """Delete old runs, by age or by count. Asks first."""
    from field_test.cli.output import out
    from field_test.config.flags import flag_seconds
    from field_test.errors import GateError
    from field_test.report.words import near
    from field_test.store import runs
    from field_test.text import plural
    from field_test.workflows import clean as workflow

    if older_than is None and keep is None:
        raise GateError("say which runs to delete: --older-than 30d, --keep 10, or both")
    age = None
    if older_than is not None:
        age = flag_seconds("--older-than", older_than, needs_unit=True)
    outdated = workflow.outdated(runs.results_folder(config, results), age, keep)
    if not outdated:
        out.line("Nothing to delete.")
        return 0
    for folder in outdated:
        out.line(f"  {near(folder)}")
    if not yes and not _confirm(f"Delete {plural(len(outdated), 'run')}?"):
        out.line("Nothing was deleted.")
        return 0
    in_use = workflow.delete(outdated)
    kept = [f" {folder.name} is in use and stays." for folder in in_use]
    out.line(f"Deleted {plural(len(outdated) - len(in_use), 'run')}.", *kept)
    return 0


def _confirm(question: str) -> bool:
    import sys

    from field_test.cli.output import err
    from field_test.errors import GateError

    err.console.print(f"{question} [y/N] ", end="")
    answer = sys.stdin.readline()
    if not answer:
        raise GateError("no answer came, so nothing was deleted. --yes deletes without asking")
    return answer.strip().lower() in ("y", "yes")
