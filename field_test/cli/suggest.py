from typing import Annotated

from typer import Option

from field_test.cli import options

_ARMS = """
# Added to the config, these test the corrections: run the gate, then `field-test compare no-help targeted`.
[[arms]]
name = "no-help"

[[arms]]
name = "targeted"
gate = false
prompt_append = [
{hints}
]

[[arms]]
name = "blanket"
gate = false
prompt_append = {blanket}
"""


def suggest(
    run: options.RunArgument = "latest",
    arms: Annotated[bool, Option("--arms", help="Print the corrections as arms to add to the config.")] = False,
    config: options.ConfigOption = None,
    results: options.Results = None,
    as_json: options.Json = False,
) -> int:
    """Learn corrections from commands that failed and then worked."""
    import json
    from dataclasses import asdict

    from field_test.analysis.corrections import learn
    from field_test.cli.output import err, out, print_text
    from field_test.errors import GateError
    from field_test.store import atomic, runs
    from field_test.text import inert, plural

    stored = runs.load(runs.find(run, runs.results_folder(config, results)))
    corrections, total = learn(stored)
    if not total:
        raise GateError(f"run {stored.run.id} has no tool calls to learn from. A plain command gives none")

    def toml(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    if as_json:
        print_text(atomic.as_json([{**asdict(one), "advice": one.advice} for one in corrections]))
    elif not corrections:
        (err if arms else out).line(f"No failed command was followed by a working one, in {plural(total, 'attempt')}.")
    elif arms:
        hints = "\n".join(
            f"  {{ text = {toml(inert(one.advice))}, keywords = {toml(one.keywords)} }}," for one in corrections
        )
        print_text(_ARMS.format(hints=hints, blanket=toml(inert("\n\n".join(one.advice for one in corrections)))))
    else:
        for one in corrections:
            out.line((f"{one.command}: ", "bold"), one.evidence)
            out.line(f"  {one.advice}", (f"  keywords: {', '.join(one.keywords)}", "dim"))
        out.line(("Mend the docs if they are wrong. To test these as advice in the prompt: --arms", "dim"))
    return 0
