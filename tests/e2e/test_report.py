"""The reports that a run writes, and `field-test report`, which writes them again."""

import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support.gate import SUCCEED
from tests.support.mixed_run import mixed_run

CONTROL_CHARACTERS = "[\x00-\x08\x0b-\x1f\u202e]"
ACTS_ON_A_LOG = re.compile(rf"{CONTROL_CHARACTERS}|##\[|::error::")


@pytest.fixture(scope="module")
def its_gate(new_gate):
    return new_gate()


@pytest.fixture(scope="module")
def mixed(its_gate):
    return mixed_run(its_gate)


def test_junit_has_a_case_for_each_round(mixed):
    root = ElementTree.parse(mixed.folder / "junit.xml").getroot()
    assert [[child.tag for child in case] for case in root.iter("testcase")] == [["system-out"], ["failure"], ["error"]]
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["3", "1", "1", "0"]


def test_an_agents_words_are_inert_in_markdown(mixed):
    markdown = (mixed.folder / "SUMMARY.md").read_text()
    rendered = MarkdownIt().enable("table").render(markdown)
    assert "owned" in rendered
    assert not re.search(r"<(script|img|a) ?|<h1>owned", rendered)
    assert not ACTS_ON_A_LOG.search(markdown)


def test_an_agents_words_are_inert_in_html(mixed):
    assert not re.search(f"{CONTROL_CHARACTERS}|<img|<script>d", (mixed.folder / "report.html").read_text())


def test_an_agents_words_are_inert_in_the_output_of_run(mixed):
    assert not ACTS_ON_A_LOG.search(mixed.output)


def test_an_agents_words_are_inert_where_a_run_is_shown(its_gate, mixed):
    assert not ACTS_ON_A_LOG.search(its_gate.command("show", "latest").expect(0, *mixed.reasons).stdout)


def test_an_agents_words_are_inert_where_an_attempt_is_shown(its_gate, mixed):
    shown = its_gate.command("show", "latest", "3").stdout
    assert "[bold red]owned[/]" in shown
    assert not ACTS_ON_A_LOG.search(shown)


def test_the_summary_goes_to_the_job_of_a_workflow(its_gate, mixed):
    assert (its_gate.root / "job.md").read_text().startswith((mixed.folder / "SUMMARY.md").read_text())


@pytest.fixture(scope="module")
def rewritten(new_gate):
    """A run in a repository, its first summary, and its reports deleted and written again."""
    gate = new_gate().configure()
    run = gate.run(cmd=SUCCEED)
    summary = run.summary
    for name in ("summary.json", "SUMMARY.md", "report.html", "junit.xml"):
        (run.folder / name).unlink()
    gate.sh("git init -q")
    gate.env["BROWSER"] = str(gate.write("browser", '#!/bin/sh\necho "$1" > "$0.url"', 0o755))
    return gate, gate.command("report", "latest", "--record", "--open").expect(0, None), summary


def test_report_needs_only_the_record_and_the_scorecards(rewritten):
    _, run, summary = rewritten
    assert run.summary == summary
    assert (run.folder / "report.html").exists()


def test_open_hands_the_page_to_the_browser(rewritten):
    gate, run, _ = rewritten
    assert (gate.folder / "browser.url").read_text().strip() == (run.folder / "report.html").as_uri()


def test_record_adds_the_run_to_the_ledger(rewritten):
    gate, run, _ = rewritten
    assert f"Run: `{run.folder.name}`" in (gate.results / "RESULTS.md").read_text()


def test_the_ledger_is_all_of_the_results_that_git_sees(rewritten):
    gate, _, _ = rewritten
    assert gate.sh("git status --porcelain -uall results") == "?? results/RESULTS.md\n"
