"""Telling a program's refusal of one word from its other complaints."""

import pytest

from field_test.text.refusals import refuses


@pytest.mark.parametrize(
    ("output", "word"),
    [
        ("error: unknown option '--fast'", "--fast"),
        ("Unknown argument: fast", "--fast=1"),
        ("tide: error: unrecognized arguments: --fast", "--fast"),
        ("Error: No such command 'up'.", "up"),
        ("error: argument cmd: invalid choice: 'up' (choose from 'setup')", "up"),
        ("git: 'up' is not a git command.", "up"),
        ("Error: --fast is not expected in this context", "--fast"),
        ('npm warn Unknown cli config "--fast". This will stop working', "--fast"),
    ],
)
def test_a_refusal_names_its_word(output, word):
    assert refuses(output, word)


@pytest.mark.parametrize(
    "output", ["tide setup: unknown option --fast", "invalid choice: 'up' (choose from 'setup')", "setup failed"]
)
def test_other_words_of_the_line_are_not_refused(output):
    assert not refuses(output, "setup")


def test_a_flag_is_refused_after_the_command_that_it_was_for():
    assert refuses("unknown option for setup: --fast", "--fast")
    assert not refuses("unknown option for setup: --fast", "setup")
