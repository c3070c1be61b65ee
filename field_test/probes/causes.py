"""Whether a crash is for want of a file or a package, and whose fault that is."""

from collections.abc import Sequence

from field_test.probes.bench import Bench, ProbeRun
from field_test.probes.guide import Guide
from field_test.probes.outcome import ProbeOutcome, Weight, failed, not_run
from field_test.reading import samples as guesses
from field_test.reading.symptoms import hint
from field_test.text import clip, error_in, mentions

_LEFT_TO_A_BUNDLER = (".js", ".mjs", ".cjs", ".jsx", ".json", "/index.js", "/index.mjs")


def failure(ran: ProbeRun, bench: Bench, weight: Weight, reason: str, message: str) -> ProbeOutcome:
    """Return a failure with the end of what was printed."""
    outcome = failed(
        weight, reason, from_the_project(message, bench), from_the_project(error_in(ran.output, 12), bench)
    )
    is_cut_off = weight != "fault" and hint(ran.output, "network")  # the release may only have wanted less of it
    return not_run(outcome.message) if is_cut_off else outcome


def from_the_project(text: str, bench: Bench) -> str:
    """Make the paths in a text relative to the project."""
    return text.replace(f"{bench.environment.workspace.project}/", "").replace(".try/", "")


def described(ran: ProbeRun) -> str:
    """Say how a process failed: `TypeError: count is not a function`, or `exit 1`."""
    return clip(f"{ran.crash.type}: {ran.crash.message}", 200) if ran.crash else f"exit {ran.exit_code}"


def what_is_missing(ran: ProbeRun, bench: Bench) -> ProbeOutcome | None:
    """Judge a crash in which the package's own code did not find a file or a package. Return None for any other."""
    crash, package = ran.crash, bench.package
    if crash is None:
        return None
    importer = package.path_of(crash.importer)
    lacked = package.path_of(crash.path)
    if crash.module and importer:
        lacked = package.own_file(crash)
        if lacked is None and not crash.module.startswith((".", "/", "#")):
            return _for_want_of_a_package(crash.module, importer, bench)
    if lacked is None or any(lacked + ending in package.files for ending in ("", *_LEFT_TO_A_BUNDLER)):
        return None
    needs = f"{importer} needs" if crash.module else "it needs"
    weight: Weight = "doubt" if package.has_install_script else "fault"
    return failed(weight, "missing-file", f"{needs} {lacked}, which the build does not ship")


def _for_want_of_a_package(module: str, importer: str, bench: Bench) -> ProbeOutcome:
    package, guide = bench.package, bench.guide
    dependency = package.dependency(module)
    if isinstance(dependency, ProbeOutcome):
        return dependency
    name, extras = dependency.name, dependency.extras
    if dependency.is_declared:
        return failed("doubt", "dependency", f"{importer} needs {module}, which the installed dependencies do not have")
    named = _named(extras, guide)
    if named:
        return not_run(f"it needs {package.name}[{named[0]}], which the docs name", wants=named[0])
    if guide.has_installed(name, besides=package.name):
        return not_run(f"it needs {name}, which the docs tell the reader to install")
    # A plugin names its host. And an extra may give a module of quite another name, as mysqlclient gives MySQLdb.
    may_be_meant = mentions(guide.text.lower(), name.lower()) or (not extras and _named(dependency.all_extras, guide))
    weight: Weight = "doubt" if may_be_meant else "fault"
    if extras:
        message = f"it needs {name}, which only {package.name}[{extras[0]}] installs, and the docs do not say so"
        return failed(weight, "unnamed-extra", message)
    return failed(weight, "undeclared", f"{importer} needs {name}, which the package does not declare as a dependency")


def _named(extras: Sequence[str], guide: Guide) -> list[str]:
    """Return those of these extras that the docs offer to a user."""
    for_users = [extra for extra in extras if extra and not guesses.is_for_developers(extra)]
    return [extra for extra in for_users if guesses.names_extra(guide.text, extra)]
