"""The probe of whole samples. Only the release can tell a broken one from one that was never meant to run alone."""

from collections.abc import Sequence

from field_test.probes.bench import Bench
from field_test.probes.causes import described, failure, from_the_project, what_is_missing
from field_test.probes.code import Sample
from field_test.probes.guide import Guide
from field_test.probes.outcome import WORKED, ProbeOutcome, ReportedCrash, Target, not_run
from field_test.probes.package import Installed
from field_test.text import clip

_SECONDS = 5


def targets(package: Installed, guide: Guide) -> list[Target]:
    """List the samples that stand alone, and none that only goes on from an earlier block."""
    whole = [sample for sample in guide.samples if not all(one.is_member for one in sample.code.imports)]
    return [Target(one.doc, one.line, clip(one.text.strip().partition("\n")[0], 120), sample=one) for one in whole]


def run(targets: Sequence[Target], bench: Bench) -> list[ProbeOutcome]:
    return [_run_twice(target.sample, bench) for target in targets if target.sample]


def _run_twice(sample: Sample, bench: Bench) -> ProbeOutcome:
    """Run a sample, and once more if the result would count against the build, since it may be chance."""
    first = _run(sample, bench)
    if first.state != ("worked" if bench.is_release else "failed") or _run(sample, bench).state == first.state:
        return first
    return not_run("it does not end the same way each time")


def _run(sample: Sample, bench: Bench) -> ProbeOutcome:
    if sample.code.runnable is None:
        return not_run("it does not parse")
    ran = bench.run_code(sample.code.runnable, sample.code.suffix, _SECONDS)
    if ran.exit_code is None:
        return not_run(ran.why_ended)
    if ran.exit_code == 0:
        return WORKED
    if sample.is_of_the_past:
        return not_run("it seems to show an earlier version, and does not work with this one")
    missing = what_is_missing(ran, bench)
    if missing and missing.state == "not-run":
        return missing
    if ran.crash and _is_incomplete(sample, ran.crash, bench.package):
        return not_run(from_the_project(f"it does not run alone: {described(ran)}", bench))
    return failure(ran, bench, "left-out", "sample-fails", f"the sample fails: {described(ran)}")


def _is_incomplete(sample: Sample, crash: ReportedCrash, package: Installed) -> bool:
    """Whether it lacks a variable, a file or another package of the reader's, which no release would give it."""
    is_in_the_sample = all("/my-code." in file for file, _ in crash.frames[:1])
    if crash.module:
        return "/my-code." in crash.importer and not package.owns(crash.module) and not package.path_of(crash.module)
    return is_in_the_sample and crash.type in ("NameError", "ReferenceError") and "import *" not in sample.text
