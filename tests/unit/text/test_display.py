"""What is quoted of a program's output."""

import pytest

from field_test.text import error_in, last_lines

CRASH = """node:internal/modules/cjs/loader:1210
  throw err;
  ^

Error: Cannot find module './up.js'
Require stack:
- /app/cli.js
    at Module._load (node:internal/modules/cjs/loader:1038:27)
    at Array.forEach (<anonymous>)
    at async Promise.all (index 0)
    at node:internal/main/run_main_module:28:49 {
  code: 'MODULE_NOT_FOUND',
  requireStack: [ '/app/cli.js' ]
}

Node.js v20.19.0
"""


def test_stack_frames_are_left_out():
    assert last_lines(CRASH, 7).splitlines()[:4] == [
        "Error: Cannot find module './up.js'",
        "Require stack:",
        "- /app/cli.js {",
        "  code: 'MODULE_NOT_FOUND',",
    ]


def test_stack_frames_that_npm_passes_on_are_left_out():
    assert last_lines("npm error Error: no\nnpm error     at f (/app/a.js:1:2)\n") == "npm error Error: no"


@pytest.mark.parametrize("line", ["  at least one site is needed", "  at line 3 (column 4)"])
def test_a_sentence_that_begins_like_a_frame_is_kept(line):
    assert last_lines(f"Error:\n{line}") == f"Error:\n{line}"


def test_an_error_above_the_last_lines_comes_first():
    assert error_in(CRASH, 2) == "Error: Cannot find module './up.js'\n…\n}\nNode.js v20.19.0"


def test_an_error_among_the_last_lines_is_quoted_once():
    assert error_in(CRASH, 15).count("Cannot find module") == 1
