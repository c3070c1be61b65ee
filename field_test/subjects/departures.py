"""Did the agent mend the build? Its attempt is held against the docs' steps on an untouched copy.

The agent's copy has a client.js that the build does not ship. If the steps write one too, it is the package's own. If
they crash, it was a repair. If they work without it, it was needless. Nobody asks who wrote the file.
"""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import chain

from field_test.agents.transcript import Transcript
from field_test.reading.symptoms import hint
from field_test.records.departure import FILE_KINDS, CounterTest, Departure
from field_test.records.scorecard import CheckResult, Evidence, Reason, State
from field_test.sandbox.globs import matches
from field_test.sandbox.workspace import Workspace

MOST_DEPARTURES = 200
_NOT_TRIED = CounterTest(finding="unknown", detail="the docs' steps were not tried")


def errors_in(folders: Sequence[str], transcript: Transcript, workspace: Workspace) -> Iterator[Departure]:
    """Yield the first of these folders that an error in the agent's output names by a whole path."""
    for piece in chain(transcript.tool_output.pieces(), [transcript.error_output]):
        lines = (line for line in piece.splitlines() if workspace.root.name in line)
        for line in lines:
            folder = next((folder for folder in folders if f"/{folder}" in line), None)
            if folder and hint(line, "error", "stack-frame", "missing-file"):
                yield Departure(kind="error", name=folder)
                return


def is_allowed(departure: Departure, may_change: Sequence[str]) -> bool:
    """Whether the config's `may_change` lists this file."""
    return departure.kind in FILE_KINDS and any(matches(departure.name, pattern) for pattern in may_change)


def with_counter_test(evidence: Evidence, tried: CounterTest, untouched: Evidence | None) -> Evidence:
    """Add a counter-test to the evidence of each subject that has departures. `untouched` is its own evidence."""
    of_untouched = untouched.parts if untouched else {}
    parts = {kind: with_counter_test(part, tried, of_untouched.get(kind)) for kind, part in evidence.parts.items()}
    evidence = evidence.replace(parts=parts)
    if not evidence.departures:
        return evidence
    tried = tried.replace(departures=untouched.departures if untouched else ())
    evidence = evidence.replace(counter_test=tried)
    edits = [departure for departure in evidence.departures if departure.is_edit and not _is_own(departure, tried)]
    if edits and evidence.state is State.INTACT:
        return evidence.replace(state=State.ALTERED, detail=f"unpacked, but {edits[0]}")
    return evidence


def without_departures(evidence: Evidence) -> Evidence:
    parts = {kind: without_departures(part) for kind, part in evidence.parts.items()}
    return evidence.replace(departures=(), parts=parts)


def objection(name: str, evidence: Evidence, may_change: Sequence[str] = (), table: str = "") -> CheckResult | None:
    """Return the result of the check `name`, if the attempt's work does not show that the build works.

    It fails where the untouched build fails. Where that cannot be told, the attempt is void as `wrong-build`.
    """
    tried = evidence.counter_test or _NOT_TRIED
    departures = [it for it in evidence.departures if not is_allowed(it, may_change) and not _is_own(it, tried)]
    repair = next((departure for departure in departures if _is_repair(departure, tried)), None)
    if repair:
        return CheckResult(name=name, passed=False, detail=f"{repair}. On an untouched copy, {tried.detail}")
    doubt = next((departure for departure in departures if not _is_harmless(departure, tried)), None)
    if doubt is None:
        return None
    detail = f"{doubt}, so this attempt may not show the build at work. On an untouched copy, {tried.detail}"
    if doubt.kind in FILE_KINDS and table:
        detail += f"\nIf that file is meant to change, list it in {table}.may_change"
    return CheckResult(name=name, passed=False, detail=detail, broken=True, void_as=Reason.WRONG_BUILD)


def _is_own(departure: Departure, tried: CounterTest) -> bool:
    """Whether the docs' own steps cause this departure too, or a like one if they worked."""
    if departure.kind in ("program", "error"):  # these show no deed of the steps
        return False
    if departure in tried.departures:
        return True
    if departure.kind not in FILE_KINDS or tried.finding not in ("works", "unknown"):
        return False
    return any(_place(departure) == _place(other) for other in tried.departures)


def _place(departure: Departure) -> tuple[object, ...]:
    """Return a key that is the same for like departures, such as the added .cache/17.json and .cache/42.json."""
    if departure.kind != "added":
        return departure.kind, departure.name
    top, _, _ = posixpath.dirname(departure.name).partition("/")
    return departure.kind, top, departure.name.count("/"), posixpath.splitext(departure.name)[1]


def _is_repair(departure: Departure, tried: CounterTest) -> bool:
    """Whether this departure may be what mended the failure that the untouched build had."""
    if tried.finding == "refusal":
        return departure.kind not in ("package", "error")
    if tried.finding == "unexplained":
        return departure.is_edit or departure.kind == "mode"
    return tried.finding == "fault"


def _is_harmless(departure: Departure, tried: CounterTest) -> bool:
    """Whether the attempt still counts with this departure. After an edit it does not: it tested another build."""
    if departure.is_slight:
        return tried.finding != "unexplained"
    return tried.finding == "works" and not departure.is_edit
