"""The ways in which work stops early."""

import signal


class GateError(Exception):
    """A mistake that the user can mend, or a fault of the machine. It is one message, and exit 2."""


class BuildFault(Exception):
    """The build under test is itself at fault. Exit 1."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail


class Interrupted(BaseException):
    """A signal asked the gate to stop. Not an Exception, so that nothing scores it by accident."""

    def __init__(self, signum: int = signal.SIGTERM) -> None:
        super().__init__(signum)
        self.signum = signum
