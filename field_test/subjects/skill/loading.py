"""Whether a skill's body reached the agent. A CLI lists its name and description anyway, so those show nothing."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from field_test.agents.transcript import Transcript
from field_test.reading.front_matter import SkillText
from field_test.reading.listings import bare, has_words
from field_test.records.trajectory import ToolCall, Trajectory
from field_test.subjects.skill.archive import MAIN
from field_test.text import strip_escapes

_OPENING = 10  # lines
_LEAST_TELLING = 30  # characters; less might be any command's output
_LONGEST_LINE = 500  # file readers cut longer ones
_FILLED_IN = ("$ARGUMENTS", "${CLAUDE_", "!`", *(f"${digit}" for digit in range(10)))  # by Claude Code, as it loads
# Each CLI's tool for loading a skill, with the argument that names it. Codex reads the file.
_SKILL_TOOLS = {"Skill": "skill", "activate_skill": "name", "skill": "name"}
_SILENT_READER = "read_file"  # Gemini CLI's, whose events leave out what it has read
_SUBAGENT_TOOLS = ("collab_tool_call", "invoke_agent", "task")  # Claude Code alone reports a subagent's own calls
# Why it cannot be told, each with what to do.
_NO_RELAY = (
    "the relay did not see what the agent's model was sent, so nothing shows whether it loaded the skill. "
    "The command must take its provider's address from the variable that the gate sets"
)
_NO_ANSWER = "the agent ended before its model had answered, so the skill was put before none. See its stderr.log"
_NO_RIPGREP = "the skill tool of opencode needs ripgrep, and could not get it. Install ripgrep, so that `rg` is on PATH"
_NOT_LISTED = (
    "no request told the model that there is such a skill. "
    "The agent must read a project's .agents/skills or .claude/skills, with no argument that turns skills off"
)
_UNSEEN_SUBAGENT = (
    "a subagent may have loaded the skill, which only the relay would see. Give the agent an API key, with the relay on"
)


@dataclass(frozen=True)
class Sought:
    """What a skill is known by in one attempt."""

    name: str
    opening: Sequence[str]
    told: str = ""  # the prompt, the persona and the replies
    hidden_by: Sequence[str] = ()  # its own settings that ask a CLI not to list it


@dataclass(frozen=True)
class Loading:
    """Whether a skill was loaded, and how that shows. `loaded` is None where it cannot be seen."""

    loaded: bool | None
    detail: str
    was_offered: bool = True  # False where no model is known to have had the choice
    is_the_agents_fault: bool = False  # its program could not have loaded any skill


def opening_of(text: SkillText, known: str, common: Collection[str]) -> list[str]:
    """Pick the first lines of the body that an agent could have from nowhere else.

    It has the description and the `known` text anyway, and may find the `common` lines in the project. Of a body that
    has little more, only the file itself tells, front matter and all.
    """
    known = "".join(f"{known}{text.front_matter}".split())
    body = [line for line in text.body.splitlines() if not any(mark in line for mark in _FILLED_IN)]
    own = (line for line in _plain_lines(body) if line not in known and line not in common and has_words(line))
    opening = list(islice(own, _OPENING))
    if sum(map(len, opening)) >= _LEAST_TELLING:
        return opening
    return [*_plain_lines(text.front_matter.splitlines()), *islice(_plain_lines(body), _OPENING)]


def holds_in_order(shown: str, opening: Sequence[str]) -> bool:
    """Whether a text has all these lines, whole and in their order. The hits of a search have gaps, or a prefix."""
    lines = _plain_lines(strip_escapes(shown).splitlines())
    return all(line in lines for line in opening)  # each `in` goes on from where the last one stopped


def loading_of(skill: Sought, transcript: Transcript) -> Loading:
    """Weigh an attempt's tool calls, and the text that reached its model or a subagent's."""
    how = _how_loaded(skill, transcript)
    if how:
        return Loading(True, how)
    trajectory = transcript.trajectory
    if not transcript.has_tool_calls and not transcript.saw_every_request:
        return Loading(None, _NO_RELAY, was_offered=False)
    if not any(step.source == "agent" for step in trajectory.steps):
        return Loading(None, _NO_ANSWER, was_offered=False)
    refusal = _refusal(skill.name, trajectory)
    if refusal and "ripgrep" in refusal:
        return Loading(None, _NO_RIPGREP, is_the_agents_fault=True)
    if refusal:
        return Loading(False, refusal)
    if transcript.saw_every_request and not _was_listed(skill, transcript):
        if skill.hidden_by:
            return Loading(
                False, f"no model was told of the skill, which hides itself by {' and '.join(skill.hidden_by)}"
            )
        return Loading(None, _NOT_LISTED, is_the_agents_fault=True)
    has_delegated = any(call.function_name in _SUBAGENT_TOOLS for _, call, _ in trajectory.calls())
    if has_delegated and not transcript.saw_every_request:
        return Loading(None, _UNSEEN_SUBAGENT)
    return Loading(False, f"the body of {MAIN} never reached the agent")


def _how_loaded(skill: Sought, transcript: Transcript) -> str | None:
    calls = list(_successful_calls(transcript.trajectory))
    for call in calls:
        if _asks_for(call, skill.name):
            return f"the agent loaded it with its tool {call.function_name}"
    if any(holds_in_order(piece, skill.opening) for piece in transcript.shown()):
        return f"the body of {MAIN} reached the agent"
    if transcript.saw_every_request:
        return None
    for call in calls:
        path = str(call.arguments.get("file_path"))
        if call.function_name == _SILENT_READER and path.endswith(f"skills/{skill.name}/{MAIN}"):
            return f"the agent opened {MAIN} with its tool {call.function_name}"
    return None


def _refusal(name: str, trajectory: Trajectory) -> str | None:
    """Say what the agent was answered, if it did ask for the skill."""
    for _, call, result in trajectory.calls():
        if result and _asks_for(call, name):
            answer = " ".join(result.content.split())[:300]
            return f"the agent asked for it, and its tool {call.function_name} answered: {answer}"
    return None


def _was_listed(skill: Sought, transcript: Transcript) -> bool:
    """Whether a model was sent the skill's name at all, other than by the gate."""
    echoes = [line.strip() for line in skill.told.splitlines() if skill.name in line]
    for piece in transcript.shown():
        if any(skill.name in line and not any(echo in line for echo in echoes) for line in piece.splitlines()):
            return True
    return False


def _asks_for(call: ToolCall, name: str) -> bool:
    argument = _SKILL_TOOLS.get(call.function_name)
    asked = str(call.arguments.get(argument or "")).strip().removeprefix("/")
    return argument is not None and asked.rpartition(":")[2] == name  # a plugin's is PLUGIN:NAME


def _successful_calls(trajectory: Trajectory) -> Iterator[ToolCall]:
    """Yield the calls that their CLI says went well. The relay's own trajectory often cannot say."""
    for _, call, result in trajectory.calls():
        if result and result.extra.failed is False:
            yield call


def _plain_lines(lines: Iterable[str]) -> Iterator[str]:
    """Strip lines of their numbers and of all spacing, and drop those that leaves empty."""
    for line in lines:
        plain = bare(line[: 4 * _LONGEST_LINE], may_be_a_hit=False)[:_LONGEST_LINE]
        if plain:
            yield plain
