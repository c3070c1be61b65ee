"""Which shards go together, and what they come to."""

import pytest

from field_test.errors import GateError
from field_test.workflows.merge import merge
from tests.support.records import FAIL, PASS, cell, save, scripted

INPUTS = {"prompt": "p", "build": "b", "fixture": "f"}


@pytest.fixture
def shard(tmp_path):
    """Stores one shard of a run that has a cell for each."""

    def store(index, count=2, facts=PASS, id=None, numbered=True, **inputs):
        cells = [cell(f"c{number}", persona=f"p{number}", inputs=INPUTS | inputs) for number in range(1, count + 1)]
        own = cells.pop(index - 1)
        numbers = (index, count) if numbered else None
        return save(scripted((own, facts), id=id or f"shard-{index}", shard=numbers, other_cells=cells), tmp_path)

    return store


@pytest.mark.parametrize(("second", "exit_code"), [(PASS, 0), (FAIL, 1)])
def test_all_the_shards_give_one_verdict(tmp_path, shard, second, exit_code):
    assert merge([shard(1), shard(2, facts=second)], tmp_path).summary.exit_code == exit_code


@pytest.mark.parametrize(("facts", "exit_code"), [(PASS, 2), (FAIL, 1)])
def test_with_a_shard_missing_a_run_can_fail_and_cannot_pass(tmp_path, shard, facts, exit_code):
    assert merge([shard(1, facts=facts)], tmp_path).summary.exit_code == exit_code


def test_the_missing_shards_are_named(tmp_path, shard):
    assert merge([shard(2, 3)], tmp_path).stored.run.partial == "shard 1, 3 of 3 is missing"


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"index": 1, "id": "again"}, "is shard 1/2, which does not go with"),
        ({"index": 2, "count": 3}, "is shard 2/3, which does not go with"),
        ({"index": 2, "numbered": False}, "is not a shard"),
        ({"index": 2, "prompt": "other"}, "different configs"),
        ({"index": 2, "build": "other"}, "different builds"),
        ({"index": 2, "fixture": "other"}, "different fixtures"),
    ],
)
def test_shards_that_do_not_go_together_are_refused(tmp_path, shard, second, message):
    with pytest.raises(GateError, match=message):
        merge([shard(1), shard(**second)], tmp_path / "merged")
    assert not (tmp_path / "merged").exists()
