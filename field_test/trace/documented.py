"""The commands that docs give, and whether one that an agent ran is a copy of them."""

import glob
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache

from field_test.docs import WrittenCommand, all_commands, blanks_in, read_doc
from field_test.reading.prose import cue
from field_test.reading.shell import Invocation, Link, links
from field_test.trace.actions import is_install

_MARKS = "".join(map(chr, range(0xE000, 0xE020)))  # private characters, one for each blank of a line
_KINDS = ("typed", "unmarked", "bare", "inline")
_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun")
# Their exit code is an answer, or they only set the scene.
_NOT_JUDGED = frozenset("test [ [[ grep rg which command type diff cd echo printf export set true false exit".split())  # noqa: SIM905
# They change how an install is recorded or reported, and never whether it can be done.
_HARMLESS = (
    *("--save", "--dev", "--no-audit", "--no-fund", "--no-progress", "--no-input"),
    *("--quiet", "--silent", "--upgrade", "--loglevel", "--yes"),
)
_HARMLESS_LETTERS = "-DSEUwqy"


@dataclass(frozen=True)
class Documented:
    """One command on a line of a doc. In its words, a mark stands for each of its `blanks`."""

    path: str
    line: int
    link: Link
    blanks: tuple[str, ...]


@dataclass(frozen=True)
class Copy:
    """How an agent's command departs from the documented one that it follows."""

    changed: frozenset[str] = frozenset()  # the doc's own values that it replaced
    added: frozenset[str] = frozenset()  # flags
    filled: Mapping[str, str] = field(default_factory=dict)  # what it put in each blank


@dataclass
class _Shape:
    """A command, with the differences between package managers taken out."""

    program: str
    words: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)  # each flag, and the word after it


@lru_cache(maxsize=64)
def documented(path: str, text: str) -> list[Documented]:
    """List what a doc tells its reader to run. A probe is none of that, and neither is a mention in prose."""
    commands = [command for command in all_commands(read_doc(path, text)) if command.kind in _KINDS]
    found = [(command, given) for command in commands for given in _on_line(path, command)]
    shapes = [_shape(given.link.run) for _, given in found]
    return [given for command, given in found if command.kind != "inline" or _is_instruction(command, given, shapes)]


def _on_line(path: str, command: WrittenCommand) -> Iterator[Documented]:
    blanks = blanks_in(command.text)
    text = command.text
    for blank, mark in zip(blanks, _MARKS, strict=False):
        is_optional = blank.startswith(("[", ".", "…"))
        text = text.replace(blank, "" if is_optional else mark)
    chain = links(text)
    for position, link in enumerate(chain):
        writes_a_file = link.run.program in ("cat", "tee") and not link.run.arguments
        if link.run.program not in _NOT_JUDGED and not writes_a_file and not _is_probe(chain, position):
            yield Documented(path, command.line, link, tuple(blanks))


def _is_probe(chain: Sequence[Link], position: int) -> bool:
    """Whether a line is ready for this command to fail: it is a condition, or comes before `||`."""
    joint = next((link.then for link in chain[position:] if link.then in ("||", ";", "&")), ";")
    return chain[position].is_condition or joint == "||"


def _is_instruction(command: WrittenCommand, given: Documented, shapes: Sequence[_Shape]) -> bool:
    """Whether inline code is to be typed, and is no name for a command that the doc gives in full elsewhere."""
    lead = command.sentence.partition("`" + command.text)[0].rpartition(",")[2]
    if not given.link.run.arguments or cue(lead, "denial") or cue(lead, "gone"):
        return False
    shape = _shape(given.link.run)
    for other in shapes:
        begins_alike = other.program == shape.program and other.words[: len(shape.words)] == shape.words
        if begins_alike and other != shape and shape.options.keys() <= other.options.keys():
            return False
    return True


def copies_in(docs: Mapping[str, str], typed: Invocation) -> list[tuple[Documented, Copy]]:
    """Find the commands of these docs that this one is a copy of, the closest first."""
    every = [(given, _copy_of(given, typed)) for path, text in docs.items() for given in documented(path, text)]
    found = [(given, copy) for given, copy in every if copy]
    return sorted(found, key=lambda pair: (*distance(pair[1]), pair[0].link.run.program != typed.program))


def distance(copy: Copy) -> tuple[int, int]:
    """Count the flags that a copy adds, and the values that it has of its own."""
    return len(copy.added), len(copy.changed) + len(copy.filled)


def _copy_of(given: Documented, typed: Invocation) -> Copy | None:
    """Compare a command with a documented one. None if it is another command, or leaves some of that one out."""
    doc, own = _shape(given.link.run), _shape(typed)
    if not _is_same_path(doc.program, own.program):
        return None
    if len(doc.words) != len(own.words) or doc.options.keys() - own.options.keys():
        return None
    pairs = list(zip(doc.words, own.words, strict=True))
    if not all(_fits(word, value) or (cue(word, "sample") and doc.program != "install") for word, value in pairs):
        return None
    pairs += [(word, own.options[flag]) for flag, word in doc.options.items()]
    if any(bool(word) != bool(value) for word, value in pairs):
        return None
    return Copy(
        changed=frozenset(word for word, value in pairs if not _fits(word, value)),
        added=frozenset(own.options.keys() - doc.options.keys()),
        filled=dict(_values_of(given.blanks, pairs)),
    )


def _values_of(blanks: Sequence[str], pairs: Sequence[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Yield each blank with the value that stands in its place, where a word has no other blank."""
    for blank, mark in zip(blanks, _MARKS, strict=False):
        for word, value in pairs:
            before, found, after = word.partition(mark)
            if found and value.startswith(before) and value.endswith(after) and blank not in value:
                yield blank, value.removeprefix(before).removesuffix(after)


def _is_same_path(written: str, typed: str) -> bool:
    """Whether two words are the same. A skill names its files from its own folder, and an agent from the project's."""
    written = written.removeprefix("./")
    if not typed.endswith(f"/{written}"):
        return written == typed
    folder = typed.removesuffix(f"/{written}")
    is_the_skills = folder.split("/")[-2:-1] == ["skills"] or (folder.startswith("$") and "SKILL" in folder)
    return folder == "." or is_the_skills


def _fits(word: str, value: str) -> bool:
    """Whether a value is the doc's word, with anything for its blanks, and for its variables up to the next slash."""
    parts = [part.partition("$") for part in glob.escape(word).split("/")]
    pattern = "/".join(before + ("?*" if dollar else "") for before, dollar, _ in parts)
    return _is_same_path(word, value) or fnmatchcase(value, pattern.translate(dict.fromkeys(map(ord, _MARKS), "?*")))


def _shape(run: Invocation) -> _Shape:
    if is_install(run):
        return _install_shape(run)
    program, arguments = run.program, list(run.arguments)
    if program in _SCRIPT_RUNNERS and arguments:  # `npm run build`, `pnpm build` and `yarn tide` for `npx tide`
        if arguments[0] == "run" and arguments[1:]:
            del arguments[0]
        program = arguments.pop(0)
    shape = _Shape(program)
    flag = None
    for word in arguments:
        if word.startswith("-") and word[1:].removeprefix("-")[:1].isalpha():
            name, has_value, value = word.partition("=")
            shape.options[name] = value
            flag = None if has_value else name
        elif flag:
            shape.options[flag] = word
            flag = None
        elif word != "--":
            shape.words.append(word)
    return shape


def _install_shape(run: Invocation) -> _Shape:
    arguments = run.arguments[2:] if run.subcommand == "pip" else run.arguments[1:]
    packages = [word.removesuffix("@latest") for word in arguments if not word.startswith("-")]
    flags = [word for word in arguments if word.startswith("-") and word.strip(_HARMLESS_LETTERS)]
    flags = [flag for flag in flags if not flag.startswith(_HARMLESS)]
    return _Shape("install", sorted(packages), {flag.replace("--global", "-g"): "" for flag in flags})
