"""The build under test is what the user's own publish would upload."""

import os
import subprocess

import pytest

from field_test.config.files import ConfigFile
from field_test.config.model import Config
from field_test.config.package import Package
from field_test.ecosystems import ecosystem
from field_test.errors import GateError
from field_test.sandbox.isolation import choose, in_force
from field_test.subjects.package import build
from tests.support.folders import write_files
from tests.support.tools import need

# A build backend whose sdist leaves GUIDE.md out, and which needs nothing from an index.
BACKEND = """
import os, tarfile, zipfile

def build_sdist(folder, config_settings=None):
    with tarfile.open(f"{folder}/widget-1.tar.gz", "w:gz") as sdist:
        for name in ("pyproject.toml", "backend.py"):
            sdist.add(name, f"widget-1/{name}")
    return "widget-1.tar.gz"

def build_wheel(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(f"{folder}/widget-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("widget-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: widget\\nVersion: 1\\n")
        wheel.writestr("widget-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        if CONDITION:
            wheel.write("GUIDE.md")
    return "widget-1-py3-none-any.whl"
"""
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


@pytest.fixture
def pack(tmp_path, gate, monkeypatch, bwrap):
    """Packs a folder of these files in the tests' own environment. Gives the archive's paths, and the notes."""
    for name in list(os.environ):
        if not name.startswith("PYTEST"):
            monkeypatch.delenv(name)
    for name, value in gate.env.items():
        monkeypatch.setenv(name, value)

    def pack(kind, files):
        write_files(gate.folder, files)
        package = Package(name="widget", ecosystem=kind, docs=("*",), source=".")
        file = ConfigFile(gate.folder / "field-test.toml", Config(package=package))
        file = in_force(file, choose(file, "bwrap", ()))
        upstream = ecosystem(kind).upstream(gate.folder)
        packed = build.pack(file, gate.folder, upstream, tmp_path)
        return set(ecosystem(kind).read(packed.archive, ()).digests), "\n".join(packed.notes)

    return pack


def manifest(**more):
    need("npm")
    return {"package.json": {"name": "widget", "version": "1.0.0", **more}}


def test_the_script_before_a_publish_is_run_and_named_but_none_after_it(pack):
    paths, notes = pack(
        "npm", manifest(scripts={"prepublishOnly": "touch built.js", "publish": "exit 1", "postpublish": "exit 1"})
    )
    assert "built.js" in paths
    assert "ran the prepublishOnly script" in notes


@pytest.mark.parametrize("place", ["folder", "home"])
@pytest.mark.slow
def test_none_is_run_where_a_publish_would_ignore_scripts(pack, gate, place):
    gate.write(getattr(gate, place) / ".npmrc", "ignore-scripts=true")
    paths, notes = pack("npm", manifest(scripts=dict.fromkeys(("prepublishOnly", "prepack"), "touch built.js")))
    assert "built.js" not in paths
    assert "ignore-scripts" in notes


def test_a_script_that_fails_names_the_way_round(pack):
    with pytest.raises(GateError, match=r"(?s)prepublishOnly` failed.*package\.pack.*out of paper"):
        pack("npm", manifest(scripts={"prepublishOnly": "echo out of paper; exit 3"}))


def test_a_script_that_pushes_is_not_even_begun(pack, gate):
    with pytest.raises(GateError, match=r"`git push`.*package\.pack"):
        pack("npm", manifest(scripts={"prepublishOnly": "touch begun && git push"}))
    assert not (gate.folder / "begun").exists()


def test_a_push_from_inside_a_program_is_stopped(pack, gate):
    gate.sh("git init -q --bare ../remote && git init -q && git commit -q --allow-empty -m first")
    files = {**manifest(scripts={"prepublishOnly": "sh release.sh"}), "release.sh": "git push ../remote HEAD || true"}
    with pytest.raises(GateError, match="tried to run `git push`"):
        pack("npm", files)
    assert subprocess.check_output(["git", "-C", gate.root / "remote", "for-each-ref"]) == b""


def test_the_folder_that_publish_config_names_is_what_is_packed(pack):
    inner = manifest()["package.json"]
    files = {
        **manifest(publishConfig={"directory": "dist"}),
        "GUIDE.md": "x",
        "dist/package.json": inner,
        "dist/cli.js": "",
    }
    assert pack("npm", files)[0] == {"package.json", "cli.js"}


def test_a_wheel_lacks_what_its_sdist_lacks(pack):
    files = {
        "pyproject.toml": PYPROJECT,
        "backend.py": BACKEND.replace("CONDITION", 'os.path.exists("GUIDE.md")'),
        "GUIDE.md": "x",
    }
    assert pack("pypi", files) == ({"widget-1.dist-info/METADATA", "widget-1.dist-info/WHEEL"}, "")


@pytest.mark.slow
def test_a_wheel_that_no_sdist_can_give_is_built_from_the_folder(pack):
    paths, notes = pack(
        "pypi", {"pyproject.toml": PYPROJECT, "backend.py": BACKEND.replace("CONDITION", "True"), "GUIDE.md": "x"}
    )
    assert "GUIDE.md" in paths
    assert "built from the folder" in notes
