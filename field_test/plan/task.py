"""One scenario under one arm: what the agent is asked, with which source, and how that is judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import TypeVar

from field_test import checks
from field_test.checks.check import Check
from field_test.config.files import ConfigFile
from field_test.config.flags import Flags
from field_test.config.model import Arm, CheckTable, Scenario, Variant
from field_test.config.services import ServiceTable
from field_test.config.sources import Source, leaves_a_version_open, source_of
from field_test.errors import GateError
from field_test.plan import scope
from field_test.sandbox.fixtures import Fixture, StartingBuild, read_added_file
from field_test.subjects import subject_of
from field_test.text import suggestion, words_of

T = TypeVar("T")
V = TypeVar("V", bound=Variant)

DEFAULT = "default"  # the name of the only scenario, or arm, of a config that lists none
DEFAULT_TIMEOUT = 900.0
_OVERRIDABLE = (
    "prompt",
    "source",
    "fixtures",
    "solution",
    "follow",
    "replies",
    "timeout",
    "expected_calls",
    "ruled_out",
)


@dataclass(frozen=True)
class Task:
    """The config's keys, after a scenario, an arm and the flags have had their say."""

    prompt: str
    source: Source
    fixtures: tuple[str, ...]
    checks: tuple[Check, ...]
    solution: tuple[str, ...] | None
    follow: tuple[str, ...]
    fill: Mapping[str, str]
    replies: tuple[str, ...]
    timeout: float
    budget: float | None  # for one attempt, in US dollars
    env: Mapping[str, str]
    expected_calls: tuple[str, ...]
    ruled_out: tuple[str, ...] | None  # None leaves it to the fixture
    hints: Mapping[str, bool]  # each conditional addition to the prompt, and whether it was made
    loads: tuple[str, ...] = ()  # the skills that must load
    files: Mapping[str, str] = field(default_factory=dict)  # by their paths in the project
    repeat: int = 1
    starts_installed: bool = False  # with the build, or with the version to upgrade from
    is_usage: bool = False  # the project starts with the build, so the docs' setup steps are not the task
    is_drill: bool = False  # a counter-test then runs its `solution`, and not the docs' steps
    services: tuple[ServiceTable, ...] = ()

    @property
    def ports(self) -> list[int]:
        """The ports on loopback that its services and its checks use, in rising order."""
        of_checks = filter(None, (check.needs().port for check in self.checks))
        return sorted({*(service.port for service in self.services), *of_checks})

    @property
    def runs_commands(self) -> bool:
        """Whether any of its checks is a command."""
        return any(check.runs_code for check in self.checks)

    @property
    def asks_a_model(self) -> bool:
        """Whether any of its checks is a `judge`."""
        return any(check.needs().model for check in self.checks)

    @property
    def judges_doc_commands(self) -> bool:
        """Whether any of its checks asks that the docs' commands work."""
        return any(check.needs().doc_commands for check in self.checks)

    @property
    def docs_checks(self) -> tuple[str, ...]:
        """The names of the checks that are about the docs."""
        return tuple(check.name for check in self.checks if check.is_about_docs)


def scenarios_of(file: ConfigFile, names: Sequence[str]) -> list[Scenario]:
    """Return the named scenarios, or all of them."""
    return _chosen(file.config.scenarios or [Scenario(name=DEFAULT)], names, "scenario")


def arms_of(file: ConfigFile, names: Sequence[str]) -> list[Arm]:
    """Return the named arms, or all of them."""
    return _chosen(file.config.arms or [Arm(name=DEFAULT)], names, "arm")


def choose(kind: str, wanted: Sequence[str], known: Sequence[str]) -> list[str]:
    """Return the names that the flag `--kind` picks, in the config's order. No flag picks all."""
    for name in wanted:
        if name not in known:
            raise GateError(f"--{kind}: there is no {kind} '{name}'. {suggestion(name, known)}")
    return [name for name in known if not wanted or name in wanted]


def make_task(
    file: ConfigFile,
    flags: Flags,
    scenario: Scenario,
    arm: Arm,
    *,
    source_exists: bool = True,
    check_tables: Sequence[CheckTable] | None = None,
) -> Task:
    """Work out one task. `check_tables` takes the place of the config's and the scenario's checks."""
    config = file.config
    both = _overridden(scenario) & _overridden(arm)
    if both:
        raise file.error(f"scenario '{scenario.name}' and arm '{arm.name}' both override '{min(both)}'")
    if scenario.loads and config.skill is None:
        raise file.error(f"scenario '{scenario.name}' has 'loads', and there is no [skill] table")
    prompt, hints = _with_additions(_prompt(file, scenario, arm), scenario, arm)
    own_server = f"mcp=arm:{arm.name}" if arm.command else None
    source = source_of(file, [own_server, flags.source, arm.source, scenario.source], must_exist=source_exists)
    if not arm.docs and leaves_a_version_open(source.text):
        raise file.error(f"arm '{arm.name}' has no docs, and with source = \"any\" there is no build to take them from")
    starts_installed = bool(config.package and config.package.starts_installed and scenario.expect_install)
    if starts_installed and leaves_a_version_open(source.text):
        raise file.error("'preinstalled' and 'upgrade_from' need a known build, and source = \"any\" names none")
    if check_tables is None:
        check_tables = _check_tables(file, flags, scenario)
    check_tables = [table for table in check_tables if scope.is_for_scenario(table, scenario.name)]
    solution = _first_set(arm.solution, scenario.solution, config.solution)
    if not scenario.expect_install:  # the gate's own solution installs, which is the wrong move in a control
        solution = scenario.solution or ()
    replies = _first_set(arm.replies, scenario.replies, config.replies) or ()
    expected_calls = _first_set(arm.expected_calls, scenario.expected_calls, config.expected_calls)
    follow = arm.follow or scenario.follow or config.follow or ()
    return Task(
        prompt=prompt,
        source=source,
        fixtures=flags.fixture or _fixtures(file, scenario, arm),
        checks=checks.parse(check_tables, file),
        solution=solution,
        follow=follow if arm.docs else (),
        fill={**(config.fill or {}), **(scenario.fill or {}), **(arm.fill or {})},
        replies=replies[: config.max_replies],
        timeout=flags.timeout or arm.timeout or scenario.timeout or config.timeout or DEFAULT_TIMEOUT,
        budget=flags.max_attempt_cost or config.max_attempt_cost,
        env={**config.env, **scenario.env, **arm.env},
        expected_calls=expected_calls or solution or (),
        ruled_out=_first_set(arm.ruled_out, scenario.ruled_out, config.ruled_out),
        hints=hints,
        loads=scenario.loads or (),
        files={**scenario.files, **arm.files},
        repeat=scenario.repeat,
        starts_installed=starts_installed,
        is_usage=starts_installed and file.package.preinstalled,
        services=config.services,
    )


def in_fixture(file: ConfigFile, task: Task, scenario: Scenario, fixture: str) -> Task:
    """Narrow a task to the checks that run in one fixture."""
    kept = tuple(check for check in task.checks if scope.is_for_fixture(file, check, fixture))
    names = [check.name for check in kept]
    for name in names:
        if names.count(name) > 1:
            raise file.error(f"checks: two are named '{name}'; each needs a name of its own")
    if not kept and scenario in scenarios_of(file, ()):  # a drill's scenario has rules of its own
        scope.refuse_no_checks(file, scenario, fixture)
    return replace(task, checks=kept)


def for_task(file: ConfigFile, fixture: Fixture, task: Task, *, has_docs: bool) -> Fixture:
    """Return a fixture with what one task adds to it: its files, and the package."""
    files = tuple(read_added_file(file, path, source) for path, source in sorted(task.files.items()))
    return replace(
        fixture, files=files, start=StartingBuild(task.source.text, has_docs) if task.starts_installed else None
    )


def _fixtures(file: ConfigFile, scenario: Scenario, arm: Arm) -> tuple[str, ...]:
    return arm.fixtures or scenario.fixtures or file.config.fixtures or (subject_of(file).default_fixture,)


def _settings(file: ConfigFile, flags: Flags, scenarios: Sequence[Scenario]) -> list[scope.ScenarioAndFixture]:
    """List where these scenarios can run: by the whole config, whatever part of it the flags pick."""
    settings = []
    for scenario, arm in product(scenarios, arms_of(file, ())):
        settings += [(scenario.name, fixture) for fixture in (*_fixtures(file, scenario, arm), *flags.fixture)]
    return settings


def _chosen(variants: Sequence[V], names: Sequence[str], kind: str) -> list[V]:
    chosen = choose(kind, names, [variant.name for variant in variants])
    return [variant for variant in variants if variant.name in chosen]


def _first_set(*values: T | None) -> T | None:
    """Return the first value that is not None. An empty list is a value: it overrides a full one."""
    for value in values:
        if value is not None:
            return value
    return None


def _overridden(variant: Variant) -> set[str]:
    keys = {key for key in _OVERRIDABLE if getattr(variant, key) is not None}
    if variant.prompt_file:
        keys.add("prompt")
    return keys | {f"env.{name}" for name in variant.env} | {f"files.{path}" for path in variant.files}


def _prompt(file: ConfigFile, scenario: Scenario, arm: Arm) -> str:
    prompt = None
    for layer in (file.config, scenario, arm):
        if layer.prompt_file:
            prompt = file.prompt(layer.prompt_file)
        elif layer.prompt:
            prompt = layer.prompt
    if prompt is None:
        raise file.error("the key 'prompt' (or 'prompt_file') is missing")
    return prompt


def _with_additions(prompt: str, scenario: Scenario, arm: Arm) -> tuple[str, dict[str, bool]]:
    """Apply each `prompt_append`. Return the prompt, and for each hint whether its keywords were there."""
    parts = [prompt]
    hints: dict[str, bool] = {}
    for addition in (scenario.prompt_append, arm.prompt_append):
        if isinstance(addition, str):
            parts.append(addition)
            continue
        asked = words_of("\n".join(parts))
        for hint in addition or ():
            hints[hint.text] = any(words_of(keyword) <= asked for keyword in hint.keywords)
            if hints[hint.text]:
                parts.append(hint.text)
    return "\n\n".join(part.strip() for part in parts), hints


def _check_tables(file: ConfigFile, flags: Flags, scenario: Scenario) -> list[CheckTable]:
    if file.config.checks is None and scenario.checks is None and scenario.expect_install:
        where = "there are" if scenario.name == DEFAULT else f"scenario '{scenario.name}' has"
        raise file.error(
            f"{where} no checks, so an agent that installs, reads and then refuses would pass. "
            "Add a [[checks]] table, or write checks = [] at the top to accept that"
        )
    scope.refuse_idle_limits(file, file.config.checks or (), _settings(file, flags, scenarios_of(file, ())))
    scope.refuse_idle_limits(file, scenario.checks or (), _settings(file, flags, [scenario]))
    return [*(file.config.checks or ()), *(scenario.checks or ())]
