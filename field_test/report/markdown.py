"""SUMMARY.md, which is also the job summary in GitHub Actions."""

import re
from collections.abc import Iterable, Iterator, Sequence

from field_test.analysis.assessment import Assessment
from field_test.records.comparison import Comparison
from field_test.records.finding import Diagnosis
from field_test.records.scorecard import Outcome, Reason, Scorecard
from field_test.records.summary import CellSummary, Verdict
from field_test.report import comparison, words
from field_test.report.console import harmless
from field_test.store.runs import StoredRun
from field_test.text import clip

_MOST_ATTEMPTS = 50
_MOST_FINDINGS = 10


def code(text: str) -> str:
    """Untrusted text as one code span, inside which Markdown, HTML and mentions do nothing."""
    flat = harmless(" ".join(clip(text, 600).split())).replace("|", "¦").replace("<", "‹")
    fence = "`" * (max(map(len, re.findall(r"`+", flat)), default=0) + 1)
    return f"{fence} {flat} {fence}" if "`" in flat else f"`{flat}`" if flat else ""


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def block(text: str) -> str:
    """The same for several lines."""
    return "\n".join(f"    {line}" for line in harmless(clip(text, 6000)).replace("<", "‹").split("\n"))


def render(assessed: Assessment) -> str:
    return "\n\n".join(_blocks(assessed)) + "\n"


def render_comparison(compared: Comparison) -> str:
    blocks = [f"## {code(compared.new)} against {code(compared.base)}", f"**{compared.result}**: {compared.cause}"]
    blocks += [
        table(header, [[code(row[0]), *row[1:]] for row in rows]) for header, rows in comparison.tables(compared)
    ]
    return "\n\n".join([*blocks, *comparison.notes(compared)])


def _findings(diagnosis: Diagnosis) -> Iterator[str]:
    for finding in diagnosis.findings[:_MOST_FINDINGS]:
        yield f"- {words.share(finding, diagnosis)}: {code(finding.title)}"
        if line := finding.doc_line:
            yield f"  - {code(f'{line.path}:{line.line}')}: {code(line.text)}"
        if finding.detail:
            yield f"  - {code(finding.detail)}"
        yield from (f"  - the agent said: {code(quote)}" for quote in finding.quotes)


def _blocks(assessed: Assessment) -> Iterator[str]:
    stored, summary, run = assessed.stored, assessed.summary, assessed.stored.run
    yield f"# field-test: {summary.verdict.upper()} (exit {summary.exit_code})"
    cause, _, more = summary.cause.partition("\n")
    yield f"{code(words.builds(run))}: {code(cause)}"
    if more:
        yield block(more)
    if summary.verdict is Verdict.INCONCLUSIVE:
        yield f"**{words.NOT_A_PASS}**"
    notes = [*summary.advice, *(f"Warning: {code(warning)}" for warning in summary.warnings)]
    if words.has_stubs(run.cells):
        notes.append(words.STUBS_ARE_SCRIPTS)
    if notes:
        yield "\n".join(f"- {note}" for note in notes)
    if assessed.diagnosis.findings:
        yield from ("## What to fix", words.placements(assessed.diagnosis), "\n".join(_findings(assessed.diagnosis)))
    if stored.cards:
        yield "## Rates"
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
        yield from map(render_comparison, assessed.comparisons)
        yield from (f"Hint {code(words.hint_use(hint))}" for hint in summary.hints)
        yield from _attempts(stored)
    commit = f", commit {code(run.commit[:12])}{' with changes' if run.dirty else ''}" if run.commit else ""
    yield f"Run {code(run.id)}{words.origin(run)}{commit}, sandbox {run.isolation}, {words.conclusive(summary)}."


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
        ["Cell", "Verdict", *words.FIGURES],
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
