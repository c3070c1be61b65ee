"""A check's JUnit, annotations and job summary."""

from xml.etree import ElementTree

import pytest

from field_test.workflows.check import reports
from field_test.workflows.check.records import CheckReport, Problem

HOSTILE = "100% <b>\x1b[31m\n::set-output name=a::b\r\n]]>"


def report(*levels, file="docs/a,b.md"):
    problems = [
        Problem(level=level, reason="step-failed", file=file, line=7, command="tide up", message="no", output=HOSTILE)
        for level in levels
    ]
    return CheckReport(
        exit_code=1,
        verdict="fail",
        subject="tide 1.0.0",
        docs=(),
        is_inferred=False,
        isolation="bwrap",
        is_network_closed=True,
        problems=tuple(problems),
        projects=(),
        seconds=1,
    )


@pytest.mark.parametrize(
    ("levels", "counts"), [(["warning"], ("0", "0")), (["doubt"], ("0", "1")), (["fault", "doubt"], ("1", "1"))]
)
def test_junit_is_red_exactly_when_the_check_is(levels, counts):
    root = ElementTree.fromstring(reports.junit(report(*levels)))
    assert (root.get("failures"), root.get("errors")) == counts


def test_an_annotation_names_the_file_from_the_root_of_the_repository(tmp_path, monkeypatch):
    (tmp_path / "pkg").mkdir()
    monkeypatch.chdir(tmp_path / "pkg")
    [line] = reports.annotations(report("fault", "warning"), tmp_path)
    assert line.startswith(
        "::error file=pkg/docs/a%2Cb.md,line=7,title=field-test%3A step-failed::tide up%0Ano%0A100%25"
    )


@pytest.mark.parametrize("sign", ["\n", "\r", "\x1b", "::set-output"])
def test_a_steps_output_cannot_leave_its_annotation(tmp_path, sign):
    [line] = reports.annotations(report("doubt"), tmp_path)
    assert sign not in line


def test_the_job_summary_holds_no_markup_of_the_docs():
    assert "<b>" not in reports.job_summary(report("fault"))
