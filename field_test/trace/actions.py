"""Each agent's tool calls in one vocabulary: what was run, read, fetched or changed."""

import json
import posixpath
import re
from dataclasses import dataclass, replace

from field_test.records.trajectory import ToolCall, ToolResult, Trajectory
from field_test.text import strip_escapes
from field_test.trace.shell import Invocation, invocations

_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun", "pip", "uv", "poetry"})
_LOOKING = frozenset(
    "cat head tail less more nl bat ls tree find grep rg wc stat file pwd which command type test [ [[ echo printf "  # noqa: SIM905
    "cd jq sort uniq cut diff true false exit export set sed awk curl wget".split()
)
_LOOKING_VERBS = frozenset(
    {"view", "info", "show", "ls", "list", "why", "status", "diff", "log", "help", "freeze", "index"}
)
_CHANGING_FLAGS = {"sed": {"-i"}, "find": {"-delete", "-exec"}, "curl": {"-o", "-O", "-X", "-d", "--data", "--output"}}
_ASKING_FLAGS = frozenset({"--help", "-h", "--version", "-V"})
_WRITES = re.compile(r"(?<![0-9&])>>?\s*(?!&|/dev/null)[^\s>]")
_READ_TOOLS = re.compile(
    r"read|read_file|glob|grep|grep_search|list|ls|list_directory|web_?fetch|(google_)?web_?search"
)
_NEUTRAL_TOOLS = re.compile(r"todo\w*|write_todos|toolsearch|update_topic")
# For a CLI that does not say whether a command failed.
_SOUNDS_FAILED = re.compile(
    r"^(npm )?(error|ERROR|Error)\b|^[\w .-]+: error: |: (command )?not found$|^Traceback ", re.MULTILINE
)


def is_install(run: Invocation) -> bool:
    verbs = run.arguments[1:2] if run.program == "uv" and run.subcommand == "pip" else (run.subcommand,)
    return run.program in _MANAGERS and bool({"install", "i", "add"} & set(verbs))


def only_looks(run: Invocation) -> bool:
    if run.program in _LOOKING:
        return run.program != "wget" and not run.flags & _CHANGING_FLAGS.get(run.program, set())
    return bool(run.flags & _ASKING_FLAGS) or (run.program in (*_MANAGERS, "git") and run.subcommand in _LOOKING_VERBS)


def purpose(run: Invocation) -> tuple[str, str | None]:
    """What a command is for, whatever its arguments. Installing is one purpose, by any package manager."""
    if is_install(run):
        return "install", None
    return run.program, " ".join(run.arguments[:2]) if run.subcommand == "run" else run.subcommand


@dataclass(frozen=True)
class Action:
    step: int
    tool: str
    text: str  # the same for the same call
    output: str
    failed: bool
    runs: tuple[Invocation, ...] = ()
    changes: bool = False
    fetches: str | None = None  # the file, address or question, if it only looks

    @property
    def doing(self) -> list[Invocation]:
        return [run for run in self.runs if not only_looks(run)]

    @property
    def culprit(self) -> Invocation | None:
        """Of a line that failed, the command that did: the one that the error names, or else the last."""

        def mentions(run: Invocation) -> int:
            words = {run.program, run.subcommand or run.program, *run.flags}
            return sum(bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", self.error)) for word in words)

        return max(reversed(self.doing), key=mentions, default=None)

    @property
    def error(self) -> str:
        """From the first line that looks like one: what stands before it is the output of commands that worked."""
        found = _SOUNDS_FAILED.search(self.output)
        text = self.output[self.output.rfind("\n", 0, found.start()) + 1 :] if found else self.output[-1000:]
        return re.sub(r"\AExit code \d+\n?", "", text).strip()[:2000]

    @property
    def worked(self) -> list[Invocation]:
        """In a line that failed, those before the culprit."""
        doing = self.doing
        return doing[: doing.index(self.culprit)] if self.failed and self.culprit else doing


def actions_of(trajectory: Trajectory, project: str) -> list[Action]:
    return [_action(step.step_id, call, result, project) for step, call, result in trajectory.calls() if result]


def _action(step: int, call: ToolCall, result: ToolResult, project: str) -> Action:
    output, tool = strip_escapes(result.content), call.function_name.lower()
    failed = bool(_SOUNDS_FAILED.search(output)) if result.extra.failed is None else result.extra.failed
    if call.command is None:
        given = {key: value for key, value in call.arguments.items() if key not in ("description", "prompt")}
        action = Action(step, call.function_name, f"{tool} {json.dumps(given, sort_keys=True)}", output, failed)
        if not _READ_TOOLS.fullmatch(tool):
            return replace(action, changes=not failed and not _NEUTRAL_TOOLS.fullmatch(tool))
        path = given.get("file_path") or given.get("filePath") if len(given) == 1 else None
        return replace(action, fetches=_inside(project, str(path)) if path else str(given.get("url") or action.text))
    runs = tuple(invocations(call.command))
    action = Action(step, call.function_name, " ".join(call.command.split()), output, failed, runs)
    if result.extra.failed is None and not action.doing:  # a file that is shown may hold the word "error"
        action = replace(action, failed=False)
    if action.doing or _WRITES.search(call.command):
        return replace(action, changes=not action.failed or bool(action.worked))
    looks = [run for run in runs if run.program not in ("cd", "pwd", "echo", "printf", "true", "false", "exit")]
    if (
        len(looks) == 1
        and looks[0].program == "cat"
        and len(files := [a for a in looks[0].arguments if a != "-n"]) == 1
    ):
        folders = [run.arguments[0] for run in runs[: runs.index(looks[0])] if run.program == "cd" and run.arguments]
        return replace(action, fetches=_inside(project, posixpath.join(*folders, files[0])))
    return replace(action, fetches=action.text if looks else None)


def _inside(project: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(project, path)).removeprefix(f"{project}/")
