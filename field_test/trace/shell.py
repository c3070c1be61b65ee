"""Shell lines as the programs that they run."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

_HEREDOC = re.compile(r"""<<-?\s*(['"]?)(\w+)\1([^\n]*)\n.*?^\s*\2$""", re.DOTALL | re.MULTILINE)
_TOKEN = re.compile(
    r"""(?P<comment>(?<![^\s;&|(])\#[^\n]*)
      | (?P<redirect>\d*(?:&>>?|>>?&?|<<?<?&?))
      | (?P<separator>[;&|()\n]+)
      | (?P<word>(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\([^()]*\)|[^\s;&|()<>])+)""",
    re.VERBOSE | re.DOTALL,
)
_KEYWORDS = frozenset({"if", "then", "elif", "else", "while", "until", "do", "!", "{", "}", "fi", "done", "esac"})
# What only launches the program that follows, with those of its options that take a value.
_LAUNCHERS: dict[tuple[str, ...], tuple[str, ...]] = {
    **{(name,): () for name in ("sudo", "env", "time", "nohup", "exec", "timeout")},
    **{(name,): ("-p", "--package") for name in ("npx", "bunx", "pnpx")},
    **dict.fromkeys(
        (("npm", "exec"), ("pnpm", "exec"), ("pnpm", "dlx"), ("yarn", "exec"), ("yarn", "dlx"), ("bun", "x")),
        ("--package",),
    ),
    **dict.fromkeys(
        (("uvx",), ("uv", "run"), ("poetry", "run"), ("pipx", "run")), ("--from", "--with", "--python", "--spec")
    ),
    ("python", "-m"): (),
}


@dataclass(frozen=True)
class Invocation:
    """`cd app && CI=1 npx -y beacon setup` holds two: `cd app`, and `beacon setup` launched by `npx`."""

    program: str
    arguments: tuple[str, ...]
    launchers: tuple[str, ...] = ()

    @property
    def subcommand(self) -> str | None:
        first = self.arguments[0] if self.arguments else ""
        return first if re.fullmatch(r"[a-z][a-z:-]*", first) else None

    @property
    def flags(self) -> frozenset[str]:
        return frozenset(word.partition("=")[0] for word in self.arguments if re.match(r"--?[A-Za-z]", word))

    def __str__(self) -> str:
        return shlex.join((self.program, *self.arguments))


def invocations(line: str) -> list[Invocation]:
    """In the order written. Redirections, comments and here-documents are left out."""
    return [found for words in _simple_commands(line) for found in _unwrap(words, ())]


def _simple_commands(line: str) -> Iterator[list[str]]:
    words: list[str] = []
    is_target = False
    for token in _TOKEN.finditer(_HEREDOC.sub(r"\3", line).replace("\\\n", " ") + "\n"):
        if token.lastgroup == "separator":
            yield words
            words = []
        elif token.lastgroup == "word" and not is_target:
            try:
                words.append(" ".join(shlex.split(token[0])))
            except ValueError:  # an unclosed quote
                words.append(token[0])
        is_target = token.lastgroup == "redirect"


def _program(word: str) -> str:
    """Without its folder, its scope or its version: `./bin/x`, `@acme/x@2` and `python3.12` are x, x and python."""
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", re.sub(r"(?<=.)@.*", "", os.path.basename(word)))


def _unwrap(words: list[str], launchers: tuple[str, ...]) -> Iterator[Invocation]:
    while words and (words[0] in _KEYWORDS or re.match(r"\w+=", words[0])):
        words = words[1:]
    if not words or words[0] in ("for", "case"):
        return
    program, arguments = _program(words[0]), words[1:]
    if program in ("sh", "bash", "zsh") and len(arguments) > 1 and re.fullmatch(r"-\w*c", arguments[0]):
        yield from invocations(arguments[1])
        return
    for key in ((program, *arguments[:1]), (program,)):
        if key in _LAUNCHERS:
            rest = words[len(key) :]
            while rest and re.match(r"-|[\d.]+[smh]?$", rest[0]):
                rest = rest[2 if rest[0] in _LAUNCHERS[key] else 1 :]
            if rest:
                yield from _unwrap(rest, (*launchers, program))
                return
    yield Invocation(program, tuple(arguments), launchers)
