"""Trying each drill for real, before any token is spent. It runs in a worker."""

import os
import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from field_test import limits
from field_test.attempt.conversation import converse
from field_test.attempt.environment import Environment, open_environment
from field_test.attempt.job import PreparedFixture, make_request
from field_test.attempt.run import remove_workspace, run_attempt
from field_test.errors import GateError, Interrupted
from field_test.plan.cells import Cell
from field_test.records.scorecard import Reason, Scorecard, State
from field_test.records.trajectory import Trajectory
from field_test.runner.preflight import Prepared
from field_test.runner.prepare import how_it_ended
from field_test.sandbox.template import Template
from field_test.sandbox.workspace import new_workspace
from field_test.store import runs
from field_test.text import clip, digest, last_lines, mentions, strip_escapes
from field_test.workflows.drill.messages import messages
from field_test.workflows.drill.next_use import SuccessSignals
from field_test.workflows.drill.plan import PlannedDrill, stub
from field_test.workflows.drill.records import DrillFlaw, Rejected

_LONGEST_ERROR = 30_000  # about what an agent's shell tool would show it
_PATH = re.compile(r"(?:(?<![\w.:/~-])|(?<=file://))(?:/[\w.@+-]+){2,}")
_MOST_GAPS = 7


@dataclass(frozen=True)
class ValidDrill:
    """A drill whose mistake gives its error, and whose fix works."""

    planned: PlannedDrill
    project: PreparedFixture  # as the mistake left it
    messages: Mapping[str, str]  # by arm
    signals: SuccessSignals


class _Invalid(Exception):
    def __init__(self, flaw: DrillFlaw, claim: str, output: str = "") -> None:
        super().__init__(f"{claim}\n{last_lines(output)}".strip())
        self.flaw = flaw


def install(prepared: Prepared, cell: Cell) -> PreparedFixture:
    """Return the fixture with the package installed. A stub does it: it knows which package manager a project uses."""
    fixture = prepared.fixtures[cell.fixture.key]
    artifact = prepared.artifacts[cell.planned.source]
    logs = new_workspace(prepared.context.scratch).temp
    with _open(prepared, cell) as environment:
        environment.fill_from(fixture.template)
        request = make_request(cell, artifact, environment.workspace.home, environment.variables)
        dialogue = converse(environment, stub("installs-only"), request, logs, limits.PREPARING_SECONDS)
        dialogue.raise_if_cut_short()
        found = environment.offer.watch().delivery(dialogue.transcript, "", frozenset()).evidence
    if found.state is not State.INTACT:
        said = list(dialogue.transcript.trajectory.messages())
        if dialogue.fault:
            said.append(dialogue.fault.detail)
        last_words = last_lines("\n".join(said))
        raise GateError(f"after an install in '{cell.fixture.name}', the package is {found.detail}\n{last_words}")
    return replace(fixture, template=Template.of(environment.workspace.project, environment.variables))


def validate(prepared: Prepared, planned: PlannedDrill, installed: PreparedFixture) -> ValidDrill | Rejected:
    """Run a drill's setup, its mistake and its fix, and see that each does what the drill says."""
    drill = planned.drill
    try:
        with _open(prepared, planned.cell) as environment:
            environment.fill_from(installed.template)
            _set_up(environment, planned)
            error = _make_mistake(environment, planned)
        project = replace(
            installed,
            template=Template.of(environment.workspace.project, environment.variables),
            fingerprint=digest(repr((installed.fingerprint, drill.setup, drill.mistake)))[:16],
        )
        signals = SuccessSignals(drill, planned.target)
        if not drill.control:
            signals = _try_fix(prepared, planned, project, error)
    except _Invalid as invalid:
        return Rejected(name=drill.name, reason=invalid.flaw, detail=str(invalid))
    return ValidDrill(planned, project, messages(drill, error), signals)


def _open(prepared: Prepared, cell: Cell) -> AbstractContextManager[Environment]:
    return open_environment(prepared.context, prepared.artifacts[cell.planned.source], cell.task.env, stays=True)


def _set_up(environment: Environment, planned: PlannedDrill) -> None:
    for command in planned.drill.setup:
        output = environment.set_up(command, planned.cell.task.timeout, environment.variables)
        if output.exit_code != 0:
            said = environment.redactor.text(output.both)
            raise _Invalid("setup-fails", f"`{command}` {how_it_ended(output.exit_code)}", said)


def _make_mistake(environment: Environment, planned: PlannedDrill) -> str:
    """Return the mistake's output as an agent's shell tool would show it. It goes to a model, so it is redacted."""
    drill = planned.drill
    ran = environment.shell(f"exec 2>&1\n{drill.mistake}", planned.cell.task.timeout)
    output = environment.redactor.text(strip_escapes(ran.out))
    output = output.replace("\r\n", "\n").lstrip("\n").rstrip()
    if not ran.exit_code:
        raise _Invalid("no-error", f"the mistake {how_it_ended(ran.exit_code)}", output)
    output = clip(output, _LONGEST_ERROR)
    if not re.search(drill.error, output, re.MULTILINE):
        raise _Invalid("wrong-error", f"the mistake's output does not match /{drill.error}/", output)
    local = _local_name(environment, output, drill.mistake)
    if local:
        raise _Invalid("local-path", f"the error names {local}, which an agent's own project would not have", output)
    return output


def _local_name(environment: Environment, output: str, mistake: str) -> str | None:
    """Find a path, an address or a token in the output that only this environment has. It would mislead an agent."""
    context = environment.context
    names = [*environment.variables.values(), str(context.scratch), str(context.file.folder), f"{Path.home()}/"]
    names += [name.removeprefix("http://") for name in names if name.startswith("http://")]
    for found in _PATH.findall(output):
        path = found.rstrip(".")
        if not path.startswith("/dev/") and path not in mistake and os.path.lexists(path):
            names.append(path)
    for name in names:
        if name.strip("/") and name in output:
            return name
    return None


def _try_fix(prepared: Prepared, planned: PlannedDrill, project: PreparedFixture, error: str) -> SuccessSignals:
    """Run the fix as an attempt of the compliant stub, so that the checks judge it as they will judge an agent."""
    card, trajectory = _attempt(prepared, planned.cell, project, planned.drill.fix)
    printed = _output_of_fix(planned, trajectory)
    # A command cannot be asked for an agent's words or its manner of working.
    checks = planned.cell.task.checks
    of_agent = {check.name for check in checks if check.needs().replies or check.needs().tool_calls}
    of_work = {check.name for check in checks} - of_agent
    for result in card.checks:
        if not result.passed and result.name not in of_agent:
            raise _Invalid("fix-fails", f"after the fix, the check '{result.name}' fails: {result.detail}")
    checks_tell = False
    if of_work:
        untouched, _ = _attempt(prepared, planned.cell, project, ())
        checks_tell = any(result.failed for result in untouched.checks if result.name in of_work)
    success = _success_pattern(planned, printed, card.variables)
    if success and re.search(success, error, re.MULTILINE):  # it would take the error for a success
        success = None
    return SuccessSignals(planned.drill, planned.target, success=success, checks_tell=checks_tell)


def _output_of_fix(planned: PlannedDrill, trajectory: Trajectory) -> str:
    """Return what the drill's own command printed in the fix. Every command of the fix must have succeeded."""
    target = planned.target
    outputs = []
    for _, call, result in trajectory.calls():
        line = call.command or ""
        if result is None:
            raise _Invalid("fix-fails", f"`{line}` {how_it_ended(None)}")
        if result.extra.failed:
            raise _Invalid("fix-fails", f"`{line}` {how_it_ended(result.extra.exit_code)}", result.content)
        if any(target.is_tried_by(use) for use in target.uses(line)):
            outputs.append(result.content)
    return outputs[0] if outputs else ""


def _attempt(
    prepared: Prepared, cell: Cell, project: PreparedFixture, commands: tuple[str, ...]
) -> tuple[Scorecard, Trajectory]:
    cell = replace(cell, task=replace(cell.task, solution=commands))
    in_project = replace(prepared, fixtures={cell.fixture.key: project})
    job = in_project.job(new_workspace(prepared.context.scratch).temp, cell, round=1, attempt=1, keep=False)
    card = run_attempt(job)
    remove_workspace(job)
    if card.reason is Reason.INTERRUPTED:
        raise Interrupted
    trajectory = runs.read_trajectory(job.folder)
    if not card.audited or trajectory is None:
        raise _Invalid("not-checked", f"the fix could not be judged: {card.reason}: {card.detail}")
    return card, trajectory


def _success_pattern(planned: PlannedDrill, printed: str, variables: Mapping[str, str]) -> str | None:
    """Match the fix's last line, with a gap wherever another attempt's ids, numbers or arguments would differ."""
    lines = [line.strip() for line in strip_escapes(printed).splitlines() if line.strip()]
    if not lines:
        return None
    varying = set(variables.values())
    for line in planned.drill.fix:
        for use in planned.target.uses(line):
            varying |= {part for word in use.arguments for part in word.split("=")[-1].split()}
    varying -= {"", *planned.target.words}
    words = lines[-1].split()
    gaps = [word for word in words if any(map(str.isdigit, word)) or any(mentions(word, one) for one in varying)]
    if len(gaps) > _MOST_GAPS or not any(word[:2].isalpha() for word in words if word not in gaps):
        return None  # too loose to be a sign of anything
    return r"^\s*" + r"\s+".join(r"\S.*" if word in gaps else re.escape(word) for word in words) + r"\s*$"
