from field_test.cli import options


def rescore(
    run: options.RunArgument,
    config: options.ConfigOption = None,
    results: options.Results = None,
    as_json: options.Json = False,
) -> int:
    """Apply the current checks to a stored run, with no agent."""
    from field_test.cli import output
    from field_test.store import runs
    from field_test.workflows import rescore as workflow

    rescored = workflow.rescore(
        runs.find(run, runs.results_folder(config, results)), config, results, output.progress(as_json)
    )
    out = output.err if as_json else output.out
    for name, why in rescored.carried.items():
        out.line(f"check '{name}' is unchanged and keeps its result. To be judged again, it {why}")
    for name, why in rescored.unjudged.items():
        out.line((f"check '{name}' could not be judged: ", "yellow"), f"it {why}")
    return output.finish(rescored.concluded, as_json)
