"""How an installed copy differs from the build, and what lies beside it."""

import os
import tarfile
import time
import zipfile

import pytest

from field_test.config.package import Package
from field_test.ecosystems import ecosystem
from field_test.ecosystems.installed import FolderFiles
from field_test.sandbox.tree import Tree
from field_test.subjects.package.build import Build
from field_test.subjects.package.changes import Changes
from field_test.text import digest
from tests.support.packages import npm_tarball, wheel

BEGAN, INSTALLED_AT = 500, 1000


def departures(tmp_path, archive, written, *, at=2000, mode=0o644, by_trial=None, executables=(), **keys):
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
    for path in root.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)
    for path, text in written.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
        (root / path).chmod(mode)
        os.utime(root / path, (at, at))
    contents = ecosystem(kind).read(archive, ())
    build = Build("source", contents, True, changed_by_install=by_trial or {}, executables=frozenset(executables))
    changes = Changes(Package(name="widget", ecosystem=kind, **keys), build)
    files = FolderFiles(Tree(root), "package")
    return [(found.kind, found.name) for found in (*changes.in_shipped(files), *changes.added(files, BEGAN))]


@pytest.mark.parametrize(
    ("written", "options", "expected"),
    [
        ({}, {}, []),
        ({"index.js": "mended"}, {}, [("changed", "index.js")]),
        ({"debug.log": ""}, {}, [("added", "debug.log")]),
        ({"index.js": "// new\n"}, {"mode": 0o755}, [("mode", "index.js")]),
        ({"index.js": "// new\n"}, {"mode": 0o755, "executables": ["index.js"]}, []),
        ({"out/a.js": "", "index.js": ""}, {"may_change": ["out/*", "index.js"]}, []),
        ({"index.js": "built"}, {"by_trial": {"index.js": digest("built")}}, []),
        ({"index.js": "mended"}, {"by_trial": {"index.js": digest("built")}}, [("changed", "index.js")]),
        ({"index.js": "anything"}, {"by_trial": {"index.js": None}}, []),  # an older run stored no hash
    ],
)
def test_the_files_of_an_npm_package(tmp_path, written, options, expected):
    assert departures(tmp_path, npm_tarball(tmp_path / "w.tgz"), written, **options) == expected


@pytest.mark.parametrize(
    ("written", "at", "is_a_departure"),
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
def test_a_file_added_to_site_packages(tmp_path, written, at, is_a_departure):
    assert bool(departures(tmp_path, wheel(tmp_path), written, at=at)) is is_a_departure


def test_the_neighbours_of_an_npm_package_include_those_written_by_hand(tmp_path):
    for folder in ("widget/node_modules/nested", "@acme/core", "by-hand", ".bin"):
        (tmp_path / "node_modules" / folder).mkdir(parents=True)
    (tmp_path / "node_modules/@acme/core/package.json").write_text('{"version": "2.0.0"}')
    files = FolderFiles(Tree(tmp_path).below("node_modules/widget"), "node_modules/widget")
    assert dict(ecosystem("npm").neighbours(files, 0)) == {
        "widget": "",
        "nested": "",
        "@acme/core": "2.0.0",
        "by-hand": "",
    }
    assert list(ecosystem("npm").neighbours(files, time.time() + 1)) == []
