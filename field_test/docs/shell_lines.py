"""Where one shell command ends and the next begins."""

import re
from collections.abc import Sequence

_TOKEN = re.compile(
    r"""(?P<comment>(?<![^\s;&|(])\#[^\n]*)
      | (?P<heredoc>(?<!<)<<-?[ \t]*\\?(?P<quote>['"]?)(?P<delimiter>[A-Za-z_][\w-]*)(?P=quote)(?!>))
      | (?P<operator>&&|\|\||[;&|()\n])
      | (?P<word>(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\s;&|()<'"\\])+)
      | (?P<unclosed>['"\\])""",
    re.VERBOSE | re.DOTALL,
)
_OPENERS = ("if", "for", "while", "until", "case", "{")
_CLOSERS = ("fi", "done", "esac", "}")
_BEFORE_A_COMMAND = ("then", "do", "else", "elif", "if", "while", "until", "{", "!")
_LONGEST = 400  # lines


def command_length(lines: Sequence[str]) -> int:
    """Count the lines of the command that starts on the first. One that never ends is prose, and has one line."""
    text = "\n".join(lines[:_LONGEST]) + "\n"
    delimiters: list[str] = []
    depth = 0
    brackets = 0
    previous = "\n"
    position = 0
    while token := _TOKEN.search(text, position):
        position = token.end()
        if token["unclosed"]:
            break
        if token["comment"] or token[0] == "\\\n":
            continue
        if token["heredoc"]:
            delimiters.append(token["delimiter"])
        elif token["word"] and (previous in _BEFORE_A_COMMAND or previous in "\n;&&||()"):
            depth += (token[0] in _OPENERS) - (token[0] in _CLOSERS)
        elif token[0] in "()":
            brackets = max(0, brackets + (1 if token[0] == "(" else -1))  # a pattern of `case` only closes one
        elif token[0] == "\n":
            position = _after_here_documents(text, position, delimiters)
            delimiters = []
            if previous in ("&&", "||", "|"):
                continue
            if depth <= 0 and not brackets:
                return text.count("\n", 0, position)
        previous = token[0]
    return 1


def _after_here_documents(text: str, position: int, delimiters: Sequence[str]) -> int:
    for delimiter in delimiters:
        end = re.compile(rf"^\s*{re.escape(delimiter)}[ \t]*\n", re.MULTILINE).search(text, position)
        if end:
            position = end.end()
    return position
