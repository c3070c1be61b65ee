"""`run --shard` and `field-test merge`. tests/unit/workflows has each way in which shards do not go together."""

import pytest

from tests.support.gate import SUCCEED, arms
from tests.support.packages import npm_tarball

PERSONAS = 'personas = ["standard", "hostile"]\n'


@pytest.fixture(scope="module")
def sharded(new_gate):
    gate = new_gate().configure(PERSONAS + arms(a="1", b="2"))
    return gate, [gate.run("--shard", f"{index}/3", cmd=SUCCEED) for index in (1, 2, 3)]


def test_each_shard_has_a_verdict_of_its_own_and_an_empty_one_is_no_pass(sharded):
    _, shards = sharded
    assert [(shard.exit_code, len(shard.cards)) for shard in shards] == [(0, 2), (0, 2), (2, 0)]


def test_shards_merge_into_one_verdict(sharded):
    gate, shards = sharded
    gate.command("merge", *(shard.folder for shard in shards)).expect(0, *[None] * 4)


def test_a_missing_shard_is_never_a_pass(sharded):
    gate, shards = sharded
    merged = gate.command("merge", shards[0].folder, shards[1].folder).expect(2, *[None] * 4)
    assert "shard 3 of 3 is missing" in merged.stdout


@pytest.mark.slow
def test_shards_of_different_builds_are_refused(gate):
    first = gate.npm(PERSONAS).run("--shard", "1/2", cmd="true").folder
    npm_tarball(gate.folder / "widget.tgz", files={"index.js": "// other"})
    merged = gate.command("merge", first, gate.run("--shard", "2/2", cmd="true").folder)
    assert merged.exit_code == 2
    assert "different builds" in merged.stderr
