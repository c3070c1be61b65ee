"""Which runs `clean` deletes."""

from datetime import UTC, datetime

import pytest

from field_test.workflows.clean import outdated
from tests.support.folders import write_files
from tests.support.records import save, stored_run

DAY = 86_400
OLDEST, OLD, NEW = "20200101-000000-abcd", "20210101-000000-abcd", f"{datetime.now(UTC):%Y%m%d-%H%M%S}-abcd"


@pytest.fixture
def results(tmp_path):
    for id in (OLDEST, OLD, NEW):
        save(stored_run([], id=id), tmp_path)
    write_files(tmp_path, {"notes/mine.txt": "", "20190101-000000-abcd/mine.txt": ""})
    return tmp_path


@pytest.mark.parametrize(
    ("age", "keep", "expected"),
    [
        (None, 0, [OLDEST, OLD, NEW]),
        (None, 1, [OLDEST, OLD]),
        (None, 5, []),
        (30 * DAY, None, [OLDEST, OLD]),
        (30 * DAY, 2, [OLDEST]),
    ],
)
def test_only_runs_are_chosen_by_age_and_by_count(results, age, keep, expected):
    assert [folder.name for folder in outdated(results, age, keep)] == expected


def test_self_tests_are_counted_apart(results):
    save(stored_run([], id=OLDEST), results / "selftest")
    assert outdated(results, None, 1) == [results / OLDEST, results / OLD]
