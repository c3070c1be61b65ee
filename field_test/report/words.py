"""The wording that all reports share."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from field_test.records.finding import DocLine, FailureStage, Finding
from field_test.records.run import AXES, CellKey, Run
from field_test.records.scorecard import CheckResult, Scorecard
from field_test.records.stored import StoredRun
from field_test.records.summary import Counts, Rate, Summary
from field_test.text import plural
from field_test.verdict.calibration import doubted_agents
from field_test.verdict.servers import UNANSWERED

STUBS_ARE_SCRIPTS = "Stubs are scripts, not models: their rounds test the gate and the docs' commands, not an agent."
_UNKNOWN = "–"
_WORK: dict[FailureStage, str] = {
    "never-arrived": "the docs never arrived, so work on the prompt, or on what cut the agent short",
    "unread": "make the docs findable",
    "read": "the docs were read, so work on them",
    "arrived": "work on the docs",
}


def varying(cells: Sequence[CellKey]) -> list[str]:
    """The axes on which these cells differ."""
    return [axis for axis in AXES if len({getattr(cell, axis) for cell in cells}) > 1]


def cell_name(cell: CellKey, axes: Sequence[str]) -> str:
    """Name a cell by these axes, and always by its persona and agent."""
    shown = {*axes, "persona", "agent"}
    return " · ".join(getattr(cell, axis) for axis in AXES if axis in shown)


def cell_names(cells: Sequence[CellKey]) -> dict[str, str]:
    """Name each cell by what sets it apart from the others. The keys are the cells' ids."""
    axes = varying(cells)
    return {cell.id: cell_name(cell, axes) for cell in cells}


def asides(stored: StoredRun) -> dict[str, str]:
    """Label, by their ids, the cells whose failures are not the docs': a "baseline", or "not counted"."""
    doubted = doubted_agents(stored)
    labels = {cell.id: "not counted" for cell in stored.run.cells if cell.agent in doubted}
    return labels | {cell.id: "baseline" for cell in stored.run.cells if not cell.gate}


def verdict(summary: Summary) -> str:
    return f"{summary.verdict.upper()} (exit {summary.exit_code})"


def outcome(card: Scorecard, aside: str = "") -> str:
    """Such as "FAIL (checks)", or in a cell that is set aside "BASELINE fail (checks)"."""
    text = f"{aside.upper()} {card.outcome}" if aside else card.outcome.upper()
    return f"{text} ({card.reason})" if card.reason else text


def checks_passed(card: Scorecard) -> str:
    """How many checks passed, of those that judged the work."""
    judged = [check for check in card.checks if check.judged]
    return f"{sum(check.passed for check in judged)}/{len(judged)}"


def telling_checks(card: Scorecard) -> Sequence[CheckResult]:
    """List the checks to show: all of an audited attempt's, and only the failed critical ones of a void one's."""
    if card.audited:
        return card.checks
    return [check for check in card.checks if check.critical and check.failed]


def fraction(value: Rate) -> str:
    return f"{value.passed}/{value.total}"


def rate(value: Rate) -> str:
    if value.rate is None:
        return fraction(value)
    return f"{fraction(value)} = {value.rate:.0%} (95%: {value.low:.0%}–{value.high:.0%})"


def counts(value: Counts) -> str:
    outcomes = f"{value.passed} passed, {value.failed} failed, {value.void} void ({value.infra} infra)"
    return f"{plural(value.attempts, 'attempt')}: {outcomes}"


def conclusive(stored: StoredRun, summary: Summary) -> str:
    """Say how many of the gated rounds that were planned or added count toward the verdict."""
    cells = [cell for cell in summary.cells if cell.gate] or summary.cells
    doubted = doubted_agents(stored)
    rounds = sum(max(0 if cell.course else cell.rounds, cell.rates.first_try.total) for cell in cells)
    return f"{sum(cell.counts.audited for cell in cells if cell.agent not in doubted)}/{rounds} conclusive"


def dollars(amount: float) -> str:
    """Give a cost in cents, unless that would round a small one to nothing."""
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def number(value: float | None, form: str) -> str:
    return _UNKNOWN if value is None else form.format(value)


def seconds(value: float | None) -> str:
    if value is None:
        return _UNKNOWN
    if value < 90:
        return f"{value:.1f} s"
    return f"{value / 60:.1f} min" if value < 5400 else f"{value / 3600:.1f} h"


def builds(run: Run) -> str:
    """What was under test, with its versions where they are known."""
    names = dict.fromkeys(f"{build.name} {build.version}" for build in run.every_build())
    return ", ".join(names) or run.package


def sandbox(run: Run) -> str:
    """Say what confined a run's attempts, such as "sandbox bwrap, network closed"."""
    text = f"sandbox {run.isolation_in_words}"
    if run.earlier_isolations:
        text += f" (before it was resumed: {'; '.join(run.earlier_isolations)})"
    return text


def circumstances(run: Run) -> str:
    """Such as "sandbox bwrap, network closed; commit 0123456789ab with changes"."""
    if not run.commit:
        return sandbox(run)
    return f"{sandbox(run)}; commit {run.commit[:12]}{' with changes' if run.dirty else ''}"


def origin(run: Run) -> str:
    """Say where a run comes from, such as ", rescoring ID", to follow its id."""
    if run.rescores:
        return f", rescoring {run.rescores}"
    if run.repeats:
        return f", repeating {run.repeats}"
    if run.shard:
        return f", shard {run.shard[0]}/{run.shard[1]}"
    if run.merges:
        return f", merging {plural(len(run.merges), 'shard')}"
    return ""


def near(path: Path) -> str:
    """A path from the working folder, if it lies inside it."""
    if path.is_relative_to(Path.cwd()):
        return str(path.relative_to(Path.cwd()))
    return str(path)


def where_to_work(finding: Finding) -> str:
    """Advise by how far most of a finding's attempts got with the docs. A finding with a line needs no advice."""
    if finding.signature == UNANSWERED:
        return "mend the server"
    return _WORK[next(iter(finding.places))] if finding.places and not finding.doc_line else ""


def doc_lines(finding: Finding) -> dict[DocLine, str]:
    """Return a finding's lines of the docs, each with what follows its place."""
    return ({finding.doc_line: ""} if finding.doc_line else {}) | by_line(finding.leads)


def by_line(leads: Mapping[str, DocLine]) -> dict[DocLine, str]:
    """Name the checks that lead to each line, as " (for hook wired)"."""
    return {line: f" (for {', '.join(name for name in leads if leads[name] == line)})" for line in leads.values()}
