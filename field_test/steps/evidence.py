"""What speaks against the docs or the build in a failed step. All of it was watched or tried."""

from dataclasses import replace

from field_test.reading.shell import Link
from field_test.steps.causes import excuse_for, looks_like_a_path, watched_cause
from field_test.steps.own import INTERPRETERS, Own
from field_test.steps.ran import Ran
from field_test.steps.records import Blame, Known, OnRelease
from field_test.text import mentions

_CANNOT_START, _NOT_FOUND = 126, 127
_FAR_SLOWER = 10  # times as long as on the release


def evidence_against(ran: Ran, known: Known, release: OnRelease | None) -> Blame | None:
    """Return a fault if something that was watched or tried speaks against the docs or the build."""
    found = _refusal(ran, known.own) or _lacking_program(ran, known.own, release)
    if release and _is_a_regression(ran, release.ran) and known.is_engine_too_old <= release.is_engine_too_old:
        found = found or _crash(ran, known) or Blame("fault", "regression", ran.ending)
        return replace(found, message=f"{found.message}. It works in {release.name}")
    return found or _crash(ran, known)


def _is_a_regression(ran: Ran, before: Ran) -> bool:
    """Whether the step worked on the release, and neither the network nor a near timeout explains why not now."""
    if not before.worked or (ran.was_cut_off and not before.was_cut_off):
        return False
    if not set(ran.blocked_hosts) <= set(before.blocked_hosts):
        return False
    return ran.result.ending != "timeout" or ran.result.seconds > _FAR_SLOWER * max(before.result.seconds, 1)


def lacking_file(ran: Ran, known: Known) -> Blame | None:
    own = known.own
    if ran.missing_pages:
        return Blame("fault", "missing-file", ran.missing_pages[0])
    if ran.link is None:
        return None
    owner = "the skill" if own.skill and not own.package else "what is under test"
    for path in ran.tests.absent:
        is_the_skills = path.removeprefix("./").partition("/")[0] in own.skill_folders and "/" in path
        is_wanted = mentions(ran.output, path.rpartition("/")[2]) and not set("*?$") & set(path)
        if is_wanted and (is_the_skills or own.holds(path)):
            return Blame("fault", "missing-file", f"{owner} has no {path}")
        if is_wanted and path in own.in_a_clone and _is_no_readers_file(path, ran.link, known):
            return Blame("fault", "missing-file", f"the repository has no {path}")
    is_the_clones = ran.link.spelling in own.in_a_clone and not known.manual
    if ran.result.exit_code == _CANNOT_START and (is_the_clones or own.is_called_by(ran.link)):
        return Blame("fault", "crash", f"{ran.link.spelling} cannot be started")
    return None


def _is_no_readers_file(path: str, link: Link, known: Known) -> bool:
    """Whether the repository should hold this path: it is no input of the reader's, and no skipped step made it."""
    script = link.run.arguments[:1] if link.run.program in INTERPRETERS else (link.spelling,)
    is_an_operand = path not in script and (link.run.program in INTERPRETERS or "/" in link.spelling)
    is_a_path = looks_like_a_path(path) or link.run.program == "cd"
    return is_a_path and not (is_an_operand or known.manual or known.machine_fault)


def _refusal(ran: Ran, own: Own) -> Blame | None:
    word = ran.tests.refused
    if not word or ran.link is None or not own.is_called_by(ran.link):
        return None
    reason = "unknown-flag" if word.startswith("-") else "unknown-command"
    return Blame("fault", reason, f"{ran.link.run.program} does not know {word}")


def _lacking_program(ran: Ran, own: Own, release: OnRelease | None) -> Blame | None:
    """Blame a call of a program that the package is named for and lacks, unless it is the machine's, as pandoc is."""
    link = ran.link
    if link is None or link.run.program in own.programs or not own.is_named(link.run.program):
        return None
    is_not_found = ran.result.exit_code == _NOT_FOUND or bool(ran.result.missing_program)
    is_by_a_runner = any(use.action == "run" and use.spec_of(own.package) for use in link.uses)
    if not is_not_found and not (is_by_a_runner and not own.programs):
        return None
    if not own.programs and not is_by_a_runner and release and not release.ran.worked:
        return None
    others = f". It has {', '.join(own.programs)}" if own.programs else ""
    return Blame("fault", "missing-program", f"the build has no program named {link.run.program}{others}")


def _crash(ran: Ran, known: Known) -> Blame | None:
    crash = ran.crash
    if crash is None or watched_cause(ran, known) or excuse_for(crash, ran, known):
        return None
    if not known.own.holds(crash.file) and not (crash.is_a_defect and crash.file in known.own.in_a_clone):
        return None
    return Blame("fault", "crash", f"it dies in its own code, of {crash}")
