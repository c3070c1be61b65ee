"""A comparison in words and tables, the same for the terminal, Markdown and HTML."""

from field_test.records.comparison import Comparison, ComparisonResult, RateTest
from field_test.report import words
from field_test.report.blocks import Entry, ReportTable, Section
from field_test.report.tables import TOOL_FIGURES, tool_figures
from field_test.text import clip, plural

# What people read for each result, and its colour. "Cannot tell", since to show no difference is not to show none.
RESULTS: dict[ComparisonResult, tuple[str, str]] = {
    "regression": ("regression", "fail"),
    "improvement": ("improvement", "pass"),
    "no-difference": ("cannot tell", ""),
    "too-few-rounds": ("too few rounds", "void"),
    "nothing-to-compare": ("nothing to compare", "void"),
}
_METRICS = {"docs": "docs", "first-try": "first try"}
_RATES = (
    "The docs rate is the share of audited attempts that passed. The first-try rate counts a refusal against a round. "
    "p is how often chance alone would give so large a difference: under 0.05, it is taken as real."
)
_NOISE = " Noise is the same test on cells that had the same inputs on both sides."
_SCENARIOS = "Each scenario alone. Holm's p allows for there being several, any of which could differ by chance."


def changes(compared: Comparison) -> Section:
    return Section("What changed", [Entry(change.what, body=change.diff) for change in compared.changes], is_diff=True)


def tables(compared: Comparison, sides: tuple[str, str] = ("base", "new")) -> list[ReportTable]:
    """Return the tables that have rows, each with a note for a newcomer. `sides` names the columns."""
    test_columns = [*sides, "difference" if compared.stopped_early else "difference (95%)", "p"]
    rates = [[name, *_figures(compared, test)] for name, test in rate_tests(compared).items()]
    if compared.noise:
        name = f"noise: {plural(compared.noise.cells, 'identical cell')}"
        rates.append([name, *_figures(compared, compared.noise.test)])
    scenarios = [[part.scenario, *_figures(compared, part.test), _p(part.p_holm)] for part in compared.scenarios]
    flipped = [[check.name, words.fraction(check.base), words.fraction(check.new)] for check in compared.flipped]
    every_table = [
        ReportTable(["rate", *test_columns], rates, note=_RATES + (_NOISE if compared.noise else "")),
        ReportTable(["scenario", *test_columns, "Holm p"], scenarios if len(scenarios) > 1 else [], note=_SCENARIOS),
        ReportTable(["check that flipped", *sides], flipped),
        ReportTable(["tool that changed", *TOOL_FIGURES], _reworded_tools(compared, sides)),
        ReportTable(["mean of an attempt", *sides, "change"], _effort(compared)),
    ]
    return [table for table in every_table if table.rows]


def rate_tests(compared: Comparison) -> dict[str, RateTest]:
    """Return the rate that decides, by its name, and the other one if it says something else."""
    if not compared.cells:
        return {}
    deciding, other = sorted((compared.docs, compared.first_try), key=lambda test: test.metric != compared.metric)
    if (deciding.base, deciding.new) == (other.base, other.new):
        return {_METRICS[deciding.metric]: deciding}
    return {f"{_METRICS[deciding.metric]} (decides)": deciding, _METRICS[other.metric]: other}


def _reworded_tools(compared: Comparison, sides: tuple[str, str]) -> list[list[str]]:
    """Return a row for each side of each tool that the two MCP servers do not list alike."""
    if compared.base_server is None or compared.new_server is None:
        return []
    before, after = ({tool.name: tool for tool in it.tools} for it in (compared.base_server, compared.new_server))
    rows = []
    for name in {**before, **after}:
        versions = {side: tools[name] for side, tools in zip(sides, (before, after), strict=True) if name in tools}
        if len(versions) == 1 or len({(tool.description, tool.tokens) for tool in versions.values()}) > 1:
            for side, tool in versions.items():
                rows.append([f"{side}: {name} “{clip(' '.join(tool.description.split()), 300)}”", *tool_figures(tool)])
    return rows


def _effort(compared: Comparison) -> list[list[str]]:
    base, new = compared.base_effort, compared.new_effort
    measures = [
        ("turns", base.turns, new.turns, ",.1f"),
        ("tokens", base.tokens, new.tokens, ",.0f"),
        ("US$", base.cost_usd, new.cost_usd, ".3f"),
        ("seconds", base.seconds, new.seconds, ",.1f"),
    ]
    rows = []
    for name, before, after, form in measures:
        if before is not None and after is not None and f"{before:{form}}" != f"{after:{form}}":
            rows.append([name, f"{before:{form}}", f"{after:{form}}", f"{after - before:+{form}}"])
    return rows


def _figures(compared: Comparison, test: RateTest) -> list[str]:
    """Give the two rates, their difference and the p. Early stopping skews a rate, so it then gets no interval."""
    rate = words.fraction if compared.stopped_early else words.rate
    difference = "–" if test.difference is None else f"{100 * test.difference:+.0f} points"
    if test.low is not None and test.high is not None:
        difference += f" ({100 * test.low:+.0f} to {100 * test.high:+.0f})"
    return [rate(test.base), rate(test.new), difference, _p(test.p)]


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"
