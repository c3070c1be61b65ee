"""Asking before the docs' commands or the package's code run with no sandbox.

That happens only where the mode `auto` found no bubblewrap. Whoever chose `process` or a wrapper has answered already.
"""

import sys
from collections.abc import Iterable

from field_test.config.sources import Source
from field_test.errors import GateError
from field_test.report.console import Printer
from field_test.runner.session import Session

_WAYS_OUT = 'Mend that, set [sandbox] wrapper, or accept the risk with --sandbox process or [sandbox] mode = "process"'


def is_foreign(source: Source) -> bool:
    """Whether getting a build may run code that is not in the user's own folder: a release, a commit or an sdist."""
    is_of_source = source.kind == "archive" and source.text.endswith((".tar.gz", ".zip"))
    return is_of_source or source.kind in ("published", "git") or any(is_foreign(part) for _, part in source.parts)


def to_get(source: Source) -> str:
    return f"getting '{source.text}' and preparing a project may run its scripts, and those of its dependencies"


def is_attended() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()


def refuse_unattended(what: str, why: str | None) -> None:
    """Raise if there is no terminal to ask on. `why` says why there is no sandbox, and is None if there is one."""
    if why and not is_attended():
        raise GateError(f"{what}, and there is no sandbox for that: {why}. {_WAYS_OUT}")


def ask(session: Session, what: str, commands: Iterable[str] = ()) -> None:
    """Return if there is a sandbox, or if the user agrees to do without. `commands` is read only to ask."""
    ask_because(session.context.isolation.fell_back, what, map(session.context.redactor.text, commands))


def ask_because(why: str | None, what: str, commands: Iterable[str] = ()) -> None:
    """The same with no session. `why` is as for `refuse_unattended`."""
    if not why:
        return
    refuse_unattended(what, why)
    terminal = Printer(stderr=True)
    terminal.line(("There is no sandbox: ", "bold yellow"), why)
    terminal.line(f"{what}. That would have your files and your network.")
    for command in dict.fromkeys(commands):
        terminal.detail(["  $ "], command, "  ")
    terminal.console.print("Go on? [y/N] ", end="")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise GateError("you did not agree, so none of that was run")
