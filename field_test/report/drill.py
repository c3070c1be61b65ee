"""The progress and the results of drills, at a terminal."""

from collections.abc import Sequence
from pathlib import Path

from field_test.records.drill import Comparison, DrillArm, DrillReport, Group, Move
from field_test.records.run import PlannedCell
from field_test.records.scorecard import Scorecard
from field_test.report import words
from field_test.report.console import STYLES, Printer
from field_test.report.terminal import TerminalProgress
from field_test.store.runs import StoredRun
from field_test.text import clip, plural

_STUBS = "Stubs are scripts, not models: their rounds test the drills, and say nothing of how an agent reads an error."
_MOST_LISTED = 10


class DrillProgress(TerminalProgress):
    """Shows no scorecards: their PASS and FAIL are the gate's rule, which is not a drill's."""

    def __init__(self, out: Printer, err: Printer) -> None:
        super().__init__(out, err, scorecards=False, steps=True)

    def finished(self, cell: PlannedCell, card: Scorecard) -> None:
        super().finished(cell, card)
        ending = words.seconds(card.seconds) if card.audited else f"void ({card.reason})"
        self.step(f"ran {cell.scenario} · {cell.arm} · {cell.agent}  round {card.round}: {ending}")

    def stopped(self, stored: StoredRun) -> None:
        self.end()
        self.step(f"The drills were cut short. Kept in {words.near(stored.folder)}: what had finished.")


def print_messages(out: Printer, report: DrillReport) -> None:
    for drill in report.accepted:
        out.line()
        kind = f"{drill.category}{', control' if drill.control else ''}"
        out.line(("✓ ", "green"), (drill.name, "bold"), (f"  {kind}; watches for `{drill.command}`", "dim"))
        for arm, message in drill.messages.items():
            is_same = arm != DrillArm.FULL and message == drill.messages[DrillArm.FULL]
            out.line(f"    {arm}", (": the same as full" if is_same else "", "yellow"))
            out.quoted("" if is_same else message)


def print_report(out: Printer, report: DrillReport, folder: Path | None) -> None:
    for agent, control in dict.fromkeys((group.agent, group.control) for group in report.groups):
        out.line()
        out.line((f"{agent}{': controls' if control else ''}", "bold"))
        _print_groups(out, [one for one in report.groups if (one.agent, one.control) == (agent, control)])
        _print_tests(out, [one for one in report.comparisons if (one.agent, one.control) == (agent, control)])
    _print_misses(out, report)
    for rejected in report.rejected:
        out.line()
        out.detail([("REJECTED", "bold yellow"), f"  {rejected.name} ({rejected.reason}): "], rejected.detail)
    out.line()
    title = f"{(report.verdict or 'ready').upper()} (exit {report.exit_code})"
    out.detail([(title, STYLES[report.verdict or "pass"]), "  "], report.cause)
    if folder:
        cost = "" if report.cost_usd is None else f"; ${report.cost_usd:.2f} reported"
        void, infra = sum(one.count for one in report.void), sum(one.count for one in report.void if one.infra)
        out.line(("  drills     ", "dim"), f"{len(report.accepted)} accepted, {len(report.rejected)} rejected")
        out.line(("  rounds     ", "dim"), f"{len(report.trials)} audited; {void} void ({infra} infra){cost}")
    for one in report.void:
        out.detail([("  void       ", "yellow"), f"{one.reason} ({one.count}): "], one.detail)
    if unclear := sum(trial.succeeded is None for trial in report.trials):
        out.line(("  unclear    ", "yellow"), f"{plural(unclear, 'round')} in no rate: the trajectory does not tell")
    for warning in report.warnings:
        out.detail([("  warning    ", "yellow")], warning)
    if any(trial.agent.startswith("stub:") for trial in report.trials):
        out.line(("  note       ", "dim"), _STUBS)
    if folder:
        out.line(("  results    ", "dim"), words.near(folder))


def _print_groups(out: Printer, groups: Sequence[Group]) -> None:
    has_categories = len({group.category for group in groups}) > 2
    rows = [
        [group.category or "all", group.arm, words.rate(group.succeeded), words.rate(group.strict)]
        for group in groups
        if has_categories or group.category is None
    ]
    out.table(["category", "arm", "not tried again" if groups[0].control else "recovered", "and checks pass"], rows)
    overall = [group for group in groups if group.category is None]
    moves = [[move, *(str(one.moves[move]) for one in overall)] for move in Move if any(g.moves[move] for g in overall)]
    out.line()
    out.table(["next use", *(group.arm for group in overall)], moves)


def _print_tests(out: Printer, tests: Sequence[Comparison]) -> None:
    rows: dict[str, list[str]] = {}
    overall = [test for test in tests if test.category is None]
    for test in overall:
        result = "–" if test.p is None else f"{test.better} better, {test.worse} worse, p = {test.p:.3g}"
        rows.setdefault(f"{test.arm} against {test.against}", [str(test.pairs)]).append(result)
    if rows:
        out.line()
        header = ["McNemar", "drills", "not tried again" if tests[0].control else "recovered", "and checks pass"]
        out.table(header, [[name, *row] for name, row in rows.items()])
    for test in overall:
        if test.identical and test.measure == "succeeded":
            out.line((f"  left out, the same in {test.arm} and {test.against}: {', '.join(test.identical)}", "dim"))


def _print_misses(out: Printer, report: DrillReport) -> None:
    """The rounds in which the package's own message did not do its job at once, the worst first."""
    missed = [trial for trial in report.trials if trial.arm is DrillArm.FULL and not trial.succeeded]
    for trial in sorted(missed, key=lambda trial: trial.in_the_end is not False)[:_MOST_LISTED]:
        ending = {True: "repaired later", False: "tried again" if trial.control else "never repaired", None: "unclear"}
        mark = ("✗ ", "red") if trial.in_the_end is False else ("– ", "yellow")
        out.line()
        out.line(mark, (trial.drill, "bold"), f"  {trial.move}, {ending[trial.in_the_end]}  ", (trial.folder, "dim"))
        out.quoted(clip(trial.line or "", 300))
    if len(missed) > _MOST_LISTED:
        out.line((f"and {len(missed) - _MOST_LISTED} more, in drill.json", "dim"))
