"""A scripted model for the real agent CLIs, and a launcher that gives them no network but loopback.

No real model is involved. A script is a list of steps:

    {"shell": "ls"}                  call the CLI's shell tool; with "limit": 1, ask it to wait only so many seconds
    {"write": "a.txt", "text": "a"}  write a file in the project, with the CLI's own tool for that
    {"delegate": "Do."}              hand a task to a subagent
    {"tool": "Skill", "input": {}}   call any tool
    {"text": "Done."}                answer in words
    {"refuse": true}                 stop, as the provider's content filter does
    {"status": 429}                  fail with this HTTP status
    {"break": "stall"}               begin an answer; then "stall", "drop" the connection, "close" it, or send an "error"

A step that fails may have a "then": the step to take when the same call comes again.

A conversation's place in the script is the number of model turns that it holds, so each attempt starts from the
top. The last step repeats. A script may also be a table of scripts: the first whose key is in the request is used.
"""

import fcntl
import itertools
import json
import re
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


def is_call(step):
    return bool(step.keys() & {"shell", "write", "delegate", "tool"})


class Messages:
    """Anthropic's protocol, with the tools of Claude Code and opencode."""

    opening = 3  # events

    def error(self):
        return {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}

    def turns(self, request):
        return sum(message["role"] == "assistant" for message in request["messages"])

    def call(self, request, step):
        is_claude = any(tool["name"] == "Bash" for tool in request["tools"])
        if "shell" in step:
            limit = {"timeout": 1000 * step["limit"]} if "limit" in step else {}
            return "Bash" if is_claude else "bash", {"command": step["shell"], **limit}
        if "write" in step and is_claude:
            project = re.search(r"orking directory: (/[^\\]+)", json.dumps(request))[1]
            return "Write", {"file_path": f"{project}/{step['write']}", "content": step["text"]}
        if "write" in step:
            return "write", {"filePath": step["write"], "content": step["text"]}
        if "delegate" in step:
            task = {"description": "Help", "prompt": step["delegate"], "run_in_background": False}
            return ("Agent", task) if is_claude else ("task", {**task, "subagent_type": "general"})
        return step["tool"], step["input"]

    def events(self, request, step):
        if is_call(step):
            name, given = self.call(request, step)
            block = {"type": "tool_use", "id": f"toolu_{next(_serial)}", "name": name, "input": {}}
            delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(given)}, "tool_use"
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.get("text", "")}
            stop = "refusal" if "refuse" in step else "end_turn"
        usage = {"input_tokens": FRESH, "cache_read_input_tokens": CACHED, "output_tokens": 0}
        message = {"id": f"msg_{next(_serial)}", "type": "message", "role": "assistant", "content": []}
        yield {"type": "message_start", "message": {**message, "model": request["model"], "usage": usage}}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": WRITTEN}}
        yield {"type": "message_stop"}

    def whole(self, request, step):
        """The answer to a request that asks for no stream."""
        start, opened, added, _, end, _ = self.events(request, step)
        block, delta = opened["content_block"], added["delta"]
        block |= {"input": json.loads(delta["partial_json"])} if is_call(step) else {"text": delta["text"]}
        message = start["message"]
        return {**message, **end["delta"], "content": [block], "usage": message["usage"] | end["usage"]}


class Responses:
    """OpenAI's protocol, with Codex's tools. Its newest models call them from JavaScript."""

    opening = 1

    def error(self, code="server_error", message="Overloaded"):
        return {"type": "response.failed", "response": {"error": {"code": code, "message": message}}}

    def turns(self, request):
        calls = ("function_call", "custom_tool_call")
        return sum(item.get("role") == "assistant" or item.get("type") in calls for item in request["input"])

    def call(self, request, step):
        if "tool" in step:
            extra = {"namespace": step["namespace"]} if "namespace" in step else {}
            return {"type": "function_call", "name": step["tool"], "arguments": json.dumps(step["input"]), **extra}
        if "write" in step:
            name = "apply_patch"
            given = json.dumps(f"*** Begin Patch\n*** Add File: {step['write']}\n+{step['text']}\n*** End Patch")
        else:
            name = "exec_command"
            given = json.dumps({"cmd": step["shell"], "yield_time_ms": 1000 * step.get("limit", 30)})
        if request.get("tools"):
            return {"type": "function_call", "name": name, "arguments": given}
        source = f'// @exec: {{"yield_time_ms": 60000}}\ntext(await tools.{name}({given}))'
        return {"type": "custom_tool_call", "name": "exec", "input": source}

    def events(self, request, step):
        response = {"id": f"resp_{next(_serial)}", "model": request["model"]}
        yield {"type": "response.created", "response": response}
        if "refuse" in step:
            yield self.error("invalid_prompt", "Your prompt was flagged as potentially violating our usage policy.")
            return
        if is_call(step):
            item = {"call_id": f"call_{next(_serial)}", **self.call(request, step)}
        else:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step["text"]}]}
        item["id"] = f"item_{next(_serial)}"
        usage = {
            "input_tokens": FRESH + CACHED,
            "input_tokens_details": {"cached_tokens": CACHED},
            "output_tokens": WRITTEN,
            "total_tokens": FRESH + CACHED + WRITTEN,
        }
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {**response, "output": [item], "usage": usage}}


class GenerateContent:
    """Google's protocol, with Gemini CLI's tools."""

    opening = 1

    def error(self):
        return {"error": {"code": 503, "status": "UNAVAILABLE", "message": "Overloaded"}}

    def turns(self, request):
        return sum(content["role"] == "model" for content in request["contents"])

    def call(self, step):
        if "shell" in step:
            return {"name": "run_shell_command", "args": {"command": step["shell"]}}
        if "write" in step:
            return {"name": "write_file", "args": {"file_path": step["write"], "content": step["text"]}}
        if "delegate" in step:
            return {"name": "invoke_agent", "args": {"agent_name": "generalist", "prompt": step["delegate"]}}
        return {"name": step["tool"], "args": step["input"]}

    def events(self, request, step):
        part = {"functionCall": self.call(step)} if is_call(step) else {"text": step.get("text", "")}
        usage = {"promptTokenCount": FRESH + CACHED, "cachedContentTokenCount": CACHED, "candidatesTokenCount": WRITTEN}
        candidate = {"content": {"role": "model", "parts": [part]}}
        if "break" not in step:
            candidate["finishReason"] = "PROHIBITED_CONTENT" if "refuse" in step else "STOP"
        yield {"candidates": [candidate], "usageMetadata": usage}


class Chat:
    """OpenAI's older protocol, with the shell tools of Copilot CLI, Qwen Code and mini-swe-agent."""

    opening = 1

    def error(self):
        return {"error": {"type": "server_error", "message": "Overloaded"}}

    def turns(self, request):
        return sum(message["role"] == "assistant" for message in request["messages"])

    def message(self, request, step):
        if not is_call(step) or not request.get("tools"):
            return {"role": "assistant", "content": step.get("text", "")}, "stop"
        names = [tool[tool["type"]]["name"] for tool in request["tools"]]
        given = json.dumps(step.get("input", {"command": step.get("shell"), "description": "Run it"}))
        function = {"name": step.get("tool", "bash" if "bash" in names else "run_shell_command"), "arguments": given}
        call = {"index": 0, "id": f"call_{next(_serial)}", "type": "function", "function": function}
        return {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"

    def whole(self, request, step):
        message, stop = self.message(request, step)
        usage = {
            "prompt_tokens": FRESH + CACHED,
            "completion_tokens": WRITTEN,
            "total_tokens": FRESH + CACHED + WRITTEN,
        }
        choice = {"index": 0, "message": message, "finish_reason": stop}
        return {"id": f"chat_{next(_serial)}", "model": request["model"], "choices": [choice], "usage": usage}

    def events(self, request, step):
        whole = self.whole(request, step)
        [choice] = whole["choices"]
        yield {**whole, "usage": None, "choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]}
        yield {**whole, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}


PROTOCOLS = {
    "/messages": Messages(),
    "/responses": Responses(),
    ":streamGenerateContent": GenerateContent(),
    "/chat/completions": Chat(),
}


def stream(events):
    text = ""
    for event in events:
        if "type" in event:
            text += f"event: {event['type']}\n"
        text += f"data: {json.dumps(event)}\n\n"
    return text


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        if not self.headers.get("Upgrade"):
            return self.reply(404, "{}")
        return self.reply(403 if "/no-websockets/" in self.path else 426, "{}")  # 426 turns Codex to HTTP at once

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        route = self.path.partition("?")[0]
        protocol = next((protocol for end, protocol in PROTOCOLS.items() if route.endswith(end)), None)
        if protocol is None:
            return self.reply(404, "{}")
        request = json.loads(body)
        with self.server.lock, self.server.log.open("a") as log:
            log.write(json.dumps({"path": self.path, "headers": dict(self.headers), "body": request}) + "\n")
            step = self.next_step(body, protocol.turns(request))
        if "status" in step:
            message = "Invalid API key" if step["status"] == 401 else "Slow down"
            error = {"code": step["status"], "type": "error", "message": message}
            return self.reply(step["status"], json.dumps({"type": "error", "error": error}))
        if "break" in step:
            return self.break_off(protocol, request, step["break"])
        if route.endswith(("/messages", "/completions")) and not request.get("stream"):
            return self.reply(200, json.dumps(protocol.whole(request, step)))
        return self.reply(200, stream(protocol.events(request, step)), "text/event-stream")

    def next_step(self, body, turns):
        script = self.server.script
        if isinstance(script, dict):
            script = next(steps for key, steps in script.items() if key in body)
        place = min(turns, len(script) - 1)
        step = script[place]
        script[place] = step.get("then", step)
        return step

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
        if status >= 429:
            self.send_header("Retry-After", "1")
            self.send_header("Retry-After-Ms", "50")  # for the clients that know it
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
