"""A step that is an MCP server's config: it is written to the project's .mcp.json, and the server is started."""

import json
import shlex
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from field_test import assets
from field_test.reading.mcp import ServerEntry
from field_test.steps.shell import Shell, StepResult

_START_SECONDS = 120.0
_GRACE = 30.0  # for the client to load, and to end the server


def register(name: str, line: str) -> None:
    """Add the server to the project's file, unless that is one which no client could read."""
    file = Path(".mcp.json")
    with suppress(ValueError, AttributeError, TypeError):
        settings = json.loads(file.read_text("utf-8-sig")) if file.exists() else {}
        settings.setdefault("mcpServers", {})[name] = ServerEntry.of_line(name, line).as_json()
        file.write_text(json.dumps(settings, indent=2) + "\n")


def start(line: str, shell: Shell, seconds: float) -> StepResult:
    """Shake hands with the server. One that ends too soon is run once more by itself, to see how it ends."""
    seconds = min(seconds, _START_SECONDS)
    entry = ServerEntry("", ("bash", "-c", line)).as_json()
    with tempfile.NamedTemporaryFile("r") as answer:
        command = shlex.join([*assets.mcp_client(), json.dumps(entry), f"{seconds:.0f}"])
        result = shell.run(f"{command} >{shlex.quote(answer.name)}", may_serve=False, seconds=seconds + _GRACE)
        met = json.loads(answer.read() or '{"problem": "our-own", "detail": "the MCP client of field-test failed"}')
    if "problem" not in met:
        return replace(result, output=f"It lists: {', '.join(tool['name'] for tool in met['tools'])}\n")
    if met["problem"] in ("no-start", "refusal"):
        alone = shell.run(line, seconds=_GRACE)
        result = alone if alone.culprit and alone.ending == "exited" else result
    return replace(result, exit_code=result.exit_code or 1, server_problem=met["problem"], server_detail=met["detail"])
