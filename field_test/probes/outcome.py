"""What a probe is given, and what it gives back."""

from dataclasses import dataclass
from typing import Literal

from field_test.probes.code import Import, Sample
from field_test.records import Record

# What a failure amounts to, unless the release works where the build does not. That makes any of them a fault.
Weight = Literal["fault", "doubt", "warning", "left-out", "nothing"]


@dataclass(frozen=True)
class Target:
    """One thing to try, at its line of a shipped file."""

    file: str
    line: int
    text: str  # as the report shows it
    name: str = ""  # of a program, or of a field of the manifest
    wanted: Import | None = None
    sample: Sample | None = None
    is_used: bool = True  # by the docs


class ReportedCrash(Record):
    """An uncaught error, as the runtime reported it."""

    type: str
    code: str = ""
    message: str
    frames: tuple[tuple[str, int], ...]  # each file and line, the innermost first
    module: str  # that was not found
    importer: str  # the file that asked for it
    path: str  # of a file that was not found
    is_of_the_system: bool  # a call to the system failed
    is_a_mistake_in_code: bool  # whatever the input: bad syntax, or a name that is not defined


@dataclass(frozen=True)
class ProbeOutcome:
    """How one try went. What was not run is never held against the release."""

    state: Literal["worked", "failed", "not-run"]
    message: str = ""
    weight: Weight = "left-out"
    reason: str = ""  # one word, for scripts
    output: str = ""
    wants: str = ""  # the peer, as `react@>=18`, or the extra for want of which it was not run


WORKED = ProbeOutcome("worked")


def failed(weight: Weight, reason: str, message: str, output: str = "") -> ProbeOutcome:
    return ProbeOutcome("failed", message, weight, reason, output)


def not_run(why: str, reason: str = "", wants: str = "") -> ProbeOutcome:
    return ProbeOutcome("not-run", why, reason=reason, wants=wants)
