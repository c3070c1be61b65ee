"""An attempt whose agent has finished, and whose command checks have not.

Those may take minutes, and the agent's work has been paid for. So all that is known before them is stored first.
"""

from collections.abc import Sequence
from pathlib import Path

from field_test.records import FORMAT, Record
from field_test.records.scorecard import AttemptKey, Fault, Outcome, Reason, Scorecard
from field_test.store import runs
from field_test.store.redaction import Redactor
from field_test.subjects.subject import Delivery
from field_test.verdict import rule

_NAME = "checkpoint.json"


class Checkpoint(Record):
    """The scorecard so far, and what the command checks need to find the subject."""

    format: int = FORMAT
    card: Scorecard
    env: dict[str, str]
    bin_folders: tuple[str, ...]
    offered: tuple[str, ...] = ()  # the project's folders that hold the subject, and that its kept copy lacks


def save(attempt: Path, card: Scorecard, delivery: Delivery, offered: Sequence[str], redactor: Redactor) -> None:
    bin_folders = tuple(map(str, delivery.bin_folders))
    checkpoint = Checkpoint(card=card, env=dict(delivery.env), bin_folders=bin_folders, offered=tuple(offered))
    runs.save(attempt / _NAME, checkpoint, redactor)


def read(attempt: Path) -> Checkpoint | None:
    try:
        return runs.read(attempt / _NAME, Checkpoint)
    except runs.Damaged:
        return None


def in_run(run_folder: Path) -> list[Checkpoint]:
    """List the attempts of a run that wait for their command checks."""
    found = [read(path.parent) for path in sorted(run_folder.glob(f"*/*/{_NAME}"))]
    return [checkpoint for checkpoint in found if checkpoint]


def discard(attempt: Path) -> None:
    (attempt / _NAME).unlink(missing_ok=True)


def cut_short_scorecard(attempt: Path, key: AttemptKey, reason: Reason, detail: str) -> Scorecard:
    """Return the scorecard of an attempt that could not end by itself. If it had failed by then, that stands."""
    checkpoint = read(attempt)
    if checkpoint is None:
        return rule.void_scorecard(*key, reason, detail)
    card = checkpoint.card
    if card.outcome is Outcome.FAIL:
        return card
    faults = [Fault(reason=reason, detail=detail), *card.faults]
    return rule.judged_again(card, rule.Facts(card.evidence, faults, card.checks))
