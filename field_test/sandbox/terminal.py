"""A child on a pseudo-terminal, for agents that will not run without one."""

import os
import select
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import pexpect


class Terminal:
    def __init__(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], pass_fds: Sequence[int]) -> None:
        class Spawn(pexpect.spawn):  # type: ignore[type-arg]
            def _spawnpty(self, args: Any, **options: Any) -> Any:  # pexpect has no option for this
                return super()._spawnpty(args, pass_fds=pass_fds, **options)  # type: ignore[misc]

        for descriptor in pass_fds:
            os.set_inheritable(descriptor, True)
        terminal_env = {**env, "TERM": "xterm-256color"}
        # Wide, so that no line is wrapped, and without echo, so that typed text is not taken for the agent's.
        self._child = Spawn(argv[0], list(argv[1:]), cwd=str(cwd), env=terminal_env, echo=False, dimensions=(50, 500))
        assert self._child.pid is not None
        self.pid: int = self._child.pid
        self.descriptor: int = self._child.child_fd

    def poll(self) -> int | None:
        if self._child.isalive():
            return None
        code: int = -self._child.signalstatus if self._child.signalstatus else self._child.exitstatus or 0
        return code

    def type(self, data: bytes) -> None:
        with suppress(OSError):
            while data and select.select([], [self.descriptor], [], 1)[1]:
                data = data[os.write(self.descriptor, data[:1024]) :]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._child.close(force=True)
