"""Makes untrusted text inert in a CI log and in Markdown."""

import re

from field_test.text import clip, inert

_CI_COMMAND = re.compile(
    r"##(?=\w*\[)|^[ \t]*::|::(?=(?:error|warning|notice|debug|(?:end)?group|[a-z]+-[a-z]+)[ :])", re.MULTILINE
)


def harmless(text: str) -> str:
    """Spell out control characters, and break with a space whatever a CI runner would take for a command."""
    return _CI_COMMAND.sub(lambda match: f"{match[0][:-1]} {match[0][-1]}", inert(text))


def code(text: str) -> str:
    """Set text as one code span, inside which Markdown, HTML and mentions do nothing."""
    flat = harmless(" ".join(clip(text, 600).split())).replace("|", "¦").replace("<", "‹")
    if not flat:
        return ""
    if "`" not in flat:
        return f"`{flat}`"
    longest = max(len(backticks) for backticks in re.findall(r"`+", flat))
    fence = "`" * (longest + 1)
    return f"{fence} {flat} {fence}"


def code_block(text: str) -> str:
    """Set several lines as an indented code block, which nothing in them can close."""
    lines = harmless(clip(text, 6000)).replace("<", "‹").split("\n")
    return "\n".join(f"    {line}" for line in lines)
