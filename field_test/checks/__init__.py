"""Check types. A new one is a file here and a line in TYPES."""

from collections.abc import Iterable, Sequence

from field_test.checks.check import Check, Scene
from field_test.checks.command import CommandCheck
from field_test.checks.file import FileCheck
from field_test.checks.installed import BUILT_IN_NAMES
from field_test.checks.reply import ReplyCheck
from field_test.checks.request import RequestCheck
from field_test.checks.trace import TraceCheck
from field_test.checks.unchanged import UnchangedCheck
from field_test.checks.value import ValueCheck
from field_test.config.explain import validate
from field_test.config.files import ConfigFile
from field_test.config.model import CheckTable
from field_test.records.scorecard import CheckResult
from field_test.text import suggestion

TYPES: dict[str, type[Check]] = {
    "file": FileCheck,
    "value": ValueCheck,
    "unchanged": UnchangedCheck,
    "command": CommandCheck,
    "request": RequestCheck,
    "reply": ReplyCheck,
    "trace": TraceCheck,
}


def parse(tables: Iterable[CheckTable], file: ConfigFile) -> tuple[Check, ...]:
    checks: dict[str, Check] = {}
    for table in tables:
        if table.name in checks:
            raise file.error(f"checks: two are named '{table.name}'; each needs a name of its own")
        if table.name in BUILT_IN_NAMES:
            raise file.error(f"checks: '{table.name}' duplicates the name of a built-in check")
        if table.type not in TYPES:
            raise file.error(f"check '{table.name}': unknown type '{table.type}'. {suggestion(table.type, TYPES)}")
        check = validate(TYPES[table.type], table.model_dump(), f"{file.path.name}: check '{table.name}'")
        if problem := check.problem(file):
            raise file.error(f"check '{table.name}': {problem}")
        checks[table.name] = check
    return tuple(checks.values())


def run_all(checks: Sequence[Check], scene: Scene, no_commands_because: str | None) -> list[CheckResult]:
    """In the config's order, but commands run last: they may change what the others look at."""
    results = {
        check.name: check.skip(no_commands_because) if check.runs_code and no_commands_because else check.run(scene)
        for check in sorted(checks, key=lambda check: check.runs_code)
    }
    return [results[check.name] for check in checks]
