"""The wording that all reports share."""

from collections.abc import Sequence
from pathlib import Path

from field_test.records.finding import Diagnosis, Finding
from field_test.records.run import AXES, CellKey, Run
from field_test.records.scorecard import Scorecard
from field_test.records.summary import CellSummary, Counts, HintUse, Rate, Summary
from field_test.text import plural

NOT_A_PASS = "This is not a pass: too little was audited to say whether the docs work."
STUBS_ARE_SCRIPTS = "Stubs are scripts, not models: their rounds test the gate and the docs' commands, not an agent."
FIGURES = ("Docs", "First try", "Void (infra)", "pass^k", "Score", "Turns", "Tokens", "Cost", "Time")
_PLACES = {
    "never-arrived": "the docs never arrived in {} (work on the prompt)",
    "unread": "the docs arrived unread in {} (make them findable)",
    "read": "the docs were read and it still failed in {} (work on the docs)",
    "arrived": "the docs arrived, read or not, and it failed in {} (work on the docs)",
}


def varying(cells: Sequence[CellKey]) -> list[str]:
    return [axis for axis in AXES if len({getattr(cell, axis) for cell in cells}) > 1]


def cell_name(cell: CellKey, axes: Sequence[str]) -> str:
    """By what sets it apart from the others, and always by its persona and agent."""
    return " · ".join(getattr(cell, axis) for axis in AXES if axis in (*axes, "persona", "agent"))


def rate(value: Rate) -> str:
    if value.rate is None:
        return "0/0"
    return f"{value.passed}/{value.total} = {value.rate:.0%} (95%: {value.low:.0%}–{value.high:.0%})"


def counts(value: Counts) -> str:
    return (
        f"{plural(value.attempts, 'attempt')}: {value.passed} passed, {value.failed} failed, {value.void} void "
        f"({value.infra} infra)"
    )


def conclusive(summary: Summary) -> str:
    return (
        f"{summary.counts.audited}/{sum(max(cell.rounds, cell.rates.first_try.total) for cell in summary.cells)} "
        "conclusive"
    )


def outcome(card: Scorecard) -> str:
    return f"{card.outcome.upper()}{f' ({card.reason})' if card.reason else ''}"


def checks_passed(card: Scorecard) -> str:
    return f"{sum(check.passed for check in card.checks)}/{len(card.checks)}"


def number(value: float | None, form: str) -> str:
    return "–" if value is None else form.format(value)


def seconds(value: float) -> str:
    return f"{value:.1f} s" if value < 90 else f"{value / 60:.1f} min"


def builds(run: Run) -> str:
    return ", ".join(dict.fromkeys(f"{build.name} {build.version}" for build in run.builds)) or run.package


def has_stubs(cells: Sequence[CellKey]) -> bool:
    return any(cell.agent.startswith("stub:") for cell in cells)


def standing(cell: CellSummary) -> str:
    return "baseline" if not cell.gate else "control" if not cell.expect_install else ""


def grids(cells: Sequence[CellSummary]) -> list[tuple[str, list[str], dict[str, dict[str, CellSummary]]]]:
    """For each scenario, arm and fixture: its title, its agents, and each persona's cells by agent."""
    axes = [axis for axis in varying(cells) if axis not in ("persona", "agent")]
    found: dict[str, dict[str, dict[str, CellSummary]]] = {}
    for cell in cells:
        title = " · ".join(f"{axis} {getattr(cell, axis)}" for axis in axes) + (
            f" ({standing(cell)})" if standing(cell) else ""
        )
        found.setdefault(title.strip(), {}).setdefault(cell.persona, {})[cell.agent] = cell
    return [
        (title, list(dict.fromkeys(agent for row in rows.values() for agent in row)), rows)
        for title, rows in found.items()
    ]


def grid_entry(cell: CellSummary) -> str:
    void = f", {cell.counts.void} void" if cell.counts.void else ""
    return f"{cell.verdict.upper()} {cell.counts.passed}/{cell.counts.audited}{void}"


def near(path: Path) -> str:
    """From the working folder, where that is shorter to read."""
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else str(path)


def figures(cell: CellSummary) -> list[str]:
    """In the order of FIGURES."""
    k, chance = next(((k, p) for k, p in reversed(cell.pass_k.items()) if p is not None), ("", None))
    effort = cell.efficiency
    return [
        rate(cell.rates.docs),
        rate(cell.rates.first_try),
        f"{cell.counts.void} ({cell.counts.infra})",
        number(chance, f"{{:.2f}} (k={k})"),
        number(cell.score, "{:.2f}") + ("" if cell.score_sd is None else f" ± {cell.score_sd:.2f}"),
        number(effort.turns, "{:.1f}"),
        number(effort.tokens, "{:,.0f}"),
        number(effort.cost_usd, "${:.3f}"),
        "–" if effort.seconds is None else seconds(effort.seconds),
    ]


def origin(run: Run) -> str:
    if run.rescores or run.repeats:
        return f", rescoring {run.rescores}" if run.rescores else f", repeating {run.repeats}"
    return (
        f", shard {run.shard[0]}/{run.shard[1]}"
        if run.shard
        else f", merging {plural(len(run.merges), 'shard')}"
        if run.merges
        else ""
    )


def placements(diagnosis: Diagnosis) -> str:
    text = "; ".join(_PLACES[place].format(plural(count, "attempt")) for place, count in diagnosis.places.items())
    return f"{text[0].upper()}{text[1:]}." if text else "The agents got past these."


def share(finding: Finding, diagnosis: Diagnosis) -> str:
    return f"{finding.count} of {plural(diagnosis.attempts, 'attempt')}"


def hint_use(hint: HintUse) -> str:
    return f"fired in {hint.fired} of {plural(hint.attempts, 'attempt')} of arm {hint.arm}: {hint.text}"
