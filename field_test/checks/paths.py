"""The files that a check's `path` names, and what it means when one of them cannot be read."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from field_test.checks.check import Broken, Check, CheckContext
from field_test.config.files import ConfigFile
from field_test.config.values import InnerPath
from field_test.sandbox.globs import alternatives, has_wildcard
from field_test.sandbox.tree import TooLarge, Tree

_OUTSIDE = re.compile(r"(~|\$HOME|\$\{HOME\}|\{\{config_dir\}\})(/|$)")
_OTHER_GLOB_SYNTAX = re.compile(r"^!|[!@+?]\([^/]*\)")
_ONE_CHOICE = re.compile(r"\*\.\{\w+\}$")


class PathCheck(Check):
    """A check that reads files of the project."""

    path: InnerPath

    def problem(self, file: ConfigFile) -> str | None:
        if _OUTSIDE.match(self.path):
            return "'path' must lie in the project. Use a command check to look elsewhere"
        if _OTHER_GLOB_SYNTAX.search(self.path):
            return "'path' takes *, **, ?, [abc] and {a,b}, and no leading ! or (a|b)"
        if _ONE_CHOICE.search(self.path):
            return "'path' has braces with no comma, which match only themselves. Leave them out"
        return super().problem(file)

    def pattern(self, context: CheckContext) -> str:
        """Return `path` with its variables filled, relative to the project."""
        return context.fill(self.path.removeprefix("{{project_dir}}/"))


@dataclass(frozen=True)
class Obstacle:
    """A file that a check had to read, and could not."""

    path: str
    problem: str  # completes "the file ..."
    by_agent: bool  # or else the fixture came so, or the file is past what a check can read

    def __str__(self) -> str:
        return f"{self.path} {self.problem}"


class Unreadable(Exception):
    """Raised where a check meets an obstacle."""

    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(str(obstacle))
        self.obstacle = obstacle


def blame(obstacles: Sequence[Obstacle]) -> str:
    """Say what the agent made unreadable, for a check that found no answer in the other files.

    If none of the obstacles is the agent's work, the check is broken.
    """
    for obstacle in obstacles:
        if obstacle.by_agent:
            return f"that {obstacle}"
    raise Broken(f"cannot judge: {obstacles[0]}")


class _WatchfulTree(Tree):
    """A tree that notes the links and folders that a glob meets and cannot enter. A plain one passes over them."""

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree.root, tree.boundary)
        self.closed: set[str] = set()
        self.folders: set[str] = set()
        self._resolved: dict[str, Path | None] = {}

    def resolve(self, path: str) -> Path | None:
        if path not in self._resolved:  # `**` asks for each folder several times
            self._resolved[path] = self._resolve_and_note(path)
        return self._resolved[path]

    def _resolve_and_note(self, path: str) -> Path | None:
        real = super().resolve(path)
        if real is None:
            self._note_blockage(path)
        elif real.is_dir():
            self.folders.add(path)
            if not os.access(real, os.R_OK | os.X_OK):
                self.closed.add(path)
        return real

    def _note_blockage(self, path: str) -> None:
        """Tell a path that is simply not there from one that a link or a folder on the way shuts off."""
        if os.path.lexists(self.root / path):
            self.closed.add(path)
        elif "/" in path.strip("/"):
            self.resolve(os.path.dirname(path))


def matching_files(tree: Tree, pattern: str) -> list[str]:
    """List the files that a pattern names, with the links and folders there that cannot be entered.

    A folder stands for the files in it, if it is named outright or if the wildcard matches nothing but folders.
    """
    watchful = _WatchfulTree(tree)
    found = watchful.glob(pattern)
    files = set(found) - watchful.folders
    folders = named_folders(tree, pattern) if files else found
    for folder in folders:
        inside = _WatchfulTree(tree.below(folder))
        paths = set(inside.glob("**")) - inside.folders
        files.update(os.path.normpath(f"{folder}/{path}") for path in (*paths, *inside.closed))
    return sorted(files | watchful.closed)


def named_folders(tree: Tree, pattern: str) -> list[str]:
    """List the folders that a pattern names outright, with no wildcard in their last part."""
    folders = set()
    for alternative in alternatives(pattern):
        if tree.is_dir(alternative):
            folders.add(alternative)
        elif has_wildcard(alternative) and not has_wildcard(os.path.basename(alternative)):
            folders.update(filter(tree.is_dir, tree.glob(alternative)))
    return sorted(folders)


def why_no_file(tree: Tree, path: str) -> str | None:
    """Say what stands at a path in place of a regular file. None if there is a file, or nothing at all."""
    place = tree.root / path
    if tree.is_file(path) or not os.path.lexists(place):
        return None
    if tree.is_dir(path):
        return "is a folder that cannot be read"
    if tree.resolve(path):
        return "is a pipe, a socket or a device"
    if os.path.exists(place):
        return "is behind a link that leaves the project"
    return "is a link that leads nowhere"


def obstacle_at(context: CheckContext, path: str) -> Obstacle:
    """Describe something that is no readable file. It is the agent's work unless the fixture came so."""
    problem = why_no_file(context.project, path) or "may not be read"
    fixture = context.baseline.tree
    if os.path.lexists(fixture.root / path) and fixture.digest(path) is None:
        return Obstacle(path, f"{problem}, and was no file in the fixture either", by_agent=False)
    return Obstacle(path, problem, by_agent=True)


def read(context: CheckContext, path: str) -> bytes:
    """Read a file of the project, or raise Unreadable."""
    try:
        data = context.project.read(path)
    except TooLarge as error:
        raise Unreadable(Obstacle(path, str(error).removeprefix(f"{path} "), by_agent=False)) from None
    if data is None:
        raise Unreadable(obstacle_at(context, path))
    return data
