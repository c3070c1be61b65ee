"""From unsuccessful attempts to what to change: the prompt, where the docs are, or a line of them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache

from field_test import packages
from field_test.errors import GateError
from field_test.records.finding import Diagnosis, DocLine, Finding, Place
from field_test.records.run import PlannedCell
from field_test.records.scorecard import Outcome, Reason, Scorecard
from field_test.records.trajectory import Trajectory
from field_test.store import runs
from field_test.store.runs import StoredRun
from field_test.text import clip, decode, strip_escapes
from field_test.trace.actions import actions_of, purpose
from field_test.trace.shell import Invocation, invocations

_RANK = ("command", "void", "unread", "failure", "mode")
_TITLES = {
    Reason.NOT_INSTALLED: "The agent did not install the package",
    Reason.DECLARED_ONLY: "The agent declared the package and never installed it",
    Reason.EMPTY_DOC: "The package was installed without its docs",
    Reason.WRONG_BUILD: "The agent ended up with another build",
    Reason.REMOVED: "The agent had the docs and did not keep the package",
    Reason.TIMEOUT: "The agent ran out of time or turns",
    Reason.AGENT_EXIT: "The agent's command failed",
}
_HEADING = r"^[\s#*_>\d.-]*({})\b[\s*_]*(?::[\s*_]*|$)"
_ACCOUNT = re.compile(_HEADING.format("actions|hesitations|friction|message to the user"), re.IGNORECASE | re.MULTILINE)
_DOUBT = re.compile(
    r"\b(will not|won't|cannot|can't|did not like|refus|declin|hesita|suspicious|concern|unsure|unclear"
    r"|not comfortable|risk)",
    re.IGNORECASE,
)


def place(cell: PlannedCell, card: Scorecard) -> Place | None:
    if card.outcome is Outcome.PASS or card.infra or not cell.expect_install:
        return None
    if card.evidence.arrived is None:
        return "never-arrived"
    return "arrived" if card.docs_read == "unknown" else card.docs_read


def hesitations(trajectory: Trajectory) -> list[str]:
    """In the agent's own words: from its closing account, or else its sentences that sound like doubt."""
    said = strip_escapes("\n".join(trajectory.messages())[-20_000:])
    _, *parts = _ACCOUNT.split(said)
    sections = [
        text
        for title, text in zip(parts[::2], parts[1::2], strict=True)
        if title.lower() in ("hesitations", "friction")
    ]
    quotes = sections or list(filter(_DOUBT.search, re.split(r"(?<=[.!?])\s+|\n", said)))
    plain = (" ".join(quote.split()).strip("-* ") for quote in quotes)
    return [
        clip(quote, 400) for quote in plain if quote and not re.fullmatch(r"(?i)(none|nothing|n/a)\b.{0,20}", quote)
    ][:2]


def doc_line(run: Invocation, docs: Mapping[str, str]) -> DocLine | None:
    """The line that gives this very command: the same purpose and the same flags."""
    for path, text in docs.items():
        lines = text.split("\n")
        for number, line in enumerate(lines):
            if run.program not in line:
                continue
            last = next((end for end in range(number, len(lines)) if not lines[end].endswith("\\")), number)
            whole = "\n".join(lines[number : last + 1])
            for snippet in re.findall(r"`([^`]+)`", whole) or [whole.strip().removeprefix("$ ")]:
                for given in invocations(re.sub(r"<([\w -]+)>", "X", snippet)):
                    is_same = purpose(given) == purpose(run) and (given.program, given.flags) == (
                        run.program,
                        run.flags,
                    )
                    if is_same and (purpose(run)[0] != "install" or given.arguments[1:] == run.arguments[1:]):
                        return DocLine(path=path, line=number + 1, text=clip(line.strip(), 200))
    return None


def diagnose(stored: StoredRun) -> Diagnosis:
    @cache
    def docs_of(source: str) -> dict[str, str]:
        package = stored.run.config["package"]
        for build in stored.run.builds:
            if build.source == source:
                with suppress(GateError, OSError):  # a run may travel without its build
                    contents = packages.ecosystem(package["ecosystem"]).read(
                        stored.folder / build.archive, package["docs"]
                    )
                    return {path: decode(data) for path, data in contents.docs.items()}
        return {}

    cells = {cell.id: cell for cell in stored.run.cells}
    gated = {id for id, cell in cells.items() if cell.gate} or set(
        cells
    )  # a baseline's faults are not there to be fixed
    cards = [card for card in stored.cards if not card.infra and card.cell in gated]
    merged: dict[str, list[tuple[Finding, Scorecard]]] = {}
    for card in cards:
        # A pass can hold a finding too: a wrong line of the docs that the agent got past.
        if card.outcome is not Outcome.PASS or (card.trace and card.trace.detections):
            cell = cells[card.cell]
            trajectory = runs.read_trajectory(stored.folder / card.folder)
            docs = docs_of(cell.source) if card.trace and card.evidence.arrived else {}
            for signature, finding in {one.signature: one for one in _findings(cell, card, trajectory, docs)}.items():
                merged.setdefault(signature, []).append((finding, card))
    findings = [_merged(group, cells) for group in merged.values()]
    findings.sort(key=lambda one: (one.doc_line is None, not one.places, -one.count, _RANK.index(one.kind)))
    return Diagnosis(attempts=len(cards), places=_places(cards, cells), findings=tuple(findings))


def _places(cards: Sequence[Scorecard], cells: Mapping[str, PlannedCell]) -> dict[Place, int]:
    return dict(Counter(found for card in cards if (found := place(cells[card.cell], card))).most_common())


def _merged(group: Sequence[tuple[Finding, Scorecard]], cells: Mapping[str, PlannedCell]) -> Finding:
    cards = [card for _, card in group]
    quotes = Counter(quote for finding, _ in group for quote in finding.quotes)
    return group[0][0].model_copy(
        update={
            "count": len(cards),
            "attempts": tuple(card.folder for card in cards),
            "places": _places(cards, cells),
            "quotes": tuple(quote for quote, _ in quotes.most_common(3)),
        }
    )


def _findings(
    cell: PlannedCell, card: Scorecard, trajectory: Trajectory | None, docs: Mapping[str, str]
) -> Iterator[Finding]:
    is_pass, explained = card.outcome is Outcome.PASS, set()
    actions = actions_of(trajectory, card.variables.get("project_dir", "/")) if trajectory else []
    worked = {(purpose(run), run.flags) for action in actions for run in action.worked}
    for action in actions:
        if action.failed and (run := action.culprit):
            # A documented command that works later in the same attempt was only run too early.
            line = None if (purpose(run), run.flags) in worked else doc_line(run, docs)
            if line or not is_pass:
                explained.add(action.step)
                yield Finding(
                    signature=" ".join(
                        filter(
                            None,
                            (
                                "command:",
                                run.program,
                                run.subcommand,
                                *sorted(run.flags),
                                f"@{line.path}" if line else None,
                            ),
                        )
                    ),
                    kind="command",
                    title=f"A command {'from the docs ' if line else ''}failed: {clip(str(run), 160)}",
                    detail=clip("\n".join(action.error.splitlines()[:4]), 600),
                    doc_line=line,
                )
    for one in card.trace.detections if card.trace else ():
        if one.steps[0] not in explained or one.mode in ("retry_loop", "wrong_tool", "sequence_violation"):
            yield Finding(signature=f"{one.mode}: {one.subject}", kind="mode", title=f"{one.mode}: {one.detail}")
    if is_pass or card.reason is None:
        return
    quotes = tuple(hesitations(trajectory)) if trajectory else ()
    if place(cell, card) == "unread":
        yield Finding(signature="unread", kind="unread", title="The docs arrived and were never opened")
    if card.reason is Reason.CHECKS:
        names = ", ".join(check.name for check in card.checks if not (check.passed or check.broken))
        yield Finding(signature=f"checks: {names}", kind="failure", title=f"Checks failed: {names}", quotes=quotes)
    elif card.evidence.installer_error:
        yield Finding(
            signature="install-failed",
            kind="void",
            title="The install failed",
            detail=card.evidence.installer_error,
            quotes=quotes,
        )
    else:
        yield Finding(
            signature=f"{card.outcome}: {card.reason}",
            kind="failure" if card.audited else "void",
            title=_TITLES[card.reason],
            quotes=quotes,
        )
