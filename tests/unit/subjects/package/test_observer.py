import pytest

from field_test.records.scorecard import Evidence, State
from field_test.subjects.package.observer import arrival


@pytest.mark.parametrize(
    ("state", "seen_earlier", "other_build_seen", "arrived"),
    [
        (State.INTACT, True, True, "on-disk"),
        (State.ALTERED, True, True, "earlier"),
        (State.ABSENT, False, False, "read"),
        (State.ABSENT, False, True, None),
        (State.OTHER_VERSION, False, False, None),
    ],
)
def test_lines_that_were_read_yield_to_the_disk_and_to_a_wrong_build(state, seen_earlier, other_build_seen, arrived):
    assert arrival(Evidence(state=state), seen_earlier, True, other_build_seen) == arrived
