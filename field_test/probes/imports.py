"""The probe of the samples' imports: is each module there, with the names that are taken from it?"""

from collections.abc import Sequence
from dataclasses import replace

from field_test.probes.bench import Bench, ProbeRun
from field_test.probes.code import Import
from field_test.probes.guide import Guide
from field_test.probes.load import load, why_not
from field_test.probes.outcome import WORKED, ProbeOutcome, Target, failed, not_run
from field_test.probes.package import Installed
from field_test.reading import samples as guesses
from field_test.text import clip


def targets(package: Installed, guide: Guide) -> list[Target]:
    """List the imports in the docs' samples, each only where it first stands."""
    found: dict[tuple[Import, bool], Target] = {}
    for sample in guide.samples:
        for one in sample.code.imports:
            text = clip(sample.text.split("\n")[one.line - 1].strip(), 120)
            target = Target(sample.doc, sample.line + one.line - 1, text, wanted=one, sample=sample)
            found.setdefault((replace(one, line=1), sample.is_of_the_past), target)
    return list(found.values())


def run(targets: Sequence[Target], bench: Bench) -> list[ProbeOutcome]:
    wanted = [target.wanted for target in targets if target.wanted]
    loaded = load(wanted, bench)
    outcomes = [_outcome(one, result, bench) for one, result in zip(wanted, loaded, strict=True)]
    return [_weighed(target, outcome, bench) for target, outcome in zip(targets, outcomes, strict=True)]


def _weighed(target: Target, outcome: ProbeOutcome, bench: Bench) -> ProbeOutcome:
    """Excuse a failed import if it shows an old version, is guarded, is a placeholder or may be a plugin's."""
    assert target.wanted and target.sample
    if outcome.state != "failed":
        return outcome
    if target.sample.is_of_the_past:
        return not_run("it seems to show an earlier version, and does not work with this one")
    if not target.wanted.is_certain:
        return replace(outcome, weight="nothing")
    module = target.wanted.module
    is_of_a_plugin = bench.package.is_open_to_plugins and bench.guide.installs_a_plugin_of(bench.package.name)
    is_a_stand_in = guesses.is_placeholder(module.removeprefix(bench.package.name))
    if outcome.reason == "missing-module" and (is_of_a_plugin or is_a_stand_in):
        return replace(outcome, weight="left-out")
    return outcome


def _outcome(wanted: Import, result: Sequence[str] | ProbeRun, bench: Bench) -> ProbeOutcome:
    package = bench.package
    if isinstance(result, ProbeRun):
        return _absent_module(wanted, result, package) or why_not(result, bench)
    if not result:
        return WORKED
    names = " or ".join("default export" if name == "default" else name.lstrip(".") for name in result)
    outcome = failed("fault", "missing-name", f"{wanted.module} has no {names}")
    if all(_may_be_sound(name, wanted, package) for name in result):
        return replace(outcome, weight="left-out")
    return outcome


def _may_be_sound(name: str, wanted: Import, package: Installed) -> bool:
    """Whether a name that is absent may be a stand-in for the reader's choice, a type, or there only elsewhere."""
    if guesses.is_placeholder(name):
        return True
    if name in wanted.unused and name[0].isupper() and any(path.endswith("ts") for path in package.files):
        return True
    return package.may_define_elsewhere(name, wanted)


def _absent_module(wanted: Import, ran: ProbeRun, package: Installed) -> ProbeOutcome | None:
    """Judge a failure in which no file of the package was reached. Return None for any other."""
    crash = ran.crash
    if crash is None or package.path_of(crash.importer) or any(package.path_of(file) for file, _ in crash.frames):
        return None
    return package.absent_module(wanted, crash)
