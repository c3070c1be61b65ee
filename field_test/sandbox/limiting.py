"""Holding a command to `max_processes`, `max_memory` and `max_disk`.

They are kept by watching. Without root, the kernel's own limits cannot do it: those on memory count address space, of
which Node and Bun reserve far more than they use, and none of them tells the gate that it was reached.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from field_test import limits
from field_test.config.resources import Resources
from field_test.sandbox import consumption
from field_test.sandbox.consumption import Consumption

_SHARE_OF_TIME = 0.02  # that a meter spends on measuring, while nothing suggests that its limit is near
_SHARE_WHEN_NEAR = 0.25
_PAUSE = 3.0  # seconds between measurements, while its limit does not seem near


@dataclass(frozen=True)
class Allowance:
    """The limits of one command, and the folder whose size counts."""

    table: Resources
    folder: Path

    @property
    def max_threads(self) -> int:
        """The limit on threads. It is well above that on processes, as one Node has a dozen."""
        return 4 * self.table.max_processes + 1024

    def backstop(self) -> str:
        """Return shell commands, for inside a sandbox, by which the kernel holds what outruns the watching.

        Forks fail a little past the limit, and a machine that is out of memory ends the command before the gate.
        A kernel older than 5.14 counts all of the user's threads, so those of the machine are added.
        """
        threads = consumption.machine_threads() + 2 * self.max_threads
        return f"{{ ulimit -u {threads} || ulimit -p {threads}; echo 1000 >/proc/self/oom_score_adj; }} 2>/dev/null"


def not_enforced(isolation: str | None) -> str:
    """Return the end of a banner, which says what limits do not hold under an isolation. It is empty if all do."""
    if not consumption.CAN_SEE_PROCESSES:
        return "; max_memory and max_processes are not enforced on this system"
    if isolation == "wrapper":
        return "; no limit is enforced on what the wrapper starts elsewhere"
    if isolation == "process":
        return "; max_disk is not enforced outside the attempt's folders"
    return ""


class _Meter:
    """Holds one amount against its limit.

    Measuring it is slow, and reading the whole machine's total is quick. So it is measured at once when that total has
    grown by enough to break the limit, and otherwise only now and then: others may free what this command takes.
    """

    def __init__(self, limit: int, measure: Callable[[], int], total: Callable[[], int]) -> None:
        self._limit = limit
        self._measure = measure
        self._total = total
        self._last_total = total()
        self._at_most = 0
        self._measured_at = time.monotonic()
        self._cost = 0.0

    def excess(self, *, is_last: bool = False) -> int | None:
        """Return the amount if it is past the limit."""
        total = self._total()
        self._at_most += max(0, total - self._last_total)
        self._last_total = total
        if not self._is_due(is_last):
            return None
        begun = time.thread_time()
        self._at_most = self._measure()
        self._cost = time.thread_time() - begun
        self._measured_at = time.monotonic()
        return self._at_most if self._at_most > self._limit else None

    def _is_due(self, is_last: bool) -> bool:
        may_be_over = self._at_most > self._limit
        waited = time.monotonic() - self._measured_at
        if is_last:
            return may_be_over
        if may_be_over:
            return waited >= self._cost / _SHARE_WHEN_NEAR
        return waited >= max(_PAUSE, self._cost / _SHARE_OF_TIME)


class LimitWatch:
    """Says when a command is past a limit. Make it before the command starts, and then call `follow`."""

    def __init__(self, allowance: Allowance) -> None:
        table = allowance.table
        used = Consumption(allowance.folder)
        self.follow = used.follow
        self._table = table
        self._processes = _Meter(table.max_processes, used.processes, consumption.machine_threads)
        self._threads = _Meter(allowance.max_threads, used.threads, consumption.machine_threads)
        self._memory = _Meter(table.max_memory, partial(used.memory, table.max_memory), consumption.machine_memory)
        self._disk = _Meter(table.max_disk, used.disk, partial(consumption.machine_disk, allowance.folder))

    def excess(self) -> str | None:
        """Say which limit the running command is past: "had 70 processes, and sandbox.max_processes is 64"."""
        most = f"sandbox.max_processes is {self._table.max_processes}"
        if processes := self._processes.excess():
            return f"had {processes} processes, and {most}"
        if threads := self._threads.excess():
            return f"had {threads} threads, and {most}"
        if memory := self._memory.excess():
            return (
                f"used {limits.size(memory)} of memory, and sandbox.max_memory is {limits.size(self._table.max_memory)}"
            )
        return self._on_disk(self._disk.excess())

    def excess_at_exit(self) -> str | None:
        """Say so if the command has left more on the disk than it may."""
        return self._on_disk(self._disk.excess(is_last=True))

    def _on_disk(self, used: int | None) -> str | None:
        if used is None:
            return None
        return f"used {limits.size(used)} of disk, and sandbox.max_disk is {limits.size(self._table.max_disk)}"
