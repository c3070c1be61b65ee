"""Which files an attempt has left as they were."""

import os
import shutil

import pytest

from field_test.sandbox.contents import contents_of, untouched_in
from field_test.sandbox.tree import Tree
from tests.support.evidence import write_files


def edit_keeping_size_and_time(file):
    status = file.stat()
    file.write_text("two")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def swap_for_a_link(path):
    moved = path.rename(path.with_name("moved"))
    path.symlink_to(moved.name)


def swap_for_a_pipe(file):
    file.unlink()
    os.mkfifo(file)


CHANGES = {
    "an edit that keeps size and time": edit_keeping_size_and_time,
    "made a program": lambda file: file.chmod(0o755),
    "deleted": lambda file: file.unlink(),
    "swapped for a link": swap_for_a_link,
    "swapped for a pipe": swap_for_a_pipe,
    "its folder swapped for a link": lambda file: swap_for_a_link(file.parent),
    "its folder deleted": lambda file: shutil.rmtree(file.parent),
}


@pytest.fixture
def project(tmp_path):
    write_files(tmp_path, {"src/a.js": "one", "b.js": "one"})
    return tmp_path


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_file_is_not_untouched(project, change):
    before = contents_of(Tree(project))
    CHANGES[change](project / "src/a.js")
    assert untouched_in(Tree(project), before) == {"b.js"}


def test_a_file_written_again_is_untouched_and_a_new_one_is_not(project):
    before = contents_of(Tree(project))
    write_files(project, {"src/a.js": "one", "c.js": "one"})
    assert untouched_in(Tree(project), before) == {"src/a.js", "b.js"}
