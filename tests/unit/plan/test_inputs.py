"""The hashes by which a run is resumed, compared and merged."""

import pytest

from tests.support.gate import DONE_CHECK
from tests.support.plans import plan_in


def inputs(folder, **config):
    [cell] = plan_in(folder, **config).cells
    return cell.planned.inputs


@pytest.mark.parametrize(
    ("change", "changed"),
    [
        ({"top": 'prompt = "Other."'}, {"prompt"}),
        ({"top": 'replies = "Yes."'}, {"prompt"}),
        ({"persona": ["hostile"]}, {"persona"}),
        ({"tables": DONE_CHECK + "negate = true"}, {"checks"}),
        ({"tables": DONE_CHECK + "weight = 2"}, {"checks"}),
        ({"agent_cmd": "true"}, {"agent"}),
        ({"top": "timeout = 5"}, {"settings"}),
        ({"top": 'env = { MOOD = "calm" }'}, {"settings"}),
        ({"top": 'env = { API_KEY = "a-new-key" }'}, set()),
        ({"top": "rounds = 5\njobs = 2"}, set()),
    ],
)
def test_a_change_shows_in_its_own_hash_alone(tmp_path, change, changed):
    before, after = inputs(tmp_path), inputs(tmp_path, **change)
    assert {name for name in before if before[name] != after[name]} == changed


def test_the_same_config_in_another_checkout_has_the_same_hashes(tmp_path):
    (tmp_path / "other").mkdir()
    command = "sh {{config_dir}}/agent.sh"
    assert inputs(tmp_path, agent_cmd=command) == inputs(tmp_path / "other", agent_cmd=command)
