"""One step of the docs, and whom it is planned for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

StepRole = Literal[
    "run",
    "manual",  # only a reader can do it, so whatever fails later may be for want of it
    "skipped",  # no part of this setup
]
FOR_A_READER = "only a reader can do this"  # why an edit that the docs ask for is left out


@dataclass(frozen=True)
class Step:
    """A command, or a sentence that asks for something, at a line of a shipped doc."""

    doc: str
    line: int
    text: str  # with its blanks filled, as far as `fill` goes
    role: StepRole = "run"
    why: str = ""  # it is not run
    blanks: tuple[str, ...] = ()
    is_guess: bool = False  # only the words around it left it out, so it may be a step after all
    may_fail: bool = False  # the docs show it failing, or speak of an older version
    server: str = ""  # the name of an MCP server, whose config this is, and whose command is `text`
    calls_build: bool = False  # it runs a program or a file of the package or the skill


@dataclass(frozen=True)
class Reader:
    """Whoever follows the docs: what they came for, and what their project and their machine have."""

    package: str = ""  # empty where only a site or a skill is under test
    version: str = ""
    programs: Sequence[str] = ()  # those that the package installs
    fill: Mapping[str, str] = field(default_factory=dict)
    has_file: Callable[[str], bool] = lambda path: False
    has_tool: Callable[[str], bool] = lambda name: True
    skill: str = ""  # the folder of a skill, from the project. Of a set, the one that holds them all
    plugin: str = ""  # the same for a plugin
    project: str = ""  # its absolute path
    is_upgrading: bool = False  # their project has an older version
