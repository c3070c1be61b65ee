"""Measuring the processes, memory and disk that a running command uses. All of it works without root."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from psutil import Process

from field_test.sandbox.tree import entries

CAN_SEE_PROCESSES = sys.platform == "linux"
_SHARES = ("Pss", "Pss_Anon", "Pss_Shmem", "SwapPss")
_SMALLEST_FILE = 4096  # an empty file uses up a disk too


class Consumption:
    """What one command uses now, with all that it has started."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sandbox_pid: int | None = None
        self._descendants: Callable[[], set[Process]] = set
        self._sandbox: str | None = None

    def follow(self, sandbox_pid: int | None, descendants: Callable[[], set[Process]]) -> None:
        """Count the processes of a command that has started: those in bubblewrap's sandbox, or else its descendants."""
        self._sandbox_pid = sandbox_pid
        self._descendants = descendants

    def processes(self) -> int:
        return len(self._process_folders())

    def threads(self) -> int:
        return sum(len(_names(f"{folder}/task")) for folder in self._process_folders())

    def memory(self, limit: int) -> int:
        """Return the bytes in use, less address space that is only reserved and files that are only mapped.

        Forks share their pages. Telling each one's share is slow, and so is done only where the sum is past `limit`.
        """
        folders = self._process_folders()
        in_files = self._files_in_memory()
        at_most = in_files + sum(map(_resident, folders))
        if at_most <= limit:
            return at_most
        shares = [_fields(f"{folder}/smaps_rollup", *_SHARES) for folder in folders]
        own = sum(share.get("Pss_Anon", share.get("Pss", 0)) + share.get("SwapPss", 0) for share in shares)
        shared = sum(share.get("Pss_Shmem", 0) for share in shares)
        return own + max(shared, in_files)  # which overlap, where such a file is mapped

    def disk(self) -> int:
        """Return the bytes in the folder, in deleted files that are still open, and in the sandbox's /dev/shm."""
        sizes = {}
        for status in (*_statuses_below(self._folder), *self._deleted_files()):
            sizes[status.st_dev, status.st_ino] = max(status.st_blocks * 512, _SMALLEST_FILE)
        return sum(sizes.values()) + self._files_in_memory()

    def _process_folders(self) -> list[str]:
        """List each process's folder in /proc. A sandbox's own /proc tells at once, even amid a fork bomb."""
        sandbox = self._sandbox_folder()
        if sandbox is None:
            return [f"/proc/{process.pid}" for process in self._descendants()]
        return [f"{sandbox}/root/proc/{name}" for name in _names(f"{sandbox}/root/proc") if name.isdigit()]

    def _sandbox_folder(self) -> str | None:
        """Return the /proc folder of the sandbox's first process, once that has a /proc of its own."""
        if self._sandbox is None and self._sandbox_pid:
            for pid in _read(f"/proc/{self._sandbox_pid}/task/{self._sandbox_pid}/children").split():
                with suppress(OSError):
                    if os.stat(f"/proc/{pid}/root/proc/1").st_dev != os.stat("/proc").st_dev:
                        self._sandbox = f"/proc/{pid}"
        return self._sandbox

    def _files_in_memory(self) -> int:
        """Return the bytes in the sandbox's own tmpfs mounts, such as /dev/shm."""
        sandbox = self._sandbox_folder()
        if sandbox is None:
            return 0
        of_the_machine = _tmpfs_mounts("/proc/self")
        used = 0
        for device, path in _tmpfs_mounts(sandbox).items():
            if device not in of_the_machine:
                with suppress(OSError):
                    usage = os.statvfs(f"{sandbox}/root{path}")
                    used += (usage.f_blocks - usage.f_bfree) * usage.f_frsize
        return used

    def _deleted_files(self) -> Iterator[os.stat_result]:
        for folder in self._process_folders():
            for descriptor in _names(f"{folder}/fd"):
                with suppress(OSError):
                    status = os.stat(f"{folder}/fd/{descriptor}")
                    if stat.S_ISREG(status.st_mode) and status.st_nlink == 0:
                        yield status


def machine_threads() -> int:
    """Count the threads of all processes on the machine."""
    fields = _read("/proc/loadavg").split()  # 0.20 0.18 0.12 1/80 11206
    if not fields:
        return 0
    return int(fields[3].partition("/")[2])


def machine_memory() -> int:
    """Return the bytes that all processes on the machine hold."""
    return sum(_fields("/proc/meminfo", "AnonPages", "Shmem").values())


def machine_disk(folder: Path) -> int:
    """Return the bytes in use on a folder's whole disk, and in all tmpfs mounts."""
    usage = os.statvfs(folder)
    in_blocks = (usage.f_blocks - usage.f_bfree) * usage.f_frsize
    in_files = (usage.f_files - usage.f_ffree) * _SMALLEST_FILE
    return in_blocks + in_files + _fields("/proc/meminfo", "Shmem").get("Shmem", 0)


def _resident(process_folder: str) -> int:
    return sum(_fields(f"{process_folder}/status", "RssAnon", "RssShmem", "VmSwap").values())


def _statuses_below(folder: Path) -> Iterator[os.stat_result]:
    """Yield the status of everything in a folder. It follows no link, and opens no file."""
    pending = [str(folder)]
    while pending:
        for entry in entries(pending.pop()):
            with suppress(OSError):
                yield entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)


def _tmpfs_mounts(process_folder: str) -> dict[str, str]:
    """Return the mount point of each writable tmpfs that a process sees, by its device."""
    mounts = {}
    for line in _read(f"{process_folder}/mountinfo").splitlines():
        _, _, device, _, path, options, *_ = line.split(" ")
        if " - tmpfs " in line and options.startswith("rw"):
            mounts[device] = path
    return mounts


def _fields(path: str, *names: str) -> dict[str, int]:
    """Read sizes from a file in /proc: the line `RssAnon:  1 kB` gives {"RssAnon": 1024}."""
    text = _read(path)
    sizes = {name: text.partition(f"\n{name}:")[2].partition("kB")[0].strip() for name in names}
    return {name: int(size) * 1024 for name, size in sizes.items() if size.isdigit()}


def _read(path: str) -> str:
    """Read a file in /proc. A process may have gone at any time, and other systems have no such file."""
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
