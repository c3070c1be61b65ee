"""Shaking hands with a server from inside the sandbox, by way of `client.py`."""

import json
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

from field_test import assets
from field_test.reading.mcp import ServerEntry
from field_test.records import Record
from field_test.sandbox.process import Captured
from field_test.text import last_lines

HandshakeFlaw = Literal[
    "stdout",  # it printed what is not the protocol
    "bad-schema",
    "protocol",  # any other answer that a client must refuse
    "no-start",
    "refusal",  # it answered with an error, or with words and then ended
    "no-answer",
    "unreachable",
    "login",  # a server at a URL wants one
    "too-long",
    "our-own",  # the client itself did not get to its end
]
CERTAIN: tuple[HandshakeFlaw, ...] = ("stdout", "bad-schema", "protocol")  # no machine or missing key explains these
_GRACE = 60  # seconds for the client to load, and to end the server

RunShell = Callable[[str, float, Sequence[Path]], Captured]


class Handshake(Record):
    """The tools that a server listed, or else what went wrong."""

    tools: tuple[dict[str, Any], ...] = ()
    processes: tuple[str, ...] = ()  # the command line of each of the server's
    problem: HandshakeFlaw | None = None
    detail: str = ""
    stderr: str = ""
    failed_to_connect: bool = False


def shake_hands(shell: RunShell, entry: ServerEntry, seconds: float) -> Handshake:
    command = shlex.join([*assets.mcp_client(), json.dumps(entry.as_json()), str(seconds)])
    output = shell(command, seconds + _GRACE, assets.libraries())
    if output.exit_code != 0:
        return Handshake(problem="our-own", detail=f"the gate's MCP client failed: {last_lines(output.err)}")
    return Handshake.model_validate(json.loads(output.out)).replace(stderr=output.err)
