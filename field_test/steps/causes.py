"""Causes of a failed step that lie outside the docs and the build, as watched or as its words suggest."""

import posixpath
from dataclasses import replace

from field_test.reading.crashes import Crash
from field_test.reading.managers import family_of
from field_test.reading.shell import is_valid, variables_read
from field_test.reading.symptoms import Kind, hint
from field_test.steps.own import Own
from field_test.steps.ran import Ran
from field_test.steps.records import Blame, Known
from field_test.text import mentions

_KILLED = 137
_WANTS_A_TERMINAL = Blame(
    "doubt",
    "terminal",
    "it wants a terminal",
    "An agent has no terminal either: give the flags that answer its questions, or leave it out with `follow`",
)
_CUT_OFF = Blame(
    "doubt",
    "blocked-host",
    "it tried to reach a host or a service, and could not",
    "Name the host in [sandbox] allow_hosts, or stand in for it with [api]",
)
_OTHER_PROJECT = Blame(
    "doubt",
    "fixture",
    "it expects something of the project that this one does not have",
    "Name a project that has it with `fixtures`, or leave the step out with `follow`",
)
_UNFIT_MACHINE = Blame(
    "doubt",
    "machine",
    "this machine or its sandbox does not suit it",
    "Run the check on a machine that has what the package asks for",
)
_SUGGESTED: dict[Kind, Blame] = {
    "network": _CUT_OFF,
    "terminal": _WANTS_A_TERMINAL,
    "login": Blame("doubt", "login", "it wants a login or a key", "Give it one with `env` or `pass_env`, or use [api]"),
    "machine": _UNFIT_MACHINE,
    "other-project": _OTHER_PROJECT,
}


def watched_cause(ran: Ran, known: Known) -> Blame | None:
    """Return a doubt if the step was seen to lack a program, a host, a terminal, a variable or a file."""
    if ran.result.missing_program:
        return _missing_tool(ran.result.missing_program, known)
    if ran.result.ending == "unanswered" or ran.tests.on_a_terminal in ("waits", "works"):
        is_asking = ran.tests.on_a_terminal != "works"
        return replace(_WANTS_A_TERMINAL, message="it waits for an answer") if is_asking else _WANTS_A_TERMINAL
    if ran.result.ending == "timeout":
        message = "it was still running at the time limit, and did not listen on a port as a server does"
        return Blame("doubt", "never-ends", message, "Raise `timeout` if it is slow, or leave it out with `follow`")
    if ran.tests.refused and ran.link:
        return _another_tools_refusal(ran.link.run.program, ran.tests.refused, known)
    if ran.blocked_hosts:
        host = ran.blocked_hosts[0]
        advice = f'Allow it with [sandbox] allow_hosts = ["{host}"], or stand in for it with [api]'
        return Blame("doubt", "blocked-host", f"it asked for {host}, and the network is closed", advice)
    if ran.was_cut_off:
        return _CUT_OFF
    if ran.result.exit_code == _KILLED or known.is_engine_too_old:
        return _UNFIT_MACHINE
    unset = [name for name in variables_read(ran.step.text) if name not in known.variables and name.isupper()]
    if unset:
        return Blame("doubt", "blank", f"it uses ${unset[0]}, which no step sets", f"Set {unset[0]} with `env`")
    return _readers_file(ran)


def _missing_tool(program: str, known: Known) -> Blame:
    if program in known.own.programs:
        message = f"{program} is the package's own program, but is not on PATH after these steps"
        advice = f'Write `npx {program}`, or set package.install = "global"'
        return Blame("fault" if known.is_chosen else "doubt", "not-on-path", message, advice)
    advice = f"Install {program}, or leave the step out with `follow`"
    return Blame("doubt", "missing-tool", f"this machine has no {program}", advice)


def _another_tools_refusal(program: str, word: str, known: Known) -> Blame:
    """Blame a word that another tool refused. It is a fault only for a package manager's verb in a chosen step."""
    if known.is_chosen and family_of(program) and not word.startswith("-"):
        return Blame("fault", "unknown-command", f"{program} does not know {word}")
    message = f"this machine's {program} does not know {word}, though another version may"
    return Blame("doubt", "machine", message, f"Mend the word, or put the {program} that the docs assume on PATH")


def _readers_file(ran: Ran) -> Blame | None:
    """Find a path in the command that leads nowhere, and that the output complains of. No package's name is one."""
    if ran.link is None or any(use.installs and not {"-r", "-e"} & ran.link.run.flags for use in ran.link.uses):
        return None
    for path in ran.tests.absent:
        name = path.removeprefix("./").removeprefix("~/").partition(":")[0].rstrip("/")
        is_a_path = ran.link.run.program == "cd" or looks_like_a_path(path)
        if is_a_path and mentions(ran.output, name) and hint(ran.output, "missing-file"):
            return replace(_OTHER_PROJECT, message=f"it needs {path}, which the project does not have")
    return None


def looks_like_a_path(word: str) -> bool:
    """Whether a word is like `src/`, `app.py` or `app:main`, and is no URL, package or number."""
    if "://" in word or "@" in word:
        return False
    return "/" in word or ":" in word or ("." in word and word.rpartition(".")[2][:1].isalpha())


def excuse_for(crash: Crash, ran: Ran, known: Known) -> Blame | None:
    """Return a doubt if an uncaught error comes of something that the reader would have, and the sandbox has not."""
    unset = [name for name in (*crash.variables, ran.tests.unset) if name and name not in known.variables]
    if unset:
        return Blame("doubt", "blank", f"it wants {unset[0]}, which is not set", f"Set {unset[0]} with `env`")
    if lacks_its_own_file(crash, known.own) or _is_undeclared(crash.missing_module, ran, known.own):
        return None
    wanted = crash.missing_file or crash.missing_module
    if wanted:
        return replace(_OTHER_PROJECT, message=f"it needs {wanted}, which the project does not have")
    if crash.is_a_defect:
        return None
    if "EPIPE" in crash.message or crash.error == "BrokenPipeError":
        return Blame("doubt", "unexplained", "its output was closed early", "Leave the pipe out")
    suggested = hint(str(crash), *_SUGGESTED, "missing-file")
    return _SUGGESTED.get(suggested.kind, _OTHER_PROJECT) if suggested else None


def lacks_its_own_file(crash: Crash | None, own: Own) -> bool:
    """Whether it died for want of a file in its own folder, or just above that, where no reader puts one."""
    if crash is None:
        return False
    module = crash.missing_module
    path = posixpath.normpath(crash.missing_file or module)
    is_just_above = posixpath.dirname(path).endswith(("/node_modules", "/site-packages"))
    return module.startswith(".") or own.has_module(module) or own.holds(path) or is_just_above


def _is_undeclared(module: str, ran: Ran, own: Own) -> bool:
    """Whether a module is of a package that neither the command names, nor the build leaves to the reader."""
    arguments = " ".join(ran.link.run.arguments) if ran.link else ""
    return module[:1] not in ("", "/") and not mentions(arguments, module) and not own.declares(module)


def suggested_cause(ran: Ran, known: Known) -> Blame | None:
    """Return a doubt if the words of the output suggest a cause outside the docs."""
    excuse = excuse_for(ran.crash, ran, known) if ran.crash else None
    if excuse:
        return excuse
    if not is_valid(ran.step.text) or "syntax error near unexpected token" in ran.output:
        advice = "Mark its block with the language that it is in, or leave it out with `follow`"
        return Blame("doubt", "not-shell", "bash cannot read it, and it may be code in another language", advice)
    missing = hint(ran.output, "missing-program")
    if missing and missing.subject not in known.own.programs:
        return _missing_tool(missing.subject, known)
    kinds = [kind for kind in _SUGGESTED if kind != "terminal" or ran.tests.on_a_terminal != "fails"]
    suggested = hint(ran.output, *kinds)
    return _SUGGESTED[suggested.kind] if suggested else None
