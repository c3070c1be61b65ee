"""Whose fault a failed step is. A fault takes evidence. Words may explain a failure away, and do no more."""

from dataclasses import replace

from field_test.reading.shell import invocations, uses_in
from field_test.reading.symptoms import failed_copy, refusal
from field_test.steps.causes import lacks_its_own_file, suggested_cause, watched_cause
from field_test.steps.evidence import evidence_against, lacking_file
from field_test.steps.ran import Ran
from field_test.steps.records import Blame, Known, OnRelease
from field_test.steps.step import Step

_CHANGE_THE_MACHINE = (
    *("sudo", "doas", "su", "systemctl", "docker", "podman"),
    *("apt", "apt-get", "dnf", "yum", "pacman", "apk", "brew", "snap"),
)
_FOR_AN_INSTALL_SCRIPT = ("--build-from-source", "--update-binary", "--fallback-to-build", "--unsafe-perm")


def why_not_run(step: Step) -> Blame | None:
    """Say what keeps a script from running a step at all."""
    if step.blanks and not step.server:  # many a server starts with any key
        return _has_a_blank(step.blanks[0])
    programs = [program for call in invocations(step.text) for program in (*call.launchers, call.program)]
    barred = next((program for program in programs if program in _CHANGE_THE_MACHINE), None)
    if barred:
        message = f"it needs {barred}, which works on the machine and not in the project, so it was not run"
        return Blame("doubt", "missing-tool", message, "Do that beforehand, and point `follow` at the other steps")
    return None


def _has_a_blank(blank: str) -> Blame:
    advice = f'Say what a reader would put there: fill = {{ "{blank}" = "..." }}, or --fill \'{blank}=...\''
    return Blame("doubt", "blank", f"it has the blank {blank}", advice)


def blame(ran: Ran, known: Known, release: OnRelease | None = None) -> Blame | None:
    """Judge a step that was run. None if it worked."""
    if ran.worked and ran.dead_end:
        return Blame("doubt", "missing-file", f"it exited 0, but its only download failed: {ran.dead_end}")
    if ran.worked:
        return _failed_copy(ran) or _ignored_flag(ran)
    found = _blame(ran, known, release)
    if release and (found.level == "fault" or found.reason == "unexplained") and fails_alike(ran, release.ran):
        return replace(found, message=f"{found.message}. That is not new: it is the same in {release.name}")
    return found


def fails_alike(ran: Ran, other: Ran) -> bool:
    return not other.worked and (ran.result.exit_code, bool(ran.crash)) == (other.result.exit_code, bool(other.crash))


def after_a_manual_step(what: str, place: str) -> Blame:
    advice = "Give that step as a command, or make the edit in a fixture and point `follow` at the steps after it"
    return Blame("doubt", "manual-step", f"{what}, after a step that only a reader can do ({place})", advice)


def _blame(ran: Ran, known: Known, release: OnRelease | None) -> Blame:
    lacking = lacking_file(ran, known)
    if lacking:
        return lacking
    if known.machine_fault:
        return Blame("doubt", "machine", known.machine_fault, "Try again")
    if ran.result.server_problem:
        found = _of_a_server(ran, known, release)
        if found:
            return found
    if ran.tests.works_again:
        return Blame("doubt", "unexplained", f"{ran.ending}, and worked when it was run again", "Try again")
    evidence = evidence_against(ran, known, release)
    dead_end = Blame("fault", "missing-file", ran.dead_end) if ran.dead_end else None
    found = evidence or watched_cause(ran, known) or dead_end or suggested_cause(ran, known)
    if found and found.level == "doubt":
        return found
    is_a_defect = evidence and ran.crash and (ran.crash.is_a_defect or ran.crash.missing_module)
    what = found.message if found else ran.ending
    if ran.step.may_fail and not is_a_defect:
        advice = "If it is not meant to work, leave it out with `follow`"
        return Blame("doubt", "on-purpose", f"{what}, and the docs seem to expect that", advice)
    is_install = any(use.installs for use in uses_in(ran.step.text))
    needs_no_reader = evidence and ((release and release.ran.worked) or lacks_its_own_file(ran.crash, known.own))
    if known.manual and not is_install and not needs_no_reader:
        return after_a_manual_step(what, known.manual)
    if found:
        return found
    if ran.tests.bad_value and ran.step.role == "run" and ran.link and known.own.is_called_by(ran.link):
        return Blame("fault", "bad-value", f"it refuses {ran.tests.bad_value}, and works with another value")
    if known.is_chosen:
        return Blame("fault", "step-failed", what)
    advice = "If this step must work as it stands, name its doc or section with `follow`, which makes this a fault"
    return Blame("doubt", "unexplained", f"{what}, and nothing shows whose fault that is", advice)


def _of_a_server(ran: Ran, known: Known, release: OnRelease | None) -> Blame | None:
    """Judge a handshake that failed. Return None where the server's failure is to be judged as any command's."""
    problem, detail = ran.result.server_problem, ran.result.server_detail
    if problem in ("stdout", "bad-schema", "protocol"):
        return Blame("fault", "bad-server", detail)
    works_on_the_release = release and release.ran.worked
    if ran.step.blanks and not (ran.crash and ran.crash.missing_module) and not works_on_the_release:
        return _has_a_blank(ran.step.blanks[0])
    if problem not in ("no-start", "refusal"):
        return watched_cause(ran, known) or Blame("doubt", "never-ends", detail, "Raise `timeout` if it is slow")
    is_its_choice = ran.crash and not ran.crash.is_an_accident
    if works_on_the_release or (evidence_against(ran, known, release) and not is_its_choice):
        return None
    outside = watched_cause(ran, known) or suggested_cause(ran, known)
    does_nothing = problem == "no-start" and not ran.result.culprit and not ran.output.strip()
    if does_nothing and not outside and not known.manual and known.own.is_called_in(ran.step.text):
        return Blame("fault", "bad-server", f"it cannot start: {detail}")
    advice = "If it wants a key or a setting, give it that with `env` or `fill`"
    return outside or Blame("doubt", "unexplained", f"{detail}, and nothing shows whose fault that is", advice)


def _failed_copy(ran: Ran) -> Blame | None:
    """Doubt a script that exited 0 after it could not put a file in place. The step's own commands were watched."""
    failed = failed_copy(ran.output, ran.step.text)
    if failed is None:
        return None
    advice = "Mend that path, or have the script look for the file first if it is optional"
    return Blame("doubt", "missing-file", f"it exited 0, but printed: {failed.line}", advice)


def _ignored_flag(ran: Ran) -> Blame | None:
    """npm only warns of a flag that it does not know, and does not do what the docs meant."""
    for call in invocations(ran.step.text):
        flags = [word for word in call.arguments if word.startswith("-") and "=" not in word]
        for flag in flags if call.program == "npm" else ():
            if flag not in _FOR_AN_INSTALL_SCRIPT and refusal(ran.output, flag):
                return Blame("doubt", "machine", f"this machine's npm has no {flag}, and ignored it", "Mend the flag")
    return None
