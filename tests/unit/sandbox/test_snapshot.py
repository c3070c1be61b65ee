import os

import pytest

from field_test.sandbox.snapshot import keep
from field_test.sandbox.tree import Tree
from field_test.store.redaction import Redactor


@pytest.fixture
def project(tmp_path):
    for path in ("app/src/a.txt", "app/node_modules/widget/GUIDE.md", "app/.git/HEAD", "outside"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text("text")
    return tmp_path / "app"


def left_out(project, dependencies=False):
    return keep(
        Tree(project, project.parent),
        project.with_name("kept"),
        Redactor({}),
        dependencies=dependencies,
        take=os.rename,
    )


@pytest.mark.parametrize(
    "target", ["node_modules/widget", "node_modules/widget/GUIDE.md", ".git/HEAD", "../outside", "nowhere"]
)
def test_a_link_to_what_is_not_kept_is_listed_and_left_out(project, target):
    (project / "link").symlink_to(target)
    assert left_out(project) == ["link"]
    assert os.listdir(project.with_name("kept")) == ["src"]


def test_a_link_into_a_kept_dependency_folder_is_kept(project):
    (project / "skill").symlink_to("node_modules/widget")
    assert left_out(project, dependencies=True) == []
    assert (project.with_name("kept") / "skill/GUIDE.md").read_text() == "text"


def test_an_absolute_link_within_the_project_leads_into_the_kept_copy(project):
    (project / "src/link").symlink_to(project / "src/a.txt")
    assert left_out(project) == []
    assert os.readlink(project.with_name("kept") / "src/link") == "a.txt"


def test_a_link_to_a_pipe_is_listed_with_the_pipe(project):
    os.mkfifo(project / "pipe")
    (project / "link").symlink_to("pipe")
    assert left_out(project) == ["link", "pipe"]


def test_a_name_that_some_systems_refuse_is_kept_as_it_is(project):
    (project / 'a":<>|*?').write_text("text")
    assert left_out(project) == []
    assert (project.with_name("kept") / 'a":<>|*?').read_text() == "text"
