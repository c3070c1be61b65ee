import os

import pytest

from field_test.errors import GateError
from field_test.sandbox.fixtures import Fixture, copy_fixture
from field_test.sandbox.template import copy_files


@pytest.fixture
def app(tmp_path):
    for path in ("app/own.txt", "common/base.json", "elsewhere.txt"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(path)
    return tmp_path / "app"


def copied(app, name="copy", private=()):
    project = app.with_name(name)
    return project, copy_fixture(Fixture("app", app, ()), project, private)


@pytest.mark.parametrize("target", ["../common/base.json", "{root}/common/base.json"])
def test_a_link_to_a_shared_file_becomes_a_copy(app, target):
    (app / "base.json").symlink_to(target.format(root=app.parent))
    project, _ = copied(app)
    assert not (project / "base.json").is_symlink()
    assert (project / "base.json").read_text() == "common/base.json"


def test_a_linked_folder_is_copied_with_what_its_own_links_lead_to(app):
    (app / "config").symlink_to("../common")
    (app.parent / "common/more").symlink_to("../elsewhere.txt")
    project, _ = copied(app)
    assert not (project / "config/more").is_symlink()
    assert (project / "config/more").read_text() == "elsewhere.txt"


def test_a_shared_file_is_part_of_the_hash(app):
    (app / "base.json").symlink_to("../common/base.json")
    _, first = copied(app)
    (app / "base.json").write_text("changed")
    assert copied(app, "second")[1] != first


@pytest.mark.parametrize("target", ["own.txt", "../app/own.txt", "{root}/app/own.txt"])
def test_a_link_within_the_fixture_leads_into_the_copy(app, target):
    (app / "alias").symlink_to(target.format(root=app.parent))
    assert os.readlink(copied(app)[0] / "alias") == "own.txt"


@pytest.mark.parametrize("target", ["/bin/sh", "not-yet-built"])
def test_a_link_to_the_system_or_to_nothing_stays_as_it_is(app, target):
    (app / "link").symlink_to(target)
    assert os.readlink(copied(app)[0] / "link") == target


def test_a_link_does_not_bring_in_the_gates_own_files(app):
    (app / "link").symlink_to("../common/base.json")
    assert os.listdir(copied(app, private=[app.parent / "common"])[0]) == ["own.txt"]


def test_a_link_to_a_folder_above_the_fixture_is_refused(app):
    (app / "up").symlink_to("..")
    with pytest.raises(GateError, match="app/up leads to a folder that holds it"):
        copied(app)


def many_files(app):
    names = [f"{number}.js" for number in range(501)]
    for name in names:
        (app / name).write_text(name)
    return names


def test_a_project_of_many_files_is_copied_whole(app):
    names = many_files(app)
    project, _ = copied(app)
    assert [(project / name).read_text() for name in names] == names


@pytest.mark.parametrize("lost", [0, -1])
def test_a_file_that_cannot_be_copied_is_an_error_wherever_it_comes(app, lost):
    names = many_files(app)
    (app / names[lost]).unlink()
    with pytest.raises(FileNotFoundError, match=names[lost]):
        copy_files(app, app.parent / "common", names)
