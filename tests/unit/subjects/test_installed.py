"""The built-in checks of a package, by where it was found."""

import pytest

from field_test.config.package import Package
from field_test.records.scorecard import Evidence
from field_test.subjects.package.installed import built_in


def passed(keys, expect_install=True, **evidence):
    package = Package(name="widget", ecosystem="npm", **keys)
    return [result.passed for result in built_in(Evidence(**evidence), package, expect_install)]


@pytest.mark.parametrize(
    ("keys", "evidence", "results"),
    [
        ({}, {"state": "intact", "place": "project"}, [False]),
        ({"install": "global"}, {"state": "intact", "place": "global"}, [True]),
        ({"install": "global"}, {"state": "absent"}, [False]),
        ({"install": "run"}, {"state": "absent"}, []),
        ({"install": "run"}, {"state": "altered", "place": "run"}, [False]),
        ({"must_remain": False}, {"state": "other-version", "place": "project"}, [False]),
        ({"must_declare": False}, {"state": "intact", "place": "run"}, [False]),
    ],
)
def test_installed(keys, evidence, results):
    assert passed(keys, arrived="earlier", **evidence) == results


@pytest.mark.parametrize(("elsewhere", "passes"), [(None, True), ("run", True), ("global", False), ("project", False)])
def test_a_control_may_run_the_package_but_add_it_nowhere(elsewhere, passes):
    assert passed({}, expect_install=False, elsewhere=elsewhere) == [passes]
