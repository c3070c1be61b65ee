"""The marks on a build's docs: for each line, the attempts that ran it or failed on it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from field_test.records.scorecard import Scorecard
from field_test.report.html.doc_use import LineOutcome, Use, as_judged, dead_links, uses
from field_test.report.html.selections import Selection, Selector
from field_test.trace.actions import actions_of
from field_test.verdict.doc_lines import within_reach
from field_test.verdict.folder import RunFolder

_LABELS = {
    LineOutcome.FAILED: "that failed on {}",
    LineOutcome.DEAD_LINK: "that followed a dead link from {}",
    LineOutcome.UNSURE: "that ran {}, with an unknown result",
    LineOutcome.RECOVERED: "in which {} failed, and also worked",
    LineOutcome.RAN: "that ran {}",
}


@dataclass(frozen=True)
class Mark:
    """The attempts in which a line came to one result, with the commonest error, way round it and doubt."""

    result: LineOutcome
    attempts: Selection
    error: str
    instead: str
    doubt: str


@dataclass
class Tally:
    """What the attempts did with one doc. Each is named by its folder."""

    reached: set[str]
    watched: int  # those of them whose commands can be seen
    lines: dict[int, dict[str, Use]]


def tallies(cards: Sequence[Scorecard], docs: Mapping[str, str], files: RunFolder) -> dict[str, Tally]:
    """Go through the attempts of one build, a trajectory at a time. Every doc gets a tally."""
    found = {path: Tally(set(), 0, defaultdict(dict)) for path in docs}
    for card in cards:
        reaching = within_reach(docs, card.evidence)
        used = dead_links(card)
        trajectory = files.trajectory(card) if card.trace and reaching else None
        if trajectory is not None:
            actions = actions_of(trajectory, card.variables.get("project_dir", "/"))
            used = as_judged(uses(actions, reaching), card) | used
        for path in reaching:
            found[path].reached.add(card.folder)
            found[path].watched += trajectory is not None
        for (path, line), use in used.items():
            if path in found:
                found[path].lines[line][card.folder] = use
    return found


def marks_of(by_attempt: Mapping[str, Use], selector: Selector, anchor: str, place: str) -> list[Mark]:
    """Group one line's uses by their result, the worst first."""
    marks = []
    for result in LineOutcome:
        alike = {folder: use for folder, use in by_attempt.items() if use.result is result}
        if not alike:
            continue
        attempts = selector.select(f"{anchor}-{result}", _LABELS[result].format(place), alike)
        error = _commonest([use.error for use in alike.values()])
        instead = _commonest([use.instead for use in alike.values()])
        doubt = _commonest([use.doubt for use in alike.values()])
        marks.append(Mark(result, attempts, error, instead, doubt))
    return marks


def _commonest(texts: Sequence[str]) -> str:
    counts = Counter(text for text in texts if text)
    return max(counts, key=counts.__getitem__, default="")
