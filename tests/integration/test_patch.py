"""Real `git apply` turns the baseline into what the agent left."""

import os
import shutil
import subprocess

import pytest

from field_test.sandbox.contents import contents_of, untouched_in
from field_test.sandbox.patch import changes
from field_test.sandbox.template import Baseline
from field_test.sandbox.tree import Tree
from field_test.store.redaction import Redactor
from tests.support.tools import need

BEFORE = r"""
    printf 'one\ntwo\n' > text; printf 'a\rb\r' > old-mac; printf 'a\r\nb\r\n' > dos; printf 'caf\351\n' > latin
    printf '\0\1\2' > binary; : > empty; echo run > tool; chmod +x tool; ln -s text link; mkdir folder; echo a > folder/a
"""
CHANGES = {
    "text": r"printf 'one\n--- two\n\\ three' > text; echo new > folder/b; rm folder/a",
    "line endings": r"printf 'a\rc\r' > old-mac; printf 'a\r\nc\r\n' > dos; printf 'a\fb\342\200\250c\n' > text",
    "modes": "chmod +x text empty; chmod -x tool; echo more >> tool; echo new > made; chmod +x made",
    "links": "ln -sf tool link; ln -s nowhere dangling; ln -s folder shortcut",
    "kinds": "rm link text tool; echo file > link; ln -s dos text; mkdir tool; echo a > tool/a; rm -r folder; : > folder",
    "empty files": "rm empty; : > blank; : > text",
    "not utf-8": r"printf 'th\351\n' >> latin; printf '\377\376a\0' > wide",
    "binary": r"printf '\0\1\3' > binary; head -c 5000 /dev/urandom > noise; rm latin; printf '\0' > text",
    "odd names": r"""for name in 'a b ' 'q"\x' "$(printf 'n\nl\t')" é -x 'a:<b>|*?'; do echo 1 > "./$name"; : > "./$name 0"; done""",
    "same size and time": "cp -p text ../stamp; printf 'one\\nTWO\\n' > text; touch -r ../stamp text",
    "every line": "seq 5000 > text; seq 9000 14000 > ../before/text",
}


def sh(script, folder):
    env = {"PATH": os.environ["PATH"], "GIT_CEILING_DIRECTORIES": str(folder.parent)}
    subprocess.run(["sh", "-ec", script], cwd=folder, env=env, check=True)


def contents(folder):
    found = {}
    for path, entry in Tree(folder).walk():
        if entry.is_symlink():
            found[path] = os.readlink(entry)
        elif entry.is_file():
            found[path] = ((folder / path).read_bytes(), entry.stat().st_mode & 0o100)
    return found


@pytest.fixture
def projects(tmp_path):
    need("git")
    before, after = tmp_path / "before", tmp_path / "after"
    before.mkdir()
    sh(BEFORE, before)
    shutil.copytree(before, after, symlinks=True)
    return before, after


def apply_changes(before, after, secrets=None):
    untouched = untouched_in(Tree(after), contents_of(Tree(before)))
    patch = changes(Baseline(Tree(before), {}, {}, untouched), Tree(after), Redactor(secrets or {}))
    (before.parent / "changes.patch").write_bytes(patch.encode())
    sh("git apply ../changes.patch", before)
    return patch


@pytest.mark.parametrize("change", CHANGES)
def test_git_applies_the_patch(projects, change):
    before, after = projects
    sh(CHANGES[change], after)
    apply_changes(before, after)
    assert contents(before) == contents(after)


def test_a_name_that_is_not_utf_8_survives(projects, linux):
    before, after = projects
    (after / os.fsdecode(b"caf\xe9")).write_text("1\n")
    apply_changes(before, after)
    assert contents(before) == contents(after)


def test_a_secret_is_redacted_before_a_binary_file_is_packed(projects):
    before, after = projects
    (after / "binary").write_bytes(b"\0dummy-secret-value")
    apply_changes(before, after, {"KEY": "dummy-secret-value"})
    assert (before / "binary").read_bytes() == b"\0[redacted:KEY]"


def test_a_file_that_is_too_large_is_named_and_the_rest_still_applies(projects):
    before, after = projects
    sh("head -c 2000000 /dev/zero > large; echo three >> text", after)
    assert apply_changes(before, after).startswith("# large changed, but is too large")
    assert (before / "text").read_text() == "one\ntwo\nthree\n"
