"""Filling `{{name}}` in shell commands, and splitting commands into words."""

import re
import shlex
from collections.abc import Mapping

from field_test.text.placeholders import fill
from field_test.text.shell_rewriter import Rewriter

_ASSIGNMENT = re.compile(r"(args?_\w+)=((?:'[^']*'|\\')+); ")


def fill_shell(command: str, variables: Mapping[str, str]) -> str:
    """Fill a shell command so that each value is one word, wherever its placeholder stands.

    A value that holds any shell syntax is assigned to a variable in front of the command, and its placeholder
    becomes a reference, so that no shell parses it. Tokens, URLs and most paths are just written in.
    """
    plain = {name: value for name, value in variables.items() if shlex.quote(value) == value}
    others = {name: value for name, value in variables.items() if name not in plain}
    assignments, body = Rewriter.script(fill(command, plain), others)
    return assignments + body


def shell_words(command: str) -> list[str]:
    """Split a command into unquoted words, with operators apart, and with the values of `fill_shell` in their places.

    A command that does not parse is split at its spaces.
    """
    values = {}
    assignment = _ASSIGNMENT.match(command)
    while assignment:
        [values[assignment[1]]] = shlex.split(assignment[2])
        command = command[assignment.end() :]
        assignment = _ASSIGNMENT.match(command)
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        words = command.split()
    return [re.sub(r"\$\{(\w+)\}", lambda match: values.get(match[1], match[0]), word) for word in words]
