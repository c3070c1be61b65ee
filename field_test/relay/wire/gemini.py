"""Google's generateContent format."""

import json
from collections.abc import Iterator
from typing import Any

from field_test.records.model_call import Tokens
from field_test.relay.wire.base import Json, Message, Prompt, Reply, Wire, text_of

_VERTEX_TIERS = {"ON_DEMAND_PRIORITY": "priority", "ON_DEMAND_FLEX": "flex"}


def read_prompt(path: str, body: Json) -> Prompt:
    instruction = _field(body, "systemInstruction", "system_instruction") or {}
    messages = [Message("system", text_of(instruction.get("parts")))]
    for content in body["contents"]:
        messages += _messages(content)
    tools = set()
    for tool in body.get("tools") or ():
        for function in _field(tool, "functionDeclarations", "function_declarations") or ():
            tools.add(function["name"])
    model = path.rpartition("/")[2].rpartition(":")[0]
    return Prompt(model, frozenset(tools), tuple(messages))


def _field(holder: Json, name: str, other_spelling: str) -> Any:
    """Get a field of a request, which Google takes in either spelling."""
    return holder.get(name) or holder.get(other_spelling)


def _messages(content: Json) -> Iterator[Message]:
    if content.get("role") == "model":
        yield Message("model")
        return
    for part in content["parts"]:
        result = _field(part, "functionResponse", "function_response")
        if result:
            yield _tool_message(result)
    yield Message("user", text_of(content["parts"]))


def _tool_message(result: Json) -> Message:
    response = result.get("response") or {}
    values = list(response.values())
    is_plain_text = len(values) == 1 and isinstance(values[0], str)
    text = values[0] if is_plain_text else json.dumps(response, ensure_ascii=False)
    failed = True if response.get("error") else None
    return Message("tool", text, call_id=result.get("id"), tool=result.get("name"), failed=failed)


class GeminiReply(Reply):
    """An answer of Gemini's API. Each event is shaped like a whole one. A blocked prompt has no `finishReason`."""

    def read_ending(self, event: Any) -> None:
        match event:
            case {"error": error} if error:
                self.fail(error)
            case {"promptFeedback": {"blockReason": str()}}:
                self.is_closed = True
                self.is_refusal = True
            case {"candidates": [{"finishReason": str(reason)}, *_]} if reason:
                self.is_closed = True
                self.stop(reason)

    def read_event(self, event: Json) -> None:
        self.name_model(event.get("modelVersion"))
        usage = event.get("usageMetadata") or {}
        if "promptTokenCount" in usage:
            self.tokens = Tokens(
                input=usage["promptTokenCount"] + usage.get("toolUsePromptTokenCount", 0),
                cached=usage.get("cachedContentTokenCount", 0),
                output=usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0),
            )
        self.bill(service_tier=usage.get("serviceTier") or _VERTEX_TIERS.get(usage.get("trafficType", "")))
        match event:
            case {"candidates": [{"groundingMetadata": {"webSearchQueries": list(queries)}}, *_]}:
                self.bill(web_searches=len(queries))
        match event:
            case {"candidates": [{"content": {"parts": parts}}, *_]}:
                for part in parts:
                    self._read_part(part)

    def _read_part(self, part: Json) -> None:
        self.keep(self.reasoning if part.get("thought") else self.text, part.get("text"))
        call = part.get("functionCall")
        if call:
            use = self.use_tool(len(self.tool_uses), call.get("id"), call["name"])
            self.keep(use.pieces, json.dumps(call.get("args") or {}))


WIRE = Wire("gemini", (":generateContent", ":streamGenerateContent"), read_prompt, GeminiReply)
