"""Running the package's code in a sandboxed project, and watching how it ends."""

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from field_test.attempt.environment import Environment, SandboxFault
from field_test.probes.guide import Guide
from field_test.probes.outcome import ReportedCrash
from field_test.probes.package import Installed
from field_test.sandbox.process import Captured
from field_test.text import last_lines

INSIDE = Path(__file__).resolve().parent / "inside"  # what runs in the sandbox
_MARK = "\x1e"  # begins a line of standard error that those scripts wrote
_MOST_OUTPUT = 1_000_000  # bytes
_PROBE_SECONDS = 90  # for all of one probe's targets
_PLAIN = {"NO_COLOR": "1", "TERM": "dumb", "PAGER": "cat", "NO_UPDATE_NOTIFIER": "1", "BROWSER": "true"}
# Each file gets a new folder, so that none finds what another wrote. It lies in the project, where imports resolve.
_IN_A_NEW_FOLDER = 'rm -rf .try; mkdir -p .try && cd .try && cat > "$2" && exec "$1" "$2"'


@dataclass(frozen=True)
class ProbeRun:
    """How one process ended."""

    exit_code: int | None  # None if it was ended
    why_ended: str
    output: str
    crash: ReportedCrash | None
    lacks: Sequence[Sequence[str]]  # for each module that was loaded, the names that it does not have
    was_started: bool = True


class _OutputLimit(Captured):
    """Ends a process that fills its output."""

    size = 0

    def stdout(self, data: bytes) -> None:
        self.size += len(data)
        super().stdout(data)

    def stderr(self, data: bytes) -> None:
        self.size += len(data)
        super().stderr(data)

    def tick(self) -> bool:
        return self.size > _MOST_OUTPUT


@dataclass(frozen=True)
class Bench:
    """A project with one version of the package installed, for one probe. The docs are always the build's."""

    environment: Environment
    package: Installed
    guide: Guide
    is_release: bool = False
    begun: float = field(default_factory=time.monotonic)

    def run(
        self, argv: Sequence[str], seconds: float, stdin: str = "", env: Mapping[str, str] | None = None
    ) -> ProbeRun:
        """Run a program in the project."""
        if time.monotonic() > self.begun + _PROBE_SECONDS:
            return ProbeRun(None, f"the probe's {_PROBE_SECONDS} s were over before its turn", "", None, (), False)
        output = _OutputLimit()
        options = self.environment.env.get("NODE_OPTIONS", "")
        watching = {"NODE_OPTIONS": f'{options} --require "{INSIDE}/watch.cjs"', "PYTHONPATH": str(INSIDE)}
        variables = {**_PLAIN, **watching, **(env or {})}
        result = self.environment.run(argv, output, seconds, stdin=stdin.encode(), env=variables, readable=[INSIDE])
        if not result.started:
            raise SandboxFault(f"the sandbox did not start: {last_lines(output.both)}")
        why_ended = f"it {result.over_limit}" if result.over_limit else f"it did not end in {seconds:g} s"
        if output.tick():
            return ProbeRun(None, "it fills its output", "", None, ())
        return _ran(result.exit_code, why_ended, output)

    def run_code(self, code: str, suffix: str, seconds: float, env: Mapping[str, str] | None = None) -> ProbeRun:
        """Run JavaScript or Python as a file of the reader's."""
        runtime = "python" if suffix == ".py" else "node"
        return self.run(["/bin/sh", "-c", _IN_A_NEW_FOLDER, "sh", runtime, f"my-code{suffix}"], seconds, code, env)


def _ran(exit_code: int | None, why_ended: str, output: Captured) -> ProbeRun:
    """Split a process's output into our watchers' reports and what the program itself printed."""
    crash, lacks, printed = None, [], []
    for line in output.both.split("\n"):
        if not line.startswith(_MARK):
            printed.append(line)
            continue
        with suppress(ValueError, KeyError, TypeError):  # the package may print anything
            report = json.loads(line[1:])
            if "crash" in report:
                crash = ReportedCrash.model_validate(report["crash"])
            else:
                lacks.append([str(name) for name in report["lacks"]])
    return ProbeRun(exit_code, why_ended, "\n".join(printed).strip(), crash if exit_code else None, lacks)
