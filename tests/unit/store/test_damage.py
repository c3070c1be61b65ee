import shutil

import pytest

from field_test.errors import GateError
from field_test.store import damage, runs
from field_test.verdict.summary import summarise
from tests.support.records import FAIL, PASS, REFUSAL, cell, play, save, scripted

HARMS = {
    "cut": lambda attempt: (attempt / "scorecard.json").write_text('{"format": 1, "ce'),
    "emptied": lambda attempt: (attempt / "scorecard.json").write_text(""),
    "no object": lambda attempt: (attempt / "scorecard.json").write_text("[]"),
    "deleted": lambda attempt: (attempt / "scorecard.json").unlink(),
    "folder deleted": shutil.rmtree,
    "swapped": lambda attempt: shutil.copy(attempt.with_name("round-2-attempt-1") / "scorecard.json", attempt),
}


def damaged(results, first, harm, remembered=True, needed=2):
    """A run of two rounds, whose first attempt came to `first` and was then harmed."""
    stored = scripted((cell(rounds=2, needed=needed), first, PASS))
    folder = save(stored, results)
    if remembered:
        runs.save_outcomes(runs.load(folder))
    HARMS[harm](folder / "c/round-1-attempt-1")
    return runs.load(folder)


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize(("first", "exit_code", "launches"), [(FAIL, 1, 0), (PASS, 2, 1), (REFUSAL, 0, 0)])
def test_damage_hides_no_failure_and_leaves_no_pass(tmp_path, harm, first, exit_code, launches):
    stored = damaged(tmp_path, first, harm)
    summary = summarise(stored)
    assert summary.exit_code == exit_code
    assert summary.warnings[0].startswith("this run is damaged: c/round-1-attempt-1/scorecard.json is ")
    assert len(play(stored.run.cells, lambda slot: PASS, earlier=stored.cards)) == len(stored.cards) + launches


def test_an_attempt_of_unknown_outcome_bars_a_pass_that_would_not_need_it(tmp_path):
    assert summarise(damaged(tmp_path, PASS, "cut", remembered=False, needed=1)).exit_code == 2


def test_a_lost_failure_is_remembered_when_the_reports_are_written_again(tmp_path):
    stored = damaged(tmp_path, FAIL, "folder deleted")
    runs.save_outcomes(stored)
    assert summarise(runs.load(stored.folder)).cause == "1 of 2 audited rounds failed: done"


def test_a_scorecard_of_a_later_release_is_not_called_damaged(tmp_path):
    folder = save(scripted((cell(), PASS)), tmp_path)
    (folder / "c/round-1-attempt-1/scorecard.json").write_text('{"format": 99}')
    with pytest.raises(GateError, match="needs a newer field-test"):
        runs.load(folder)


def test_a_lost_empty_file_makes_a_folder_smaller(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/.keep").touch()
    size = damage.size_of(tmp_path)
    assert not damage.is_damaged(tmp_path, size)
    (tmp_path / "deep/.keep").unlink()
    assert damage.is_damaged(tmp_path, size)
