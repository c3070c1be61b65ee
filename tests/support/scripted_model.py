"""A scripted model for the real agent CLIs, and a launcher that gives them no network but loopback.

No real model is involved. A script is a list of steps:

    {"shell": "ls"}      call the CLI's shell tool; with "wait": 1, Codex goes on after that many seconds
    {"delegate": "Do."}  hand a task to a subagent (Anthropic's protocol only)
    {"text": "Done."}    answer in words
    {"status": 429}      fail with this HTTP status
    {"stall": 60}        say nothing for this many seconds
    {"break": "stall"}   begin an answer; then "stall", "drop" the connection, "close" it in order, or send an "error"

A conversation's place in the script is the number of model turns that it holds, so each attempt starts from the
top. The last step repeats. A script may also be a table of scripts: the first whose key is in the request is used.
"""

import fcntl
import itertools
import json
import socket
import struct
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8765
URL = f"http://127.0.0.1:{PORT}"
FRESH, CACHED, WRITTEN = 70, 30, 10  # tokens in each turn
_serial = itertools.count(1)


class Messages:
    """Anthropic's protocol."""

    opening = 3  # events

    def error(self):
        return {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}

    def turns(self, request):
        return sum(message["role"] == "assistant" for message in request["messages"])

    def events(self, request, step):
        if "text" not in step:
            task = {"description": "Help", "prompt": step.get("delegate"), "run_in_background": False}
            names, given = (("bash",), {"command": step["shell"]}) if "shell" in step else (("agent", "task"), task)
            tool = next(tool["name"] for tool in request["tools"] if tool["name"].lower() in names)
            given |= {"subagent_type": "general"} if tool == "task" else {}
            block = {"type": "tool_use", "id": f"toolu_{next(_serial)}", "name": tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["text"]}
        usage = {"input_tokens": FRESH, "cache_read_input_tokens": CACHED, "output_tokens": 0}
        message = {"id": f"msg_{next(_serial)}", "type": "message", "role": "assistant", "content": []}
        yield {"type": "message_start", "message": {**message, "model": request["model"], "usage": usage}}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        stop = {"stop_reason": "end_turn" if "text" in step else "tool_use"}
        yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": WRITTEN}}
        yield {"type": "message_stop"}


class Responses:
    """OpenAI's protocol. Codex's newest models call tools from JavaScript."""

    opening = 1

    def error(self):
        return {"type": "response.failed", "response": {"error": {"code": "server_error", "message": "Overloaded"}}}

    def turns(self, request):
        calls = ("function_call", "custom_tool_call")
        return sum(item.get("role") == "assistant" or item.get("type") in calls for item in request["input"])

    def events(self, request, step):
        arguments = json.dumps({"cmd": step.get("shell"), "yield_time_ms": 1000 * step.get("wait", 30)})
        call = {"call_id": f"call_{next(_serial)}"}
        if "shell" not in step:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step["text"]}]}
        elif request.get("tools"):
            item = {**call, "type": "function_call", "name": "exec_command", "arguments": arguments}
        else:
            source = f'// @exec: {{"yield_time_ms": 60000}}\ntext(await tools.exec_command({arguments}))'
            item = {**call, "type": "custom_tool_call", "name": "exec", "input": source}
        usage = {
            "input_tokens": FRESH + CACHED,
            "input_tokens_details": {"cached_tokens": CACHED},
            "output_tokens": WRITTEN,
            "total_tokens": FRESH + CACHED + WRITTEN,
        }
        response = {"id": f"resp_{next(_serial)}"}
        yield {"type": "response.created", "response": response}
        yield {"type": "response.output_item.done", "item": {"id": f"item_{next(_serial)}", **item}}
        yield {"type": "response.completed", "response": {**response, "usage": usage}}


class GenerateContent:
    """Google's protocol."""

    opening = 1

    def error(self):
        return {"error": {"code": 503, "status": "UNAVAILABLE", "message": "Overloaded"}}

    def turns(self, request):
        return sum(content["role"] == "model" for content in request["contents"])

    def events(self, request, step):
        call = {"name": "run_shell_command", "args": {"command": step.get("shell")}}
        part = {"functionCall": call} if "shell" in step else {"text": step["text"]}
        usage = {"promptTokenCount": FRESH + CACHED, "cachedContentTokenCount": CACHED, "candidatesTokenCount": WRITTEN}
        ending = {} if "break" in step else {"finishReason": "STOP"}
        yield {"candidates": [{"content": {"role": "model", "parts": [part]}, **ending}], "usageMetadata": usage}


PROTOCOLS = {"/messages": Messages(), "/responses": Responses(), ":streamGenerateContent": GenerateContent()}


def stream(events):
    return "".join(
        ("" if "type" not in one else f"event: {one['type']}\n") + f"data: {json.dumps(one)}\n\n" for one in events
    )


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.reply(426 if self.headers.get("Upgrade") else 404, "{}")  # 426 turns Codex from WebSocket to HTTP

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        protocol = next((one for end, one in PROTOCOLS.items() if self.path.partition("?")[0].endswith(end)), None)
        if protocol is None:
            return self.reply(404, "{}")
        request = json.loads(body)
        with self.server.lock, self.server.log.open("a") as log:
            log.write(json.dumps({"path": self.path, "headers": dict(self.headers), "body": request}) + "\n")
        script = self.server.script
        if isinstance(script, dict):
            script = next(steps for key, steps in script.items() if key in body)
        step = script[min(protocol.turns(request), len(script) - 1)]
        time.sleep(step.get("stall", 0))
        if status := step.get("status"):
            error = {"code": status, "type": "error", "message": "Invalid API key" if status == 401 else "Slow down"}
            return self.reply(status, json.dumps({"type": "error", "error": error}))
        if "break" in step:
            return self.break_off(protocol, request, step["break"])
        return self.reply(200, stream(protocol.events(request, step)), "text/event-stream")

    def break_off(self, protocol, request, how):
        events = list(protocol.events(request, {"text": "Next I will", "break": how}))[: protocol.opening]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        if how == "drop":
            self.send_header("Content-Length", "100000")
        self.end_headers()
        self.wfile.write(stream([*events, protocol.error()] if how == "error" else events).encode())
        time.sleep(600 if how == "stall" else 0)

    def reply(self, status, text, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        if status == 429:
            self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def main(script, log, *command):
    """Run inside a new network namespace: brings loopback up, serves the script, and runs the command."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to run an agent CLI where there is a network")
    with socket.socket() as handle:
        fcntl.ioctl(handle, 0x8914, struct.pack("16sH14x", b"lo", 0x1))  # SIOCSIFFLAGS, IFF_UP
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    server.script, server.log, server.lock = json.loads(Path(script).read_text()), Path(log), threading.Lock()
    server.handle_error = lambda request, address: None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.run(command, check=False).returncode)


if __name__ == "__main__":
    main(*sys.argv[1:])
