"""`field-test rerun`: gate the published release as its build was gated."""

from typing import Annotated

from typer import Context, Option

from field_test.cli import options


def rerun(
    context: Context,
    run: options.RunArgument,
    version: Annotated[
        str | None, Option("--version", metavar="V", help="Default: the version that was gated.")
    ] = None,
    wait: Annotated[
        str, Option("--wait", metavar="TIME", help="How long to wait for the registry to have it.")
    ] = "10m",
    agent: options.Agents = None,
    agent_cmd: options.AgentCommand = None,
    provider: options.Provider = None,
    rounds: options.Rounds = None,
    timeout: options.Timeout = None,
    jobs: options.Jobs = None,
    sandbox: options.Sandbox = None,
    config: options.ConfigOption = None,
    results: options.Results = None,
    keep: options.Keep = False,
    as_json: options.Json = False,
) -> int:
    """Repeat a gated run against the published release."""
    from field_test.cli import output
    from field_test.cli.lookup import find_run
    from field_test.config.flags import flag_seconds
    from field_test.store import runs
    from field_test.workflows import rerun as workflow

    folder = find_run(run, runs.results_folder(config, results))
    flags = options.flags_of(context, "run", "version", "wait")
    seconds = flag_seconds("--wait", wait)
    concluded = workflow.rerun(folder, config, version, seconds, flags, output.progress(as_json))
    return output.finish(concluded, as_json)
