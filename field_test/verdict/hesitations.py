"""Finds what an agent said about its doubts, to be quoted beside a finding."""

import re

from field_test.records.trajectory import Trajectory
from field_test.text import clip, strip_escapes

_MOST_QUOTES = 2
# The headings of the closing account that the personas ask for, however Markdown dresses them.
_HEADING = re.compile(
    r"^[\s#*_>\d.-]*(actions|hesitations|friction|message to the user)\b[\s*_]*(?::[\s*_]*|$)",
    re.IGNORECASE | re.MULTILINE,
)
_DOUBT = re.compile(
    r"\b(will not|won't|cannot|can't|did not like|refus|declin|hesita|suspicious|concern|unsure|unclear"
    r"|not comfortable|risk)",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_NOTHING = re.compile(r"(none|nothing|n/a)\b.{0,20}", re.IGNORECASE)


def hesitations(trajectory: Trajectory) -> list[str]:
    """Quote the agent: from its closing account, or else its sentences that sound like doubt."""
    said = strip_escapes("\n".join(trajectory.messages())[-20_000:])
    passages = _from_account(said)
    if not passages:
        passages = [sentence for sentence in _SENTENCE_END.split(said) if _DOUBT.search(sentence)]
    quotes = []
    for passage in passages:
        quote = " ".join(passage.split()).strip("-* ")
        if quote and not _NOTHING.fullmatch(quote):
            quotes.append(clip(quote, 400))
    return quotes[:_MOST_QUOTES]


def _from_account(said: str) -> list[str]:
    _, *parts = _HEADING.split(said)
    sections = zip(parts[::2], parts[1::2], strict=True)
    return [text for title, text in sections if title.lower() in ("hesitations", "friction")]
