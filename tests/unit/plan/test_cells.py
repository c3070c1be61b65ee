"""From a config and flags to cells."""

import re

import pytest

from field_test.errors import GateError
from tests.support.gate import DONE_CHECK, arms
from tests.support.plans import plan_in

MATRIX = 'personas = ["standard", "hostile"]\n' + arms(one="1", two="2")
ALIKE = {"agent": ["x:a/b", "x:a-b"], "tables": f'{DONE_CHECK}[agent.x]\ncommand = "true"'}


def planned(plan):
    return [cell.planned for cell in plan.cells]


def test_every_combination_is_a_cell(tmp_path):
    cells = planned(plan_in(tmp_path, MATRIX, **ALIKE))
    assert len({(cell.arm, cell.persona, cell.agent) for cell in cells}) == len(cells) == 8


def test_names_that_look_alike_get_different_ids(tmp_path):
    assert len({cell.id for cell in planned(plan_in(tmp_path, MATRIX, **ALIKE))}) == 8


def test_an_id_is_safe_as_a_folders_name(tmp_path):
    for cell in planned(plan_in(tmp_path, MATRIX, **ALIKE)):
        assert re.fullmatch(r"[a-z0-9_-]+", cell.id)


def test_the_arms_of_a_cell_stand_side_by_side(tmp_path):
    assert [cell.arm for cell in planned(plan_in(tmp_path, MATRIX, **ALIKE))] == ["one", "two"] * 4


@pytest.mark.parametrize(
    ("top", "flags", "rounds", "needed", "retries"),
    [
        ("", {}, 1, 1, 2),
        ("rounds = 3", {}, 3, 3, 6),
        ("rounds = 3", {"rounds": 2}, 2, 2, 4),
        ("rounds = 3\nretries = 0", {}, 3, 3, 0),
        ("rounds = 3\nmin_audited = 2", {}, 3, 2, 6),
        ("rounds = 3\nmin_audited = 2", {"rounds": 1}, 1, 1, 2),
        ("min_audited = 2", {"rounds": 2}, 2, 2, 4),
    ],
)
def test_the_rounds_of_a_cell(tmp_path, top, flags, rounds, needed, retries):
    [cell] = planned(plan_in(tmp_path, top, **flags))
    assert (cell.rounds, cell.needed, cell.retries) == (rounds, needed, retries)


@pytest.mark.parametrize(("flags", "most"), [({}, 12), ({"max_attempts": 5}, 5)])
def test_the_most_attempts_that_a_run_can_make(tmp_path, flags, most):
    assert plan_in(tmp_path, "rounds = 2\n" + arms(a="1", b="2"), **flags).most_attempts == most


@pytest.mark.parametrize(("top", "expected"), [("", False), ('require = "every-attempt"', True)])
def test_require_reaches_the_cell(tmp_path, top, expected):
    [cell] = planned(plan_in(tmp_path, top))
    assert cell.every_attempt is expected


def test_a_flag_picks_an_arm_and_a_baseline_stays_one(tmp_path):
    [cell] = planned(plan_in(tmp_path, 'arms = [{name = "new"}, {name = "old", gate = false}]', arm=["old"]))
    assert (cell.arm, cell.gate) == ("old", False)


@pytest.mark.parametrize(("top", "replies"), [("", ("1", "2")), ("max_replies = 1", ("1",))])
def test_replies_are_bounded(tmp_path, top, replies):
    [cell] = plan_in(tmp_path, f'replies = ["1", "2", "3"]\n{top}').cells
    assert cell.task.replies == replies


def test_an_arm_beats_the_config(tmp_path):
    [cell] = plan_in(tmp_path, 'timeout = 5\narms = [{name = "a", timeout = 7}]').cells
    assert cell.task.timeout == 7


def test_a_flag_beats_an_arm(tmp_path):
    [cell] = plan_in(tmp_path, 'arms = [{name = "a", timeout = 7}]', timeout="9s").cells
    assert cell.task.timeout == 9


def test_an_unknown_build_draws_a_warning(tmp_path):
    [warning] = plan_in(tmp_path).warnings
    assert "the build under test is unknown" in warning


@pytest.mark.parametrize(
    ("top", "flags", "message"),
    [
        ("min_audited = 2", {}, "min_audited = 2 is more than rounds = 1"),
        ("rounds = 3\nextend_to = 2", {}, "extend_to = 2 is less than rounds = 3"),
        (arms(next="1"), {"arm": ["nxt"]}, "there is no arm 'nxt'.*'next'"),
        (arms(a="1") + 'scenarios = [{name = "s", prompt = "2"}]', {}, "both override 'prompt'"),
    ],
)
def test_a_plan_that_makes_no_sense_is_refused(tmp_path, top, flags, message):
    with pytest.raises(GateError, match=message):
        plan_in(tmp_path, top, **flags)
