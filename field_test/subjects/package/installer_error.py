"""Finding an installer's error, so that a failed install is not taken for a refusal. It never decides a verdict."""

import re
from pathlib import Path

from field_test import limits
from field_test.agents.transcript import Transcript
from field_test.sandbox.tree import TooLarge, Tree
from field_test.store.redaction import Redactor
from field_test.text import last_lines, strip_escapes

_IN_OUTPUT = re.compile(
    r"^[ \t]*(?:npm (?:error|ERR!)|\S*ERR_PNPM|ELIFECYCLE|error[: ]|ERROR:|Error: |WARNING: Retrying|× |╰─▶"
    r"|➤ YN00(?!00|07|13|85)\d\d).*",
    re.MULTILINE,
)
_IN_NPM_LOG = re.compile(r"^\d+ (error .+)", re.MULTILINE)


def installer_error(transcript: Transcript, home: Path) -> str | None:
    """Return the last error lines of the agent's output, or of npm's own logs if the agent hid them."""
    output = transcript.tool_output.excerpt(0, limits.MB, transcript.redactor)
    lines = _IN_OUTPUT.findall(strip_escapes(f"{output}\n{transcript.error_output}"))
    if not lines:
        lines = _in_npm_logs(Tree(home), transcript.redactor)
    telling = [line for line in lines if "complete log of this run" not in line]
    return last_lines("\n".join(telling), 12) or None


def _in_npm_logs(home: Tree, redactor: Redactor) -> list[str]:
    lines: list[str] = []
    for path in home.glob(".npm/_logs/*.log")[-3:]:
        try:
            log = home.read(path) or b""
        except TooLarge:
            continue
        lines += _IN_NPM_LOG.findall(redactor.data(log).decode("utf-8", "replace"))
    return lines
