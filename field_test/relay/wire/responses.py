"""OpenAI's Responses format."""

import json
from collections.abc import Iterator
from typing import Any

from field_test.relay.wire.base import Json, Message, Prompt, Reply, Wire, read_openai_usage, text_of

_BUILT_IN_TOOLS = ("shell", "local_shell", "apply_patch")  # the provider defines them, and the agent runs them
_TOOL_CALLS = ("function_call", "custom_tool_call", "shell_call", "local_shell_call", "apply_patch_call")


def read_prompt(path: str, body: Json) -> Prompt:
    items = body.get("input") or []
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    messages = [Message("system", text_of(body.get("instructions")))]
    tools = set(_tool_names(body))
    for item in items:
        if item.get("type") == "additional_tools":  # where Codex declares them for its newer models
            tools.update(_tool_names(item))
        else:
            messages.append(_message(item))
    if path.endswith("/compact"):  # a summary, whatever tools it lists
        tools.clear()
    return Prompt(body.get("model"), frozenset(tools), tuple(messages))


def _tool_names(holder: Json) -> Iterator[str]:
    for tool in holder.get("tools") or ():
        yield from _tool_names(tool)
        if tool.get("type") in _BUILT_IN_TOOLS:
            yield tool["type"]
        elif "name" in tool:
            yield tool["name"]


def _message(item: Json) -> Message:
    kind = item.get("type") or "message"
    if kind == "shell_call_output":
        return Message("tool", json.dumps(item.get("output")), call_id=item.get("call_id"))
    if kind.endswith("_output"):
        failed = True if item.get("status") == "failed" else None
        return Message("tool", text_of(item.get("output")), call_id=item.get("call_id"), failed=failed)
    if kind not in ("message", "agent_message") or item.get("role") == "assistant":
        return Message("model")
    return Message("user" if item.get("role") == "user" else "system", text_of(item.get("content")))


class ResponsesReply(Reply):
    """An answer of OpenAI's Responses API. Each item also comes whole, so its deltas are not read."""

    def __init__(self) -> None:
        super().__init__()
        self._has_items = False

    def read_ending(self, event: Any) -> None:
        match event:
            case {"type": "response.failed", "response": {"error": error}} if error:
                self.fail(error)
            case {"type": "response.failed" | "error"} | {"error": dict() | str()}:
                self.fail(event)
            case {"type": "response.completed" | "response.incomplete"} | {"output": list()}:
                self.is_closed = True
        match event:
            case {"response": {"incomplete_details": {"reason": str(reason)}}}:
                self.stop(reason)
            case {"incomplete_details": {"reason": str(reason)}} | {"output": list(), "status": str(reason)}:
                self.stop(reason)

    def read_event(self, event: Json) -> None:
        if event.get("type") == "response.output_item.done":
            self._has_items = True
            self._read_item(event["item"])
        elif event.get("type") in ("response.completed", "response.incomplete", "response.failed"):
            self.read_whole(event["response"])
        elif event.get("type") == "response.created":
            self.name_model(event["response"].get("model"))

    def read_whole(self, answer: Json) -> None:
        self.name_model(answer.get("model"))
        self.bill(service_tier=answer.get("service_tier"))
        usage = answer.get("usage")
        if usage:
            read_openai_usage(self, usage, "input_tokens", "output_tokens")
        if not self._has_items:
            for item in answer.get("output") or ():
                self._read_item(item)

    def _read_item(self, item: Json) -> None:
        kind = item["type"]
        if kind == "message":
            self._read_message(item["content"])
        elif kind == "reasoning":
            self.keep(self.reasoning, text_of(item.get("summary") or item.get("content")))
        elif kind == "web_search_call" and (item.get("action") or {}).get("type", "search") == "search":
            self.bill(web_searches=self.billing.web_searches + 1)  # to open a page is free
        elif kind == "file_search_call":
            self.bill(file_searches=self.billing.file_searches + 1)
        elif kind in _TOOL_CALLS:
            use = self.use_tool(len(self.tool_uses), item.get("call_id"), item.get("name", kind.removesuffix("_call")))
            built_in = item.get("action") or item.get("operation") or {}
            self.keep(use.pieces, item.get("arguments") or item.get("input") or json.dumps(built_in))

    def _read_message(self, parts: list[Json]) -> None:
        if self.text:
            self.keep(self.text, "\n")
        for part in parts:
            self.keep(self.text, part.get("text") or part.get("refusal"))
            if part.get("refusal"):
                self.is_refusal = True


WIRE = Wire("responses", ("/responses", "/responses/compact"), read_prompt, ResponsesReply)
