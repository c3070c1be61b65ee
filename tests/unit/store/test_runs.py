import json

import pytest

from field_test.errors import GateError
from field_test.store import runs


def store(results, name, created, record="run.json"):
    (results / name).mkdir()
    (results / name / record).write_text(json.dumps({"created": created}, indent=2))


@pytest.mark.parametrize("record", ["run.json", "lint.json"])
def test_within_one_second_the_record_says_which_is_latest(tmp_path, record):
    store(tmp_path, "20260101-120000-ffff", "2026-01-01T12:00:00.100+00:00", record)
    store(tmp_path, "20260101-120000-0000", "2026-01-01T12:00:00.900+00:00", record)
    assert runs.latest("latest", runs.run_folders(tmp_path, record), tmp_path, "run").name == "20260101-120000-0000"


def test_a_mistyped_id_gets_the_nearest(tmp_path):
    store(tmp_path, "20260101-120000-abcd", "2026-01-01T12:00:00.100+00:00")
    with pytest.raises(GateError, match="Did you mean '20260101-120000-abcd'"):
        runs.find("20260101-120000-abce", tmp_path)


def test_latest_of_no_runs_says_so(tmp_path):
    with pytest.raises(GateError, match="holds no runs"):
        runs.find("latest", tmp_path)
