"""A key of a config file has a value."""

import json
from datetime import date, time
from typing import Annotated, Any

from pydantic import BeforeValidator, JsonValue

from field_test.checks import paths
from field_test.checks.check import CheckContext, CheckOutcome, Needs
from field_test.checks.documents import DocumentCheck, same, shown
from field_test.checks.formats import Untyped
from field_test.checks.paths import Obstacle, Unreadable
from field_test.config.files import ConfigFile
from field_test.config.values import Name
from field_test.text import fill_all


def _date_as_text(value: object) -> object:
    if isinstance(value, date | time):
        return value.isoformat().replace("+00:00", "Z")
    return value


WantedValue = Annotated[JsonValue, BeforeValidator(_date_as_text)]


class ValueCheck(DocumentCheck):
    """A key of a config file has a value. With neither `equals` nor `contains`, it only has to be there."""

    key: Name
    equals: WantedValue = None
    contains: WantedValue = None

    def problem(self, file: ConfigFile) -> str | None:
        return self.key_problem(self.key) or super().problem(file)

    def needs(self) -> Needs:
        return Needs(path=self.path, searches_text=self.equals is not None or self.contains is not None)

    def _rests_on_absence(self, *, holds: bool) -> bool:
        return not holds

    def evaluate(self, context: CheckContext) -> CheckOutcome:
        """Look for one document that has the value. An unreadable file matters only if there is none."""
        pattern, key = self.pattern(context), context.fill(self.key)
        equals, contains = fill_all([self.equals, self.contains], context.variables)
        subject, claim = f"{key} in {pattern}", _claim(equals, contains)
        files = paths.matching_files(context.project, pattern)
        obstacles: list[Obstacle] = []
        others: list[Any] = []
        for folder in paths.named_folders(context.project, pattern):
            if not context.baseline.tree.is_dir(folder) and not files:
                obstacles.append(Obstacle(folder, "is an empty folder", by_agent=True))
        for path in files:
            try:
                values = self.values_now(context, path, key)
            except Unreadable as error:
                obstacles.append(error.obstacle)
                continue
            for value in values:
                if _satisfies(value, equals, contains):
                    return CheckOutcome(True, subject, claim, context.redactor.excerpt(shown([value])))
            others += values
        if obstacles:
            return CheckOutcome(None, subject, claim, paths.blame(obstacles))
        if not files:
            return CheckOutcome(False, subject, claim, "no such file")
        return CheckOutcome(False, subject, claim, context.redactor.excerpt(shown(others[:5])))


def _claim(equals: Any, contains: Any) -> str:
    claims = []
    if equals is not None:
        claims.append(f"equal {shown([equals])}")
    if contains is not None:
        claims.append(f"contain {shown([contains])}")
    return " and ".join(claims) or "be set"


def _satisfies(value: Any, equals: Any, contains: Any) -> bool:
    if equals is not None and not same(value, equals):
        return False
    return contains is None or _contains(value, contains)


def _contains(value: Any, wanted: Any) -> bool:
    """Whether `wanted` is part of a string, an item of a list, or a key or some entries of a table.

    A list is wanted item by item.
    """
    if isinstance(wanted, list):
        return all(_contains(value, item) for item in wanted)
    if isinstance(value, list):
        return any(same(item, wanted) for item in value)
    if isinstance(value, dict) and isinstance(wanted, dict):
        return all(key in value and same(value[key], item) for key, item in wanted.items())
    if isinstance(value, dict):
        return any(same(Untyped(key), wanted) for key in value)
    value = _date_as_text(value)
    if not isinstance(value, str):
        return False
    if isinstance(wanted, str):
        return wanted in value
    return json.dumps(wanted) in value
