"""`field-test merge`: one verdict from the shards of a run."""

from typing import Annotated

from typer import Argument

from field_test.cli import options


def merge(
    shards: Annotated[list[str], Argument(metavar="RUN...", help="The runs that were made with --shard.")],
    config: options.ConfigOption = None,
    results: options.Results = None,
    as_json: options.Json = False,
) -> int:
    """Join the shards of a run, and give one verdict."""
    from field_test.cli import output
    from field_test.store import runs
    from field_test.workflows import merge as workflow

    folder = runs.results_folder(config, results)
    found = [runs.find(shard, folder) for shard in shards]
    return output.finish(workflow.merge(found, folder), as_json)
