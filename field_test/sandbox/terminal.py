"""A child on a pseudo-terminal, for agents that will not run without one."""

import os
import select
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from ptyprocess import PtyProcess  # type: ignore[import-untyped]


class Terminal:
    """A running child, and the descriptor from which its screen is read."""

    def __init__(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], pass_fds: Sequence[int]) -> None:
        for descriptor in pass_fds:
            os.set_inheritable(descriptor, True)
        program = shutil.which(argv[0], path=env.get("PATH")) or argv[0]
        self._child = PtyProcess.spawn(
            [program, *argv[1:]],
            cwd=str(cwd),
            env={**env, "TERM": "xterm-256color"},
            echo=False,  # or typed text would be taken for the agent's
            dimensions=(50, 500),  # wide, so that no line is wrapped
            pass_fds=pass_fds,
        )
        self.pid: int = self._child.pid
        self.descriptor: int = self._child.fd

    def poll(self) -> int | None:
        """Return the exit code as `Popen.poll` does: None while running, and negative for a signal."""
        if self._child.isalive():
            return None
        if self._child.signalstatus:
            return -int(self._child.signalstatus)
        return int(self._child.exitstatus or 0)

    def type(self, data: bytes) -> None:
        """Send keys. It gives up on a child that has taken none for a second."""
        with suppress(OSError):
            while data and select.select([], [self.descriptor], [], 1)[1]:
                data = data[os.write(self.descriptor, data[:1024]) :]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._child.close(force=True)
