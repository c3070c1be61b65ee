"""`field-test clean`. tests/unit/workflows has which runs it chooses."""

import subprocess
from datetime import UTC, datetime

import pytest

from tests.support.records import save, stored_run
from tests.support.tools import FIELD_TEST

OLD, NEW = "20200101-000000-abcd", f"{datetime.now(UTC):%Y%m%d-%H%M%S}-abcd"


@pytest.mark.parametrize(
    ("flags", "answer", "left"),
    [
        (["--keep", "0"], "", [OLD, NEW]),
        (["--keep", "0"], "n\n", [OLD, NEW]),
        (["--yes"], "", [OLD, NEW]),
        (["--older-than", "30 days"], "y\n", [NEW]),
        (["--keep", "1", "--yes"], "", [NEW]),
    ],
    ids=["no answer", "no", "nothing named", "yes", "not asked"],
)
def test_it_deletes_only_runs_and_only_when_told_to(gate, flags, answer, left):
    for id in (OLD, NEW):
        save(stored_run([], id=id), gate.configure().results)
    notes = gate.write("results/notes/mine.txt", "")
    command = [FIELD_TEST, "clean", *flags]
    subprocess.run(command, cwd=gate.folder, env=gate.env, input=answer, capture_output=True, text=True)
    assert sorted(folder.name for folder in gate.runs()) == left
    assert notes.exists()
