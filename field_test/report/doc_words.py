"""What every report says of how much a verdict shows about the docs."""

from collections.abc import Sequence

from field_test.records.doc_use import Passes
from field_test.records.summary import DocsEffect
from field_test.text import plural

MAKE_IT_FAIL = 'A check with type = "docs" fails such rounds.'


def passes(counted: Passes) -> str:
    """Give the two counts, and never a 0 for what could not be seen."""
    unread = _count(counted.never_opened_docs, counted.reading_unknown, counted.total, "never opened the docs")
    failed = _count(
        counted.got_past_failed_command, counted.commands_unknown, counted.total, "got past a failed doc command"
    )
    text = f"Of {plural(counted.total, 'passing round')}, {unread} and {failed}."
    if is_hollow(counted):
        return f"{text} {MAKE_IT_FAIL}"
    return text


def is_hollow(counted: Passes) -> bool:
    """Whether some round passed without the docs' help."""
    return bool(counted.never_opened_docs or counted.got_past_failed_command)


def effect(found: DocsEffect, *, names_arms: bool) -> str:
    """Say what the docs add, in percentage points."""
    with_docs, without = found.with_docs, found.without_docs
    text = f"{with_docs.passed}/{with_docs.total} did the work with them, {without.passed}/{without.total} without"
    if names_arms:
        text += f" (arm {found.arm} against {found.baseline})"
    if found.added is None or found.low is None or found.high is None:
        return f"not known, as no cell has audited rounds on both sides: {text}."
    text = f"{_points(found.added)} points (95%: {_points(found.low)} to {_points(found.high)}): {text}."
    if found.low <= 0 < found.added:
        text += " With so few rounds, that may be chance."
    if found.stopped_early:
        text += " pass_rate chose when to stop, so the interval is rough."
    return text


def effects(all_found: Sequence[DocsEffect]) -> list[str]:
    return [effect(found, names_arms=len(all_found) > 1) for found in all_found]


def _points(share: float) -> str:
    return f"{round(100 * share):+d}"


def _count(known: int, unknown: int, total: int, what: str) -> str:
    if not unknown:
        return f"{known} {what}"
    if unknown == total:
        return f"it is not known how many {what}"
    return f"{known} {what} (not known of {unknown})"
