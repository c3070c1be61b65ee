"""Keys and paths in the spelling of other tools work or are refused. None passes a negated check unseen."""

import pytest

from field_test.errors import GateError
from tests.support.evidence import Evidence, parse_check

FILES = {"a.json": '{"servers": {"t": {"args": ["-y", "widget"]}}, ".hidden": "widget", "*": "widget"}'}


@pytest.mark.parametrize(
    "key", [".servers.t.args[1]", "$.servers.t.args[1]", "servers['t'].args[-1]", ".hidden", r"\"*\""]
)
def test_a_key_is_found_in_the_spelling_of_jq_or_jsonpath(tmp_path, key):
    check = f'type = "value", path = "a.json", key = "{key}", equals = "widget"'
    assert Evidence(tmp_path, FILES).verdicts(check) == "pass fail"


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ('type = "value", path = "a.json", key = "args[*]"', "no wildcard"),
        ('type = "unchanged", path = "a.json", key = "steps[].run"', "no wildcard"),
        ('type = "value", path = "a.json", key = "servers.*.args", negate = true', "no wildcard"),
        ('type = "file", path = "**/*.{js}"', "no comma"),
    ],
)
def test_a_spelling_that_would_match_nothing_is_refused(tmp_path, keys, advice):
    with pytest.raises(GateError, match=advice):
        parse_check(keys, tmp_path)
