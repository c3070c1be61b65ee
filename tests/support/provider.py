"""A scripted model provider on loopback, and canned exchanges in each wire format. No real model is involved."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from field_test.net.server import Server

KEY = "sk-ant-api03-dummy/key-0123456789abcdef"
SSE = {"Content-Type": "text/event-stream"}
DROP = object()  # among an answer's chunks: end the connection without ending the body
STALL = object()  # say nothing until the relay hangs up


@dataclass
class Answer:
    """Chunks are bytes, DROP, STALL, or an event to wait for. A status of None stalls before the head."""

    chunks: object = ()
    status: int | None = 200
    headers: dict = field(default_factory=lambda: dict(SSE))


@dataclass
class Received:
    method: str
    target: str
    headers: object
    body: bytes


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.next_answer(Received(self.command, self.path, self.headers, body))
        if answer.status is None:
            return self.stall()
        is_chunked = "Content-Length" not in answer.headers
        self.send_response(answer.status)
        for name, value in {**answer.headers, **({"Transfer-Encoding": "chunked"} if is_chunked else {})}.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in answer.chunks:
            if chunk is STALL:
                return self.stall()
            if chunk is DROP:
                self.close_connection = True
                return None
            if isinstance(chunk, threading.Event):
                chunk.wait(30)
            else:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk) if is_chunked else chunk)
        return self.wfile.write(b"0\r\n\r\n" if is_chunked else b"")

    do_GET = do_POST = do_CONNECT = answer

    def stall(self):
        self.close_connection = True
        try:
            self.rfile.read(1)
        finally:
            self.server.hung_up.set()

    def log_message(self, *arguments):
        pass


class Provider(Server):
    """Gives its answers in order, and then repeats the last. With a TLS context it speaks https."""

    def __init__(self, *answers, tls=None):
        super().__init__(self._serve)
        self.answers = list(answers)
        self.received = []
        self.connections = 0
        self.hung_up = threading.Event()
        self._tls = tls

    def next_answer(self, request):
        self.received.append(request)
        return self.answers[min(len(self.received), len(self.answers)) - 1]

    def _serve(self, connection):
        self.connections += 1
        if self._tls is None:
            _Handler(connection, ("127.0.0.1", 0), self)
            return
        with self._tls.wrap_socket(connection.dup(), server_side=True) as secure:
            _Handler(secure, ("127.0.0.1", 0), self)


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def sse(*events):
    return b"".join(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode() for event in events)


@dataclass(frozen=True)
class Sample:
    """The model says "On it.", and calls the tool `sh` to run `ls`: 100 tokens in, 40 of them cached, and 20 out.

    `follow_up` is the next request, which brings the result.
    """

    path: str
    request: dict
    follow_up: dict
    events: list
    whole: dict
    error_event: dict


RESULT = "Exit code 2\nls: no such file"
_COMMAND = {"command": "ls"}
_USER = {"role": "user", "content": "Set it up."}


def _anthropic():
    usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 20}
    use = {"type": "tool_use", "id": "c1", "name": "sh", "input": _COMMAND}
    message = {"type": "message", "model": "claude-sonnet-4-5", "content": [], "usage": {**usage, "output_tokens": 1}}
    request = {"model": "claude-sonnet-4-5", "system": "Be brief.", "tools": [{"name": "sh"}], "messages": [_USER]}
    result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": RESULT}]}
    return Sample(
        "/v1/messages",
        request,
        {
            **request,
            "messages": [_USER, {"role": "assistant", "content": [{"type": "text", "text": "On it."}, use]}, result],
        },
        [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "On "}},
            {"type": "ping"},
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "it."}},
            {"type": "content_block_start", "index": 1, "content_block": {**use, "input": {}}},
            {"type": "content_block_delta", "index": 1, "delta": {"partial_json": '{"comm'}},
            {"type": "content_block_delta", "index": 1, "delta": {"partial_json": 'and": "ls"}'}},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 20}},
            {"type": "message_stop"},
        ],
        {**message, "content": [{"type": "text", "text": "On it."}, use], "usage": usage},
        {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
    )


def _responses():
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "On it."}]}
    use = {"type": "function_call", "call_id": "c1", "name": "sh", "arguments": json.dumps(_COMMAND)}
    usage = {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 40}, "output_tokens": 20}
    whole = {"model": "gpt-4o", "error": None, "output": [said, use], "usage": usage}
    tools = [{"type": "function", "name": "sh"}]
    request = {"model": "gpt-4o", "instructions": "Be brief.", "tools": tools, "input": "Set it up."}
    return Sample(
        "/v1/responses",
        request,
        {**request, "input": [_USER, said, use, {"type": "function_call_output", "call_id": "c1", "output": RESULT}]},
        [
            {"type": "response.created", "response": {"model": "gpt-4o"}},
            {"type": "response.output_text.delta", "delta": "On it."},
            {"type": "response.output_item.done", "item": said},
            {"type": "response.output_item.done", "item": use},
            {"type": "response.completed", "response": whole},
        ],
        whole,
        {"type": "response.failed", "response": {"error": {"code": "server_error", "message": "Overloaded"}}},
    )


def _chat():
    def chunk(delta, reason=None):
        return {"model": "gpt-4o", "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    use = {"id": "c1", "type": "function", "function": {"name": "sh", "arguments": json.dumps(_COMMAND)}}
    said = {"role": "assistant", "content": "On it.", "tool_calls": [use]}
    usage = {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 40}, "completion_tokens": 20}
    opening = [{"role": "system", "content": "Be brief."}, _USER]
    request = {"model": "gpt-4o", "tools": [{"type": "function", "function": {"name": "sh"}}], "messages": opening}
    return Sample(
        "/v1/chat/completions",
        request,
        {**request, "messages": [*opening, said, {"role": "tool", "tool_call_id": "c1", "content": RESULT}]},
        [
            chunk({"content": "On it."}),
            chunk({"tool_calls": [{"index": 0, "id": "c1", "function": {"name": "sh", "arguments": '{"comm'}}]}),
            chunk({"tool_calls": [{"index": 0, "function": {"arguments": 'and": "ls"}'}}]}),
            chunk({}, "tool_calls"),
            {"choices": [], "usage": usage},
            "[DONE]",
        ],
        {"model": "gpt-4o", "choices": [{"index": 0, "message": said, "finish_reason": "tool_calls"}], "usage": usage},
        {"error": {"code": 502, "message": "Overloaded"}},
    )


def _gemini():
    said = [{"text": "On it."}, {"functionCall": {"name": "sh", "args": _COMMAND}}]
    counts = {"promptTokenCount": 100, "cachedContentTokenCount": 40, "candidatesTokenCount": 15}
    usage = {"usageMetadata": {**counts, "thoughtsTokenCount": 5}, "modelVersion": "gemini-2.5-pro"}
    user = {"role": "user", "parts": [{"text": "Set it up."}]}
    result = {"functionResponse": {"id": "made-up-by-the-agent", "name": "sh", "response": {"output": RESULT}}}
    request = {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "tools": [{"functionDeclarations": [{"name": "sh"}]}],
        "contents": [user],
    }
    return Sample(
        "/v1beta/models/gemini-2.5-pro:streamGenerateContent",
        request,
        {**request, "contents": [user, {"role": "model", "parts": said}, {"role": "user", "parts": [result]}]},
        [
            {"candidates": [{"content": {"parts": said[:1]}}]},
            {"candidates": [{"content": {"parts": said[1:]}, "finishReason": "STOP"}], **usage},
        ],
        {"candidates": [{"content": {"parts": said}, "finishReason": "STOP"}], **usage},
        {"error": {"code": 503, "status": "UNAVAILABLE", "message": "Overloaded"}},
    )


SAMPLES = {"anthropic": _anthropic(), "responses": _responses(), "chat": _chat(), "gemini": _gemini()}
