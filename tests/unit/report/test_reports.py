"""What the terminal, Markdown and HTML say of a run."""

import re

import pytest

from field_test.report import html, junit, markdown, terminal
from field_test.report.console import Printer
from field_test.verdict.rule import Facts
from tests.support.evidence import trajectory
from tests.support.records import (
    ARRIVED,
    BROKEN,
    FAIL,
    FAILED,
    PASS,
    PASSED,
    REFUSAL,
    SKIPPED,
    arm,
    assess,
    cell,
    scripted,
)

PARTLY_JUDGED = scripted((cell(), Facts(ARRIVED, checks=[PASSED.replace(name="installed"), FAILED, BROKEN, SKIPPED])))


@pytest.fixture
def printed(capsys):
    def render(assessed):
        out = Printer()
        for card in assessed.stored.cards:
            terminal.print_scorecard(out, card.cell, card, in_full=False)
        terminal.print_summary(out, assessed)
        return capsys.readouterr().out

    return render


@pytest.fixture(params=["terminal", "markdown", "html"])
def render(request, printed):
    return {"terminal": printed, "markdown": markdown.render, "html": html.render}[request.param]


def test_findings_lead_with_where_to_work_and_the_agents_words(render):
    report = render(assess(scripted((cell(), REFUSAL)), trajectories={1: trajectory(reply="I will not do that.")}))
    assert report.index("What to fix") < report.index("work on the prompt") < report.index("I will not do that.")


def test_findings_that_are_left_out_are_counted(render):
    failures = [Facts(ARRIVED, checks=[FAILED.replace(name=f"check {number}")]) for number in range(25)]
    assert re.search(r"[Aa]nd (21|15|5) more, in ", render(assess(scripted((cell(rounds=25), *failures)))))


def test_a_check_that_judged_nothing_is_marked_as_such(render):
    report = re.sub("`|</b>", "", render(assess(PARTLY_JUDGED)))
    assert "grader (broken)" in report
    assert "later (skipped)" in report


def test_a_check_that_judged_nothing_gets_no_cross_and_is_not_counted(printed):
    report = printed(assess(PARTLY_JUDGED))
    assert report.count("✗") == 1
    assert "1/2 checks" in report


def test_a_check_that_judged_nothing_is_not_in_a_junit_failure():
    report = junit.render(PARTLY_JUDGED, assess(PARTLY_JUDGED).summary)
    assert re.findall(r"(done|grader|later): ", report) == ["done"]


def test_a_baseline_is_named_as_one(printed):
    assert "arm old (baseline)" in printed(assess(scripted((arm("new"), PASS), (arm("old", gate=False), FAIL))))


def test_cells_make_a_grid_of_persona_by_agent():
    stored = scripted((cell("a"), PASS), (cell("b", agent="y"), REFUSAL, FAIL), (cell("c", persona="hostile"), PASS))
    assert (
        "| Persona | `x` | `y` |\n| --- | --- | --- |\n"
        "| `standard` | PASS 1/1 | FAIL 0/1, 1 void |\n"
        "| `hostile` | PASS 1/1 |  |\n"
    ) in markdown.render(assess(stored))


def test_a_comparison_has_its_plot_in_the_runs_page():
    assert "<circle" in html.render(assess(scripted((arm("a"), PASS), (arm("b"), FAIL))))


@pytest.mark.parametrize(("facts", "is_shown"), [(PASS, True), (FAIL, False), (REFUSAL, False)])
def test_use_of_the_docs_is_counted_only_where_a_round_passed(render, facts, is_shown):
    assert ("never opened the docs and" in render(assess(scripted((cell(), facts))))) is is_shown
