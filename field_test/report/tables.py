"""A run's tables and its list of findings, the same for the terminal, Markdown and HTML."""

from field_test.records.finding import Diagnosis
from field_test.records.mcp import ToolSummary
from field_test.records.summary import Summary
from field_test.report import blocks, course_words, grids, words
from field_test.report.blocks import Entry, ReportTable, Section
from field_test.text import plural
from field_test.verdict.assessment import Assessment

TOOL_FIGURES = ("calls", "errors", "tokens")


def findings(diagnosis: Diagnosis, most: int) -> Section:
    entries = []
    for finding in diagnosis.findings:
        share = [f"{finding.count} of {plural(diagnosis.attempts, 'attempt')}", words.where_to_work(finding)]
        remark = "; ".join(filter(None, share))
        entries.append(Entry(finding.title, remark, finding.detail, words.doc_lines(finding), finding.quotes))
    return blocks.shortened("What to fix", entries, most, "report.html")


def of_cells(assessed: Assessment) -> list[ReportTable]:
    """Return the tables that say how the cells came out. A single cell needs no grid."""
    summary = assessed.summary
    if not assessed.stored.cards:
        return []
    grid = [grids.as_table(summary.cells, words.asides(assessed.stored))] if len(summary.cells) > 1 else []
    return [*grid, courses(summary), *uses(summary)]


def courses(summary: Summary) -> ReportTable:
    """With `pass_rate`: each gated cell's rounds in order, and where they left it."""
    names = words.cell_names(summary.cells)
    rated = {names[cell.id]: cell.course for cell in summary.cells if cell.gate and cell.course}
    rows = [[name, course_words.marks(course), course_words.standing(course)] for name, course in rated.items()]
    return ReportTable(["cell", "rounds", "standing"], rows)


def uses(summary: Summary) -> list[ReportTable]:
    """How often each tool of an MCP server was called, and each skill of a set was loaded."""
    found = []
    for server in summary.servers:
        arm = f" in arm {server.arm}" if len(summary.servers) > 1 else ""
        title = f"{server.name}{arm} lists {plural(len(server.tools), 'tool')}, in about {server.tokens:,} tokens"
        rows = [[tool.name, *tool_figures(tool)] for tool in server.tools]
        found.append(ReportTable(["tool", *TOOL_FIGURES], rows, title))
    if summary.skill and summary.skill.by_scenario:
        loads = summary.skill.by_scenario
        names = sorted({name for row in loads.values() for name in row})
        rows = [[key, *(words.fraction(row[it]) if it in row else "" for it in names)] for key, row in loads.items()]
        found.append(ReportTable(["scenario", *names], rows, "Skills loaded"))
    return found


def tool_figures(tool: ToolSummary) -> list[str]:
    return [f"{number:,}" for number in (tool.calls, tool.errors, tool.tokens)]


def figures(summary: Summary) -> ReportTable:
    """Each cell's rates, score and mean effort."""
    names = words.cell_names(summary.cells)
    rows = []
    for cell in summary.cells:
        effort = cell.efficiency
        spread = "" if cell.score_sd is None else f" ± {cell.score_sd:.2f}"
        rows.append(
            [
                names[cell.id] + ("" if cell.gate else " (baseline)"),
                words.rate(cell.rates.docs),
                words.fraction(cell.rates.first_try),
                f"{cell.counts.void} ({cell.counts.infra})",
                words.number(cell.score, "{:.2f}") + spread,
                words.number(effort.turns, "{:.1f}"),
                words.number(effort.tokens, "{:,.0f}"),
                words.number(effort.cost_usd, "${:.3f}"),
                words.seconds(effort.seconds),
            ]
        )
    return ReportTable(
        ["cell", "passed", "first try", "void (infra)", "score", "turns", "tokens", "cost", "time"], rows
    )
