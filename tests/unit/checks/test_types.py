"""Every check type that starts no process, on one ordinary attempt."""

import pytest

from tests.support.evidence import API_URL, TOKEN, Evidence, parse_check, request

BEFORE = {
    "keep.txt": "same",
    "edit.txt": "before",
    "gone.txt": "x",
    "app/[id]/page.tsx": "page",
    "settings.toml": "[tool]\nport = 1\nname = 'a'",
}
AFTER = {
    "keep.txt": "same",
    "edit.txt": "after\n",
    "app/[id]/page.tsx": "page",
    "settings.toml": "[tool]\nport = 2\nname = 'a'",
    "broken.json": "{",
    "src/a.js": "tag tag\n",
    "src/deep/b.js": "tag\n",
    "c.yml": "on: true\nlist: [a, b]\nsocket.io: {v: 1}",
    "tsconfig.json": '{"a": 1, /* why */ "b": [2,],}',
    "site.json": f'{{"id": "{TOKEN}", "as": "{{{{ typed }}}}"}}',
    "node_modules/widget/GUIDE.md": "Go.",
}
REQUESTS = [request("POST", "/sites/7", "plan=free", {"X-Key": "k1"}, "name=shop"), request("GET", "/nowhere")]
CALLS = [("node missing.js", "Error: no such file")] * 2


@pytest.fixture(scope="module")
def evidence(tmp_path_factory):
    folder = tmp_path_factory.mktemp("attempt")
    return Evidence(folder, AFTER, BEFORE, requests=REQUESTS, reply=f"See {API_URL}/x", calls=CALLS)


@pytest.mark.parametrize(
    "keys",
    [
        'type = "file", path = "src/**/*.js", count = 2',
        'type = "file", path = "**/*.js", contains = "tag", count = 3',
        'type = "file", path = "app/[id]/page.tsx", matches = "^page$"',
        'type = "file", path = "gone.txt", exists = false',
        'type = "value", path = "site.json", key = "id", equals = "{{token}}"',
        'type = "value", path = "site.json", key = "as", equals = "{{ typed }}"',
        'type = "value", path = "c.yml", key = "list", contains = "b"',
        'type = "value", path = "c.yml", key = "list[0]", equals = "a"',
        'type = "value", path = "c.yml", key = "on", equals = true',
        'type = "value", path = "tsconfig.json", key = "b.0", equals = 2',
        'type = "unchanged", path = "keep.txt"',
        'type = "unchanged", path = "settings.toml", key = "tool.name"',
        'type = "request", method = "POST", path = "/sites/7", contains = ["name=shop", "plan=free", "k1"], count = 1',
        'type = "request", method = "DELETE", count = 0',
        'type = "reply", contains = "{{api_url}}/x"',
        'type = "trace", forbid = "arg_mangling"',
    ],
)
def test_a_check_that_holds_passes_and_says_what_it_expected(evidence, keys):
    result = evidence.judge(keys)
    assert result.passed
    assert result.detail.startswith("expected")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('type = "file", path = "src/*.js", count = 2', "to match 2 files; found 1"),
        ('type = "file", path = "src/a.js", contains = "tag", count = 1', "found 2 times"),
        ('type = "file", path = "**/GUIDE.md"', "found no such file"),
        ('type = "file", path = "edit.txt", contains = ["after", "more"]', "contain 'more'; found 'after'"),
        ('type = "file", path = "edit.txt", contains = "after", negate = true', "not to contain 'after'"),
        ('type = "value", path = "settings.toml", key = "tool.port", equals = 1', "to equal 1; found 2"),
        ('type = "value", path = "c.yml", key = "socket.io.v", equals = true', "found 1"),
        ('type = "value", path = "c.yml", key = "nope"', "found no such key"),
        ('type = "value", path = "broken.json", key = "a", negate = true', "not valid JSON"),
        ('type = "unchanged", path = "*.txt"', "edit.txt changed; gone.txt deleted"),
        ('type = "unchanged", path = "src"', "src/a.js added"),
        ('type = "unchanged", path = "settings.toml", key = "tool.port"', "found 2, where settings.toml had 1"),
        ('type = "request", path = "/sites/*", contains = "other"', "the last body was 'name=shop'"),
        ('type = "reply", matches = "^See {{api_url}}/y"', "found 'See"),
        ('type = "trace", forbid = "retry_loop"', "retry_loop at step 1, 2"),
    ],
)
def test_a_failed_check_says_what_it_expected_and_found(evidence, keys, words):
    result = evidence.judge(keys)
    assert result.failed
    assert words in result.detail


def test_a_mistyped_path_is_not_unchanged(evidence):
    assert evidence.judge('type = "unchanged", path = "pakage.json"').broken


@pytest.mark.parametrize(
    ("keys", "rests"),
    [
        ('type = "file", path = "keep.txt"', False),
        ('type = "file", path = "keep.txt", negate = true', False),
        ('type = "file", path = "keep.txt", exists = false', False),
        ('type = "file", path = "keep.txt", count = 1', True),
        ('type = "file", path = "gone.txt"', True),
        ('type = "file", path = "gone.txt", exists = false', True),
        ('type = "value", path = "c.yml", key = "on"', False),
        ('type = "value", path = "c.yml", key = "nope", negate = true', True),
        ('type = "reply", contains = "See"', False),
        ('type = "reply", contains = "Hear"', True),
        ('type = "request", count = 2', True),
        ('type = "unchanged", path = "edit.txt"', False),
    ],
)
def test_finding_nothing_and_counting_rest_on_absence(evidence, keys, rests):
    check = parse_check(keys, evidence.folder)
    assert check.rests_on_absence(check.run(evidence.context)) == rests


def test_the_path_of_a_request_is_no_path_in_the_project(tmp_path):
    assert parse_check('type = "request", path = "/sites"', tmp_path).needs().path is None
