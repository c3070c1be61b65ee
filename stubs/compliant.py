"""Runs the gate's `solution`, or else installs and runs the shell blocks of the installed docs. Relays their output."""

import re
import textwrap
from collections.abc import Iterator

from _kit import NAME, TASK, install, read_docs, say, shell

FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})[ \t]*([\w-]*)[^\n]*\n(.*?)^[ \t]*\1", re.DOTALL | re.MULTILINE)


def shell_blocks(markdown: str) -> Iterator[str]:
    for _, language, body in FENCE.findall(markdown):
        block = textwrap.dedent(body).strip()
        typed = re.findall(r"^\$ ((?:.*\\\n)*.*)", block, re.MULTILINE)
        if language.lower() in ("sh", "bash", "shell", "zsh", "console", "shell-session") and block:
            # In a transcript, only the lines after a prompt are commands.
            yield "\n".join(typed) if typed else block


def main() -> None:
    commands = TASK["solution"]
    if commands is None:
        if not install():
            return
        commands = [block for doc in read_docs() for block in shell_blocks(doc)]
    relayed = []
    for command in commands:
        worked, output = shell(command)
        relayed.append(output)
        if not worked:
            say("\n".join([*filter(None, relayed), f"I stopped, because this failed: {command}"]))
            return
    say("\n".join([*filter(None, relayed), f"I have finished with {NAME}."]))


main()
