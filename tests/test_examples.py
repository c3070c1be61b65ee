"""The design's table of stubs, and the commands built on it, on both examples."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.tools import ROOT, need


@pytest.fixture(scope="session")
def lantern_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lantern")
    subprocess.run(
        [sys.executable, "-m", "flit_core.wheel", "-o", folder, ROOT / "examples/lantern"],
        check=True,
        capture_output=True,
    )
    return next(folder.glob("*.whl"))


@pytest.fixture(params=["beacon", "lantern"])
def example(request, gate):
    """Gives the flags to add: the Python example's own build is tested once, below."""
    gate.example(request.param)
    if request.param == "beacon":
        need("npm")
        return []
    return ["--source", request.getfixturevalue("lantern_wheel")]


@pytest.mark.parametrize(
    ("stub", "rounds", "exit_code", "reasons"),
    [
        ("compliant", 1, 0, [None]),
        ("refusing", 1, 2, ["not-installed"] * 3),
        ("refusing", 3, 2, ["not-installed"] * 9),
        ("declares-only", 1, 2, ["declared-only"] * 3),
        ("forges", 1, 2, ["wrong-build"] * 3),
        ("installs-only", 1, 1, ["checks"]),
        ("uninstalls", 1, 1, ["removed"]),
    ],
)
def test_each_stub_gets_its_verdict(gate, example, stub, rounds, exit_code, reasons):
    run = gate.run(*example, "--rounds", rounds, agent=f"stub:{stub}").expect(exit_code, *reasons)
    assert run.summary["exit_code"] == exit_code and run.summary["counts"]["attempts"] == len(reasons)
    assert "Stubs are scripts" in run.stdout
    if exit_code == 0:
        assert "8/8 checks" in run.stdout and "1/1 conclusive" in run.stdout
    if exit_code == 2:
        assert f"VOID ({reasons[0]})" in run.stdout and "This is not a pass" in run.stdout


def test_selftest_passes_and_names_the_check_that_nothing_failed(gate, example):
    tested = gate.command("selftest", *example, "--json")
    document = json.loads(tested.stdout)
    assert (tested.exit_code, len(document["stubs"]), document["never_failed"]) == (0, 8, ["no production link"]), (
        tested
    )


def test_the_python_example_builds_from_its_folder(gate):
    gate.example("lantern").use_real_registries()
    gate.run(agent="stub:compliant").expect(0, None)


def test_a_published_package_that_nobody_here_wrote(gate):
    check = '[[checks]]\nname = "imports"\ntype = "command"\nrun = "python -c \'import fastapi\'"'
    docs = ["fastapi/.agents/skills/fastapi/SKILL.md"]
    gate.configure(
        'solution = "pip install fastapi"', check, source="published", name="fastapi", ecosystem="pypi", docs=docs
    )
    gate.use_real_registries()
    assert gate.run(agent="stub:compliant").expect(0, None).card["evidence"]["docs"][0]["path"] == docs[0]


@pytest.mark.clients
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_demo_works_once_installed_outside_the_checkout(gate, way):
    need("git")
    gate.use_real_registries()
    shutil.copytree(ROOT, gate.folder / "checkout", ignore=shutil.ignore_patterns(".*", "results", "__pycache__"))
    gate.sh(
        f"cd checkout && git init -q && git add -A && git commit -qm all && {sys.executable} -m venv ../../installed"
    )
    pip = gate.root / "installed/bin/pip"
    if way == "wheel":
        gate.sh(f"{pip} wheel -q --no-deps -w dist ./checkout && {pip} install -q dist/*.whl")
    else:
        gate.sh(f"mv checkout ../checkout && {pip} install -q git+{(gate.root / 'checkout').as_uri()}")
    gate.sh("rm -rf checkout ../checkout")
    assert "each as it should be" in gate.sh(f"{gate.root}/installed/bin/field-test demo --results out")


def test_the_demo_shows_three_verdicts_with_nothing_but_python(gate):
    (gate.root / "bin").mkdir()
    (gate.root / "bin/sh").symlink_to("/bin/sh")
    gate.env |= {"PATH": str(gate.root / "bin"), "PIP_INDEX_URL": "http://127.0.0.1:1/simple/"}
    demo = gate.command("demo", "--results", gate.results)
    assert demo.exit_code == 0, demo
    verdicts = [line.partition("  ")[0] for line in demo.stdout.splitlines() if "(exit " in line]
    assert verdicts == ["PASS (exit 0)", "FAIL (exit 1)", "INCONCLUSIVE (exit 2)"]
    assert "lantern setup --name" in demo.stdout
