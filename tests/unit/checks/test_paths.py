"""Which files a path names, and what comes of those that cannot be read."""

import os

import pytest

from field_test import limits
from field_test.errors import GateError
from tests.support.evidence import Evidence, parse_check

LEAK = {"src/deep/a.ts": "key = 'sk_live'", "src/b.js": "", "apps/[id]/lib/c.ts": "sk_live"}


@pytest.mark.parametrize(
    "path",
    ["**/*.{js,ts}", "src", "src/", "{lib,src}", "apps/*/lib", "apps/*", "apps/[id]", "{{project_dir}}/src/deep/a.ts"],
)
def test_text_is_found_through_braces_and_in_folders(tmp_path, path):
    assert Evidence(tmp_path, LEAK).verdicts(f'type = "file", path = "{path}", contains = "sk_live"') == "pass fail"


def test_a_folder_counts_as_its_files(tmp_path):
    assert Evidence(tmp_path, LEAK).judge('type = "file", path = "src", count = 2').passed


def test_an_empty_folder_exists(tmp_path):
    evidence = Evidence(tmp_path)
    (evidence.project / "out").mkdir()
    assert evidence.verdicts('type = "file", path = "{dist,out}"') == "pass fail"


def test_a_change_is_seen_in_folders_named_by_braces(tmp_path):
    evidence = Evidence(tmp_path, {"src/a": "1", "lib/b": "new"}, {"src/a": "1", "lib/b": "old"})
    assert evidence.verdicts('type = "unchanged", path = "{{project_dir}}/{src,lib}"') == "fail pass"


@pytest.mark.parametrize(
    "content",
    [
        "sk_live\r\n".encode("utf-16"),
        "sk_live".encode("utf-16-le"),
        b"\x89\xff\0\nsk_live\n\0",
        b"caf\xe9\r\nsk_live\r\n",
    ],
)
def test_text_is_found_however_the_file_was_saved(tmp_path, content):
    assert (
        Evidence(tmp_path, {"a": content}).verdicts('type = "file", path = "a", matches = "^sk_live$"') == "pass fail"
    )


def dangling_link(path):
    path.symlink_to("nowhere")


def escaping_link(path):
    outside = path.parents[2] / "outside"
    outside.write_text("{}")
    path.symlink_to(outside)


READERS = [
    'type = "file", path = "src/x.json"',
    'type = "file", path = "src/x.json", exists = false',
    'type = "file", path = "src/*.json", count = 1',
    'type = "file", path = "**/*.json", contains = "k"',
    'type = "file", path = "src", contains = "k", count = 0',
    'type = "value", path = "src/*.json", key = "k"',
    'type = "unchanged", path = "src"',
]


@pytest.mark.parametrize("make", [dangling_link, escaping_link, os.mkfifo])
def test_what_the_agent_put_in_place_of_a_file_fails_either_way(tmp_path, make):
    evidence = Evidence(tmp_path, {"src/a.json": "{}"}, {"src/a.json": "{}", "src/x.json": "{}"})
    make(evidence.project / "src/x.json")
    assert {keys: evidence.verdicts(keys) for keys in READERS} == dict.fromkeys(READERS, "fail fail")


def test_a_link_that_came_with_the_fixture_breaks_the_check(tmp_path):
    evidence = Evidence(tmp_path, {"src/a.json": "{}"}, {"src/a.json": "{}"})
    escaping_link(evidence.project / "src/x.json")
    escaping_link(evidence.fixture / "src/x.json")
    assert {keys: evidence.verdicts(keys) for keys in READERS} == dict.fromkeys(READERS, "broken broken")


def test_a_linked_folder_that_leaves_the_project_hides_nothing(tmp_path):
    evidence = Evidence(tmp_path)
    (evidence.project / "src").symlink_to(evidence.fixture)
    assert evidence.verdicts('type = "file", path = "src/**/*.js", contains = "k"') == "fail fail"


def test_a_link_within_the_project_is_followed(tmp_path):
    evidence = Evidence(tmp_path, {"real": "k"})
    (evidence.project / "link").symlink_to("real")
    assert evidence.verdicts('type = "file", path = "link", contains = "k"') == "pass fail"


@pytest.mark.parametrize(
    ("keys", "verdicts"),
    [
        ('type = "file", path = "*", contains = "here"', "pass fail"),
        ('type = "file", path = "*", contains = "nowhere"', "broken broken"),
        ('type = "unchanged", path = "large"', "fail pass"),
    ],
)
def test_a_file_past_the_limit_matters_only_where_the_answer_is_in_it(tmp_path, keys, verdicts):
    evidence = Evidence(tmp_path, {"large": "", "small": "here"}, {"large": ""})
    os.truncate(evidence.project / "large", limits.CHECKED_FILE + 1)
    assert evidence.verdicts(keys) == verdicts


@pytest.mark.parametrize("path", ["~/.npmrc", "$HOME/.npmrc", "{{config_dir}}/a", "!src/**", "**/*.@(js|ts)"])
def test_a_path_that_could_never_match_is_refused(tmp_path, path):
    with pytest.raises(GateError, match="'path'"):
        parse_check(f'type = "file", path = "{path}", negate = true', tmp_path)
