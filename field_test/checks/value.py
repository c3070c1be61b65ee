"""A key of a JSON, TOML or YAML file has a value."""

from typing import Any

from pydantic import JsonValue

from field_test.checks.check import Check, Scene, Seen
from field_test.checks.documents import MISSING, Unreadable, lookup, parse, same, shown
from field_test.checks.file import project_files
from field_test.config.values import InnerPath, Name
from field_test.text import fill_all


def _contains(value: Any, wanted: Any) -> bool:
    """Part of a string, an item of a list, or a key of a table. A list is wanted item by item."""
    if isinstance(wanted, list):
        return all(_contains(value, item) for item in wanted)
    if isinstance(value, str):
        return isinstance(wanted, str) and wanted in value
    return isinstance(value, list | dict) and any(same(item, wanted) for item in value)


class ValueCheck(Check):
    """With neither `equals` nor `contains`, the key only has to be there."""

    path: InnerPath
    key: Name
    equals: JsonValue = None
    contains: JsonValue = None

    def look(self, scene: Scene) -> Seen:
        pattern, key = scene.fill(self.path), scene.fill(self.key)
        equals, contains = fill_all([self.equals, self.contains], scene.variables)
        claims = [
            f"{verb} {shown(wanted)}"
            for verb, wanted in (("equal", equals), ("contain", contains))
            if wanted is not None
        ]
        subject, claim = f"{key} in {pattern}", " and ".join(claims) or "be set"
        seen = Seen(False, subject, claim, "no such file")
        for path in project_files(scene, pattern):
            try:
                value = lookup(parse(path, scene.project.read(path) or b""), key)
            except Unreadable as error:
                return Seen(False, subject, claim, str(error), fails_either_way=True)
            holds = value is not MISSING and (equals is None or same(value, equals))
            holds = holds and (contains is None or _contains(value, contains))
            if (seen := Seen(holds, subject, claim, scene.redactor.excerpt(shown(value)))).holds:
                break
        return seen
