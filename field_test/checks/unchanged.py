"""A file, or one key of it, is as the fixture had it."""

import os
from contextlib import suppress

from field_test.checks import paths
from field_test.checks.check import Broken, CheckContext, CheckOutcome, Needs
from field_test.checks.documents import DocumentCheck, same, shown
from field_test.checks.paths import Obstacle, Unreadable
from field_test.config.files import ConfigFile
from field_test.config.values import Name
from field_test.sandbox.tree import TooLarge, Tree

_CLAIM = "be as in the fixture"


class UnchangedCheck(DocumentCheck):
    """Files, or one key of them, are as in the fixture.

    A path or a key that is there neither before nor after is a broken check: mistyped, it would pass for ever.
    Negated, it asks for a change, and fails when the agent made none.
    """

    key: Name | None = None

    def problem(self, file: ConfigFile) -> str | None:
        if self.key is not None:
            return self.key_problem(self.key) or super().problem(file)
        if self.format is not None:
            return "'format' goes with 'key'. Whole files are compared byte by byte"
        return super().problem(file)

    def _wants_nothing(self) -> bool:
        return True

    def needs(self) -> Needs:
        return Needs(path=self.path, baseline=True)

    def evaluate(self, context: CheckContext) -> CheckOutcome:
        pattern = self.pattern(context)
        before = paths.matching_files(context.baseline.tree, pattern)
        after = paths.matching_files(context.project, pattern)
        files = sorted({*before, *after})
        if not files and not self.negate:
            raise Broken(
                f"{pattern} matches no file, before or after. To want none, use a file check with exists = false"
            )
        if self.key is None:
            return _compare_files(context, pattern, files)
        return self._compare_keys(context, pattern, files, context.fill(self.key))

    def _compare_keys(self, context: CheckContext, pattern: str, files: list[str], key: str) -> CheckOutcome:
        excerpt = context.redactor.excerpt
        changes: list[str] = []
        obstacles: list[Obstacle] = []
        was_there = False
        for path in files:
            try:
                before, after = self._before_and_after(context, path, key)
            except Unreadable as error:
                obstacles.append(error.obstacle)
                continue
            was_there = was_there or bool(before)
            if not same(before, after):
                changes.append(f"{excerpt(shown(after))}, where {path} had {excerpt(shown(before))}")
        outcome = _outcome(f"{key} in {pattern}", changes, obstacles)
        if outcome.holds and not was_there and not self.negate:
            raise Broken(
                f"{pattern} has no key {key}, before or after. To want none, use a value check with negate = true"
            )
        return outcome

    def _before_and_after(self, context: CheckContext, path: str, key: str) -> tuple[list[object], list[object]]:
        if _is_there(context.project, path):
            return self.values_before(context, path, key), self.values_now(context, path, key)
        try:
            return self.values_before(context, path, key), []
        except Unreadable:  # whatever it held is gone
            raise Unreadable(Obstacle(path, "was deleted", by_agent=True)) from None


def _compare_files(context: CheckContext, pattern: str, files: list[str]) -> CheckOutcome:
    changes: list[str] = []
    obstacles: list[Obstacle] = []
    for path in files:
        try:
            change = _change(context, path)
        except Unreadable as error:
            obstacles.append(error.obstacle)
            continue
        if change:
            changes.append(f"{path} {change}")
    return _outcome(pattern, changes, obstacles)


def _change(context: CheckContext, path: str) -> str | None:
    """Say what became of a file, if anything."""
    if path in context.baseline.untouched:
        return None
    fixture = context.baseline.tree
    if not _is_there(context.project, path):
        return "deleted"
    digest = context.project.digest(path)
    if digest is None:
        raise Unreadable(paths.obstacle_at(context, path))
    if not _is_there(fixture, path):
        return "added"
    if digest == fixture.digest(path):
        return None
    with suppress(TooLarge):
        if context.project.read(path) == context.baseline.read(path):  # with this attempt's own paths put in
            return None
    return "changed"


def _is_there(tree: Tree, path: str) -> bool:
    return os.path.lexists(f"{tree.root}/{path}")


def _outcome(subject: str, changes: list[str], obstacles: list[Obstacle]) -> CheckOutcome:
    if changes:
        return CheckOutcome(False, subject, _CLAIM, "; ".join(changes[:5]))
    if obstacles:
        return CheckOutcome(None, subject, _CLAIM, paths.blame(obstacles))
    return CheckOutcome(True, subject, _CLAIM, "no change")
