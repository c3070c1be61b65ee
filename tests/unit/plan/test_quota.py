"""From `pass_rate`, `max_rounds` and `critical` in a config to the terms of its cells."""

import pytest

from field_test.errors import GateError
from field_test.workflows.gate import plan_from

RATE = "pass_rate = { good = 0.9, bad = 0.6 }"
PACKAGE = '[package]\nname = "widget"\necosystem = "npm"\ndocs = "GUIDE.md"\nsource = "any"\n'
ARMS = '[[arms]]\nname = "old"\ngate = false\n[[arms]]\nname = "new"\n'
CHECK = '[[checks]]\nname = "c"\n'


@pytest.fixture
def plan(tmp_path):
    def make(top=RATE, tables="", **flags):
        path = tmp_path / "field-test.toml"
        checks = "" if CHECK in tables else "checks = []"
        path.write_text(f'prompt = "Go."\nagents = "stub:compliant"\n{checks}\n{top}\n{PACKAGE}{tables}')
        return plan_from(path, flags)

    return make


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ("pass_rate = { good = 90, bad = 60 }", "'pass_rate.good' is 90, and must lie between 0 and 1. For 90%, write"),
        ("pass_rate = { good = 1, bad = 0.6 }", "'pass_rate.good' is 1, and must be above 0 and below 1"),
        ("pass_rate = { good = 0.9, bad = 0 }", "'pass_rate.bad' is 0, and must be above 0"),
        ("pass_rate = { good = 0.9, bad = -0.1 }", "'pass_rate.bad' is -0.1"),
        ("pass_rate = { good = nan, bad = 0.6 }", "'pass_rate.good' is nan"),
        ("pass_rate = { good = 0.6, bad = 0.6 }", "bad = 0.6 must be below good = 0.6"),
        ("pass_rate = { good = 0.9 }", "'pass_rate.bad' is missing"),
        ("pass_rate = 0.9", "takes two rates"),
        ("pass_rate = { good = 0.9, bad = 0.899 }", "Set them further apart"),
        (f"{RATE}\nmax_rounds = 7", "max_rounds = 7 allows no pass.* take 8 rounds"),
        (f"{RATE}\nmax_rounds = 50000", "more than the limit"),
        (f"{RATE}\nrounds = 1", "'pass_rate' takes the place of 'rounds'"),
        (f"{RATE}\nmin_audited = 1", "takes the place of 'min_audited'"),
        (f"{RATE}\nextend_to = 9", "takes the place of 'extend_to'"),
        ("max_rounds = 9", "'max_rounds' goes with 'pass_rate'"),
    ],
)
def test_it_is_refused_before_launch(plan, top, message):
    with pytest.raises(GateError, match=message):
        plan(top)


def test_the_rounds_flag_is_refused(plan):
    with pytest.raises(GateError, match="--rounds does not go with pass_rate"):
        plan(rounds=3)


def test_one_cell_has_twice_the_rounds_of_a_fixed_sample(plan):
    planned = plan()
    assert planned.cells[0].planned.pass_rate.max_rounds == 48
    assert (planned.least_attempts, planned.most_attempts) == (3, 144)


def test_a_shard_counts_the_gated_cells_of_the_whole_plan(plan):
    shard = plan(f'{RATE}\npersonas = ["standard", "hostile"]', ARMS, shard="1/2")
    assert [cell.planned.pass_rate.gated_cells for cell in shard.cells] == [2, 2]


def test_the_stored_config_can_be_read_again(plan):
    config = plan().file.config
    assert type(config).model_validate(config.as_stored()).pass_rate == config.pass_rate


def test_being_critical_changes_how_a_cell_is_judged_but_not_the_check(plan):
    check = f'{CHECK}type = "file"\npath = "a"\n'
    plain, critical = (plan(tables=check + more).cells[0].planned for more in ("", "critical = true"))
    assert plain.check_hashes == critical.check_hashes
    assert plain.inputs["checks"] != critical.inputs["checks"]


@pytest.mark.parametrize(
    ("keys", "forbids"),
    [
        ('type = "file"\npath = "a"', False),
        ('type = "file"\npath = "a"\nexists = false', True),
        ('type = "file"\npath = "a"\ncontains = "x"\ncount = 0', True),
        ('type = "file"\npath = "a"\ncontains = "x"\nnegate = true', True),
        ('type = "unchanged"\npath = "a"', True),
        ('type = "unchanged"\npath = "a"\nnegate = true', False),
        ('type = "command"\nrun = "true"', False),
        ('type = "command"\nrun = "true"\nnegate = true', True),
    ],
)
def test_a_check_forbids_if_work_left_undone_cannot_fail_it(plan, keys, forbids):
    [check] = plan(tables=CHECK + keys).cells[0].task.checks
    assert check.forbids == forbids


@pytest.mark.parametrize(("keys", "is_warned"), [("exists = true", True), ("exists = false", False)])
def test_a_critical_check_that_a_refusal_would_fail_has_a_warning(plan, keys, is_warned):
    warnings = plan(tables=f'{CHECK}type = "file"\npath = "a"\ncritical = true\n{keys}').warnings
    assert any("one refusal" in warning for warning in warnings) == is_warned
