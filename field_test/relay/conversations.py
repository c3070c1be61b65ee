"""Telling an agent's own conversation from its subagents' and from side calls, by what the requests hold."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from field_test.records.model_call import Role
from field_test.relay.wire.base import Prompt, Speaker
from field_test.text import digest

# A header that only a subagent's request has, and the header that says which subagent it is.
_SUBAGENT_HEADERS = {
    "x-claude-code-agent-id": "x-claude-code-agent-id",  # Claude Code
    "x-openai-subagent": "thread-id",  # Codex, whose subagents inherit the history and the tools
    "x-parent-session-id": "x-session-id",  # opencode
}


def subagent_of(headers: Iterable[tuple[str, str]]) -> str | None:
    """Name the subagent that made a request, if its CLI says so."""
    given = {name.lower(): value for name, value in headers}
    for mark, identity in _SUBAGENT_HEADERS.items():
        if mark in given:
            return given.get(identity, given[mark])
    return None


@dataclass
class ModelConversation:
    """The calls that continue one another."""

    number: int
    role: Role
    offers_tools: bool
    size: tuple[int, int] = (0, 0)  # of its largest request: the model's turns, then characters


class Conversations:
    """Sorts requests into conversations.

    One that offers tools is known by its first user message. It is the agent's own if it is the first, or has the
    same tools, as after a summary; otherwise it is a subagent's. One that offers none is known by its system prompt,
    and is a side call. But where no request offers tools, the agent does without, and the longest is its own.
    """

    def __init__(self) -> None:
        self._known: dict[Hashable, ModelConversation] = {}
        self._main_tools: set[frozenset[str]] = set()
        self._longest: ModelConversation | None = None
        self.has_tools = False

    def place(self, prompt: Prompt | None, subagent: str | None) -> ModelConversation:
        """Find a request's conversation. One that could not be read may be the agent's own, and counts as such."""
        if prompt is None:
            return self._get("unread", Role.MAIN, offers_tools=False)
        if not prompt.tools and not self._awaits_results(prompt):
            return self._place_without_tools(prompt)
        self.has_tools = True
        if subagent is not None:
            return self._get(("subagent", subagent), Role.SUBAGENT, offers_tools=True)
        is_main = not self._main_tools or prompt.tools in self._main_tools
        role = Role.MAIN if is_main else Role.SUBAGENT
        conversation = self._get(("opening", _first(prompt, "user")), role, offers_tools=True)
        if conversation.role is Role.MAIN and prompt.tools and not _may_be_a_form(prompt):
            self._main_tools.add(prompt.tools)
        return conversation

    def role_of(self, conversation: ModelConversation | None) -> Role:
        """Give a conversation's role by all that has been seen so far."""
        if conversation is None:
            return Role.SIDE
        if conversation is self._longest and not self.has_tools:
            return Role.MAIN
        return conversation.role

    def _awaits_results(self, prompt: Prompt) -> bool:
        """Say whether a request only brings results to a conversation, as when an agent asks for a last word."""
        speakers = {message.speaker for message in prompt.news()}
        return speakers == {"tool"} and ("opening", _first(prompt, "user")) in self._known

    def _place_without_tools(self, prompt: Prompt) -> ModelConversation:
        conversation = self._get(("system", _first(prompt, "system")), Role.SIDE, offers_tools=False)
        turns = sum(message.speaker == "model" for message in prompt.messages)
        characters = sum(len(message.text) for message in prompt.messages)
        conversation.size = max(conversation.size, (turns, characters))
        if self._longest is None or conversation.size > self._longest.size:
            self._longest = conversation
        return conversation

    def _get(self, key: Hashable, role: Role, offers_tools: bool) -> ModelConversation:
        return self._known.setdefault(key, ModelConversation(len(self._known) + 1, role, offers_tools))


def _may_be_a_form(prompt: Prompt) -> bool:
    """Say whether a request may offer its one tool only to get a structured answer, such as a title."""
    return len(prompt.tools) == 1 and all(message.speaker in ("system", "user") for message in prompt.messages)


def _first(prompt: Prompt, speaker: Speaker) -> str:
    """Return the digest of a speaker's first message."""
    for message in prompt.messages:
        if message.speaker == speaker and message.text:
            return digest(message.text)
    return ""
