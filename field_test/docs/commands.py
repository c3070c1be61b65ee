"""What a doc tells its reader to type, each command with its line."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from field_test.docs.parts import Block, Doc, Heading, Paragraph
from field_test.reading.managers import use_of
from field_test.reading.prompts import PROMPT, WINDOWS_PROMPT, prompt_of
from field_test.reading.shell import LONGEST_COMMAND, command_length

Kind = Literal[
    "typed",  # in a shell block, or after a prompt
    "unmarked",  # in a block that names no language, so it may be anything
    "windows",  # in a block for PowerShell or cmd
    "bare",  # a line of prose, as plain text has no other way to show a command
    "output",  # what a transcript shows between its commands
    "inline",  # inline code, in prose or in a prompt for an agent
    "configured",  # the `command` and `args` of an MCP server's config
]

_LANGUAGES: dict[Kind, str] = {
    "typed": "sh bash zsh ksh shell shellscript shell-script terminal command npm npx pnpm yarn bun package-install "
    "console sh-session bash-session shsession shell-session shellsession shell-console",
    "windows": "powershell pwsh ps ps1 cmd bat batch dos doscon",
    "unmarked": "text txt plain plaintext none fish csh",
}
_PROSE = ("prompt", "markdown", "md")
_CONFIGS = ("", "json", "jsonc", "json5", "toml", "yaml", "yml")

_STRING = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
_COMMAND_KEY = re.compile(rf"""\bcommand["']?\s*[:=]\s*(?:({_STRING}|[\w./-]+)|\[((?:{_STRING}|[\s,])*)\])""")
_ARGS_KEY = re.compile(rf"""\bargs["']?\s*[:=]\s*\[((?:{_STRING}|//[^\n]*\n|[\s,])*)\]""")


@dataclass(frozen=True)
class WrittenCommand:
    """One command, without its prompt. Its continuation lines and here-documents are part of it."""

    line: int
    text: str
    kind: Kind
    headings: tuple[Heading, ...] = ()
    sentence: str = ""  # around inline code
    comment: str = ""  # the comment just above it, which often says whom it is for


def all_commands(doc: Doc) -> list[WrittenCommand]:
    """List all in a doc that may be a command, in order. Output and inline code of any sort are included."""
    commands: list[WrittenCommand] = []
    for part in doc.parts:
        if isinstance(part, Block):
            commands += commands_in(part)
        elif isinstance(part, Paragraph):
            commands += _inline(part)
            commands += _in_plain_text(part)
        else:
            commands += _inline(Paragraph(part.line, part.markup, headings=part.headings))
    return commands


def commands_in(block: Block) -> list[WrittenCommand]:
    """List the commands of a block. A block of source code has none."""
    if block.language in _PROSE:
        return list(_inline(Paragraph(block.line, block.text, headings=block.headings)))
    if block.language in _CONFIGS:
        configured = list(_configured(block))
        if configured:
            return configured
    kind = _kind_of(block.language)
    if kind is None:
        return []
    return list(_lines(block, kind))


def _kind_of(language: str) -> Kind | None:
    """Say what a line with no prompt is, in a block that has no prompts."""
    if not language:
        return "unmarked"
    return next((kind for kind, languages in _LANGUAGES.items() if language in languages.split()), None)


def _inline(paragraph: Paragraph) -> Iterator[WrittenCommand]:
    for span in paragraph.spans:
        yield WrittenCommand(span.line, span.text.removeprefix("$ "), "inline", paragraph.headings, span.sentence)


def _in_plain_text(paragraph: Paragraph) -> Iterator[WrittenCommand]:
    """Take the lines of a paragraph that have a prompt, or else all of them if it has no markup for code."""
    block = Block(paragraph.line, paragraph.text, headings=paragraph.headings)
    if any(line.lstrip().startswith("$ ") for line in paragraph.text.split("\n")):
        yield from _lines(block, "typed")
    elif "`" not in paragraph.text and paragraph.text[:1].islower():
        yield from _lines(block, "bare")


def _lines(block: Block, kind: Kind) -> Iterator[WrittenCommand]:
    """Split a block into its commands. Where some lines have a prompt, the others are output."""
    lines = block.text.replace("\u00a0", " ").split("\n")
    prompt = prompt_of(lines)
    if prompt is WINDOWS_PROMPT:
        kind = "windows"
    elif prompt is PROMPT and kind == "unmarked":
        kind = "typed"
    continued = [_without_second_prompt(line) for line in lines] if prompt else lines
    comment = ""
    at = 0
    while at < len(lines):
        line = lines[at].strip()
        prompted = prompt.match(lines[at]) if prompt else None
        if prompted:
            line = lines[at][prompted.end() :]
        length = 1
        if line.startswith(("#", "// ")):
            comment = line.lstrip("#/ ")
        elif line and prompt and not prompted:
            yield WrittenCommand(block.line + at, line, "output", block.headings)
        elif line:
            onward = [line, *continued[at + 1 : at + LONGEST_COMMAND]]
            length = command_length(onward)
            text = _as_typed("\n".join(onward[:length]), block.language)
            yield WrittenCommand(block.line + at, text, kind, block.headings, comment=comment)
            comment = ""
        at += length


def _without_second_prompt(line: str) -> str:
    """Drop the `> ` with which a transcript shows the further lines of a command."""
    return line.lstrip()[2:] if line.split()[:1] == [">"] else line


def _as_typed(text: str, language: str) -> str:
    """Return what a reader would type. Bare names in a `package-install` block stand for `npm install NAMES`."""
    if language == "package-install" and not use_of(text.split()):
        return f"npm install {text}"
    return text.rstrip()


def _configured(block: Block) -> Iterator[WrittenCommand]:
    """Find each `command` that has `args`, or is itself a list, with the line of each word.

    This is for reading only, so it also takes YAML, and fragments that no parser would. A server that is to be started
    needs its name and variables too, and comes from `reading.mcp.entries_in_block`.
    """
    for command in _COMMAND_KEY.finditer(block.text):
        start = command.start()
        if command[2] is not None:
            words = _strings(command[2])
        else:
            arguments = _ARGS_KEY.search(block.text, *_table_around(block.text, start))
            if arguments is None:
                continue
            words = [command[1].strip("\"'"), *_strings(arguments[1])]
            start = arguments.start()
        # A line break stays one, so that each word keeps its line.
        text = " ".join(word if word == "\\\n" else shlex.quote(word) for word in words)
        yield WrittenCommand(block.line + block.text.count("\n", 0, start), text, "configured", block.headings)


def _table_around(text: str, position: int) -> tuple[int, int]:
    """Return the stretch in which a key's siblings are: from the start of its table to the next `command`."""
    start = max(text.rfind("{", 0, position), text.rfind("\n[", 0, position), 0)
    if _COMMAND_KEY.search(text, start, position):
        start = position
    following = _COMMAND_KEY.search(text, position + 1)
    return start, following.start() if following else len(text)


def _strings(items: str) -> list[str]:
    """Return the strings of a list, with a continuation for each line break between them."""
    words = []
    for item in re.findall(rf"{_STRING}|//[^\n]*|\n", items.rstrip()):
        if item == "\n":
            words.append("\\\n")
        elif not item.startswith("//"):
            words.append(item[1:-1])
    return words
