"""`field-test rescore`: judge a stored run by today's checks."""

from field_test.cli import options


def rescore(
    run: options.RunArgument,
    config: options.ConfigOption = None,
    results: options.Results = None,
    as_json: options.Json = False,
) -> int:
    """Apply the current checks to a stored run, with no agent."""
    from field_test.cli import output
    from field_test.cli.lookup import find_run
    from field_test.store import runs
    from field_test.workflows import rescore as workflow

    folder = find_run(run, runs.results_folder(config, results))
    rescored = workflow.rescore(folder, config, results, output.progress(as_json))
    out = output.for_people(as_json)
    for name, why in rescored.carried.items():
        out.line(f"check '{name}' is unchanged and keeps its result. To be judged again, it {why}")
    for name, why in rescored.unjudged.items():
        out.line((f"check '{name}' could not be judged: ", "yellow"), f"it {why}")
    return output.finish(rescored.concluded, as_json)
