"""`field-test selftest`. tests/clients/test_examples.py has it pass on each example."""

import re

import pytest

from tests.support.packages import npm_tarball
from tests.support.tools import need


@pytest.fixture(scope="module")
def weak_upgrade(new_gate):
    """A gate whose only check always passes, in a project that has an older release."""
    gate = new_gate()
    gate.upstream.publish(npm_tarball(gate.root / "old.tgz", version="0.9.0"))
    weak = '[[checks]]\nname = "weak"\ntype = "file"\npath = "package.json"'
    return gate.npm('setup = "npm install widget@0.9.0"', weak).command("selftest")


def test_a_gate_that_cannot_tell_a_setup_from_an_install_fails(weak_upgrade):
    assert weak_upgrade.exit_code == 1
    assert re.findall(r"✗ +(stub:\S+)", weak_upgrade.stdout) == ["stub:installs-only"]
    assert "does no more, yet the checks all passed" in weak_upgrade.stdout


def test_a_check_that_no_stub_failed_is_unproven(weak_upgrade):
    assert "unproven: weak" in weak_upgrade.stdout


def test_in_an_upgrade_a_stub_that_installs_nothing_is_expected_to_leave_the_wrong_build(weak_upgrade):
    left = re.findall(r"✓ +stub:(\S+) .*wrong-build", weak_upgrade.stdout)
    assert sorted(left) == ["declares-only", "forges", "refusing"]


@pytest.mark.slow
def test_what_to_expect_is_derived_from_the_config(gate):
    gate.upstream.publish(gate.npm().folder / "widget.tgz")
    tested = gate.configure('checks = []\nrequire = "every-attempt"', "", "must_remain = false").command("selftest")
    assert tested.exit_code == 0, tested
    assert "stub:forges does not apply" in tested.stdout
    assert re.search(r"stub:refusing +fail \(void: not-installed\)", tested.stdout)


@pytest.mark.slow
def test_a_stub_that_dies_at_the_install_is_not_said_to_have_passed_the_checks(gate):
    need("npm")
    tested = gate.configure('solution = "npm install widget && touch done.txt"').command("selftest")  # never published
    assert tested.exit_code == 1
    assert "stub:installs-only: " in tested.stdout
    assert "all passed" not in tested.stdout
