"""The command line. Each command has a file, in which it parses, calls and prints."""

import gc
import os
import signal
import sys
from contextlib import suppress

from field_test.errors import GateError, Interrupted

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> None:
    """Run the command that was typed, and exit with its code."""
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    _catch_signals()
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError):
            stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    code = _run_command()
    _flush_streams()
    gc.freeze()  # spares Python a last sweep of everything that was imported
    sys.exit(code)


def _run_command() -> int:
    """The one error boundary. Exit 1 is a finding about the package, so no fault of the gate's may end in it."""
    try:
        from field_test.cli.app import dispatch

        return dispatch()
    except Interrupted as stop:
        return 128 + stop.signum
    except Exception as error:
        with suppress(Exception):
            _print_error(error)
        return 2


def _catch_signals() -> None:
    for signum in _SIGNALS:
        is_under_nohup = signum == signal.SIGHUP and signal.getsignal(signum) == signal.SIG_IGN
        if not is_under_nohup:
            signal.signal(signum, _interrupt)


def _interrupt(signum: int, frame: object) -> None:
    for other in _SIGNALS:  # a second Ctrl-C must not break off the storing of what there is
        signal.signal(other, lambda number, frame: None)
    raise Interrupted(signum)


def _flush_streams() -> None:
    """Flush both streams, and drop a broken one: Python would try it again on its way out, and change the exit code."""
    for descriptor, stream in ((1, sys.stdout), (2, sys.stderr)):
        try:
            stream.flush()
        except (OSError, AttributeError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _print_error(error: Exception) -> None:
    try:
        from field_test.cli.output import err
    except ImportError:
        print(f"error: the installation of field-test is broken: {error}", file=sys.stderr)
        return
    err.detail([("error: ", "bold red")], _describe(error), "  ")


def _describe(error: Exception) -> str:
    if isinstance(error, GateError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, OSError):
        return error.strerror or str(error)
    log = _save_traceback(error)
    return f"field-test itself failed, so there is no verdict: {type(error).__name__}: {error}\nDetails: {log}"


def _save_traceback(error: Exception) -> str:
    """Write the traceback, redacted, to a temp file, and return its path."""
    import tempfile
    import traceback

    from field_test.cli.output import err

    with tempfile.NamedTemporaryFile("w", prefix="field-test-", suffix=".log", delete=False, encoding="utf-8") as log:
        log.write(err.redactor.text("".join(traceback.format_exception(error))))
    return log.name
