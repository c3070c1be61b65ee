"""What a failure on the build amounts to, given how the release did. Pure."""

from dataclasses import dataclass

from field_test.probes.outcome import ProbeOutcome, Target, Weight

# Reasons that hold whatever the version of Node.
_OF_THE_ARCHIVE = ("not-shipped", "missing-file", "missing-module", "missing-name", "undeclared", "no-program")
_STARTED = ("keeps-running", "does-nothing", "takes-no-flag")  # how a program may take --help, and yet have started


@dataclass(frozen=True)
class ProbeFailure:
    """One target that failed on the build, and all that bears on it."""

    target: Target
    outcome: ProbeOutcome
    on_the_release: ProbeOutcome | None = None  # None where there is no release
    others_work: bool = False  # an entry point or a program of the build does
    wants_another_runtime: bool = False  # the build's `engines`, or a dependency's, bar this one
    has_the_releases_engines: bool = False

    @property
    def is_new(self) -> bool:
        """Whether the same target works on the release. Against a fault or a doubt, it need only start there."""
        other = self.on_the_release
        if other is None:
            return False
        return other.state == "worked" or (other.reason in _STARTED and self.outcome.weight in ("fault", "doubt"))

    @property
    def is_old(self) -> bool:
        other = self.on_the_release
        return other is not None and other.state == "failed" and other.reason == self.outcome.reason


def weight_of(failure: ProbeFailure) -> Weight:
    """Decide what a failure counts as. It is a fault if the release works, and otherwise keeps at most its weight."""
    outcome = failure.outcome
    may_be_the_runtime = failure.wants_another_runtime and outcome.reason not in _OF_THE_ARCHIVE
    if failure.is_new:
        return "doubt" if may_be_the_runtime and not failure.has_the_releases_engines else "fault"
    if outcome.weight not in ("fault", "doubt"):
        return outcome.weight
    weight: Weight = "doubt" if may_be_the_runtime else outcome.weight
    is_for_a_host = outcome.reason in ("undeclared", "unnamed-extra") and weight == "doubt"  # as `tide.flask` is
    if is_for_a_host and failure.others_work and failure.target.wanted:
        return "warning"
    can_be_spared = failure.others_work and not failure.target.is_used
    if can_be_spared and (weight == "doubt" or failure.is_old or outcome.reason in ("not-shipped", "unnamed-extra")):
        return "warning"
    return weight
