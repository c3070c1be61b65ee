"""A check on the terminal. What is wrong comes first, as FILE:LINE."""

from collections import Counter
from pathlib import Path

from field_test.report import words
from field_test.report.console import STYLES, Printer
from field_test.text import clip, plural
from field_test.workflows.check.records import CheckReport, Problem, ProjectRecord

_MARKS = {
    "passed": ("✓", "green"),
    "served": ("✓", "green"),
    "failed": ("✗", "red"),
    "broken": ("!", "yellow"),
}
_NOT_RUN = ("–", "dim")
_NOTES = {"served": "it listened on a port, and was stopped", "not-reached": "not run"}
_TITLES = {"pass": "CHECK PASSED", "fail": "CHECK FAILED (exit 1)", "inconclusive": "CHECK INCONCLUSIVE (exit 2)"}
_MOST_OF_A_KIND = 3  # warnings
_WIDEST = 100


def print_check(out: Printer, report: CheckReport, folder: Path | None) -> None:
    """Print the problems, the steps and checks of each project, the warnings, and the verdict."""
    for problem in (*report.at("fault"), *report.at("doubt")):
        _print_problem(out, problem)
    for project in report.projects:
        if len(report.projects) > 1:
            out.line((f"{project.scenario} · {project.fixture}", "bold"))
        _print_project(out, project)
    _print_warnings(out, report.at("warning"))
    out.line((_TITLES[report.verdict], STYLES[report.verdict]), f"  {_in_a_line(report)}")
    network = ", network closed" if report.is_network_closed else ""
    docs = f": {', '.join(report.docs)}" if report.docs else ""
    out.line(
        ("  checked  ", "dim"), clip(f"{report.subject}{docs}", 300), (f"; sandbox {report.isolation}{network}", "dim")
    )
    if report.is_inferred:
        out.line(("  config   ", "dim"), "none, so it was inferred. `field-test init` writes it, for you to add to")
    if folder:
        out.line(("  results  ", "dim"), words.near(folder))


def _print_problem(out: Printer, problem: Problem) -> None:
    is_fault = problem.level == "fault"
    place = (f"{problem.place}: ", "bold red" if is_fault else "bold yellow")
    message = problem.message if is_fault else f"cannot tell: {problem.message}"
    if problem.command:
        out.detail([place], problem.command, indent="  ", style="bold")
        out.detail(["  "], message)
    else:
        out.detail([place], message)
    out.quoted(problem.output, indent="  ")
    if problem.advice:
        out.line(("  → ", "dim"), problem.advice)
    out.line()


def _print_project(out: Printer, project: ProjectRecord) -> None:
    for step in project.steps:
        first_line, more, _ = step.text.partition("\n")
        text = clip(first_line + (" …" if more else ""), _WIDEST)
        note = _NOTES.get(step.status, step.why)
        style = "" if step.status in _MARKS else "dim"
        place = (f" {step.file}:{step.line}  ", "dim")
        out.line("  ", _MARKS.get(step.status, _NOT_RUN), place, (text, style), (f"  ({note})" if note else "", "dim"))
    for check in project.checks:
        note = f"  ({check.detail})" if check.status == "skipped" else ""
        out.line("  ", _MARKS.get(check.status, _NOT_RUN), (" check  ", "dim"), check.name, (note, "dim"))
    if project.steps or project.checks:
        out.line()


def _print_warnings(out: Printer, warnings: list[Problem]) -> None:
    """Lint may have dozens of one kind to offer, and none of them decides anything."""
    seen: Counter[str] = Counter()
    for warning in warnings:
        seen[warning.reason] += 1
        if seen[warning.reason] <= _MOST_OF_A_KIND or warning.reason == "note":
            about = f"{warning.place}: {warning.command}: " if warning.file else ""
            out.detail([("warning: ", "yellow"), about], warning.message)
    for reason, count in seen.items():
        if count > _MOST_OF_A_KIND and reason != "note":
            out.line(("warning: ", "yellow"), f"and {count - _MOST_OF_A_KIND} more of {reason}, which --json lists")
    if warnings:
        out.line()


def _in_a_line(report: CheckReport) -> str:
    if report.verdict == "fail":
        return f"{plural(len(report.at('fault')), 'fault')} in the docs or the build"
    if report.verdict == "inconclusive":
        return "a script cannot tell whether these docs work"
    steps = Counter(step.status for project in report.projects for step in project.steps)
    checks = Counter(check.status for project in report.projects for check in project.checks)
    parts = [f"{plural(steps['passed'] + steps['served'], 'step')} ran"]
    if steps["manual"]:
        parts.append(f"{steps['manual']} left to a reader")
    if checks["passed"]:
        parts.append(f"{plural(checks['passed'], 'check')} passed")
    if checks["skipped"]:
        parts.append(f"{checks['skipped']} skipped")
    return ", ".join(parts)
