"""What every wire format is read into: a `Prompt` from a request, and a `Reply` from its answer."""

import json
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

from field_test import limits
from field_test.records.model_call import Billing, Cause, Tokens
from field_test.relay.causes import cause_of
from field_test.text import clip

Json = dict[str, Any]
Speaker = Literal["system", "user", "model", "tool"]

_LONGEST_ERROR = 600
_TOOL_USE_OVERHEAD = 1000


@dataclass(frozen=True)
class Message:
    """One entry of a request's history. The model's own have no text, since its words are evidence of nothing."""

    speaker: Speaker
    text: str = ""
    call_id: str | None = None
    tool: str | None = None
    failed: bool | None = None


@dataclass(frozen=True)
class Prompt:
    """A request. `tools` are those that the agent would run, and not the provider."""

    model: str | None
    tools: frozenset[str]
    messages: tuple[Message, ...]

    def news(self) -> list[Message]:
        """List the tool results and user messages that follow the model's last turn."""
        new: list[Message] = []
        for message in self.messages:
            if message.speaker == "model":
                new.clear()
            elif message.speaker == "tool" or (message.speaker == "user" and message.text):
                new.append(message)
        return new


class StreamedText:
    """Text that arrives in pieces. A list of them would take some sixty bytes for each token."""

    def __init__(self) -> None:
        self._units = bytearray()  # UTF-16, so that an emoji whose halves come in two events is whole again

    def add(self, piece: str) -> None:
        self._units += piece.encode("utf-16-le", "surrogatepass")

    def __bool__(self) -> bool:
        return bool(self._units)

    def __str__(self) -> str:
        return self._units.decode("utf-16-le", "replace")


@dataclass
class ToolUse:
    """A call of a tool, whose arguments arrive as pieces of text."""

    id: str | None = None
    name: str = ""
    pieces: StreamedText = field(default_factory=StreamedText)

    def arguments(self) -> Json:
        """Parse the arguments. Any that are no JSON object are given as `input`."""
        text = str(self.pieces)
        try:
            parsed = json.loads(text or "{}")
        except (ValueError, RecursionError):
            return {"input": text}
        if isinstance(parsed, dict):
            return parsed
        return {"input": text}


class Reply:
    """A model's answer, filled in as it arrives. It keeps no more than `limits.MODEL_REPLY` of text.

    Blame rests on `read_ending` alone, which therefore takes any JSON without raising. The other two may raise.
    """

    def __init__(self) -> None:
        self.is_closed = False  # the closing event has come, or an answer that is not streamed
        self.is_finished = False  # the model has said all, though the stream has more to bring
        self.is_refusal = False
        self.error: str | None = None
        self.cause: Cause | None = None  # of the error
        self.model: str | None = None
        self.tokens: Tokens | None = None
        self.billing = Billing()
        self.text = StreamedText()
        self.reasoning = StreamedText()
        self.tool_uses: dict[Hashable, ToolUse] = {}
        self._room = limits.MODEL_REPLY

    def read_ending(self, event: Any) -> None:
        """Note whether an event, or an answer that is not streamed, is the last, an error or a refusal."""
        raise NotImplementedError

    def read_event(self, event: Json) -> None:
        """Take the content and the tokens from one event of a stream."""
        raise NotImplementedError

    def read_whole(self, answer: Json) -> None:
        """Take the content and the tokens from an answer that is not streamed."""
        self.read_event(answer)

    def fail(self, error: Any) -> None:
        """Note a provider's error object."""
        self.error = describe_error(error)
        self.cause = cause_of_error(error)

    def stop(self, reason: str) -> None:
        """Note the reason for which the answer stopped. One that is not in the table of causes is an ordinary end."""
        cause = cause_of([reason])
        if cause is Cause.REFUSED:
            self.is_refusal = True
        elif cause is not None and self.error is None:
            self.error = f"the provider stopped it as `{reason}`"
            self.cause = cause

    def bill(self, **terms: object) -> None:
        """Note the fields of `Billing` for which the answer has a value."""
        given = {name: value for name, value in terms.items() if value}
        if given:
            self.billing = self.billing.replace(**given)

    def name_model(self, name: object) -> None:
        if isinstance(name, str) and name:
            self.model = name[:200]

    def keep(self, pieces: StreamedText, text: object) -> None:
        """Add to the text, the reasoning or a tool's arguments, while there is room."""
        if isinstance(text, str) and text and self._room > 0:
            pieces.add(text[: self._room])
            self._room -= len(text)

    def use_tool(self, place: Hashable, id: object = None, name: object = None) -> ToolUse:
        """Return the tool call at this place in the answer, beginning it if it is new."""
        use = self.tool_uses.get(place, ToolUse())
        if place not in self.tool_uses and self._room > 0:
            self.tool_uses[place] = use
            self._room -= _TOOL_USE_OVERHEAD
        if id:
            use.id = str(id)[:200]
        if name:
            use.name = str(name)[:200]
        return use


@dataclass(frozen=True)
class Wire:
    """A wire format: the ends of the paths that speak it, and how to read each direction."""

    name: str
    routes: tuple[str, ...]
    read_prompt: Callable[[str, Json], Prompt]  # from the path and the body
    new_reply: Callable[[], Reply]


def text_of(content: Any) -> str:
    """Join the text of a string or of a list of parts. Images and their like have none."""
    if isinstance(content, str):
        return content
    texts = []
    for part in content or ():
        match part:
            case {"text": str(text)} | {"source": {"type": "text", "data": str(text)}} | str(text):
                texts.append(text)
    return "\n".join(texts)


def describe_error(error: Any) -> str:
    """Say in a line what a provider's error object holds: its codes, then its message."""
    codes, message = _parts_of(error)
    return clip(" ".join(": ".join([*codes, message]).split()), _LONGEST_ERROR)


def cause_of_error(error: Any) -> Cause | None:
    """Return the cause that a provider's error object gives, if it gives one."""
    codes, message = _parts_of(error)
    return cause_of(codes, message[:_LONGEST_ERROR])


def _parts_of(error: Any) -> tuple[list[str], str]:
    """Return an error's codes and its message."""
    match error:
        case [first, *_]:
            return _parts_of(first)
        case {"error": dict() | str() as inner}:
            return _parts_of(inner)
        case {"message": message}:
            codes = [error.get(key) for key in ("type", "code", "status")]
            if isinstance(error.get("metadata"), dict):  # OpenRouter's
                codes.append(error["metadata"].get("error_type"))
            return list(dict.fromkeys(str(code) for code in codes if code not in (None, "error"))), str(message)
    return [], str(error)


def read_openai_usage(reply: Reply, usage: Json, input_key: str, output_key: str) -> None:
    """Read the usage of either of OpenAI's formats, which differ only in these names, as any provider fills it in."""
    details = usage.get(f"{input_key}_details") or {}
    # xAI and Google count reasoning in the total alone, and bill it as output.
    unlisted = max(0, (usage.get("total_tokens") or 0) - usage[input_key] - usage[output_key])
    reasoning = (usage.get(f"{output_key}_details") or {}).get("reasoning_tokens")
    reply.tokens = Tokens(
        input=usage[input_key],
        cached=details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or usage.get("cached_tokens") or 0,
        cache_written=details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens") or 0,
        output=usage[output_key] + (unlisted if reasoning is None else min(unlisted, reasoning)),
    )
    if isinstance(usage.get("cost"), float) and not usage.get("is_byok"):  # with the user's own key, it is only a fee
        reply.bill(charged_usd=usage["cost"])
