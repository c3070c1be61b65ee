"""SUMMARY.md, which is also the job summary in GitHub Actions. What matters most comes first."""

from collections.abc import Iterator
from textwrap import indent

from field_test.records.comparison import Comparison
from field_test.report import answer, comparison, tables, words
from field_test.report.blocks import ReportTable, Section
from field_test.report.escaping import code, code_block
from field_test.verdict.assessment import Assessment

_MOST_FINDINGS = 20


def render(assessed: Assessment) -> str:
    run, summary = assessed.stored.run, assessed.summary
    cause, _, more = summary.cause.partition("\n")
    parts = [f"# field-test: {words.verdict(summary)}", f"{code(words.builds(run))}: {code(cause)}"]
    if more:
        parts.append(code_block(more))
    parts.append("\n".join(map(_note, answer.notes(assessed))))
    parts += _section(tables.findings(assessed.diagnosis, _MOST_FINDINGS), "##")
    if assessed.stored.cards:
        parts += ["## Cells", *(_table(it) for it in (*tables.of_cells(assessed), tables.figures(summary)) if it.rows)]
    parts += map(render_comparison, assessed.comparisons)
    parts.append(f"Run {code(run.id)}{words.origin(run)}: {code(words.circumstances(run))}")
    return "\n\n".join(parts) + "\n"


def render_comparison(compared: Comparison) -> str:
    result, _ = comparison.RESULTS[compared.result]
    parts = [f"## {code(compared.new)} against {code(compared.base)}", f"**{result}**: {compared.cause}"]
    parts += _section(comparison.changes(compared), "###")
    return "\n\n".join([*parts, *map(_table, comparison.tables(compared)), *compared.warnings])


def _note(note: answer.Note) -> str:
    return f"- **{note.label.capitalize()}:** {code(note.text) if note.is_untrusted else note.text}"


def _section(section: Section, heading: str) -> Iterator[str]:
    if section.entries:
        yield f"{heading} {section.title}"
    for entry in section.entries:
        yield f"- {code(entry.text)}" + (f" ({entry.remark})" if entry.remark else "")
        yield from (f"  {code(line.place + checks)}: {code(line.text)}" for line, checks in entry.lines.items())
        if entry.body:
            yield indent(code_block(entry.body), "  ")
        yield from (f"  The agent said: {code(quote)}" for quote in entry.quotes)
    if section.note:
        yield section.note


def _table(table: ReportTable) -> str:
    rows = [list(map(code, table.header)), ["---"] * len(table.header)]
    rows += [[code(name), *figures] for name, *figures in table.rows]
    title = f"{code(table.title)}\n\n" if table.title else ""
    return title + "\n".join(f"| {' | '.join(row)} |" for row in rows)
