"""Each agent's tool calls in one vocabulary: what was run, read, fetched or changed."""

import json
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from field_test.reading.shell import Invocation, links
from field_test.reading.symptoms import Kind, hint
from field_test.records.trajectory import ToolCall, ToolResult, Trajectory
from field_test.text import mentions, strip_escapes

_LOOKING = frozenset(
    "cat head tail less more nl bat ls tree find grep rg wc stat file pwd which command type test [ [[ echo printf "  # noqa: SIM905
    "cd jq sort uniq cut diff true false exit export set sed awk curl wget".split()
)
_LOOKING_VERBS = frozenset(
    {"view", "info", "show", "ls", "list", "why", "status", "diff", "log", "help", "freeze", "index"}
)
_CHANGING_FLAGS = {"sed": {"-i"}, "find": {"-delete", "-exec"}, "curl": {"-o", "-O", "-X", "-d", "--data", "--output"}}
_ASKING_FLAGS = frozenset({"--help", "-h", "--version", "-V"})
_READ_TOOLS = (
    *("read", "read_file", "glob", "grep", "grep_search", "list", "ls", "list_directory"),
    *("webfetch", "web_fetch", "websearch", "web_search", "google_web_search"),
)
_NEUTRAL_TOOLS = ("todo", "write_todos", "toolsearch", "update_topic")
_COMPLAINTS: tuple[Kind, ...] = ("error", "missing-program")
_FETCH_NOTHING = frozenset({"cd", "pwd", "echo", "printf", "true", "false", "exit"})

Purpose = tuple[str, str | None]  # a program and its subcommand


def is_install(run: Invocation) -> bool:
    """Whether it installs packages, by any package manager."""
    return run.use is not None and run.use.installs


def complaint_in(output: str) -> str:
    """Return the output from its first line that looks like an error, or else its end."""
    found = hint(output, *_COMPLAINTS)
    text = output[output.find(found.line) :] if found else output[-1000:]
    if text.startswith("Exit code "):  # Claude Code's own first line
        text = text.partition("\n")[2]
    return text.strip()[:2000]


def only_looks(run: Invocation) -> bool:
    """Whether it reads or asks, and changes nothing."""
    if run.program == "wget":  # saves what it fetches
        return False
    if run.program in _LOOKING:
        return not run.flags & _CHANGING_FLAGS.get(run.program, set())
    if run.flags & _ASKING_FLAGS:
        return True
    return (run.use is not None or run.program == "git") and run.subcommand in _LOOKING_VERBS


def purpose(run: Invocation) -> Purpose:
    """Say what a command is for, whatever its arguments. Installing is one purpose, by any package manager."""
    if is_install(run):
        return "install", None
    if run.subcommand == "run":
        return run.program, " ".join(run.arguments[:2])
    return run.program, run.subcommand


@dataclass(frozen=True)
class Action:
    """One tool call with its result."""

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
        """The commands that do more than look."""
        return [run for run in self.runs if not only_looks(run)]

    @property
    def culprit(self) -> Invocation | None:
        """The command that made a line fail: the one that the error names, or else the last."""
        return max(reversed(self.doing), key=self._mentions, default=None)

    def _mentions(self, run: Invocation) -> int:
        """Count the words of a command that the error repeats."""
        words = {run.program, run.subcommand or run.program, *run.flags}
        error = self.error
        return sum(1 for word in words if mentions(error, word))

    @property
    def error(self) -> str:
        """The output from the first line that looks like an error. What precedes it is from commands that worked."""
        return complaint_in(self.output)

    @property
    def worked(self) -> list[Invocation]:
        """The commands that did their work. In a line that failed, they are those before the culprit."""
        doing = self.doing
        if self.failed and self.culprit:
            return doing[: doing.index(self.culprit)]
        return doing


@dataclass(frozen=True)
class Setback:
    """A command that failed, in its action, with the actions after it."""

    command: Invocation
    action: Action
    later: Sequence[Action]

    def worked_later(self) -> Iterator[Invocation]:
        return (run for action in self.later for run in action.worked)

    @property
    def replacement(self) -> Invocation | None:
        """The first command that then worked to the same end."""
        return next((run for run in self.worked_later() if purpose(run) == purpose(self.command)), None)


def setbacks(actions: Sequence[Action], *, with_looks: bool = False) -> Iterator[Setback]:
    """Yield each command that failed. `with_looks` adds one that only looks, such as curl, if it ran alone."""
    for index, action in enumerate(actions):
        alone = action.runs[0] if with_looks and len(action.runs) == 1 else None
        command = (action.culprit or alone) if action.failed else None
        if command:
            yield Setback(command, action, actions[index + 1 :])


def actions_of(trajectory: Trajectory, project: str) -> list[Action]:
    """List the tool calls that got a result. Paths are made relative to `project`."""
    actions = []
    for step, call, result in trajectory.calls():
        if result is None:
            continue
        if call.command is None:
            actions.append(_tool_action(step.step_id, call, result, project))
        else:
            actions.append(_shell_action(step.step_id, call.function_name, call.command, result, project))
    return actions


def _has_failed(result: ToolResult, output: str) -> bool:
    if result.extra.failed is None:
        return hint(output, *_COMPLAINTS) is not None
    return result.extra.failed


def _tool_action(step: int, call: ToolCall, result: ToolResult, project: str) -> Action:
    """Read a call of any tool but the shell."""
    output = strip_escapes(result.content)
    tool = call.function_name.lower()
    given = {key: value for key, value in call.arguments.items() if key not in ("description", "prompt")}
    text = f"{tool} {json.dumps(given, sort_keys=True)}"
    action = Action(step, call.function_name, text, output, _has_failed(result, output))
    if tool not in _READ_TOOLS:
        return replace(action, changes=not action.failed and not tool.startswith(_NEUTRAL_TOOLS))
    path = given.get("file_path") or given.get("filePath")
    if path and len(given) == 1:  # with an offset or a limit, it is only part of the file
        return replace(action, fetches=_inside(project, str(path)))
    return replace(action, fetches=str(given.get("url") or text))


def _shell_action(step: int, tool: str, command: str, result: ToolResult, project: str) -> Action:
    """Read a call of the shell."""
    output = strip_escapes(result.content)
    chain = links(command)
    runs = tuple(link.run for link in chain)
    action = Action(step, tool, " ".join(command.split()), output, _has_failed(result, output), runs)
    if result.extra.failed is None and not action.doing:  # a file that is shown may hold the word "error"
        action = replace(action, failed=False)
    if action.doing or any(path != "/dev/null" for link in chain for path in link.writes):
        return replace(action, changes=not action.failed or bool(action.worked))
    return replace(action, fetches=_fetched(action, project))


def _fetched(action: Action, project: str) -> str | None:
    """Name what a line that only looks is after: the file, if it prints just one, or else the line itself."""
    looks = [run for run in action.runs if run.program not in _FETCH_NOTHING]
    if not looks:
        return None
    files = [word for word in looks[0].arguments if word != "-n"]
    if len(looks) > 1 or looks[0].program != "cat" or len(files) != 1:
        return action.text
    earlier = action.runs[: action.runs.index(looks[0])]
    folders = [run.arguments[0] for run in earlier if run.program == "cd" and run.arguments]
    return _inside(project, posixpath.join(*folders, files[0]))


def _inside(project: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(project, path)).removeprefix(f"{project}/")
