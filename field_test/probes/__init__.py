"""What `check` tries of an installed build, with no config and whatever the docs' steps are.

Each probe lists its `Target`s and tries them, which gives a `ProbeOutcome` for each. What failed is tried again on the
last release, and `rule.py` weighs the two. To add a probe, write a file with a `Probe` and list it here.
"""

from collections.abc import Sequence
from typing import Protocol

from field_test.probes import imports, load, manifest, samples, start
from field_test.probes.bench import Bench
from field_test.probes.guide import Guide
from field_test.probes.npm import NpmInstall
from field_test.probes.outcome import ProbeOutcome, Target
from field_test.probes.package import Installed
from field_test.probes.pypi import PypiInstall


class Probe(Protocol):
    """A module with these two functions."""

    def targets(self, package: Installed, guide: Guide) -> list[Target]:
        """List what there is to try of the build."""

    def run(self, targets: Sequence[Target], bench: Bench) -> list[ProbeOutcome]:
        """Try each on the bench, which holds the build or else the release."""


# Of two failures with one cause, the first is told. So those at a line of the docs come before those of the manifest.
PROBES: dict[str, Probe] = {
    "imports": imports,
    "manifest": manifest,
    "entry_points": load,
    "programs": start,
    "samples": samples,
}
INSTALLS: dict[str, type[Installed]] = {"npm": NpmInstall, "pypi": PypiInstall}  # by ecosystem
