"""Which output shows that the docs were read."""

import pytest

from field_test.subjects.passages import DocPassages, passages_in_project
from tests.support.folders import write_files
from tests.support.packages import DOC

DOCS = [DOC.encode()]
LINES = [line for line in DOC.splitlines() if line]


def shown(form, lines=LINES):
    return "".join(form.format(number=number, line=line) + "\n" for number, line in enumerate(lines, 1))


@pytest.mark.parametrize(
    "form",
    ["{line}", "{line}\r", "{line}\n", "   {number}\t{line}", "GUIDE.md:{number}:{line}", "\x1b[1m{line}\x1b[0m"],
)
def test_three_lines_in_a_row_count_however_they_are_shown(form):
    assert DocPassages(DOCS, told="").found_in(shown(form, LINES[1:4]))


@pytest.mark.parametrize(
    "lines",
    [LINES[:2], LINES[0:6:2], [*LINES[:2], "something else", LINES[2]], LINES[-3:]],
    ids=["two lines", "lines apart", "interrupted", "a fenced command"],
)
def test_less_than_that_does_not(lines):
    assert not DocPassages(DOCS, told="").found_in(shown("{line}", lines))


def test_lines_of_the_prompt_are_no_evidence():
    assert not DocPassages(DOCS, told=DOC).found_in(DOC)


def test_a_prompt_that_quotes_one_line_leaves_the_others():
    assert DocPassages(DOCS, told=LINES[0]).found_in(DOC)


def test_lines_of_the_fixture_are_no_evidence(tmp_path):
    held = passages_in_project(write_files(tmp_path, {"notes/old.md": DOC}), DOCS)
    assert not DocPassages(DOCS, "", held).found_in(DOC)


def test_a_fixture_that_only_shares_words_with_the_docs_holds_no_passage(tmp_path):
    assert not passages_in_project(write_files(tmp_path, {"a.md": "\n".join(reversed(LINES))}), DOCS)
