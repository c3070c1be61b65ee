"""What npm, pip and their kin call install, run and remove.

use = use_of(["pnpm", "add", "-g", "tide@2"])
use.manager, use.action, use.place, use.spec_of("tide")  # pnpm, install, global, tide@2
"""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise
from typing import Literal

Place = Literal["project", "global", "run"]
Intent = Literal[
    "install",  # the packages that it names, or else those that the project lists
    "refresh",  # updates or rebuilds what is installed
    "remove",
    "run",  # a program or a script
    "other",
]


@dataclass(frozen=True)
class Manager:
    """A package manager, with the verbs in which it differs from the rest. Each list is of words between spaces."""

    name: str
    family: str
    example: str  # installs or runs the package `tide`
    runner: str = ""  # the program that is short for its first `fetches` verb
    launches: str = ""  # verbs that start a program of the project's environment
    fetches: str = ""  # verbs that start a program, and get it from the registry if need be
    installs: str = ""
    valued: str = ""  # options that take a value
    signs: str = ""  # files that show that a project uses it


# Those of one family can stand in for one another. The commonest is first.
MANAGERS = (
    Manager("npm", "npm", "npx tide", "npx", fetches="exec x", installs="in ins inst isntall it", valued="-w -p"),
    Manager("pnpm", "npm", "pnpm add tide", "pnpx", "exec", "dlx", signs="pnpm-workspace.yaml pnpm-lock.yaml"),
    Manager("yarn", "npm", "yarn global add tide", "", "exec", "dlx", valued="workspace -p", signs="yarn.lock"),
    Manager("bun", "npm", "bunx tide", "bunx", fetches="x", installs="a", valued="-p", signs="bun.lock"),
    Manager("deno", "npm", "deno add npm:tide"),
    Manager("vlt", "npm", "vlt install tide"),
    Manager("cnpm", "npm", "cnpm i tide"),
    Manager("pip", "pypi", "pip3 install -U 'tide[cli]>=2'", valued="-r -c -i -f -t --target"),
    Manager("uv", "pypi", "uv tool install tide", "uvx", "run", "tool-run", valued="-r -c -i -p", signs="uv.lock"),
    Manager("pipx", "pypi", "pipx run tide", fetches="run"),
    Manager("poetry", "pypi", "poetry add -G dev tide", launches="run", valued="-G", signs="poetry.lock"),
    Manager("pdm", "pypi", "pdm add tide", launches="run", valued="-G"),
    Manager("pipenv", "pypi", "pipenv install tide", launches="run"),
    Manager("rye", "pypi", "rye add tide", launches="run"),
    Manager("hatch", "pypi", "hatch run tide"),
    Manager("pixi", "pypi", "pixi add tide"),
    Manager("conda", "pypi", "conda install -c conda-forge tide", valued="-c -n"),
    Manager("mamba", "pypi", "mamba install tide", valued="-c -n"),
)
FAMILIES = {one.family: tuple(row.name for row in MANAGERS if row.family == one.family) for one in MANAGERS}
_BY_PROGRAM = {program: row for row in MANAGERS for program in (row.name, row.runner) if program}

# The verbs that all of them share.
_VERBS: dict[Intent, str] = {
    "install": "install i add",
    "refresh": "ci clean-install sync up update upgrade reinstall inject dedupe rebuild rb approve-builds pm",
    "remove": "uninstall remove rm un unlink",
    "run": "run run-script task",
}
_OTHER_VERBS_OF_PIP = ("download", "show", "list", "freeze", "check", "config", "wheel", "index", "cache")
_ASKING = frozenset({"--version", "-v", "--help", "-h"})
_NAME_A_PACKAGE = ("--package", "--from", "--spec", "--with")
_VALUED = (
    *_NAME_A_PACKAGE,
    *("--prefix", "-C", "--dir", "--cwd", "--filter", "-F", "--workspace", "--registry", "--tag"),
    *("--python", "--project", "--directory", "--group", "--index-url", "--extra-index-url", "--requirement"),
)
_SPEC = re.compile(r"(?:npm:)?(?P<name>(@[\w.-]+/)?\w[\w.-]*) ?(\[[^\]]*\])?((@|===?)(?P<version>.+)|[<>~!].*)?")


@dataclass(frozen=True)
class ManagerUse:
    """One call of a package manager."""

    manager: str
    action: Intent
    words: tuple[str, ...]  # the packages that it installs or removes, or else what it runs. No flags
    place: Place = "project"
    launched: tuple[str, ...] = ()  # the command that it only starts: `tide up --fast` of `npx -y tide up --fast`
    fetched: tuple[str, ...] = ()  # packages that options name, as in `uvx --from tide-cli tide`

    @property
    def family(self) -> str:
        return _BY_PROGRAM[self.manager].family

    @property
    def installs(self) -> bool:
        return self.action == "install"

    def spec_of(self, package: str) -> str | None:
        """Return the word by which it installs or runs this package, if it does."""
        named = {"install": self.words, "run": (*self.fetched, *self.words[:1])}.get(self.action, ())
        return next((word for word in named if is_same_name(name_in(word), package)), None)


def use_of(command: Sequence[str]) -> ManagerUse | None:
    """Return what the words of one command ask of a package manager, or None if they call none."""
    row = _BY_PROGRAM.get(program_name(command[0])) if command else None
    if row is None:
        return None
    rest = list(command[1:])
    is_global = row.name == "pipx" or "-g" in rest or "--global" in rest
    if program_name(command[0]) == row.runner:
        return _launch(row, rest, "run")
    verb, rest = _verb(row, rest)
    if verb in ("global", "tool", "pip"):  # yarn global add, uv tool install, uv pip install
        is_global = verb != "pip"
        verb, rest = _verb(row, rest)
        verb = "tool-run" if is_global and verb == "run" else verb
    if verb in row.fetches.split():
        return _launch(row, rest, "run")
    if verb in row.launches.split():
        return _launch(row, rest, "project")
    words = plain_words(rest, _valued(row))
    if verb in ("create", "init") and words and row.family == "npm":
        return ManagerUse(row.name, "run", (_initializer(words[0]), *words[1:]), "run")
    action = _action(row, verb, only_asks=not _ASKING.isdisjoint(command))
    if action is None:  # `yarn tide` runs the program tide
        return ManagerUse(row.name, "run" if row.family == "npm" and verb else "other", (verb, *words))
    return ManagerUse(row.name, action, tuple(words), "global" if is_global and action != "run" else "project")


def is_installing(command_line: Sequence[str], family: str) -> bool:
    """Whether a process is a manager of this family at work on an install.

    Only its verb counts: an agent that npx has launched has its whole prompt among npm's arguments.
    """
    words = list(command_line)
    if " " in words[0] and not posixpath.isabs(words[0]):  # npm rewrites its title as one string
        words = " ".join(words).split()
    if words and program_name(words[0]) in ("node", "python"):
        words = after_options(words[1:], ())
    if not words:
        return False
    program = re.sub(r"(pkg|-cli|-[\d.]+)?(\.[cm]?js|\.exe)?$", "", posixpath.basename(words[0]))
    use = use_of([program, *words[1:]])
    return use is not None and use.family == family and use.action in ("install", "refresh")


def program_name(word: str) -> str:
    """Name a program without its folder, scope or version: `./bin/x`, `@acme/x@2` and `python3.12` are x, x, python."""
    name = posixpath.basename(word)
    name = name[:1] + name[1:].partition("@")[0]
    unversioned = name.rstrip("0123456789.")
    return unversioned if unversioned in ("python", "pip") else name


def plain_words(arguments: Sequence[str], valued: Sequence[str]) -> list[str]:
    """Return the arguments that are no options. The word after each of `valued` is left out along with it."""
    pairs = zip(("", *arguments), arguments, strict=False)
    return [word for previous, word in pairs if not (word.startswith("-") or word in valued or previous in valued)]


def after_options(arguments: Sequence[str], valued: Sequence[str]) -> list[str]:
    """Return the arguments from the first that is neither an option nor the value of one."""
    at = 0
    while at < len(arguments) and (arguments[at].startswith("-") or arguments[at] in valued):
        at += 2 if arguments[at] in valued else 1
    return list(arguments[at:])


def family_of(manager: str) -> str | None:
    """Return `npm` or `pypi` for a package manager, and None for any other program."""
    return next((family for family, managers in FAMILIES.items() if manager in managers), None)


def own_manager(family: str, has_file: Callable[[str], bool]) -> str:
    """Name the manager of this family that a project uses."""
    used = (row.name for row in MANAGERS if row.family == family and any(map(has_file, row.signs.split())))
    return next(used, FAMILIES[family][0])


def install_command(manager: str, package: str, has_file: Callable[[str], bool], *, is_global: bool) -> str:
    """Return the command that adds a package. A Python program is on PATH either way, in the project's environment."""
    if is_global:
        return f"npm install -g {package}" if family_of(manager) == "npm" else f"pip install {package}"
    if manager in ("npm", "pip"):
        return f"{manager} install {package}"
    if has_file("pnpm-workspace.yaml"):
        return f"pnpm add -w {package}"
    return f"{manager} add {package}"


def as_an_upgrade(manager: str, package: str) -> str:
    """Return what to ask a manager for, in a project that has an older version. The bare name would keep that."""
    return f"--upgrade {package}" if manager in ("pip", "uv") else f"{package}@latest"


def name_in(spec: str) -> str:
    """Return the package that `tide@2`, `tide[cli]==2` and `npm:tide` all name."""
    match = _SPEC.fullmatch(spec)
    return match["name"] if match else spec


def version_in(spec: str) -> str | None:
    """Return the version or tag that a spec pins."""
    match = _SPEC.fullmatch(spec)
    return match["version"] if match else None


def is_same_name(first: str, second: str) -> bool:
    """Whether two names are one to PyPI, which ignores case and takes `-`, `_` and `.` alike."""
    dashes = str.maketrans("_.", "--")
    return first.lower().translate(dashes) == second.lower().translate(dashes)


def _valued(row: Manager) -> tuple[str, ...]:
    return (*_VALUED, *row.valued.split())


def _verb(row: Manager, arguments: Sequence[str]) -> tuple[str, list[str]]:
    """Return the first word that is no option, and all that follows it."""
    verb, *rest = after_options(arguments, _valued(row)) or [""]
    return verb, rest


def _launch(row: Manager, arguments: Sequence[str], place: Place) -> ManagerUse:
    launched = after_options(arguments, _valued(row))
    options = [part for word in arguments[: len(arguments) - len(launched)] for part in _option_and_value(word)]
    naming = (*_NAME_A_PACKAGE, "-p") if row.family == "npm" else _NAME_A_PACKAGE
    fetched = tuple(value for option, value in pairwise(options) if option in naming)
    words = tuple(plain_words(launched, ()))
    return ManagerUse(row.name, "run", words, "run" if fetched else place, tuple(launched), fetched)


def _option_and_value(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]


def _action(row: Manager, verb: str, *, only_asks: bool) -> Intent | None:
    """Say what a manager's verb does. A mistyped install counts as one, or it could be passed over unseen."""
    if not verb:
        return "install" if row.name == "yarn" and not only_asks else None
    if verb in row.installs.split():
        return "install"
    for action, verbs in _VERBS.items():
        if verb in verbs.split():
            return action
    if row.name == "pip":
        return None if verb in _OTHER_VERBS_OF_PIP else "install"
    is_mistyped = not verb.startswith(("un", "re")) and get_close_matches(verb, ("install", "add"), cutoff=0.85)
    return "install" if is_mistyped else None


def _initializer(spec: str) -> str:
    """Name the package that `npm create` runs: create-tide for `tide`, @acme/create-tide for `@acme/tide`."""
    if not spec.startswith("@"):
        return f"create-{spec}"
    if "/" in spec:
        return spec.replace("/", "/create-", 1)
    scope, at, version = spec[1:].partition("@")
    return f"@{scope}/create{at}{version}"
