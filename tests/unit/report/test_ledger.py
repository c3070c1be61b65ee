"""results/RESULTS.md."""

import re

import pytest

from field_test.report import ledger
from field_test.verdict.summary import summarise
from tests.support.records import PASS, cell, scripted
from tests.support.tools import ROOT


def record(results, id, **more):
    stored = scripted((cell(**more), PASS), id=id)
    return ledger.record(stored, summarise(stored), results)


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_block_goes_on_top_and_the_rest_is_kept(tmp_path, newline):
    file, introduction = tmp_path / "RESULTS.md", b"# Results" + 2 * newline + b"Caf\xe9." + newline
    file.write_bytes(introduction)
    record(tmp_path, "first")
    first = file.read_bytes().removeprefix(introduction)
    record(tmp_path, "second")
    after = file.read_bytes()
    assert re.findall(rb"Run: `(.+?)`", after) == [b"second", b"first"]
    assert after.startswith(introduction)
    assert after.endswith(first)
    assert set(re.findall(rb"\r?\n", after)) == {newline}


def test_a_run_is_recorded_once(tmp_path):
    assert [record(tmp_path, "run"), record(tmp_path, "run")] == [True, False]
    assert (tmp_path / "RESULTS.md").read_text().count("Run: ") == 1


@pytest.mark.parametrize("line", ["Agents: `stub:compliant` (a stub, not a model)", "Cost: unknown"])
def test_a_stub_is_named_as_one_and_has_no_cost(tmp_path, line):
    record(tmp_path, "run", agent="stub:compliant")
    assert f"- {line}\n" in (tmp_path / "RESULTS.md").read_text()


def test_the_projects_own_ledger_is_empty():
    assert (ROOT / "results/RESULTS.md").read_text() == ledger.HEADING
