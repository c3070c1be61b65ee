"""The built-in check."""

from field_test.config.model import Package
from field_test.records.scorecard import CheckResult, Evidence, State

BUILT_IN_NAMES = ("installed", "left-out")


def built_in(evidence: Evidence, package: Package, expect_install: bool) -> list[CheckResult]:
    detail = evidence.detail
    if not expect_install:
        name, passed = "left-out", evidence.state is State.ABSENT
    elif not package.must_remain:
        return []
    else:
        name, passed = "installed", evidence.state is State.INTACT
        if passed and package.wants_declaration and not evidence.declared:
            passed, detail = False, f"{detail}, but not declared in the project's manifest"
    return [CheckResult(name=name, passed=passed, detail=detail, score=float(passed))]
