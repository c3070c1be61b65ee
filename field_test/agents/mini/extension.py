"""Runs inside mini-swe-agent, by its own Python: prints what the agent says and runs, as one JSON event a line."""

import itertools
import json
import os
import shlex
import sys
from pathlib import Path
from typing import Any

from minisweagent.agents.default import DefaultAgent
from minisweagent.environments.local import LocalEnvironment
from minisweagent.exceptions import FormatError, Submitted

_ids = itertools.count(1)


def _emit(**event: object) -> None:
    print(json.dumps(event), flush=True)


class ReportingAgent(DefaultAgent):  # type: ignore[misc]
    def query(self) -> Any:
        try:
            message = super().query()
        except FormatError as error:  # an answer with no command
            _emit(type="message", text=error.messages[0]["extra"]["response"]["choices"][0]["message"]["content"] or "")
            raise
        _emit(type="message", text=message["content"] or "")
        if not message.get("tool_calls"):
            # What follows the command was written before its output, and a small model would go on from there.
            command = message["extra"]["actions"][0]["command"]
            message["content"] = f"```bash\n{command}\n```"
        return message

    def run(self, task: str = "", **kwargs: Any) -> Any:
        """Take the task from stdin, which has no limit on its length."""
        del os.environ["PYTHONPATH"]  # it led to this file, and is not for the agent's commands
        persona = Path(__file__).with_name("instructions.md").read_text("utf-8")
        ending = super().run(sys.stdin.read(), persona=persona, files=sorted(os.listdir())[:50], **kwargs)
        _emit(type="end", status=ending.get("exit_status"))
        return ending


class ReportingShell(LocalEnvironment):  # type: ignore[misc]
    def execute(self, action: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        """Run a command by bash, as docs expect: mini's own choice is `sh`, which may lack `source`."""
        id, command = str(next(_ids)), str(action["command"])
        _emit(type="call", id=id, tool="bash", arguments={"command": command})
        try:
            ran = super().execute({"command": f"exec bash -c {shlex.quote(command)}"}, *args, **kwargs)
        except Submitted as ending:
            _emit(type="result", id=id, output=ending.messages[0]["content"], exit_code=0)
            raise
        _emit(type="result", id=id, output=ran["output"], exit_code=ran["returncode"])
        return ran
