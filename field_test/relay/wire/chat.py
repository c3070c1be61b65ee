"""OpenAI's Chat Completions format, which most other providers and local servers speak too."""

from typing import Any

from field_test.relay.wire.base import Json, Message, Prompt, Reply, Wire, read_openai_usage, text_of


def read_prompt(path: str, body: Json) -> Prompt:
    tools = set()
    for tool in body.get("tools") or ():
        match tool:
            case {"function": {"name": str(name)}} | {"custom": {"name": str(name)}}:
                tools.add(name)
    return Prompt(body.get("model"), frozenset(tools), tuple(map(_message, body["messages"])))


def _message(message: Json) -> Message:
    role = message["role"]
    if role == "assistant":
        return Message("model")
    text = text_of(message.get("content"))
    if role == "tool":
        return Message("tool", text, call_id=message.get("tool_call_id"))
    return Message("user" if role == "user" else "system", text)


class ChatReply(Reply):
    """An answer of Chat Completions. A stream has token counts only if asked, and may end with no `[DONE]`."""

    def read_ending(self, event: Any) -> None:
        match event:
            case "[DONE]":
                self.is_closed = True
            case {"error": error} if error:
                self.fail(error)
            case {"choices": [{"error": error}, *_]} if error:
                self.fail(error)
            case {"choices": [{"finish_reason": str(reason)}, *_]} if reason:
                self.is_finished = True
                self.stop(reason)
        match event:
            case {"choices": [{"message": dict()} as choice, *_]} if "delta" not in choice:
                self.is_closed = True

    def read_event(self, event: Json) -> None:
        self.name_model(event.get("model"))
        self.bill(service_tier=event.get("service_tier"))
        match event:  # Groq and Moonshot have places of their own for it
            case {"usage": usage} | {"x_groq": {"usage": usage}} | {"choices": [{"usage": usage}, *_]} if usage:
                read_openai_usage(self, usage, "prompt_tokens", "completion_tokens")
        for choice in event.get("choices") or ():
            if not choice.get("index"):
                self._read_message(choice.get("delta") or choice.get("message") or {})

    def _read_message(self, message: Json) -> None:
        self.keep(self.text, text_of(message.get("content") or message.get("refusal")))
        self.keep(self.reasoning, message.get("reasoning_content") or message.get("reasoning"))
        if message.get("refusal"):
            self.is_refusal = True
        for call in message.get("tool_calls") or ():
            function = call.get("function") or call.get("custom") or {}
            use = self.use_tool(call.get("index", call.get("id")), call.get("id"), function.get("name"))
            self.keep(use.pieces, function.get("arguments") or function.get("input"))


WIRE = Wire("chat", ("/chat/completions",), read_prompt, ChatReply)
