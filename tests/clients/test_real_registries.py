"""Builds and installs that need whichever registries this machine is set up for."""

import shutil
import sys

import pytest

from tests.support.tools import ROOT, need


def test_a_wheel_is_built_afresh_and_leaves_the_source_alone(gate):
    gate.use_real_registries()
    project = '[build-system]\nrequires = ["setuptools"]\n[project]\nname = "widget"\nversion = "1"\n[tool.setuptools]\npackages = ["widget"]'
    gate.write("pyproject.toml", project)
    for path in ("widget/__init__.py", "widget/GUIDE.md", "build/lib/widget/GUIDE.md"):
        gate.write(path, "# left by an earlier build")
    run = gate.configure(source=".", ecosystem="pypi").run(cmd="true").expect(1)
    assert run.summary["reason"] == "doc-not-shipped"
    assert not list(gate.folder.glob("*.egg-info"))


@pytest.mark.parametrize("source", [".", "dist/widget-1.0.tar.gz"])
def test_a_doc_that_only_git_lists_is_in_the_wheel(gate, source):
    need("git")
    gate.use_real_registries()
    backend = '[build-system]\nrequires = ["setuptools", "setuptools-scm"]\n'
    gate.write("pyproject.toml", backend + '[project]\nname = "widget"\ndynamic = ["version"]\n[tool.setuptools_scm]')
    gate.write("src/widget/__init__.py", "")
    gate.write("src/widget/GUIDE.md", "# Nothing to set up")
    gate.configure(source=source, ecosystem="pypi")
    gate.sh("git init -q && git add -A && git commit -qm all && git tag v1.0")
    if source != ".":
        gate.sh(f"{sys.executable} -m build --sdist && rm -r src/widget.egg-info")
    gate.run(cmd="pip install widget && touch done.txt").expect(0, None)
    assert not list(gate.folder.glob("src/*.egg-info"))


def test_a_published_package_that_nobody_here_wrote(gate):
    check = '[[checks]]\nname = "imports"\ntype = "command"\nrun = "python -c \'import fastapi\'"'
    docs = ["fastapi/.agents/skills/fastapi/SKILL.md"]
    gate.configure(
        'solution = "pip install fastapi"', check, source="published", name="fastapi", ecosystem="pypi", docs=docs
    )
    gate.use_real_registries()
    assert gate.run(agent="stub:compliant").expect(0, None).card["evidence"]["docs"][0]["path"] == docs[0]


def test_the_demo_and_check_work_once_installed_outside_the_checkout(gate):
    """From a git URL, of which pip builds the wheel that it installs."""
    need("git")
    gate.use_real_registries()
    checkout, installed = gate.root / "checkout", gate.root / "installed"
    shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "results", "__pycache__"))
    gate.sh(f"cd {checkout} && git init -q && git add -A && git commit -qm all")
    gate.sh(f"{sys.executable} -m venv --without-pip {installed}")
    gate.sh(f"{sys.executable} -m pip --python {installed}/bin/python install -q --no-compile git+{checkout.as_uri()}")
    shutil.rmtree(checkout)
    assert "each as it should be" in gate.sh(f"{installed}/bin/field-test demo --results out")
    assert "CHECK PASSED" in gate.example("beacon").sh(f"{installed}/bin/field-test check")
