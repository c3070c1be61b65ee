"""Copies of a package outside the project, in places that the clients under test no longer use."""

import json
import zipfile

import pytest

from field_test.ecosystems.npm.elsewhere import locate
from field_test.sandbox.prefixes import YARN_GLOBAL
from field_test.sandbox.workspace import new_workspace


@pytest.mark.parametrize("name", ["tide", "@sea/tide"])
def test_what_an_older_bunx_unpacked_into_the_temp_folder_was_run(tmp_path, name):
    workspace = new_workspace(tmp_path)
    project = workspace.temp / f"bunx-1000-{name}@latest"
    (package := project / "node_modules" / name).mkdir(parents=True)
    (project / "package.json").write_text(json.dumps({"dependencies": {name: "^1.0.0"}}))
    (package / "package.json").write_text(json.dumps({"name": name, "version": "1.0.0"}))
    assert [(copy.place, copy.version) for copy in locate(workspace, name)] == [("run", "1.0.0")]


def with_a_mirror(tmp_path, needs):
    workspace = new_workspace(tmp_path)
    (mirror := workspace.home / YARN_GLOBAL / "cache").mkdir(parents=True)
    for name, needed in needs.items():
        manifest = {"name": name, "version": "1.0.0", "dependencies": dict.fromkeys(needed, "1")}
        with zipfile.ZipFile(mirror / f"{name.replace('/', '-')}-npm-1.0.0-abc.zip", "w") as archive:
            archive.writestr(f"node_modules/{name}/package.json", json.dumps(manifest))
    return workspace


@pytest.mark.parametrize(
    ("needs", "places"),
    [
        ({"tide": ["surf"], "surf": []}, ["run"]),
        ({"tide": ["surf"], "surf": ["tide"]}, ["run"]),
        ({"tide": [], "@sea/surf": ["tide"]}, []),
    ],
    ids=["asked-for", "in-a-circle", "brought-along"],
)
def test_yarns_mirror_shows_a_run_only_of_a_package_that_no_other_brought(tmp_path, needs, places):
    assert [copy.place for copy in locate(with_a_mirror(tmp_path, needs), "tide")] == places


def test_yarns_mirror_shows_nothing_while_dlx_is_filling_it(tmp_path):
    workspace = with_a_mirror(tmp_path, {"tide": []})
    (project := workspace.temp / "xfs-1a/dlx-7").mkdir(parents=True)
    (project / "yarn.lock").touch()
    assert list(locate(workspace, "tide")) == []
