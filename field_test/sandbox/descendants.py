"""Finding and ending the processes that the gate started, by id and never by name."""

import ctypes
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil
from psutil import Process

GRACE = 1.5  # between TERM and KILL
_PR_SET_CHILD_SUBREAPER = 36
_keeper: int | None = None
_thread = threading.local()
_beside: dict[int, "Descendants"] = {}  # by id, the commands that other threads run, and that the rest leave alone


def become_keeper() -> None:
    """Adopt every orphan below this process, where the system can. A second thread's commands must be `beside`."""
    global _keeper
    if sys.platform == "linux" and ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0:
        _keeper = os.getpid()


def command_line(process: Process) -> list[str]:
    """Return a process's arguments, or none if it has gone."""
    try:
        return [word for word in process.cmdline() if word] or [process.name()]
    except psutil.Error:
        return []


def has_started_any(seconds: float) -> bool:
    """Whether a process below this one is alive, and was started in the last so many seconds."""
    for process in Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.create_time() > time.time() - seconds and _is_alive(process):
                return True
    return False


def _is_alive(process: Process) -> bool:
    try:
        # A process whose first thread has exited looks like a zombie while its other threads run on.
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.Error:
        return False


def _with_children(processes: Iterable[Process]) -> set[Process]:
    """Return those of these processes and their descendants that are alive."""
    found: set[Process] = set()
    for process in processes:
        if process not in found:
            with suppress(psutil.Error):
                found |= {process, *process.children(recursive=True)}
    return set(filter(_is_alive, found))


def _strays(session: int | None, home_prefix: Path | str | None) -> list[Process]:
    """Find orphans by the session that they were started in, or by the private HOME that they were given."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) == session or _has_home(process, home_prefix):
                found.append(process)
    return found


def _has_home(process: Process, prefix: Path | str | None) -> bool:
    return prefix is not None and process.environ().get("HOME", "").startswith(str(prefix))


def send(processes: Iterable[Process], signum: int) -> None:
    """Signal each process that still exists."""
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(signum)  # psutil makes sure that the id has not been reused


def kill_all(find: Callable[[], set[Process]]) -> None:
    """Kill whatever `find` returns until it returns nothing, since a process may fork meanwhile."""
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        processes = find()
        if not processes:
            return
        send(processes, signal.SIGKILL)
        time.sleep(0.005)


def _under_way() -> list["Descendants"]:
    """List this thread's commands. A listener may run one in the midst of another, as a check between two turns."""
    commands: list[Descendants] = vars(_thread).setdefault("commands", [])
    return commands


def of_commands_under_way() -> set[Process]:
    """Return the processes that a command which is about to start must leave alone."""
    return {process for command in _under_way() for process in command.alive()}


def is_beside(pid: int) -> bool:
    """Whether this is the first process of a command that runs beside the others."""
    return pid in _beside


class Descendants:
    """Everything that one command has started. `others` were there before it."""

    def __init__(
        self, pid: int, private_home: Path | None, others: Iterable[Process] = (), beside: bool = False
    ) -> None:
        self._others = set(others)
        self._pid = pid
        self._is_beside = beside
        self._home = None if beside else private_home  # which it shares with the others
        self._is_keeper = _keeper == os.getpid() and not beside
        self._seen: set[Process] = set()
        self._next_note = time.monotonic() + 1

    def __enter__(self) -> Self:
        _under_way().append(self)
        if self._is_beside:
            _beside[self._pid] = self
        return self

    def __exit__(self, *exception: object) -> None:
        _under_way().remove(self)
        _beside.pop(self._pid, None)

    def reap(self) -> bool:
        """Collect adopted orphans that have exited. False when there is certainly no child left at all."""
        if not self._is_keeper or sys.platform != "linux":
            return True
        commands = [command._pid for command in _under_way()]  # the status of each is its starter's to take
        try:
            while True:
                exited = os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
                if exited is None or exited.si_pid in commands or is_beside(exited.si_pid):
                    return True
                os.waitpid(exited.si_pid, 0)
        except ChildProcessError:
            return False

    def alive(self) -> set[Process]:
        """Return the command's live processes, orphans included."""
        if not self.reap():
            return set()
        if self._is_keeper:
            found = _with_children([psutil.Process()]) - {psutil.Process()}
        else:
            found = _with_children([*self._seen, *_strays(self._pid, self._home)])
        if not self._is_beside:
            found -= {process for command in list(_beside.values()) for process in command.alive()}
        return found - _with_children(self._others)

    def remember(self) -> None:
        """Note who is here, for orphans that nobody adopts and for clearing up after a killed gate."""
        if time.monotonic() < self._next_note:
            return
        # A look at every process on the machine is not cheap, and a keeper needs it only if it is itself killed.
        self._next_note = time.monotonic() + (5 if self._is_keeper else 1)
        alive = self.alive()
        if alive != self._seen and self._home:
            with suppress(psutil.Error, OSError):
                known = [(process.pid, process.create_time()) for process in alive]
                self._home.with_name(".ids").write_text(json.dumps(known))
        self._seen = alive


def end_leftovers(folder: Path) -> None:
    """End what a killed gate or worker left running in the workspaces at or below `folder`."""
    known = []
    for record in (folder / ".ids", *folder.glob("*/.ids")):
        known += _remembered(record)
    kill_all(lambda: _with_children([*known, *_strays(None, f"{folder}/")]) - {psutil.Process()})


def _remembered(record: Path) -> list[Process]:
    """Return the processes of a note that still run. The start time tells one from a later owner of its id."""
    found = []
    with suppress(OSError, ValueError, TypeError):
        for pid, created in json.loads(record.read_text()):
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if abs(process.create_time() - created) < 0.005:
                    found.append(process)
    return found
