"""A file is there, or not, and holds some text."""

from typing import Self

from pydantic import model_validator

from field_test.checks.check import Scene, Seen, TextCheck, around
from field_test.config.values import Count, InnerPath
from field_test.text import decode, plural


def project_files(scene: Scene, pattern: str) -> list[str]:
    return [path for path in scene.project.glob(pattern) if scene.project.is_file(path)]


class FileCheck(TextCheck):
    """`count` is how often the text occurs, over all matching files; with no text, how many files match."""

    path: InnerPath
    exists: bool = True
    count: Count | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.exists and (self.contains or self.matches or self.count is not None):
            raise ValueError("exists = false goes with no 'contains', 'matches' or 'count'. Use negate = true")
        return self

    def look(self, scene: Scene) -> Seen:
        pattern = scene.fill(self.path).removeprefix(f"{scene.variables.get('project_dir')}/")
        if self.contains or self.matches:
            return self._look_inside(scene, pattern)
        # A folder counts where it is named outright; a wildcard is after files.
        paths = [pattern] if scene.project.is_dir(pattern) else project_files(scene, pattern)
        found = ", ".join(paths[:5]) + (", …" if len(paths) > 5 else "") if paths else "no such file"
        if self.count is not None:
            return Seen(
                len(paths) == self.count, pattern, f"match {plural(self.count, 'file')}", f"{len(paths)}: {found}"
            )
        return Seen(bool(paths) == self.exists, pattern, "exist" if self.exists else "be absent", found)

    def _look_inside(self, scene: Scene, pattern: str) -> Seen:
        patterns, claim = self.patterns(scene), self.wording(scene)
        totals, found = [0] * len(patterns), "no such file"
        # Smallest first: a file that is too large to read breaks the check only if no other has the text.
        paths = sorted(project_files(scene, pattern), key=lambda path: (scene.project.root / path).stat().st_size)
        for path in paths:
            text = decode(scene.project.read(path) or b"")
            if self.count is not None:
                totals = [
                    total + sum(1 for _ in one.finditer(text)) for total, one in zip(totals, patterns, strict=True)
                ]
            elif all(hits := [one.search(text) for one in patterns]) and hits[0]:
                return Seen(True, pattern, claim, f"{around(hits[0], scene)} in {path}")
            found = f"{scene.quote(text)} in {path}" if len(paths) == 1 else f"it in none of {len(paths)} files"
        if self.count is None:
            return Seen(False, pattern, claim, found)
        found = " and ".join(plural(total, "time") for total in totals) if paths else found
        return Seen(
            all(total == self.count for total in totals), pattern, f"{claim} {plural(self.count, 'time')}", found
        )
