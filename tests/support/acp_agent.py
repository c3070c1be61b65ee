"""An ACP agent with no model. Its argument is a script: for each turn, a list of things to do."""

import json
import subprocess
import sys

turns = iter(json.loads(sys.argv[1]))
afterwords = []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, /, **fields):
    send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": kind, **fields}})


def run_if_approved(command, kinds=("reject_once", "allow_once")):
    update("tool_call", toolCallId="t", title="Run", kind="execute", rawInput={"command": command})
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
    asking = {"sessionId": "s", "toolCall": {"toolCallId": "t"}, "options": options}
    send(id="p", method="session/request_permission", params=asking)
    if json.loads(input())["result"]["outcome"].get("optionId") != "allow_once":
        return
    output = subprocess.run(command, shell=True, capture_output=True, text=True, check=False).stdout
    content = [{"type": "content", "content": {"type": "text", "text": output}}]
    update("tool_call_update", toolCallId="t", status="completed", content=content)


def take_turn():
    for action, value in next(turns):
        if action == "say":
            update("agent_message_chunk", content={"type": "text", "text": value})
        elif action == "run":
            run_if_approved(value)
        elif action == "ask":
            run_if_approved(value, ["reject_once"])
        elif action == "stop":
            return {"result": {"stopReason": value}}
        elif action == "later":
            afterwords.append(value)
        elif action == "wait":
            update("agent_message_chunk", content={"type": "text", "text": json.loads(input())["method"]})
            return {"result": {"stopReason": "cancelled"}}
        elif action == "fail":
            return {"error": value}
        else:
            sys.stdout.write('{"jsonrpc": "2.0", "met')
            sys.exit(value)
    return {"result": {"stopReason": "end_turn"}}


for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "initialize":
        send(id=request["id"], result={"protocolVersion": 1, "agentInfo": {"name": "tiny", "version": "4.5"}})
    elif request["method"] == "session/new":
        send(id=request["id"], result={"sessionId": "s"})
    else:
        send(id=request["id"], **take_turn())
        for words in afterwords:
            update("agent_message_chunk", content={"type": "text", "text": words})
