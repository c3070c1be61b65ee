"""The command line. Each command has a file, in which it parses, calls and prints."""

import gc
import os
import signal
import sys
from contextlib import suppress

from field_test.errors import GateError, Interrupted

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _interrupt(signum: int, frame: object) -> None:
    for other in _SIGNALS:  # a second Ctrl-C must not break off the storing of what there is
        signal.signal(other, lambda number, frame: None)
    raise Interrupted(signum)


def main() -> None:
    """The one error boundary. Exit 1 is a finding about the package, so no fault of the gate's may end in it."""
    for signum in _SIGNALS:
        if signum != signal.SIGHUP or signal.getsignal(signum) != signal.SIG_IGN:  # nohup stays in force
            signal.signal(signum, _interrupt)
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError):
            stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    try:
        from field_test.cli.app import dispatch

        code = dispatch()
    except Interrupted as stop:
        code = 128 + stop.signum
    except Exception as error:
        code = 2
        with suppress(Exception):
            _explain(error)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (OSError, AttributeError):  # or Python would try again on its way out, and change the exit code
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1 if stream is sys.stdout else 2)
    gc.freeze()  # spares Python a last sweep of everything that was imported
    sys.exit(code)


def _explain(error: Exception) -> None:
    try:
        from field_test.cli.output import err
    except ImportError:
        print(f"error: the installation of field-test is broken: {error}", file=sys.stderr)
        return
    if isinstance(error, GateError):
        message = str(error)
    elif isinstance(error, OSError):
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
    else:
        import tempfile
        import traceback

        with tempfile.NamedTemporaryFile(
            "w", prefix="field-test-", suffix=".log", delete=False, encoding="utf-8"
        ) as log:
            log.write(err.redactor.text("".join(traceback.format_exception(error))))
        message = (
            f"field-test itself failed, so there is no verdict: {type(error).__name__}: {error}\nDetails: {log.name}"
        )
    err.detail([("error: ", "bold red")], message, "  ")
