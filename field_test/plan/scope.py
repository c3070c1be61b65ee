"""Which cells a check applies to, and whether it can be judged there."""

from collections.abc import Iterable, Sequence

from field_test.agents.agent import Agent
from field_test.checks.check import Check
from field_test.config.files import ConfigFile
from field_test.config.model import CheckTable, Scenario
from field_test.config.sources import leaves_a_version_open
from field_test.sandbox.fixtures import BUILT_IN
from field_test.text import suggestion

ScenarioAndFixture = tuple[str, str]  # the names of a scenario and a fixture


def is_for_scenario(check: CheckTable, scenario: str) -> bool:
    return check.scenarios is None or scenario in check.scenarios


def is_for_fixture(file: ConfigFile, check: CheckTable, fixture: str) -> bool:
    return check.fixtures is None or any(_is_same_fixture(file, name, fixture) for name in check.fixtures)


def _is_same_fixture(file: ConfigFile, first: str, second: str) -> bool:
    if first.lower() in BUILT_IN or second.lower() in BUILT_IN:
        return first.lower() == second.lower()
    return file.resolve(first).resolve() == file.resolve(second).resolve()


def refuse_idle_limits(file: ConfigFile, checks: Iterable[CheckTable], settings: Sequence[ScenarioAndFixture]) -> None:
    """Raise if a check's `scenarios` or `fixtures` has a name in which that check could never run."""
    for check in checks:
        scenarios = list(dict.fromkeys(scenario for scenario, _ in settings))
        for name in check.scenarios or ():
            if name not in scenarios:
                problem = f"'{name}' is no scenario that it could run in. {suggestion(name, scenarios)}"
                raise file.error(f"check '{check.name}': scenarios: {problem}")
        fixtures = list(dict.fromkeys(fixture for scenario, fixture in settings if is_for_scenario(check, scenario)))
        for name in check.fixtures or ():
            if not any(_is_same_fixture(file, name, fixture) for fixture in fixtures):
                problem = f"'{name}' is no fixture that it could run in. {suggestion(name, fixtures)}"
                raise file.error(f"check '{check.name}': fixtures: {problem}")


def refuse_no_checks(file: ConfigFile, scenario: Scenario, fixture: str) -> None:
    """Refuse a cell that every check leaves out, unless the config says outright that it wants none."""
    if scenario.expect_install and file.config.checks != () and scenario.checks != ():
        raise file.error(
            f"no check applies to fixture '{fixture}' in scenario '{scenario.name}', so an agent that installs, reads "
            "and then refuses would pass. Add a check for it, or write checks = [] in its [[scenarios]] table"
        )


def refuse_unseen(file: ConfigFile, check: Check, agent: Agent, source: str) -> None:
    """Refuse a check whose evidence could never be seen in a cell: it could never pass."""
    needs = check.needs()
    if (needs.tool_calls or needs.docs_read) and not agent.gives_tool_calls:
        raise file.error(
            f"check '{check.name}' reads tool calls, and agent '{agent.name}' is a plain command, which gives none."
            " Name its provider, with --provider or in its table, and the relay will see them."
            " If it calls no model, remove the check, or use --agent stub:compliant"
        )
    if needs.docs_read and leaves_a_version_open(source):
        raise file.error(
            f"check '{check.name}': with source = \"any\" the docs are not known beforehand, so nothing shows that "
            "they were opened. Name a source, or set read = false"
        )
