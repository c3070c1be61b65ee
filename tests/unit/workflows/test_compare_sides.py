"""The ways to name a side of a comparison."""

import pytest

from field_test.errors import GateError
from field_test.workflows.compare import compare_named
from tests.support.records import PASS, arm, save, scripted


@pytest.fixture
def results(tmp_path):
    for id, created in (("first", "2025-01-01T00:00:00"), ("second", "2025-01-02T00:00:00")):
        save(scripted((arm("a"), PASS), (arm("b"), PASS), id=id, created=created), tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("base", "new", "names"),
    [
        ("a", "b", ("a", "b")),
        ("latest:b", "latest:a", ("b", "a")),
        ("{results}/first", "second", ("first", "second")),
        ("first:a", "a", ("first:a", "second:a")),
    ],
)
def test_a_side_is_a_run_or_an_arm_of_one(results, base, new, names):
    compared = compare_named(base.format(results=results), new, results=results, default_run="latest", first_try=False)
    assert (compared.base, compared.new) == names


def test_a_name_that_is_neither_is_refused(results):
    with pytest.raises(GateError, match="'nope' is neither a run"):
        compare_named("a", "nope", results=results, default_run="latest", first_try=False)
