"""The probe of programs: does each start as it is installed? It is asked for its help, or else for its version."""

import shutil
from collections.abc import Sequence

from field_test.ecosystems.protocol import Executable
from field_test.probes.bench import Bench, ProbeRun
from field_test.probes.causes import described, failure, what_is_missing
from field_test.probes.guide import Guide
from field_test.probes.outcome import WORKED, ProbeOutcome, ReportedCrash, Target, failed, not_run
from field_test.probes.package import Installed
from field_test.reading import samples as guesses
from field_test.reading.managers import use_of
from field_test.reading.symptoms import hint

_SECONDS = 10
_CANNOT_START = (126, 127)


def targets(package: Installed, guide: Guide) -> list[Target]:
    shipped = [program for program in package.programs if package.ships("bin", program.target)]
    own = [Target(one.file, one.line, f"{one.name} --help", one.name, is_used=guide.runs(one.name)) for one in shipped]
    return [*own, *_perhaps_renamed(package, guide)]


def _perhaps_renamed(package: Installed, guide: Guide) -> list[Target]:
    """List the programs that the docs call, that nothing installs, and that the release may have had.

    One is suspect if it has the package's name, or if the build has a program that the docs never call.
    """
    names = [program.name for program in package.programs]
    has_an_uncalled = any(not guide.runs(name) for name in names)
    found: dict[str, Target] = {}
    for call in guide.calls:
        name = call.invocation.program
        is_namesake = name == package.name.rpartition("/")[2]
        is_known = name in names or use_of([name]) or shutil.which(name) or (is_namesake and call.invocation.launchers)
        if not is_known and (is_namesake or has_an_uncalled):
            found.setdefault(name, Target(call.doc, call.line, call.text, name))
    return list(found.values())


def run(targets: Sequence[Target], bench: Bench) -> list[ProbeOutcome]:
    programs = {program.name: program for program in bench.package.programs}
    absent = f"the build has no such program. It has {', '.join(programs) or 'none'}"
    return [
        _start(programs[target.name], bench) if target.name in programs else failed("nothing", "no-program", absent)
        for target in targets
    ]


def _start(program: Executable, bench: Bench) -> ProbeOutcome:
    tries = []
    for flag in ("--help", "--version"):
        ran = bench.run(["/bin/sh", "-c", '"$0" "$1"', f"./{program.path}", flag], _SECONDS)
        if ran.exit_code is None:
            return not_run(ran.why_ended, "keeps-running" if ran.was_started else "")
        if ran.exit_code == 0 and ran.output:
            return WORKED
        missing = what_is_missing(ran, bench)
        if missing:
            return missing
        tries.append(ran)
    first, second = tries
    source = bench.package.texts.get(program.target, "#!")
    if first.exit_code and not source.startswith("#!") and program.target.endswith("js"):
        return failed("fault", "cannot-start", f"{program.target} has no #! line, so a shell takes it for its own")
    if first.exit_code == 0:
        return _silent(program, bench)
    if first.crash and second.crash and first.crash.frames == second.crash.frames:
        return _crashed(first, first.crash, bench)
    if hint(first.output, "unknown-flag", "unknown-command", "bad-argument"):
        return not_run("it starts, but takes neither --help nor --version", "takes-no-flag")
    is_stuck = first.exit_code in _CANNOT_START
    message = "it cannot start here" if is_stuck else f"it answers neither --help nor --version: {described(first)}"
    return failure(first, bench, "left-out", "cannot-start", message)


def _silent(program: Executable, bench: Bench) -> ProbeOutcome:
    """Judge a program that exits 0 and prints nothing. It is at fault if it does answer when not run by its link."""
    if bench.package.has_linked_programs:
        direct = bench.run([f"{bench.package.folder}/{program.target}", "--help"], _SECONDS)
        if direct.exit_code == 0 and direct.output:
            message = f"it does nothing as installed, through a link, though {program.target} answers when run directly"
            return failed("fault", "does-nothing", message)
    return failed("left-out", "does-nothing", "it prints nothing for --help or --version")


def _crashed(ran: ProbeRun, crash: ReportedCrash, bench: Bench) -> ProbeOutcome:
    """Judge a crash that is the same for both flags."""
    package = bench.package
    message = f"it crashes as it starts: {described(ran)}"
    own = [(path, line) for file, line in crash.frames if (path := package.path_of(file))]
    if crash.is_a_mistake_in_code and (own or not crash.frames):
        return failure(ran, bench, "fault", "crash", message)
    if crash.is_of_the_system or hint(crash.message, "login", "network", "machine", "terminal", "other-project"):
        return failure(ran, bench, "left-out", "crash", message)
    before = ["\n".join(package.texts.get(path, "").split("\n")[:line]) for path, line in own]
    is_unprovoked = bool(own) and package.path_of(crash.frames[0][0]) and not any(map(guesses.may_read_input, before))
    is_certain = is_unprovoked and not package.has_install_script  # which may have been kept from a download
    return failure(ran, bench, "fault" if is_certain else "doubt", "crash", message)
