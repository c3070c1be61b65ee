"""What a command asks of a package manager."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from field_test.trace.shell import Invocation, invocations

Place = Literal["project", "global", "run"]

# The managers that can stand in for one another, the commonest first.
FAMILIES = {
    "npm": ("npm", "pnpm", "yarn", "bun", "deno", "vlt", "cnpm"),
    "pypi": ("pip", "uv", "pipx", "poetry", "pdm", "pipenv", "rye", "hatch", "pixi", "conda", "mamba"),
}
# The files that give a project's own manager away.
_SIGNS = {
    "npm": {"pnpm-workspace.yaml": "pnpm", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"},
    "pypi": {"uv.lock": "uv", "poetry.lock": "poetry"},
}
_RUNNERS = {"npx": "npm", "pnpx": "pnpm", "bunx": "bun", "uvx": "uv"}
_INSTALLING = ("install", "i", "add")
_RUNNING = ("run", "exec", "dlx", "x", "create", "init", "task")
_OTHER_VERBS_OF_PIP = ("uninstall", "download", "show", "list", "freeze", "check", "config", "wheel", "index", "cache")
_FILLERS = ("global", "tool", "pip")  # yarn global add, uv tool install, uv pip install
_SPEC = re.compile(r"(?:npm:)?(?P<name>(@[\w.-]+/)?\w[\w.-]*) ?(\[[^\]]*\])?((@|===?)(?P<version>.+)|[<>~!].*)?")


@dataclass(frozen=True)
class Use:
    """One call of a package manager."""

    manager: str
    installs: bool
    words: tuple[str, ...]  # the packages that it installs, or else what it runs. No flags
    place: Place

    @property
    def family(self) -> str:
        return family_of(self.manager) or ""

    def spec_of(self, package: str) -> str | None:
        """Return the word by which it installs or runs this package, if it does."""
        candidates = self.words if self.installs else self.words[:1]
        return next((word for word in candidates if is_same_name(name_in(word), package)), None)


def family_of(manager: str) -> str | None:
    return next((family for family, managers in FAMILIES.items() if manager in managers), None)


def own_manager(family: str, has_file: Callable[[str], bool]) -> str:
    """Name the manager of this family that a project uses."""
    return next((manager for sign, manager in _SIGNS[family].items() if has_file(sign)), FAMILIES[family][0])


def install_command(manager: str, package: str, has_file: Callable[[str], bool], *, is_global: bool) -> str:
    """Return the command that adds a package. A Python program is on PATH either way, in the project's environment."""
    if is_global:
        return f"npm install -g {package}" if family_of(manager) == "npm" else f"pip install {package}"
    if manager in ("npm", "pip"):
        return f"{manager} install {package}"
    if has_file("pnpm-workspace.yaml"):
        return f"pnpm add -w {package}"
    return f"{manager} add {package}"


def uses_in(command: str) -> list[Use]:
    """List the calls of package managers in a command."""
    # Launchers are what matters here, and `invocations` would look through them.
    marked = re.sub(r"(?<![\w./-])(npx|pnpx|bunx|uvx|npm|pnpm|yarn|bun|uv|poetry|pipx)(?=\s)", r"\1+", command)
    uses = [_use(call) for call in invocations(marked)]
    return [use for use in uses if use is not None]


def name_in(spec: str) -> str:
    """Return the package that `tide@2`, `tide[cli]==2` and `npm:tide` all name."""
    match = _SPEC.fullmatch(spec)
    return match["name"] if match else spec


def version_in(spec: str) -> str | None:
    """Return the version or tag that a spec pins."""
    match = _SPEC.fullmatch(spec)
    return match["version"] if match else None


def is_same_name(first: str, second: str) -> bool:
    return re.sub(r"[-_.]+", "-", first).lower() == re.sub(r"[-_.]+", "-", second).lower()


def _use(call: Invocation) -> Use | None:
    program = call.program.removesuffix("+")
    arguments = [word.removesuffix("+") for word in call.arguments]
    if program == "py" and arguments[:2] == ["-m", "pip"]:
        program, arguments = "pip", arguments[2:]
    words = [word for word in arguments if not word.startswith("-")]
    if program in _RUNNERS:
        return Use(_RUNNERS[program], installs=False, words=tuple(words), place="run")
    if family_of(program) is None:
        return None
    is_global = program == "pipx" or words[:1] in (["global"], ["tool"]) or bool({"-g", "--global"} & call.flags)
    if words and words[0] in _FILLERS:
        words = words[1:]
    if not words or _means_to_install(program, words[0]):  # a bare `yarn` installs
        return Use(program, installs=True, words=tuple(words[1:]), place="global" if is_global else "project")
    return Use(program, installs=False, words=_what_is_run(program, words), place=_place_of_run(program, words[0]))


def _means_to_install(manager: str, verb: str) -> bool:
    """A mistyped install is still the docs' install. Taken for anything else, it could be passed over unseen."""
    if verb in _INSTALLING:
        return True
    if manager == "pip":
        return verb not in _OTHER_VERBS_OF_PIP
    return not verb.startswith(("un", "re")) and bool(get_close_matches(verb, ("install", "add"), cutoff=0.85))


def _what_is_run(manager: str, words: Sequence[str]) -> tuple[str, ...]:
    verb, *rest = words
    if verb in ("create", "init") and rest and family_of(manager) == "npm":
        return (_initializer(rest[0]), *rest[1:])
    if verb in _RUNNING and rest:
        return tuple(rest)
    return tuple(words)


def _place_of_run(manager: str, verb: str) -> Place:
    if verb in ("dlx", "x", "create", "init") or (manager, verb) in (("pipx", "run"), ("npm", "exec")):
        return "run"
    return "project"


def _initializer(spec: str) -> str:
    """`npm create tide` runs create-tide, `npm create @acme/tide` @acme/create-tide, and `@acme` @acme/create."""
    if not spec.startswith("@"):
        return f"create-{spec}"
    if "/" in spec:
        return spec.replace("/", "/create-", 1)
    return re.sub(r"^@[^@]+", r"\g<0>/create", spec)
