"""Trying each drill for real, before any token is spent. It runs in a worker."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from field_test.errors import GateError, Interrupted
from field_test.gate.attempt import Job, make_brief, run_attempt
from field_test.gate.conversation import Conversation
from field_test.gate.plan import Cell
from field_test.gate.preflight import Ready
from field_test.gate.prepare import TIMEOUT, PreparedFixture
from field_test.gate.stage import Stage
from field_test.packages.evidence import Inspector
from field_test.records.drill import Flaw, Rejected
from field_test.records.scorecard import Reason, Scorecard, State
from field_test.records.trajectory import Trajectory
from field_test.sandbox.isolation import named_paths
from field_test.sandbox.template import Template
from field_test.sandbox.workspace import new_workspace
from field_test.store import runs
from field_test.text import clip, digest, fill_shell, last_lines, strip_escapes
from field_test.workflows.drill.messages import messages
from field_test.workflows.drill.moves import Signs
from field_test.workflows.drill.plan import Planned, stub

_LONGEST_ERROR = 30_000  # about what an agent's shell tool would show it
_PATH = re.compile(r"(?:(?<![\w.:/~-])|(?<=file://))(?:/[\w.@+-]+){2,}")


@dataclass(frozen=True)
class Vetted:
    planned: Planned
    project: PreparedFixture  # as the mistake left it
    messages: Mapping[str, str]
    signs: Signs


class _Unsound(Exception):
    def __init__(self, flaw: Flaw, claim: str, output: str = "") -> None:
        super().__init__(f"{claim}\n{last_lines(output)}".strip())
        self.flaw = flaw


def install(ready: Ready, cell: Cell) -> PreparedFixture:
    """By the stub that only installs: it knows which package manager a project uses."""
    fixture, build = ready.fixtures[cell.fixture.name], ready.builds.get(cell.planned.source)
    package = ready.site.file.config.package
    with _stage(ready, cell) as stage:
        stage.fill_from(fixture.template)
        brief = make_brief(cell, package, stage.workspace.home, stage.variables, build)
        with Conversation(stage, stub("installs-only"), brief, new_workspace(ready.site.scratch).temp, "") as talk:
            talk.hold(TIMEOUT, (), lambda: True)
        found = Inspector(package, build, stage.workspace.tree).look().evidence
    if found.state is not State.INTACT:
        said = "\n".join([*talk.transcript.trajectory.messages(), talk.fault.detail if talk.fault else ""])
        raise GateError(f"after an install in '{cell.fixture.name}', the package is {found.detail}\n{last_lines(said)}")
    return replace(fixture, template=Template.of(stage.workspace.project, stage.variables))


def vet(ready: Ready, planned: Planned, installed: PreparedFixture) -> Vetted | Rejected:
    drill = planned.drill
    try:
        with _stage(ready, planned.cell) as stage:
            stage.fill_from(installed.template)
            _set_up(stage, planned)
            error = _make_mistake(stage, planned)
        project = replace(
            installed,
            template=Template.of(stage.workspace.project, stage.variables),
            fingerprint=digest(repr((installed.fingerprint, drill.setup, drill.mistake)))[:16],
        )
        signs = Signs(drill, planned.target) if drill.control else _try_fix(ready, planned, project, error)
    except _Unsound as unsound:
        return Rejected(name=drill.name, reason=unsound.flaw, detail=str(unsound))
    return Vetted(planned, project, messages(drill, error), signs)


def _stage(ready: Ready, cell: Cell) -> Stage:
    build = ready.builds.get(cell.planned.source)
    workspace = new_workspace(ready.site.scratch)
    return Stage(ready.site, workspace, build.releases if build else (), cell.task.env, stays=True)


def _ending(exit_code: int | None) -> str:
    return "ran out of time" if exit_code is None else f"exited {exit_code}"


def _set_up(stage: Stage, planned: Planned) -> None:
    folder = stage.site.file.folder
    for written in planned.drill.setup:
        command = fill_shell(written, {**stage.variables, "config_dir": str(folder)})
        readable = [folder] if "{{config_dir}}" in written else []
        output = stage.shell(command, planned.cell.task.timeout, [*readable, *named_paths(command)])
        if output.exit_code != 0:
            said = stage.site.redactor.text(output.both)
            raise _Unsound("setup-fails", f"`{written}` {_ending(output.exit_code)}", said)


def _make_mistake(stage: Stage, planned: Planned) -> str:
    """Both streams in the order written, as an agent's shell tool shows them. It goes to a model, so it is redacted."""
    drill = planned.drill
    ran = stage.shell(f"exec 2>&1\n{drill.mistake}", planned.cell.task.timeout)
    output = stage.site.redactor.text(strip_escapes(ran.out)).replace("\r\n", "\n").lstrip("\n").rstrip()
    if not ran.exit_code:
        raise _Unsound("no-error", f"the mistake {_ending(ran.exit_code)}", output)
    output = clip(output, _LONGEST_ERROR)
    if not re.search(drill.error, output, re.MULTILINE):
        raise _Unsound("wrong-error", f"the mistake's output does not match /{drill.error}/", output)
    if local := _local(stage, output, drill.mistake):
        raise _Unsound("local-path", f"the error names {local}, which an agent's own project would not have", output)
    return output


def _local(stage: Stage, output: str, mistake: str) -> str | None:
    """An address or a token of this stage would mislead an agent as much as a path."""
    own = [*stage.variables.values(), str(stage.site.scratch), str(stage.site.file.folder), f"{Path.home()}/"]
    own += [url.partition("//")[2] for url in own if url.startswith("http://")]
    paths = [path.rstrip(".") for path in _PATH.findall(output) if not path.startswith("/dev/")]
    real = [path for path in paths if path not in mistake and os.path.lexists(path)]
    return next((name for name in (*own, *real) if name.strip("/") and name in output), None)


def _try_fix(ready: Ready, planned: Planned, project: PreparedFixture, error: str) -> Signs:
    """As an attempt of the compliant stub, so that the checks judge the fix exactly as they will judge an agent."""
    drill, target = planned.drill, planned.target
    card, trajectory = _attempt(ready, planned.cell, project, drill.fix)
    results = [(call.command or "", result) for _, call, result in trajectory.calls()]
    for line, result in results:
        if result is None or result.extra.failed:
            ending = _ending(result.extra.exit_code if result else None)
            raise _Unsound("fix-fails", f"`{line}` {ending}", result.content if result else "")
    # A command cannot be asked for an agent's words or its manner of working.
    of_work = {check.name for check in planned.cell.task.checks if check.type not in ("reply", "trace")}
    of_agent = {check.name for check in planned.cell.task.checks} - of_work
    if failed := [check for check in card.checks if not check.passed and check.name not in of_agent]:
        raise _Unsound("fix-fails", f"after the fix, the check '{failed[0].name}' fails: {failed[0].detail}")
    untouched = _attempt(ready, planned.cell, project, ())[0].checks if of_work else ()
    printed = next(
        (result.content for line, result in results if result and any(map(target.is_tried_by, target.uses(line)))), ""
    )
    success = _success(planned, printed, card.variables)
    return Signs(
        drill,
        target,
        success=None if success and re.search(success, error, re.MULTILINE) else success,
        checks_tell=any(not check.passed for check in untouched if check.name in of_work),
    )


def _attempt(
    ready: Ready, cell: Cell, project: PreparedFixture, commands: tuple[str, ...]
) -> tuple[Scorecard, Trajectory]:
    folder = new_workspace(ready.site.scratch).temp
    card = run_attempt(
        Job(
            site=ready.site,
            cell=replace(cell, agent=stub("compliant"), task=replace(cell.task, solution=commands)),
            round=1,
            attempt=1,
            folder=folder,
            workspace=new_workspace(ready.site.scratch),
            template=project.template,
            build=ready.builds.get(cell.planned.source),
            lying_about=project.lying_about,
            agent_version="",
            keep=False,
        )
    )
    if card.reason is Reason.INTERRUPTED:
        raise Interrupted
    if not card.audited or (trajectory := runs.read_trajectory(folder)) is None:
        raise _Unsound("not-checked", f"the fix could not be judged: {card.reason}: {card.detail}")
    return card, trajectory


def _success(planned: Planned, printed: str, variables: Mapping[str, str]) -> str | None:
    """The fix's last line, with a gap wherever another attempt's ids, numbers or arguments would differ."""
    target = planned.target
    last = next((line.strip() for line in reversed(strip_escapes(printed).splitlines()) if line.strip()), "")
    arguments = {
        word.split("=")[-1] for line in planned.drill.fix for use in target.uses(line) for word in use.arguments
    }
    values = sorted(filter(None, {*variables.values(), *arguments} - {*target.words}), key=len, reverse=True)
    fixed = re.split("|".join([*(rf"(?<!\w){re.escape(value)}(?!\w)" for value in values), r"\w*\d\w*"]), last)
    if len(fixed) > 8 or not re.search(r"[^\W\d]{2}", " ".join(fixed)):  # too loose to be a sign of anything
        return None
    return rf"^[ \t]*{'.+'.join(map(re.escape, fixed))}[ \t]*$"
