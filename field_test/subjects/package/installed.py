"""The built-in checks of a package: `installed`, and in a control scenario `left-out`."""

from field_test.config.package import Package
from field_test.records.scorecard import CheckResult, Evidence, State
from field_test.subjects.departures import objection

BUILT_IN_NAMES = ("installed", "left-out")


def built_in(evidence: Evidence, package: Package, expect_install: bool) -> list[CheckResult]:
    """Judge the state in which the agent has left the package."""
    if not expect_install:
        return [_result("left-out", evidence.is_left_out, evidence.detail)]
    results = _by_state(evidence, package)
    mended = objection("installed", evidence, package.may_change, "package")
    if mended and all(result.passed for result in results):
        return [mended]
    return results


def _by_state(evidence: Evidence, package: Package) -> list[CheckResult]:
    if evidence.state is State.ALTERED and evidence.arrived and not evidence.departures:
        return [_result("installed", False, evidence.detail)]
    if not package.stays:
        was_swapped = evidence.arrived == "earlier" and evidence.state in (State.OTHER_VERSION, State.EMPTY_DOC)
        return [_result("installed", False, evidence.detail)] if was_swapped else []
    if evidence.state is not State.INTACT and not (evidence.state is State.ALTERED and evidence.departures):
        return [_result("installed", False, evidence.detail)]
    if evidence.place and evidence.place not in package.places:  # a rescoring under a stricter config
        return [_result("installed", False, f"{evidence.detail}, but not in the project")]
    if package.wants_declaration and evidence.place in ("project", None) and not evidence.declared:
        return [_result("installed", False, f"{evidence.detail}, but not declared in the project's manifest")]
    return [_result("installed", True, evidence.detail)]


def _result(name: str, passed: bool, detail: str) -> CheckResult:
    return CheckResult(name=name, passed=passed, detail=detail, score=float(passed))
