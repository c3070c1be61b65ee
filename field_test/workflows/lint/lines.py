"""The line numbers that findings point at."""

import re


def line_at(text: str, offset: int) -> int:
    """The line that holds the character at `offset`, from 1."""
    return text.count("\n", 0, offset) + 1


def line_of(text: str, *patterns: str) -> int:
    """The line of the last pattern that is found, each being looked for after the one before."""
    offset = 0
    for pattern in patterns:
        match = re.compile(pattern, re.MULTILINE).search(text, offset)
        if match:
            offset = match.start()
    return line_at(text, offset)
