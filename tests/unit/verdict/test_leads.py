"""From a failed check to the line of the docs that names what it looked for."""

import pytest

from field_test.verdict.leads import leads
from field_test.verdict.rule import Facts
from tests.support.records import ARRIVED, FAILED, Files, card, cell

DOC = """# Setup
Open package.json, and see the websites.
Add a `prebuild` script to `package.json`.
Give the user the dashboard link.
Pass --portable to move it.
Set --port in tide.toml.
"""


@pytest.mark.parametrize(
    ("sought", "lines"),
    [
        (("package.json", "scripts.prebuild", "prebuild"), [3]),
        (("package.json",), [2]),
        (("{{api_url}}/dashboard/{{token}}",), [4]),
        (("sites",), []),
        (("--port",), [6]),
        ((".toml",), [6]),
        (("**/*.js", "the"), []),
    ],
)
def test_the_line_that_names_the_most_is_chosen(sought, lines):
    failed = card(Facts(ARRIVED, checks=[FAILED.replace(sought=sought)]))
    assert [line.line for line in leads(cell(), failed, Files(doc_texts={"A.md": DOC})).values()] == lines
