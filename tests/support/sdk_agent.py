"""A small agent on Anthropic's official SDK, with one tool. It knows nothing of field-test."""

import json
import subprocess
import sys

import anthropic

BASH = {"name": "bash", "input_schema": {"type": "object", "properties": {"command": {"type": "string"}}}}


def run(call):
    ran = subprocess.run(call.input["command"], shell=True, capture_output=True, text=True, check=False)
    content = json.dumps({"exit_code": ran.returncode, "output": ran.stdout + ran.stderr})
    return {"type": "tool_result", "tool_use_id": call.id, "content": content}


def main():
    client = anthropic.Anthropic(max_retries=1)
    messages = [{"role": "user", "content": sys.stdin.read()}]
    while True:
        with client.messages.stream(
            model="claude-haiku-4-5", max_tokens=999, tools=[BASH], messages=messages
        ) as stream:
            answer = stream.get_final_message()
        results = [run(block) for block in answer.content if block.type == "tool_use"]
        if not results:
            print(answer.content[0].text)
            return
        messages += [{"role": "assistant", "content": answer.content}, {"role": "user", "content": results}]


if __name__ == "__main__":
    main()
