"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

ConfigOption = Annotated[
    Path | None, Option("--config", "-c", metavar="FILE", help="The config. Default: field-test.toml.")
]
Results = Annotated[
    Path | None, Option("--results", metavar="DIR", help="Where runs are kept. Default: results/ beside the config.")
]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else, on stdout.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Attempts at once.")]
Sandbox = Annotated[str | None, Option("--sandbox", metavar="MODE", help="auto, bwrap or process.")]
Source = Annotated[
    str | None,
    Option(
        "--source",
        metavar="SOURCE",
        help="A folder, an archive, git:REF, published[@V] or any. With several subjects, KIND=SOURCE.",
    ),
]
Timeout = Annotated[str | None, Option("--timeout", metavar="TIME", help="For one attempt: 15m, 90s.")]
Keep = Annotated[bool, Option("--keep", help="Keep dependency folders in the stored projects.")]
Fixtures = Annotated[
    list[str] | None, Option("--fixture", metavar="NAME", help="A built-in project or a folder. Repeatable.")
]
Scenarios = Annotated[list[str] | None, Option("--scenario", metavar="NAME", help="Only this scenario. Repeatable.")]
Arms = Annotated[list[str] | None, Option("--arm", metavar="NAME", help="Only this arm. Repeatable.")]
RunArgument = Annotated[str, Argument(metavar="RUN", help="A run's folder, its id, or latest.")]
Agents = Annotated[
    list[str] | None,
    Option(
        "--agent",
        metavar="NAME[:MODEL]",
        help="claude, codex, gemini, opencode, copilot, qwen, mini, stub:NAME or your own. Repeatable.",
    ),
]
AgentCommand = Annotated[
    str | None,
    Option("--agent-cmd", metavar="COMMAND", help="A shell command as the agent. The prompt is on its stdin."),
]
Provider = Annotated[
    str | None,
    Option("--provider", metavar="NAME", help="Whose API --agent-cmd calls: anthropic, openai or gemini."),
]
Rounds = Annotated[int | None, Option("--rounds", metavar="N", help="Audited rounds wanted for each cell.")]
MaxCost = Annotated[float | None, Option("--max-cost", metavar="USD", help="Stop launching at this cost.")]
MaxAttemptCost = Annotated[
    float | None, Option("--max-attempt-cost", metavar="USD", help="End an attempt at this cost.")
]
MaxAttempts = Annotated[int | None, Option("--max-attempts", metavar="N", help="Stop launching at this many attempts.")]


def flags_of(context: Context, *others: str) -> dict[str, Any]:
    """Return the values that a command hands on to its workflow: all but --config, --json and `others`."""
    return {name: value for name, value in context.params.items() if name not in ("config", "as_json", *others)}
