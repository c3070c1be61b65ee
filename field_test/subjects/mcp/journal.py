"""Reading the messages that pass between an agent and a server, and keeping a log of the tool calls."""

import json
import os
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from field_test import limits
from field_test.records.mcp import CallOutcome, McpCall, ServerUse
from field_test.store.redaction import Redactor
from field_test.store.runs import now
from field_test.text import clip

_KEPT_RESULT = 4000  # characters
_MOST_COUNTED = 1000  # tool names, since an agent may make up any number


class McpJournal:
    """All that one attempt asked of the server. The calls go to a nameless file, so memory does not grow with them."""

    def __init__(self) -> None:
        self.redactor = Redactor({})
        self.was_listed = False
        self.all_logged = True
        self.death: str | None = None  # of a server that exited in the middle of a call
        self._calls: Counter[str] = Counter()
        self._errors: Counter[str] = Counter()
        self._was_answered = False
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._size = 0
        self._lock = threading.Lock()

    def close(self) -> None:
        with self._lock:
            self._log.close()

    def add(self, call: McpCall) -> None:
        line = json.dumps(call.model_dump()).encode() + b"\n"
        name = clip(call.tool, 200)
        with self._lock:
            self._was_answered |= call.outcome != "no-answer"
            if name in self._calls or len(self._calls) < _MOST_COUNTED:
                self._calls[name] += 1
                self._errors[name] += call.outcome in ("error", "no-answer")
            if self._size + len(line) > limits.MCP_LOG or self._log.closed:
                self.all_logged = False
            else:
                self._size += self._log.write(line)

    def calls(self) -> Iterator[McpCall]:
        """Yield the calls in the order in which they ended. Their arguments are not redacted."""
        lines = Lines(limits.MCP_LOG)
        for offset in range(0, self._size, limits.MB):
            for line in lines.split(os.pread(self._log.fileno(), limits.MB, offset)):
                yield McpCall.model_validate(json.loads(line))

    def use(self, tools: Sequence[str]) -> ServerUse:
        with self._lock:
            silence = "the server answered no call" if self._calls and not self._was_answered else None
            return ServerUse(
                tools=tuple(tools),
                calls=dict(self._calls),
                errors=dict(+self._errors),
                unanswered=self.death or silence,
                all_logged=self.all_logged,
            )


class Lines:
    """Cuts a stream into lines. Of one that is too long, just over `longest` bytes are kept."""

    def __init__(self, longest: int = limits.MCP_MESSAGE) -> None:
        self._longest = longest
        self._unfinished = bytearray()

    def split(self, data: bytes) -> Iterator[bytearray]:
        for number, piece in enumerate(data.split(b"\n")):
            if number:
                line, self._unfinished = self._unfinished, bytearray()
                yield line
            if len(self._unfinished) <= self._longest:
                self._unfinished += piece


@dataclass(frozen=True)
class _PendingRequest:
    method: str
    clock: float
    call: McpCall | None


class McpConversation:
    """One client's conversation with the server, in which each request's id is its own."""

    def __init__(self, journal: McpJournal) -> None:
        self._journal = journal
        self._open: dict[str, _PendingRequest] = {}
        self._missed_an_answer = False

    @property
    def is_waiting(self) -> bool:
        return bool(self._open)

    def from_client(self, data: bytes | bytearray) -> list[str]:
        """Take in a message, or a batch of them, before it is passed on. Return the ids of its requests."""
        if len(data) > limits.MCP_MESSAGE:
            self._journal.all_logged = False
        ids = []
        for message in _messages(data):
            if "method" in message and "id" in message:
                ids.append(json.dumps(message["id"]))
                self.give_up(ids[-1:], "the client used its id again")
                self._open[ids[-1]] = _PendingRequest(str(message["method"]), time.monotonic(), _call_in(message))
        return ids

    def from_server(self, data: bytes | bytearray) -> None:
        """Take in a message, or a batch of them. The server's own requests and notifications are no answers."""
        self._missed_an_answer |= len(data) > limits.MCP_MESSAGE
        for message in _messages(data):
            request = None if "method" in message else self._open.pop(json.dumps(message.get("id")), None)
            if request:
                outcome, text = _read_answer(message)
                self._journal.was_listed |= request.method == "tools/list" and outcome == "ok"
                self._end(request, outcome, text)

    def give_up(self, ids: Sequence[str] | None, why: str) -> list[str]:
        """Note that these requests, or all that are open, get no answer. Return the tools that they called."""
        requests = [self._open.pop(id, None) for id in (list(self._open) if ids is None else ids)]
        for request in filter(None, requests):
            if self._missed_an_answer:
                self._end(request, "unread", f"an answer was over {limits.size(limits.MCP_MESSAGE)}")
            else:
                self._end(request, "no-answer", why)
        return [request.call.tool for request in requests if request and request.call]

    def _end(self, request: _PendingRequest, outcome: CallOutcome, text: str) -> None:
        if request.call:
            seconds = round(time.monotonic() - request.clock, 3)
            # The first cut is far outside the second, so no half of a secret is kept.
            result = self._journal.redactor.excerpt(clip(text, 16 * _KEPT_RESULT), _KEPT_RESULT)
            self._journal.add(request.call.replace(outcome=outcome, result=result, seconds=seconds))


def _messages(data: bytes | bytearray) -> list[dict[str, Any]]:
    try:
        parsed = json.loads(data.decode("utf-8", "replace")) if len(data) <= limits.MCP_MESSAGE else None
    except (ValueError, RecursionError):
        return []
    return [message for message in (parsed if isinstance(parsed, list) else [parsed]) if isinstance(message, dict)]


def _call_in(request: dict[str, Any]) -> McpCall | None:
    match request:
        case {"method": "tools/call", "params": {"name": str(tool)}}:
            return McpCall(time=now(), tool=tool, arguments=request["params"].get("arguments"))
    return None


def _read_answer(answer: dict[str, Any]) -> tuple[CallOutcome, str]:
    """Say how a request ended, and give the text of its result."""
    result = answer.get("result")
    if not isinstance(result, dict):
        return "error", json.dumps(answer.get("error"), ensure_ascii=False)
    if result.get("resultType") == "input_required":
        return "more-input", ""
    parts = result.get("content")
    texts = [_text_of(part) for part in parts] if isinstance(parts, list) else []
    return "error" if result.get("isError") else "ok", "\n".join(texts)


def _text_of(part: object) -> str:
    match part:
        case {"text": str(text)}:
            return text
        case {"type": str(kind)}:
            return f"[{kind}]"
    return ""
