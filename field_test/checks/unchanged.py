"""A file, or one key of it, is as the fixture had it."""

from field_test.checks.check import Broken, Check, Scene, Seen
from field_test.checks.documents import MISSING, Unreadable, lookup, parse, same, shown
from field_test.config.values import InnerPath, Name
from field_test.sandbox.tree import Tree


def _files(tree: Tree, pattern: str) -> set[str]:
    paths = tree.glob(f"{pattern}/**" if tree.is_dir(pattern) else pattern)
    return set(filter(tree.is_file, paths))


class UnchangedCheck(Check):
    path: InnerPath
    key: Name | None = None

    def look(self, scene: Scene) -> Seen:
        pattern = scene.fill(self.path)
        subject, claim = f"{self.key} in {pattern}" if self.key else pattern, "be as in the fixture"
        paths = sorted(_files(scene.baseline.tree, pattern) | _files(scene.project, pattern))
        if not paths and not self.negate:  # a mistyped path would pass for ever
            raise Broken(
                f"{pattern} matches no file, before or after. To want none, use a file check with exists = false"
            )
        changes = [change for path in paths if (change := self._change(scene, path))]
        return Seen(not changes, subject, claim, "; ".join(changes[:5]) or "no change")

    def _change(self, scene: Scene, path: str) -> str | None:
        old, new = scene.baseline.read(path), scene.project.read(path)
        if old == new:
            return None
        if self.key is None:
            return f"{path} {'added' if old is None else 'deleted' if new is None else 'changed'}"
        try:
            before = MISSING if old is None else lookup(parse(path, old), self.key)
        except Unreadable as error:
            raise Broken(f"the fixture's {path} cannot be compared by key: found {error}") from None
        try:
            after = MISSING if new is None else lookup(parse(path, new), self.key)
        except Unreadable as error:
            return str(error)
        excerpt = scene.redactor.excerpt
        return None if same(before, after) else f"{excerpt(shown(after))}, where {path} had {excerpt(shown(before))}"
