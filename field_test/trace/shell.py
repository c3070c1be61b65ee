"""Shell lines as the programs that they run."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

_HEREDOC = re.compile(r"""<<-?\s*(['"]?)(\w+)\1([^\n]*)\n.*?^\s*\2$""", re.DOTALL | re.MULTILINE)
_TOKEN = re.compile(
    r"""(?P<comment>(?<![^\s;&|(])\#[^\n]*)
      | (?P<redirect>\d*(?:&>>?|>>?&?|<<?<?&?))
      | (?P<separator>[;&|()\n]+)
      | (?P<word>(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\([^()]*\)|`[^`\n]*`|[^\s;&|()<>])+)""",
    re.VERBOSE | re.DOTALL,
)
_KEYWORDS = frozenset({"if", "then", "elif", "else", "while", "until", "do", "!", "{", "}", "fi", "done", "esac"})
_OPERATORS = ("&&", "||", "|", "&")
_SHELLS = frozenset({"sh", "bash", "zsh"})
_NPX_OPTIONS = ("-p", "--package")
_PYTHON_RUNNER_OPTIONS = ("--from", "--with", "--python", "--spec")
# What only launches the program that follows, with those of its options that take a value.
_LAUNCHERS: dict[tuple[str, ...], tuple[str, ...]] = {
    ("sudo",): (),
    ("env",): (),
    ("time",): (),
    ("nohup",): (),
    ("exec",): (),
    ("timeout",): (),
    ("npx",): _NPX_OPTIONS,
    ("bunx",): _NPX_OPTIONS,
    ("pnpx",): _NPX_OPTIONS,
    ("npm", "exec"): ("--package",),
    ("pnpm", "exec"): ("--package",),
    ("pnpm", "dlx"): ("--package",),
    ("yarn", "exec"): ("--package",),
    ("yarn", "dlx"): ("--package",),
    ("bun", "x"): ("--package",),
    ("uvx",): _PYTHON_RUNNER_OPTIONS,
    ("uv", "run"): _PYTHON_RUNNER_OPTIONS,
    ("poetry", "run"): _PYTHON_RUNNER_OPTIONS,
    ("pipx", "run"): _PYTHON_RUNNER_OPTIONS,
    ("python", "-m"): (),
}
_OPTION_OR_DURATION = re.compile(r"-|[\d.]+[smh]?$")


@dataclass(frozen=True)
class Invocation:
    """One run of a program.

    `cd app && CI=1 npx -y beacon setup` holds two: `cd app`, and `beacon setup` launched by `npx`.
    """

    program: str
    arguments: tuple[str, ...]
    launchers: tuple[str, ...] = ()

    @property
    def subcommand(self) -> str | None:
        """The first argument, if it is a plain word."""
        if self.arguments and re.fullmatch(r"[a-z][a-z:-]*", self.arguments[0]):
            return self.arguments[0]
        return None

    @property
    def flags(self) -> frozenset[str]:
        """The names of its options, without their values."""
        return frozenset(word.partition("=")[0] for word in self.arguments if re.match(r"--?[A-Za-z]", word))

    def __str__(self) -> str:
        return shlex.join((self.program, *self.arguments))


@dataclass(frozen=True)
class Link:
    """An invocation in its place in a line."""

    run: Invocation
    spelling: str  # the program as it was typed, with its folder and scope
    variables: frozenset[str] = frozenset()  # those that are assigned in front of it
    then: str = ";"  # what joins it to the next: `;`, `&`, `|`, `&&` or `||`
    is_condition: bool = False  # of an `if`, a `while` or an `until`, or after `!`


def invocations(line: str) -> list[Invocation]:
    """List the programs that a line runs, as written. Redirections, comments and here-documents are left out."""
    return [link.run for link in links(line)]


def links(line: str) -> list[Link]:
    """List the same, each with what decides whether it runs and whether its failure shows."""
    found: list[Link] = []
    is_condition = False
    for words, operator in _simple_commands(line):
        first = words[0] if words else ""
        if first in _KEYWORDS and first not in ("!", "{", "}"):
            is_condition = first in ("if", "elif", "while", "until")
        own = _unwrap(words, (), frozenset())
        for link in own:
            found.append(replace(link, is_condition=link.is_condition or is_condition or first == "!"))
        if found and (own or operator != ";"):
            found[-1] = replace(found[-1], then=operator)
    return found


def _simple_commands(line: str) -> Iterator[tuple[list[str], str]]:
    """Split a line at its operators, and each part into words. Each comes with the operator after it."""
    text = _HEREDOC.sub(r"\3", line).replace("\\\n", " ") + "\n"
    words: list[str] = []
    follows_redirect = False
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "separator":
            yield words, next((operator for operator in _OPERATORS if operator in token[0]), ";")
            words = []
        elif token.lastgroup == "word" and not follows_redirect:
            words.append(_unquoted(token[0]))
        follows_redirect = token.lastgroup == "redirect"


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:  # an unclosed quote
        return word


def _program(word: str) -> str:
    """Name a program without its folder, scope or version: `./bin/x`, `@acme/x@2` and `python3.12` are x, x, python."""
    name = re.sub(r"(?<=.)@.*", "", os.path.basename(word))
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", name)


def _unwrap(words: list[str], launchers: tuple[str, ...], variables: frozenset[str]) -> list[Link]:
    """Find what one simple command runs, behind keywords, assignments, launchers and `sh -c`."""
    while words and (words[0] in _KEYWORDS or re.match(r"\w+=", words[0])):
        if "=" in words[0]:
            variables |= {words[0].partition("=")[0]}
        words = words[1:]
    if not words or words[0] in ("for", "case"):
        return []
    program, arguments = _program(words[0]), words[1:]
    if program in _SHELLS and len(arguments) > 1 and re.fullmatch(r"-\w*c", arguments[0]):
        return links(arguments[1])
    for launcher in ((program, *arguments[:1]), (program,)):
        if launcher not in _LAUNCHERS:
            continue
        launched = _after_options(words[len(launcher) :], _LAUNCHERS[launcher])
        if launched:
            return _unwrap(launched, (*launchers, program), variables)
    return [Link(Invocation(program, tuple(arguments), launchers), words[0], variables)]


def _after_options(words: list[str], take_a_value: tuple[str, ...]) -> list[str]:
    while words and _OPTION_OR_DURATION.match(words[0]):
        if words[0] in take_a_value:
            words = words[1:]
        words = words[1:]
    return words
