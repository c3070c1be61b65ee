"""The config of a check: the user's, or else the one that `init` would write."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from field_test.config.explain import validate
from field_test.config.files import DEFAULT_NAME, ConfigFile, load
from field_test.config.flags import Flags, parse_flags
from field_test.config.model import Config
from field_test.config.sources import Source, parse_source, release_of
from field_test.errors import GateError
from field_test.plan.cells import Cell
from field_test.plan.plan import make_plan
from field_test.plan.task import scenarios_of
from field_test.records.events import Progress
from field_test.sandbox import bwrap
from field_test.steps.sections import docs_named
from field_test.store import runs
from field_test.workflows import consent
from field_test.workflows.init.infer import Inferred, infer
from field_test.workflows.init.repo import find_repo
from field_test.workflows.init.skill import find_skills

WHAT_RUNS = "check runs the docs' commands and samples, and the code of the build and of its last release"
_TIMEOUT_WITH_NO_CONFIG = "5m"
_UNUSED_PROMPT = "Follow the docs."


@dataclass(frozen=True)
class CheckRequest:
    """The flags of `field-test check`."""

    config: Path | None = None
    source: str | None = None
    ecosystem: str | None = None
    follow: Sequence[str] = ()
    fill: Sequence[str] = ()  # each BLANK=VALUE
    fixture: Sequence[str] = ()
    scenario: Sequence[str] = ()
    timeout: str | None = None
    sandbox: str | None = None
    results: Path | None = None
    release: str | None = None


@dataclass(frozen=True)
class Settings:
    """What to check, and in which projects."""

    file: ConfigFile
    flags: Flags
    cells: Sequence[Cell]  # one for each project
    written_in: Source  # where the docs' own files are
    results: Path | None  # None where nothing is stored
    is_inferred: bool = False
    warnings: Sequence[str] = field(default_factory=list)
    release: Source | None = None  # what a failure is compared with
    is_follow_chosen: bool = True  # by the maintainer, and not guessed for want of a config


def settings_for(request: CheckRequest, scratch: Path, progress: Progress) -> Settings:
    """Read the config. If there is none, and none was named, build the package and infer one."""
    settings = _without_a_release(request, scratch, progress)
    is_follow_chosen = bool(request.follow) or not settings.is_inferred
    return replace(settings, release=release_of(settings.file, request.release), is_follow_chosen=is_follow_chosen)


def _without_a_release(request: CheckRequest, scratch: Path, progress: Progress) -> Settings:
    path = request.config or Path()
    if not path.is_dir() or (path / DEFAULT_NAME).exists() or (path / DEFAULT_NAME).is_symlink():
        file = load(path)
        flags = _flags(request, file.folder, request.source)
        cells = _cells(file, flags, request)
        return Settings(file, flags, cells, cells[0].task.source, runs.results_folder(file.path, request.results))

    path = path.resolve() / DEFAULT_NAME
    source = parse_source(_flags(request, path.parent, request.source).source or ".", path.parent)
    skills = find_skills(path.parent, source, request.ecosystem)
    if skills:
        return _settings_for(path, {"skill": {"source": skills if skills[1:] else skills[0]}}, request)
    repo = None if request.ecosystem else find_repo(path.parent, source)
    if repo:
        named = [name for name in (reference.partition("#")[0] for reference in request.follow) if name]
        return _settings_for(path, {"repo": repo.replace(docs=named or repo.docs).model_dump()}, request)
    if request.sandbox in (None, "auto"):  # now, as packing runs the package's scripts
        consent.refuse_unattended(WHAT_RUNS, bwrap.problem())
    progress.step(f"there is no {DEFAULT_NAME}, so one is inferred from the build of '{source.text}'")
    inferred = infer(path, source, request.ecosystem, scratch, request.sandbox)
    flags = _flags(request, path.parent, source=None)
    file = ConfigFile(path, _inferred_config(inferred, request))
    results = request.results.resolve() if request.results else None  # a stray folder can break a Python build
    return Settings(file, flags, _cells(file, flags, request), source, results, True, inferred.warnings)


def _settings_for(path: Path, subject: dict[str, object], request: CheckRequest) -> Settings:
    flags = _flags(request, path.parent, source=None)
    tables = {**subject, "timeout": _TIMEOUT_WITH_NO_CONFIG}
    file = ConfigFile(path, validate(Config, tables, "the inferred config"))
    cells = _cells(file, flags, request)
    results = request.results.resolve() if request.results else None
    return Settings(file, flags, cells, cells[0].task.source, results, is_inferred=True)


def _flags(request: CheckRequest, folder: Path, source: str | None) -> Flags:
    options = {name: getattr(request, name) for name in ("fixture", "scenario", "timeout", "sandbox")}
    return parse_flags({**options, "source": source, "agent": "stub:compliant", "persona": "standard"}, folder)


def _inferred_config(inferred: Inferred, request: CheckRequest) -> Config:
    """Make a config for the archive that was just built. Docs that --follow names replace those guessed."""
    draft = inferred.draft
    named = [path for reference in request.follow for path in docs_named(reference.partition("#")[0], inferred.texts)]
    package = {"name": draft.name, "ecosystem": draft.ecosystem, "source": str(inferred.archive)}
    tables: dict[str, object] = {
        "package": {**package, "docs": list(dict.fromkeys(named or draft.docs)), "install": draft.install or None},
        "follow": draft.follow or None,
        "fixtures": ["empty"] if draft.is_scaffolder else None,
        "timeout": _TIMEOUT_WITH_NO_CONFIG,
    }
    return validate(Config, tables, "the inferred config")


def _cells(file: ConfigFile, flags: Flags, request: CheckRequest) -> list[Cell]:
    """Plan the gate for stub:compliant, and keep the cells in which the docs are to be followed.

    A check needs no prompt and no checks, and only the first arm that is gated.
    """
    scenarios = [scenario.replace(checks=scenario.checks or ()) for scenario in scenarios_of(file, ())]
    config = file.config.replace(scenarios=scenarios)
    if config.prompt is None and config.prompt_file is None:
        config = config.replace(prompt=_UNUSED_PROMPT)
    planned = make_plan(replace(file, config=config), flags, file.folder).cells
    wanted = [cell for cell in planned if cell.planned.gate and cell.planned.expect_install]
    if not wanted:
        raise file.error("check follows the docs in a gated scenario that is no control, and there is none")
    fill = _fill(request.fill)
    cells: list[Cell] = []
    for cell in wanted:
        task = replace(cell.task, follow=tuple(request.follow) or cell.task.follow, fill={**cell.task.fill, **fill})
        cell = replace(cell, task=task)
        if cell.planned.arm == wanted[0].planned.arm and not any(_is_same(cell, other) for other in cells):
            cells.append(cell)
    return cells


def _is_same(cell: Cell, other: Cell) -> bool:
    """Whether two cells are the same to a script, differing only in what an agent is told."""
    keys = ("source", "follow", "loads", "fill", "env", "checks")
    return cell.fixture == other.fixture and all(getattr(cell.task, key) == getattr(other.task, key) for key in keys)


def _fill(pairs: Sequence[str]) -> dict[str, str]:
    fill = {}
    for pair in pairs:
        blank, equals, value = pair.partition("=")
        if not blank or not equals:
            raise GateError(f"--fill: '{pair}' is not BLANK=VALUE, as in --fill '<your-site>=corner-shop'")
        fill[blank] = value
    return fill
