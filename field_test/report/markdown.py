"""SUMMARY.md, which is also the job summary in GitHub Actions."""

import re
from collections.abc import Iterable, Iterator, Sequence

from field_test.records.scorecard import Outcome, Reason, Scorecard
from field_test.records.summary import CellSummary, Summary, Verdict
from field_test.report import words
from field_test.store.runs import StoredRun
from field_test.text import clip, inert

_MOST_ATTEMPTS = 50


def code(text: str) -> str:
    """Untrusted text as one code span, inside which Markdown, HTML and mentions do nothing."""
    flat = inert(" ".join(clip(text, 600).split())).replace("|", "¦").replace("<", "‹")
    fence = "`" * (max(map(len, re.findall(r"`+", flat)), default=0) + 1)
    return f"{fence} {flat} {fence}" if "`" in flat else f"`{flat}`" if flat else ""


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def render(stored: StoredRun, summary: Summary) -> str:
    return "\n\n".join(_blocks(stored, summary)) + "\n"


def _blocks(stored: StoredRun, summary: Summary) -> Iterator[str]:
    run = stored.run
    yield f"# field-test: {summary.verdict.upper()} (exit {summary.exit_code})"
    yield f"{code(words.builds(run))}: {code(summary.cause)}"
    if summary.verdict is Verdict.INCONCLUSIVE:
        yield f"**{words.NOT_A_PASS}**"
    notes = [*summary.advice, *(f"Warning: {code(warning)}" for warning in summary.warnings)]
    if words.has_stubs(run.cells):
        notes.append(words.STUBS_ARE_SCRIPTS)
    if notes:
        yield "\n".join(f"- {note}" for note in notes)
    if stored.cards:
        rows = [
            [
                code(arm.name) + ("" if arm.gate else " (baseline)"),
                words.rate(arm.rates.docs),
                words.rate(arm.rates.first_try),
                words.counts(arm.counts),
            ]
            for arm in summary.arms
        ]
        skip = len(rows) == 1
        yield table(["Arm", "Docs", "First try", "Attempts"][skip:], [row[skip:] for row in rows])
        yield from _cells(summary.cells)
        yield from _attempts(stored)
    origin = (
        f" It repeats {code(run.repeats)}."
        if run.repeats
        else f" It rescores {code(run.rescores)}."
        if run.rescores
        else ""
    )
    commit = f", commit {code(run.commit[:12])}{' with changes' if run.dirty else ''}" if run.commit else ""
    yield f"Run {code(run.id)}{commit}, sandbox {run.isolation}, {words.conclusive(summary)}.{origin}"


def _cells(cells: Sequence[CellSummary]) -> Iterator[str]:
    yield "## Cells"
    for title, agents, rows in words.grids(cells) if len(cells) > 1 else ():
        entries = [
            [code(persona), *(words.grid_entry(row[one]) if one in row else "" for one in agents)]
            for persona, row in rows.items()
        ]
        yield table([code(title) or "Persona", *map(code, agents)], entries)
    axes = words.varying(cells)
    yield table(
        ["Cell", "Verdict", "Docs", "First try", "Void (infra)", "pass^k", "Score", "Turns", "Tokens", "Cost", "Time"],
        [[code(words.cell_name(cell, axes)), cell.verdict, *words.figures(cell)] for cell in cells],
    )


def _attempts(stored: StoredRun) -> Iterator[str]:
    cards = sorted(
        (card for card in stored.cards if card.outcome is not Outcome.PASS), key=lambda card: not card.audited
    )
    if cards:
        yield "## Attempts that did not pass"
        yield "\n".join(line for card in cards[:_MOST_ATTEMPTS] for line in _attempt(card))
    if len(cards) > _MOST_ATTEMPTS:
        yield f"And {len(cards) - _MOST_ATTEMPTS} more, in report.html."


def _attempt(card: Scorecard) -> Iterator[str]:
    yield f"- **{words.outcome(card)}** {code(card.folder)}" + (
        "" if card.reason is Reason.CHECKS else f": {code(card.detail)}"
    )
    if card.evidence.installer_error:
        yield f"  - the installer said: {code(card.evidence.installer_error)}"
    for check in card.checks if card.audited else ():
        if not check.passed:
            yield f"  - {code(check.name)}: {code(check.detail)}"
