"""The probe of entry points: does each load? For a wheel, they are its top-level modules."""

import json
from collections.abc import Sequence
from dataclasses import replace

from field_test.probes.bench import INSIDE, Bench, ProbeRun
from field_test.probes.causes import described, failure, what_is_missing
from field_test.probes.code import Import
from field_test.probes.guide import Guide
from field_test.probes.outcome import WORKED, ProbeOutcome, Target, failed, not_run
from field_test.probes.package import Installed
from field_test.reading.symptoms import hint

NEEDS_EXTRA = "needs-extra"  # a top-level module does, which installing that extra would hide
_SECONDS = 30
_SLIPS = ("TypeError", "AttributeError", "ImportError", "ModuleNotFoundError")
_MOST_AT_ONCE = 100


def targets(package: Installed, guide: Guide) -> list[Target]:
    return [replace(one, is_used=guide.imports(one.wanted.module)) for one in package.entry_points() if one.wanted]


def run(targets: Sequence[Target], bench: Bench) -> list[ProbeOutcome]:
    loaded = load([target.wanted for target in targets if target.wanted], bench)
    outcomes = [why_not(one, bench) if isinstance(one, ProbeRun) else WORKED for one in loaded]
    if not bench.package.has_extras:
        return outcomes
    message = "after a plain install it does not load, since"
    return [failed("doubt", NEEDS_EXTRA, f"{message} {one.message}") if one.wants else one for one in outcomes]


def load(wanted: Sequence[Import], bench: Bench) -> list[Sequence[str] | ProbeRun]:
    """Load each module. Return the names that it lacks, or else the process in which it alone failed to load."""
    script = INSIDE / bench.package.loader
    results: list[Sequence[str] | ProbeRun] = []
    while len(results) < len(wanted):
        batch = wanted[len(results) :][: 1 if bench.is_release else _MOST_AT_ONCE]
        order = json.dumps([{"module": one.module, "how": one.how, "names": one.names} for one in batch])
        ran = bench.run_code(script.read_text(), script.suffix, _SECONDS, {"MODULES_TO_LOAD": order})
        results += ran.lacks[: len(batch)] or [ran]
    return results


def why_not(ran: ProbeRun, bench: Bench) -> ProbeOutcome:
    """Judge a module that did not load."""
    if ran.exit_code is None:
        return not_run(ran.why_ended)
    missing = what_is_missing(ran, bench)
    if missing:
        return missing
    crash = ran.crash
    if crash is None:
        return failure(ran, bench, "left-out", "not-loaded", f"loading it ends the process, with {described(ran)}")
    message = f"it does not load: {described(ran)}"
    own = [bench.package.path_of(file) for file, _ in crash.frames]
    if not bench.package.may_be_for_a_browser and crash.is_a_mistake_in_code and any(own):
        return failure(ran, bench, "fault", "not-loaded", message)
    # A browser has other globals, and a bundler reads other syntax and finds other files.
    is_for_elsewhere = crash.is_a_mistake_in_code or crash.code.startswith(("ERR_", "MODULE_"))
    # A framework that has not been set up, such as Django, refuses with an error of its own.
    is_for_elsewhere |= crash.type not in _SLIPS and not any(own[:1])
    if is_for_elsewhere or crash.is_of_the_system or hint(crash.message, "login", "network", "machine", "terminal"):
        return failure(ran, bench, "left-out", "not-loaded", message)
    return failure(ran, bench, "doubt", "not-loaded", message)
