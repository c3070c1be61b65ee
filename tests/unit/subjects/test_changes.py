"""Which differences between an installed copy and the build are the agent's."""

import math
import os
import tarfile
import zipfile

import pytest

from field_test.config.model import Package
from field_test.ecosystems import ecosystem
from field_test.ecosystems.installed import FolderFiles
from field_test.sandbox.tree import Tree
from field_test.subjects.package.authorship import not_found_lines, use_between
from field_test.subjects.package.build import Build
from field_test.subjects.package.changes import Changes, Circumstances
from field_test.subjects.package.watch import InstallTimes
from field_test.text import digest
from tests.support.packages import npm_tarball, wheel

CODE = """
const template = fs.readFileSync(path.join(__dirname, "template.json"));
const state = path.join(__dirname, "state.json");
fs.writeFileSync(__dirname + "/client.js", template);
"""
INSTALLED_AT = 1000


def differences(tmp_path, archive, written, *, at=2000, by_trial=None, output="", **keys):
    """Unpack a build, write files over it at a time, and compare the result with the build."""
    kind = "pypi" if archive.suffix == ".whl" else "npm"
    root = tmp_path / "package"
    if kind == "pypi":
        with zipfile.ZipFile(archive) as bundle:
            bundle.extractall(root)
        os.utime(next(root.glob("*/RECORD")), (INSTALLED_AT, INSTALLED_AT))
    else:
        with tarfile.open(archive) as bundle:
            bundle.extractall(tmp_path, filter="data")
    for path, text in written.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
        os.utime(root / path, (at, at))
    build = Build("source", ecosystem(kind).read(archive, ()), served=True, changed_by_install=by_trial or {})
    changes = Changes(Package(name="widget", ecosystem=kind, **keys), build)
    circumstances = Circumstances(500, lambda files: INSTALLED_AT, not_found_lines([output]))
    return list(changes.differences(FolderFiles(Tree(root), "package"), circumstances))


@pytest.mark.parametrize(
    ("path", "is_the_agents"),
    [
        ("lib.js", True),
        ("lib/cache.js", True),
        ("template.json", True),
        ("state.json", False),
        ("client.js", False),
        (".cache/compiled.js", False),
        ("debug.log", False),
        ("bin/downloaded", False),
        ("node_modules/helper/index.js", False),
    ],
)
def test_a_file_added_to_an_npm_package(tmp_path, path, is_the_agents):
    archive = npm_tarball(tmp_path / "w.tgz", files={"index.js": CODE})
    assert bool(differences(tmp_path, archive, {path: ""})) is is_the_agents


def test_a_file_that_an_error_missed_is_the_agents(tmp_path):
    error = "Error: ENOENT: no such file or directory, open '/app/node_modules/widget/views/a.html'"
    [added] = differences(tmp_path, npm_tarball(tmp_path / "w.tgz"), {"views/a.html": ""}, output=error)
    assert str(added) == "views/a.html was added, and the build under test does not ship it"


NO_FILE = "Error: ENOENT: no such file or directory, open '/app/node_modules/widget/{}'"


@pytest.mark.parametrize(
    ("code", "error", "path"),
    [
        ('require("./generated/client")', "Cannot find module './generated/client'", "generated/client.js"),
        ('require("../cache")', "Cannot find module '../cache'", "lib/cache/index.js"),
        ("from .generated import api", "No module named 'widget.generated'", "widget/generated/api.py"),
        ('require("./defaults")', "Cannot find module './defaults'", "defaults.json"),
        ('readFileSync(join(__dirname, "log.hbs"))', NO_FILE.format("log.hbs"), "log.hbs"),
        ('readdirSync(join(__dirname, "presets"))', NO_FILE.format("presets"), "presets/a.json"),
        ('writeFileSync("a.yml", readFileSync(join(__dirname, "a.yml")))', "", "a.yml"),
        ('t = readFileSync(join(here, "forms", "a.yml")); writeFileSync(join(root, "a.yml"), t)', "", "forms/a.yml"),
        ('const form = join(__dirname, "a.yml"); writeFileSync(out, readFileSync(form))', "", "a.yml"),
    ],
)
def test_a_file_that_the_build_forgot_is_the_agents_whatever_its_name(tmp_path, code, error, path):
    assert differences(tmp_path, npm_tarball(tmp_path / "w.tgz", files={"index.js": code}), {path: ""}, output=error)


@pytest.mark.parametrize(
    ("code", "error", "path"),
    [
        ('const downloadPath = join(__dirname, "engine.bin"); fetchTo(downloadPath)', "", "engine.bin"),
        ('const readyMarker = join(__dirname, ".first-run")', "", ".first-run"),
        ('const f = join(__dirname, "seen.json"); require("./seen.json"); writeFileSync(f, "")', "", "seen.json"),
        ('STATE = HERE / "state.json"\nSTATE.write_text("")', NO_FILE.format("state.json"), "state.json"),
        ('out = join(__dirname, "generated")', "Cannot find module './generated/client'", "generated/client.js"),
        ('mkdirSync(join(__dirname, "engines"))', NO_FILE.format("engines"), "engines/linux"),
    ],
)
def test_a_file_that_the_build_writes_is_its_own_even_if_it_was_missed_first(tmp_path, code, error, path):
    archive = npm_tarball(tmp_path / "w.tgz", files={"index.js": code})
    assert differences(tmp_path, archive, {path: ""}, output=error) == []


def test_may_change_covers_an_added_file(tmp_path):
    assert differences(tmp_path, npm_tarball(tmp_path / "w.tgz"), {"out/a.js": ""}, may_change="out/*") == []


@pytest.mark.parametrize(
    ("written", "at", "is_the_agents"),
    [
        ({"widget/forgotten.py": ""}, 2000, True),
        ({"helper.py": ""}, 2000, True),
        ({"helper/__init__.py": ""}, 2000, True),
        ({"sitecustomize.py": ""}, 2000, True),
        ({"fix.pth": ""}, 2000, True),
        ({"fix.pth": ""}, 100, False),  # the fixture's
        ({"of_some_tool.pth": ""}, 900, False),  # it came with the environment
        ({"app.pth": "", "app-1.dist-info/RECORD": "app.pth,,"}, 2000, False),
        ({"widget/plugin.py": "", "plugin-1.dist-info/RECORD": "widget/plugin.py,,"}, 2000, False),
        ({"widget/__pycache__/__init__.cpython-311.pyc": ""}, 2000, False),
        ({"widget-1.0.0.dist-info/INSTALLER": "pip"}, 2000, False),
    ],
)
def test_a_file_added_to_site_packages(tmp_path, written, at, is_the_agents):
    assert bool(differences(tmp_path, wheel(tmp_path), written, at=at)) is is_the_agents


@pytest.mark.parametrize(
    ("text", "at", "by_trial", "is_the_agents"),
    [
        ("for this project", 900, digest("as in the trial"), False),
        ("mended", 1100, digest("as in the trial"), True),
        ("as in the trial", 1100, digest("as in the trial"), False),  # the script was run by hand
        ("anything", 1100, None, False),  # an older run stored no hash
    ],
)
def test_a_file_that_the_install_script_writes(tmp_path, text, at, by_trial, is_the_agents):
    archive = npm_tarball(tmp_path / "w.tgz", scripts={"postinstall": "true"})
    found = differences(tmp_path, archive, {"index.js": text}, at=at, by_trial={"index.js": by_trial})
    assert bool(found) is is_the_agents


@pytest.mark.parametrize(
    ("statement", "use"),
    [
        ('fs.writeFileSync("out.json", fs.readFileSync(dir + "/NAME"))', "reads"),
        ('require("fs").writeFileSync(dir + "/NAME", text)', "writes"),
        ('const file = require("path").join(dir, "NAME")', None),
        ('(HERE / "NAME").read_text()', "reads"),
        ('(HERE / "NAME").write_text(text)', "writes"),
        ('open(os.path.join(HERE, "NAME"), "w")', "writes"),
        ('open(os.path.join(HERE, "NAME"))', "reads"),
    ],
)
def test_what_a_statement_does_with_a_file(statement, use):
    assert use_between(*statement.split("NAME")) == use


@pytest.mark.parametrize(
    ("looks", "own_record", "ended"),
    [
        ([], None, math.inf),
        ([set()], None, 0),
        ([{1}, {1}], None, math.inf),
        ([{1}, {1}, set(), set()], None, 2),
        ([{1}, {1}, set()], 1.5, 1.5),
        ([{1}, {2}, set()], 0.5, 2),  # a rebuild, which leaves the record as it was
    ],
)
def test_when_installs_had_ended(looks, own_record, ended):
    times = InstallTimes()
    for now, installers in enumerate(looks):
        times.note(installers, ["here"], now)
    assert times.ended("here", own_record) == ended
