import pytest

from field_test.errors import GateError
from field_test.workflows.gate import plan_from

CONFIG = """prompt = "Go."\nagents = "stub:compliant"\nchecks = []
[package]\nname = "widget"\necosystem = "npm"\ndocs = "GUIDE.md"\nsource = "published"\n"""
ARMS = '[[arms]]\nname = "old"\ngate = false\n[[arms]]\nname = "new"\nprompt = "Go on."\n'


@pytest.fixture
def plan(tmp_path):
    def make(tables="", **flags):
        (tmp_path / "field-test.toml").write_text(CONFIG + tables)
        return plan_from(tmp_path, flags)

    return make


def arms(plan):
    return [(cell.planned.arm, cell.planned.gate, cell.planned.docs) for cell in plan.cells]


def test_the_flag_adds_an_ungated_arm(plan):
    assert arms(plan(baseline=True)) == [("default", True, True), ("no-docs", False, False)]


def test_the_flag_leaves_the_gated_cell_as_it_was(plan):
    assert plan(baseline=True).cells[0].planned == plan().cells[0].planned


def test_the_added_arm_is_asked_what_the_first_gated_one_is(plan):
    assert plan(ARMS, baseline=True).cells[-1].task.prompt == "Go on."


def test_the_flag_adds_to_the_arms_that_are_picked(plan):
    assert [name for name, _, _ in arms(plan(ARMS, baseline=True, arm=["new"]))] == ["new", "no-docs"]


def test_no_docs_implies_no_gate(plan):
    assert arms(plan(ARMS + "docs = false"))[-1] == ("new", False, False)


@pytest.mark.parametrize(
    ("tables", "flags", "message"),
    [
        (ARMS + "docs = false\ngate = true", {}, "cannot have gate = true"),
        (ARMS + 'docs = ["A.md"]', {}, "docs"),
        ("", {"baseline": True, "source": "any"}, "no build to take them from"),
        ('[[arms]]\nname = "no-docs"', {"baseline": True}, "Give it docs = false"),
    ],
)
def test_a_baseline_that_could_not_be_one_is_refused(plan, tables, flags, message):
    with pytest.raises(GateError, match=message):
        plan(tables, **flags)
