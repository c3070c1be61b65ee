"""Dealing cells out to shards."""

import pytest

from tests.support.gate import arms
from tests.support.plans import plan_in

MATRIX = 'personas = ["standard", "hostile"]\n' + arms(a="1", b="2")


def ids(plan):
    return sorted(cell.planned.id for cell in plan.cells)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_each_cell_is_in_exactly_one_shard(tmp_path, count):
    shards = [plan_in(tmp_path, MATRIX, shard=f"{index}/{count}") for index in range(1, count + 1)]
    assert sorted(id for shard in shards for id in ids(shard)) == ids(plan_in(tmp_path, MATRIX))


def test_the_arms_of_a_cell_stay_together_though_a_shard_is_left_empty(tmp_path):
    shards = [plan_in(tmp_path, MATRIX, shard=f"{index}/3") for index in (1, 2, 3)]
    assert [[cell.planned.arm for cell in shard.cells] for shard in shards] == [["a", "b"], ["a", "b"], []]


def test_the_order_of_flags_moves_no_cell(tmp_path):
    one = plan_in(tmp_path, shard="1/2", persona=["standard", "hostile"])
    other = plan_in(tmp_path, shard="1/2", persona=["hostile", "standard"])
    assert ids(one) == ids(other)


def test_a_shard_knows_the_cells_of_the_others(tmp_path):
    others = plan_in(tmp_path, MATRIX, shard="1/2").other_cells
    assert sorted(cell.id for cell in others) == ids(plan_in(tmp_path, MATRIX, shard="2/2"))
