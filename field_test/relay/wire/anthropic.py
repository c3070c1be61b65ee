"""Anthropic's Messages format."""

import json
from collections.abc import Iterator
from typing import Any

from field_test.records.model_call import Tokens
from field_test.relay.wire.base import Json, Message, Prompt, Reply, Wire, text_of

_RUN_BY_THE_PROVIDER = ("web_search_", "web_fetch_", "code_execution_")


def read_prompt(path: str, body: Json) -> Prompt:
    messages = [Message("system", text_of(body.get("system")))]
    for message in body["messages"]:
        messages += _messages(message)
    return Prompt(body.get("model"), _tools(body), tuple(messages))


def _tools(body: Json) -> frozenset[str]:
    names = set()
    for tool in body.get("tools") or ():
        if not str(tool.get("type")).startswith(_RUN_BY_THE_PROVIDER):
            names.add(str(tool.get("name")))
    return frozenset(names)


def _messages(message: Json) -> Iterator[Message]:
    if message["role"] == "assistant":
        yield Message("model")
        return
    content = message["content"]
    for block in content:
        match block:
            case {"type": "tool_result"}:
                text = text_of(block.get("content"))
                yield Message("tool", text, call_id=block.get("tool_use_id"), failed=block.get("is_error"))
    yield Message("system" if message["role"] == "system" else "user", text_of(content))


class AnthropicReply(Reply):
    """An answer of Anthropic's Messages API. Tokens are counted in two events, and the later count wins."""

    def __init__(self) -> None:
        super().__init__()
        self._counts: Json = {}

    def read_ending(self, event: Any) -> None:
        match event:
            case {"type": "error"} | {"error": dict() | str()}:
                self.fail(event)
            case {"type": "message_stop"} | {"content": list()}:
                self.is_closed = True
        match event:
            case {"delta": {"stop_reason": str(reason)}} | {"stop_reason": str(reason)}:
                self.stop(reason)

    def read_event(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self.read_whole(event["message"])
            case "content_block_start":
                self._read_block(event["index"], event["content_block"])
            case "content_block_delta":
                self._read_delta(event["index"], event["delta"])
            case "message_delta":
                self._count(event.get("usage"))

    def read_whole(self, answer: Json) -> None:
        self.name_model(answer.get("model"))
        self._count(answer.get("usage"))
        for index, block in enumerate(answer.get("content") or ()):
            self._read_block(index, block)

    def _read_block(self, index: int, block: Json) -> None:
        if block["type"] == "text" and self.text:
            self.keep(self.text, "\n")
        self.keep(self.text, block.get("text"))
        self.keep(self.reasoning, block.get("thinking"))
        if block["type"] == "tool_use":
            use = self.use_tool(index, block.get("id"), block["name"])
            if block.get("input"):
                self.keep(use.pieces, json.dumps(block["input"]))

    def _read_delta(self, index: int, delta: Json) -> None:
        self.keep(self.text, delta.get("text"))
        self.keep(self.reasoning, delta.get("thinking"))
        if index in self.tool_uses:
            self.keep(self.tool_uses[index].pieces, delta.get("partial_json"))

    def _count(self, usage: Json | None) -> None:
        if not usage:
            return
        self._counts |= {name: value for name, value in usage.items() if value}
        passes = self._counts.get("iterations", ())  # of these, only the `message` ones are in the counts beside them
        self.tokens = _tokens(self._counts, *(one for one in passes if one["type"] == "compaction"))
        self.bill(
            service_tier=self._counts.get("service_tier"),
            speed=self._counts.get("speed"),
            web_searches=self._counts.get("server_tool_use", {}).get("web_search_requests"),
            advisors=[(one["model"], _tokens(one)) for one in passes if one["type"] == "advisor_message"],
        )


def _tokens(*usages: Json) -> Tokens:
    """Add up some counts. Anthropic's `input_tokens` leaves out the cache's share."""

    def total(name: str) -> int:
        return sum(usage.get(name) or 0 for usage in usages)

    cached = total("cache_read_input_tokens")
    written = total("cache_creation_input_tokens")
    by_lifetime = [usage.get("cache_creation") or {} for usage in usages]
    return Tokens(
        input=total("input_tokens") + cached + written,
        cached=cached,
        cache_written=written,
        cache_written_1h=sum(part.get("ephemeral_1h_input_tokens") or 0 for part in by_lifetime),
        output=total("output_tokens"),
    )


WIRE = Wire("anthropic", ("/messages",), read_prompt, AnthropicReply)
