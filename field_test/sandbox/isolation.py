"""Choosing how attempts are confined, and running a command that way."""

import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from field_test.config.files import ConfigFile
from field_test.errors import GateError
from field_test.sandbox import bwrap, environment, process
from field_test.sandbox.bwrap import Ports, View
from field_test.sandbox.process import Command, Ending, Listener
from field_test.sandbox.toolchains import is_within, program_paths, toolchain_paths
from field_test.sandbox.workspace import Workspace, temp_folder
from field_test.text import fill, shell_words

_SYSTEM = ("/usr", "/bin", "/lib", "/etc")


@dataclass(frozen=True)
class Isolation:
    view: View | None = None  # under bwrap
    wrapper: tuple[str, ...] = ()
    allow_hosts: tuple[str, ...] | None = None
    fell_back: str | None = None  # why `auto` could not take bwrap

    @property
    def name(self) -> str:
        parts = [name for name, used in (("bwrap", self.view), ("wrapper", self.wrapper)) if used]
        return "+".join(parts) or "process"

    def reading(self, paths: Iterable[Path]) -> "Isolation":
        if self.view is None:
            return self
        return replace(self, view=replace(self.view, readable=(*self.view.readable, *paths)))

    def revealing(self, paths: Iterable[Path]) -> "Isolation":
        """Like `reading`, for paths that the gate has guessed at: never a whole folder that is meant to be hidden."""
        hidden = self.view.hidden if self.view else ()
        return self.reading(path for path in paths if not any(is_within(one, [path.resolve()]) for one in hidden))

    def run(self, command: Command, workspace: Workspace, listener: Listener, ports: Ports | None = None) -> Ending:
        places = {"project_dir": workspace.project, "home_dir": workspace.home, "temp_dir": workspace.temp}
        wrapper = [fill(word, {name: str(path) for name, path in places.items()}) for word in self.wrapper]
        command = replace(command, argv=[*wrapper, *command.argv], private_home=workspace.home)
        if self.view is None:
            return process.run(command, listener)
        with bwrap.confine(command, self.view, workspace, ports) as confined:
            return process.run(confined, listener)


def choose(file: ConfigFile, mode: str, private: Sequence[Path]) -> Isolation:
    """`private` is what an agent must not see besides the user's HOME and the config: results, sources."""
    settings = file.config.sandbox
    wrapper = _wrapper(file)
    problem = bwrap.problem() if mode == "bwrap" or (mode == "auto" and not wrapper) else None
    if problem and mode == "bwrap":
        raise GateError(f"the sandbox 'bwrap' was asked for, but {problem}")
    if problem or mode == "process" or (mode == "auto" and wrapper):
        if settings.allow_hosts is not None:
            why = problem or 'another sandbox is chosen. Set mode = "bwrap"'
            raise file.error(f"sandbox.allow_hosts needs bwrap, but {why}")
        return Isolation(wrapper=wrapper, fell_back=problem)
    named = {key: [file.resolve(path) for path in getattr(settings, key)] for key in ("read", "write")}
    for key, paths in named.items():
        for path in paths:
            if not path.exists():
                raise file.error(f"sandbox.{key}: {path} does not exist")
    wanted = (*_homes(), temp_folder(), *map(Path, bwrap.SHARED_FOLDERS), file.folder, file.path, *private)
    real = dict.fromkeys(path.resolve() for path in wanted)
    hidden = tuple(path for path in real if not any(is_within(Path(system), [path]) for system in _SYSTEM))
    tools = [
        *toolchain_paths(environment.search_path(), hidden),
        *program_paths(Path(bwrap.PYTHON)),
        Path(bwrap.PYTHON).parent,  # its other names, by which a tool's own virtual environment may know it
        *environment.certificate_paths(),
        *named_paths(shlex.join(wrapper)),
        Path("/etc/resolv.conf").resolve(),  # often a link into /run
        Path("/run/current-system"),  # where NixOS keeps every program
    ]
    view = View(hidden, tuple(named["read"]), tuple(named["write"]))
    return Isolation(view, wrapper, settings.allow_hosts).revealing(tools)


def named_paths(shell_command: str) -> list[Path]:
    """The files that a command names by absolute path, with the installation of any that is a program."""
    found: list[Path] = []
    for word in shell_words(shell_command):
        candidate = word if word.startswith("/") else word.partition("=")[2]
        if candidate.startswith("/") and os.path.isfile(candidate):
            found += program_paths(Path(candidate)) if os.access(candidate, os.X_OK) else [Path(candidate)]
        elif " " in word and word != shell_command:  # the script of an inner `sh -c`
            found += named_paths(word)
    return found


def _homes() -> list[Path]:
    import pwd

    try:
        return [Path.home(), Path(pwd.getpwuid(os.getuid()).pw_dir)]
    except KeyError:  # a container's user may have no entry
        return [Path.home()]


def _wrapper(file: ConfigFile) -> tuple[str, ...]:
    wrapper = file.config.sandbox.wrapper or ()
    try:
        words = shlex.split(wrapper) if isinstance(wrapper, str) else wrapper
    except ValueError as error:
        raise file.error(f"sandbox.wrapper: {error}") from None
    filled = [fill(word, {"config_dir": str(file.folder)}) for word in words]
    if filled and "/" in filled[0]:
        filled[0] = str(file.folder / Path(filled[0]).expanduser())
    return tuple(filled)
