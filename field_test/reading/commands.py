"""What the look of a line in a doc suggests: that it is a command at all, a synopsis, or for another system."""

import re

from field_test.reading.help_page import FLAG
from field_test.reading.managers import family_of
from field_test.reading.shell import Link, links

# A block that names no language holds commands if it starts with one of these, a package manager, or the package.
_COMMON = "cd mkdir touch cp mv cat echo export source node python git curl wget make sh bash docker brew apt apt-get"
# These get a package from somewhere else than its registry, so never the build under test.
_OTHER_MANAGERS = (
    "brew port apt apt-get dnf yum zypper apk pkg snap flatpak choco scoop winget conda mamba pixi cargo go mise "
    "pacman yay nix nix-env nix-shell emerge docker"
)
_GETTING = frozenset({"install", "add", "tap", "use", "global", "run", "pull", "-S", "-i", "-iA", "-p"})
_OUTPUT = re.compile(r"[A-Z][a-z]+[ :]|[^\x00-\x7f]|[{\[]\s*[\"{]")
_SYNOPSIS = re.compile(r"(?i)[\[<](options?|flags?|arg(ument)?s?|command)(\.\.\.)?[\]>]|\[--?\w")
PLACEHOLDER = "PLACEHOLDER"
_SLOT = re.compile(r"<\w[^<>\n]*(?<! )>|\{[\w,| -]+\}|\[\w[^\[\]\n]*\]")  # <name>, {a,b} or [file]
_OPTIONAL_FLAGS = re.compile(r"\[(-[^\[\]\n]*)\]")  # [-q|--quiet]
_WINDOWS = re.compile(r"(?i)set \w+=|powershell |py -|\S*\\(scripts\\)?activate|\S+\.(cmd|bat|exe|ps1)( |$)")
_NEEDLESS = re.compile(r"^sudo (?:-\w+ )*(?=(?:npm|pnpm|yarn|pip3?|python3?) )|(\bpip3? install\b[^\n;&|]*?) --user\b")


def starts_with_a_known_program(line: str) -> bool:
    """Whether a line begins with a package manager, a launcher or a common tool."""
    first = _own_links(line)[:1]
    return any(link.run.launchers or link.uses or link.run.program in _COMMON.split() for link in first)


def looks_like_output(line: str) -> bool:
    """Whether a line begins as a sentence, a symbol or JSON does."""
    return bool(_OUTPUT.match(line))


def only_assigns(line: str) -> bool:
    """Whether a line is `NAME=value`, as in a .env file."""
    name, equals, _ = line.partition("=")
    return bool(equals) and name.isidentifier() and name.isupper() and not links(line)


def is_synopsis(line: str) -> bool:
    """Whether a line shows the form of a command, as `tide <command> [options]` does."""
    return bool(_SYNOPSIS.search(line))


def is_synopsis_of(name: str, text: str) -> bool:
    """Whether a text is a command's name, alone or before its options, its operands, an alias or a summary."""
    text = text.lstrip()
    rest = text.removeprefix(name)
    if not text.startswith(name) or rest[:1] not in ("", " ", "|", ","):
        return False
    return not rest.startswith(" ") or rest[1:2] in " -<[" or rest[1:2].isupper()


def as_typed(synopsis: str) -> str:
    """Turn a synopsis into a shell line: `[-q|--port <number>]` becomes `-q --port PLACEHOLDER`."""
    return _OPTIONAL_FLAGS.sub(lambda match: match[1].replace("|", " "), _SLOT.sub(PLACEHOLDER, synopsis))


def leading_flags(text: str) -> list[str]:
    """List the flags that a text starts with: both of `-s, --site <name>`, as in a table of options."""
    flags = []
    for word in text.translate(str.maketrans(",|/", "   ")).split():
        flag = FLAG.match(word)
        flags += [flag[0]] if flag else []
        if flag is None or flag[0] != word:
            break
    return flags


def is_for_an_agents_prompt(line: str) -> bool:
    """Whether a line is a slash command, such as `/plugin install tide`. No program lies directly in `/`."""
    first = line.partition(" ")[0]
    return first.startswith("/") and first.count("/") == 1


def is_windows_command(line: str) -> bool:
    return bool(_WINDOWS.match(line))


def activates_an_environment(line: str) -> bool:
    """Whether a line begins with `source .venv/bin/activate` or the like."""
    runs = [link.run for link in links(line)]
    return len(runs) == 1 and runs[0].program in ("source", ".") and "".join(runs[0].arguments).endswith("/activate")


def uses_another_channel(line: str) -> bool:
    """Whether a line gets something by Homebrew or its like, from a git repository, or by `curl … | sh`."""
    chain = links(line)
    programs = {link.run.program for link in chain}
    if programs & {"curl", "wget"} and programs & {"sh", "bash", "zsh"}:
        return True
    for run in (link.run for link in chain):
        if run.program in _OTHER_MANAGERS.split() and _GETTING.intersection(run.arguments):
            return True
        if (run.program, run.subcommand) == ("git", "clone"):
            return True
    return any("git+" in word or word.startswith("github:") for link in chain for word in link.words)


def fetches_afresh(line: str) -> bool:
    """Whether a launcher is meant to get its package itself. A plain `npx tide` may come after an install."""
    words = {word for link in links(line) for word in link.words}
    return "@latest" in line or not words.isdisjoint(("-y", "--yes")) or words.isdisjoint(("npx", "bunx", "exec"))


def installs_a_checkout(line: str) -> bool:
    """Whether a line is `pip install -e .` or the like, which is for those who have the package's own source."""
    for link in links(line):
        if link.run.arguments[:2] in (("setup.py", "install"), ("setup.py", "develop")):
            return True
        wanted = [word for use in link.uses if use.installs and family_of(use.manager) == "pypi" for word in use.words]
        if any(word.partition("[")[0] == "." for word in wanted):
            return True
    return False


def only_cleans_up(line: str) -> bool:
    """Whether a line does no more than remove files, packages or a cache, and say so."""
    for link in links(line):
        removes = any(use.action == "remove" or use.words[:1] == ("cache",) for use in link.uses)
        only_says = link.run.program == "echo" and not link.writes
        if not removes and not only_says and link.run.program not in ("rm", "rmdir", "cd", "true"):
            return False
    return True


def without_needless_words(line: str) -> str:
    """Drop `sudo` and `--user` from an install: a project here has its own prefix and virtual environment."""
    return _NEEDLESS.sub(r"\1", line)


def _own_links(line: str) -> list[Link]:
    return [link for link in links(line) if not link.is_substituted]
