"""Where a package counts as installed."""

import json
import shutil
import sys
import zipfile

import pytest

from field_test.ecosystems import ecosystem
from tests.support.folders import write_files

WIDGET = {"name": "widget", "version": "1.0.0"}
ASKS = {"dependencies": {"widget": "1"}}
SITE = "lib/python3.11/site-packages"


def found(kind, project, name="widget"):
    return {
        (install.files and install.files.location, install.declared)
        for install in ecosystem(kind).locate(project, name)
    }


def environment(folder, *records):
    files = {f"{folder}/pyvenv.cfg": ""}
    for name, requires in records:
        files[f"{folder}/{SITE}/{name}-1.0.dist-info/METADATA"] = f"Name: {name}\nVersion: 1.0\n{requires}"
    return files


@pytest.mark.parametrize(
    ("manifest", "copy"),
    [
        ("package.json", "node_modules/widget"),
        ("frontend/package.json", "frontend/node_modules/widget"),
        ("a/b/c/d/e/package.json", "a/b/c/d/e/node_modules/widget"),
        ("a/b/c/package.json", "a/node_modules/widget"),
        (".config/tools/package.json", ".config/tools/node_modules/widget"),
    ],
)
def test_an_npm_install_is_found_at_any_depth(tmp_path, manifest, copy):
    project = write_files(tmp_path, {manifest: ASKS, f"{copy}/package.json": WIDGET})
    assert (copy, True) in found("npm", project)


@pytest.mark.parametrize("glob", ["apps/*", "{apps,libs}/*", "./apps/**/", "apps/@(web|api)", "apps\\*", "**"])
def test_a_workspace_member_declares_however_its_glob_is_written(tmp_path, glob):
    files = {
        "package.json": {"workspaces": [glob]},
        "apps/web/package.json": ASKS,
        "node_modules/widget/package.json": WIDGET,
    }
    assert ("node_modules/widget", True) in found("npm", write_files(tmp_path, files))


@pytest.mark.parametrize(
    "files",
    [
        {"node_modules/.pnpm/widget@1.0.0/node_modules/widget/package.json": WIDGET},
        {"node_modules/other/package.json": ASKS, "node_modules/other/node_modules/widget/package.json": WIDGET},
        {
            "web/package.json": {},
            "web/node_modules/@a/other/package.json": ASKS,
            "web/node_modules/widget/package.json": WIDGET,
        },
        {".next/standalone/package.json": ASKS, ".next/standalone/node_modules/widget/package.json": WIDGET},
        {"vendor/node_modules/widget/package.json": WIDGET},
        {"node_modules/widget/package.json": {"name": "other"}},
    ],
    ids=["store", "nested", "hoisted-in-a-subfolder", "build-output", "no-manifest", "alias-of-another"],
)
def test_a_leftover_or_transitive_npm_copy_is_no_install(tmp_path, files):
    assert found("npm", write_files(tmp_path, {"package.json": {}, **files})) == set()


def test_an_unsaved_install_in_a_subfolder_is_undeclared(tmp_path):
    project = write_files(tmp_path, {"web/package.json": {}, "web/node_modules/widget/package.json": WIDGET})
    assert found("npm", project) == {("web/node_modules/widget", False)}


def test_an_alias_is_followed(tmp_path):
    files = {"package.json": {"dependencies": {"w": "npm:widget@1"}}, "node_modules/w/package.json": WIDGET}
    assert ("node_modules/w", True) in found("npm", write_files(tmp_path, files))


def test_a_manifest_entry_alone_has_no_files(tmp_path):
    assert found("npm", write_files(tmp_path, {"web/package.json": ASKS})) == {(None, True)}


def test_a_link_out_of_the_project_is_not_followed(tmp_path):
    write_files(tmp_path / "outside", {"package.json": ASKS, "node_modules/widget/package.json": WIDGET})
    project = write_files(tmp_path / "app", {"package.json": {}})
    (project.root / "web").symlink_to(tmp_path / "outside")
    assert found("npm", project) == set()


def test_each_look_sees_the_folders_as_they_are_now(tmp_path):
    project = write_files(tmp_path, {"a/b/index.js": ""})
    assert found("npm", project) == set()
    write_files(tmp_path, {"a/b/package.json": ASKS})
    assert found("npm", project) == {(None, True)}
    shutil.rmtree(tmp_path / "a")
    assert found("npm", project) == set()


def test_plug_n_play_is_read_in_a_subfolder(tmp_path):
    state = {
        "dependencyTreeRoots": [{"name": "web", "reference": "workspace:."}],
        "packageRegistryData": [
            ["web", [["workspace:.", {"packageDependencies": [["widget", "npm:1.0.0"]]}]]],
            ["widget", [["npm:1.0.0", {"packageLocation": "./w.zip/node_modules/widget/"}]]],
        ],
    }
    project = write_files(tmp_path, {"web/package.json": ASKS, "web/.pnp.cjs": "", "web/.pnp.data.json": state})
    with zipfile.ZipFile(tmp_path / "web/w.zip", "w") as archive:
        archive.writestr("node_modules/widget/package.json", json.dumps(WIDGET))
    assert ("web/w.zip/node_modules/widget", True) in found("npm", project)


@pytest.mark.parametrize("folder", [".venv", "env", "backend/.venv", "services/api/envs/dev"])
def test_a_python_environment_is_found_at_any_depth(tmp_path, folder):
    project = write_files(tmp_path, environment(folder, ("My_Widget", "")))
    assert found("pypi", project, "my.widget") == {(f"{folder}/{SITE}", False)}


@pytest.mark.parametrize(
    "files",
    [
        environment(".venv", ("~idget", "")),
        environment(".tox/py311", ("widget", "")),
        {"uv-cache/CACHEDIR.TAG": "", **environment("uv-cache/archive-v0/x", ("widget", ""))},
        environment("tools/.venv", ("widget", ""), ("other", "Requires-Dist: Widget>=1\n")),
    ],
    ids=["half-removed", "tox", "cache", "transitive-in-a-subfolder"],
)
def test_a_leftover_or_transitive_python_copy_is_no_install(tmp_path, files):
    assert found("pypi", write_files(tmp_path, files)) == set()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("backend/requirements.txt", "Widget==1.0 \\\n  --hash=sha256:00"),
        ("requirements/dev.in", "# tools\nwidget  # for the hours"),
        ("libs/a/b/pyproject.toml", "[project]\ndependencies = [\"widget[cli]>=1; python_version>'3'\"]"),
        ("pyproject.toml", '[dependency-groups]\ndev = ["widget", {include-group = "x"}]'),
        ("api/pyproject.toml", '[tool.poetry.group.dev.dependencies]\nwidget = "1"'),
        ("Pipfile", '[packages]\nwidget = "*"'),
    ],
)
def test_any_python_manifest_declares(tmp_path, path, text):
    assert found("pypi", write_files(tmp_path, {path: text})) == {(None, True)}


@pytest.mark.parametrize("line", ["# widget", "widget-extras", "-r widget", "widget is nice", "./widget"])
def test_other_lines_of_a_requirements_file_do_not(tmp_path, line):
    assert found("pypi", write_files(tmp_path, {"requirements.txt": line})) == set()


def test_a_project_needs_its_dependencies_and_manager_but_no_optional_one(tmp_path):
    binary = f"@tool/{sys.platform}-x64"
    root = {
        "packageManager": "pnpm@10.0.0",
        "devDependencies": {"v": "npm:vite@5"},
        "optionalDependencies": {"fsevents": "1", binary: "1"},
    }
    project = write_files(tmp_path, {"package.json": root, "web/package.json": ASKS})
    assert ecosystem("npm").declared(project) == {"pnpm", "vite", "widget", binary}
