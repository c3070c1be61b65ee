"""What one attempt did with the lines of the docs: which it ran, and which it failed on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from field_test.reading.shell import Invocation
from field_test.records.scorecard import Scorecard
from field_test.text import clip
from field_test.trace.actions import Action, purpose, setbacks
from field_test.verdict.doc_lines import doc_lines

Line = tuple[str, int]  # a doc's path, and a line's number


class LineOutcome(StrEnum):
    """What came of a line in one attempt, the worst first."""

    FAILED = "failed"
    DEAD_LINK = "dead-link"  # it links to a page that the agent asked for, and the site lacks
    UNSURE = "unsure"  # it was run, and how it ended cannot be told
    RECOVERED = "recovered"  # it failed, and it also worked: it was run too early, say
    RAN = "ran"


@dataclass(frozen=True)
class Use:
    """One attempt's use of one line."""

    result: LineOutcome
    error: str = ""
    instead: str = ""  # what the agent then ran to the same end, and that worked
    doubt: str = ""  # why the docs may not be at fault


def dead_links(card: Scorecard) -> dict[Line, Use]:
    found = {}
    for link in card.evidence.dead_links:
        found[link.linked_from.path, link.linked_from.line] = Use(LineOutcome.DEAD_LINK, f"404: {clip(link.path, 200)}")
    return found


def as_judged(found: Mapping[Line, Use], card: Scorecard) -> dict[Line, Use]:
    """Add the scorecard's failed and doubted doc commands, so that the marks agree with a `docs` check."""
    judged = dict(found)
    for command in card.doc_commands or ():
        line = command.doc_line.path, command.doc_line.line
        seen = found.get(line)
        if seen and seen.result is LineOutcome.FAILED:
            judged[line] = replace(seen, doubt=command.doubt or "")
        elif command.doubt:
            judged[line] = Use(LineOutcome.UNSURE, doubt=command.doubt)
        else:
            judged[line] = Use(LineOutcome.FAILED, command.error)
    return judged


def uses(actions: Sequence[Action], docs: Mapping[str, str]) -> dict[Line, Use]:
    """Trace an attempt's commands to the docs. A line may hold several, and fails if one of them never worked."""
    worked = [command for action in actions for command in (action.worked if action.failed else action.runs)]
    found = {line: Use(LineOutcome.RAN) for command in worked for line in doc_lines(command, docs)}
    for failed in setbacks(actions, with_looks=True):
        error = clip("\n".join(failed.action.error.splitlines()[:4]), 600)
        lines = doc_lines(failed.command, docs)
        use = Use(LineOutcome.FAILED, error, instead=clip(str(failed.replacement or ""), 200))
        if any(_is_like(other, failed.command) and doc_lines(other, docs) == lines for other in worked):
            use = Use(LineOutcome.RECOVERED, error)
        for line in lines:
            if line not in found or found[line].result is not LineOutcome.FAILED:
                found[line] = use
    return found


def _is_like(first: Invocation, second: Invocation) -> bool:
    return purpose(first) == purpose(second) and first.flags == second.flags
