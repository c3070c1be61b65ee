"""`field-test demo`, on a machine that has nothing but Python and a shell."""

import pytest


@pytest.fixture(scope="module")
def demo(new_gate):
    gate = new_gate()
    (gate.root / "bin").mkdir()
    (gate.root / "bin/sh").symlink_to("/bin/sh")
    gate.env["PATH"] = str(gate.root / "bin")
    gate.upstream.fails = lambda path: True
    return gate.command("demo", "--results", gate.results)


def test_it_shows_the_three_verdicts(demo):
    assert demo.exit_code == 0, demo
    verdicts = [line.partition("  ")[0] for line in demo.stdout.splitlines() if "(exit " in line]
    assert verdicts == ["PASS (exit 0)", "FAIL (exit 1)", "INCONCLUSIVE (exit 2)"]


def test_the_pass_has_every_check_of_the_example(demo):
    assert "8/8 checks" in demo.stdout


def test_the_failure_shows_the_wrong_command(demo):
    assert "lantern setup --name" in demo.stdout
