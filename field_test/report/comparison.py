"""A comparison in words and tables, the same for the terminal, Markdown and HTML."""

from collections.abc import Iterator

from field_test.records.comparison import Comparison, RateTest
from field_test.report import words
from field_test.report.console import STYLES, Printer
from field_test.text import plural

METRICS = {"docs": "docs", "first-try": "first try"}
TONES = {
    "regression": "fail",
    "improvement": "pass",
    "no-difference": "",
    "too-few-rounds": "void",
    "nothing-to-compare": "void",
}


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def _row(name: str, test: RateTest) -> list[str]:
    difference = "–"
    if test.difference is not None and test.low is not None and test.high is not None:
        difference = f"{100 * test.difference:+.0f} points ({100 * test.low:+.0f} to {100 * test.high:+.0f})"
    return [name, words.rate(test.base), words.rate(test.new), difference, _p(test.p)]


def tables(compared: Comparison) -> Iterator[tuple[list[str], list[list[str]]]]:
    header = ["base", "new", "difference (95%)", "exact p"]
    tests = (compared.docs, compared.first_try) if compared.cells else ()
    rows = [
        _row(METRICS[test.metric] + (" (decides)" if test.metric == compared.metric else ""), test) for test in tests
    ]
    if compared.noise:
        rows.append(_row(f"noise: {plural(compared.noise.cells, 'identical cell')}", compared.noise.test))
    if rows:
        yield ["rate", *header], rows
    if len(compared.scenarios) > 1:
        yield (
            ["scenario", *header, "Holm p"],
            [[*_row(one.scenario, one.test), _p(one.p_holm)] for one in compared.scenarios],
        )
    if compared.flipped:
        flips = [
            [one.name, *(f"{rate.passed}/{rate.total}" for rate in (one.base, one.new))] for one in compared.flipped
        ]
        yield ["check that flipped", "base", "new"], flips
    efforts = []
    for name, key, form in (
        ("turns", "turns", ",.1f"),
        ("tokens", "tokens", ",.0f"),
        ("US$", "cost_usd", ".3f"),
        ("seconds", "seconds", ",.1f"),
    ):
        before, after = getattr(compared.base_effort, key), getattr(compared.new_effort, key)
        if before is not None and after is not None:
            efforts.append([name, format(before, form), format(after, form), format(after - before, f"+{form}")])
    if efforts:
        yield ["mean of an attempt", "base", "new", "change"], efforts


def notes(compared: Comparison) -> list[str]:
    paired = compared.mcnemar
    described = (
        f"McNemar, as description only: {plural(paired.pairs, 'pair')}, b/c = {paired.b}/{paired.c}, p = "
        f"{_p(paired.p)}."
    )
    return [*([described] if paired.pairs else []), *compared.warnings]


def print_comparison(out: Printer, compared: Comparison, *, with_exit_code: bool) -> None:
    out.line((f"{compared.new} against {compared.base}", "bold"))
    for header, rows in tables(compared):
        out.table(header, rows)
        out.line()
    for note in notes(compared):
        out.line((f"  {note}", "dim"))
    result = compared.result.upper().replace("-", " ") + (f" (exit {compared.exit_code})" if with_exit_code else "")
    out.line(
        "" if with_exit_code else "  ", (result, STYLES.get(TONES[compared.result], "bold")), f"  {compared.cause}"
    )
