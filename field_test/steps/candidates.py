"""Every command and every manual step in a doc, before any is chosen."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from field_test.docs import Block, Doc, Heading, Paragraph, WrittenCommand, commands_in
from field_test.reading import commands as looks
from field_test.reading import prose
from field_test.reading.managers import ManagerUse
from field_test.reading.mcp import ServerEntry, entries_in_block, entry_in_command
from field_test.reading.shell import is_valid, links, uses_in
from field_test.steps.step import Reader
from field_test.text import mentions

Form = Literal[
    "order",  # in a block, or after "Then run"
    "offer",  # inline code that a sentence speaks of running
    "mention",  # any other inline code
    "output",  # in a shell block that seems to show output, or a file's content
    "windows",  # in a block for PowerShell or cmd
    "server",  # an MCP server's config, or the command that registers one. Its text starts the server
    "edit",  # no command, but a sentence that asks for something to be done by hand
]


@dataclass(frozen=True, eq=False)
class Candidate:
    """A command or a sentence, and all that the docs say about it."""

    line: int
    text: str
    headings: tuple[Heading, ...]
    form: Form
    block: Block | None = None  # None in prose
    comment: str = ""
    sentence: str = ""  # around inline code
    shown: str = ""  # its output, in a transcript
    entry: ServerEntry | None = None  # of a server

    @cached_property
    def uses(self) -> list[ManagerUse]:
        return [] if self.form == "edit" else uses_in(self.text)

    @cached_property
    def leads(self) -> tuple[str, str]:
        """The sentence before its block, and the comment before it."""
        return prose.sentences(self.block.lead if self.block else "")[-1], prose.sentences(self.comment)[-1]

    @property
    def labels(self) -> list[str]:
        """The texts that may say whom it is for: its `leads`, its tab's title and its heading."""
        return [*self.leads, self.block.label if self.block else "", *(last.title for last in self.headings[-1:])]

    def is_led_by(self, kind: prose.Kind) -> bool:
        return any(prose.cue(lead, kind) for lead in self.leads)

    def installs(self, package: str) -> bool:
        return any(use.installs and use.spec_of(package) for use in self.uses)


def candidates_in(doc: Doc, reader: Reader) -> list[Candidate]:
    """List a doc's commands, and its sentences that ask for something, in the order of the text."""
    found: list[Candidate] = []
    for part, following in zip(doc.parts, (*doc.parts[1:], None), strict=False):
        if isinstance(part, Block):
            found += _in_block(part, reader)
        elif isinstance(part, Paragraph):
            found += _in_paragraph(part, following if isinstance(following, Block) else None, reader)
    return [_as_a_server(candidate, reader) for candidate in found]


def _as_a_server(candidate: Candidate, reader: Reader) -> Candidate:
    """Take `claude mcp add …` for the config that it writes, so that no client is needed, and none is run."""
    entry = entry_in_command(candidate.text) if candidate.form in ("order", "offer", "mention") else None
    if entry is None or calls_build(candidate.text, reader):
        return candidate
    return replace(candidate, text=entry.url or entry.as_line(), form="server", entry=entry)


def calls_build(command: str, reader: Reader) -> bool:
    """Whether a command runs a program or a file of the package or the skill. An install does not."""
    if reader.skill and f"{reader.skill}/" in command:
        return True
    if not reader.package:
        return False
    name = reader.package.rpartition("/")[2].lower()
    names = (*reader.programs, name, name.replace("-", "_"))
    for link in links(command):
        runs = [use for use in link.uses if use.action == "run"]
        called = [link.run.program, *(use.words[0] for use in runs if use.words)]  # `yarn tide` calls tide
        if any(word in names for word in called):
            return True
        is_interpreter = link.run.program in ("node", "python", "sh", "bash")
        if is_interpreter and mentions(" ".join(link.run.arguments[:2]), reader.package):
            return True
        if any(use.spec_of(reader.package) for use in runs):
            return True
    return False


def _in_block(block: Block, reader: Reader) -> Iterator[Candidate]:
    around = " ".join([block.text, block.lead, block.label, *(heading.title for heading in block.headings)])
    entries = entries_in_block(block.text) if "mcp" in around.lower() or "context_servers" in around else []
    for entry in entries:
        yield Candidate(block.line, entry.url or entry.as_line(), block.headings, "server", block, entry=entry)
    if entries:
        return
    lines = commands_in(block)
    commands = [command for command in lines if command.kind in ("typed", "unmarked", "windows")]
    form = _form_of(commands, block, reader)
    if form != "order" and prose.is_to_be_copied(block.lead, block.label):
        yield Candidate(block.line, prose.sentences(block.lead)[-1] or block.label, block.headings, "edit")
    shown = _shown_after(lines)
    for command in commands:
        if form in ("order", "windows") or _is_command(command.text, reader):
            output = "\n".join(shown.get(command.line, ()))
            yield Candidate(command.line, command.text, block.headings, form, block, command.comment, shown=output)


def _shown_after(lines: list[WrittenCommand]) -> dict[int, list[str]]:
    """Return the output that a transcript shows for each command, by the command's line."""
    shown: dict[int, list[str]] = {}
    last = 0
    for command in lines:
        if command.kind == "output":
            shown.setdefault(last, []).append(command.text)
        else:
            last = command.line
    return shown


def _form_of(commands: list[WrittenCommand], block: Block, reader: Reader) -> Form:
    """Decide what a block holds. Authors also mark output, and the content of a .env file, as shell."""
    if not commands:
        return "output"
    first = commands[0]
    if first.kind == "windows":
        return "windows"
    if all(looks.only_assigns(command.text) for command in commands):
        are_commands = ".env" not in f"{block.lead} {block.label}"
    elif prose.last_cue(block.lead, "output") or looks.looks_like_output(first.text):
        are_commands = any(uses_in(command.text) for command in commands)
    else:
        are_commands = first.kind == "typed" or _is_command(first.text, reader)
    return "order" if are_commands else "output"


def _is_command(text: str, reader: Reader) -> bool:
    if text.startswith(">") or not is_valid(text):  # Python's prompt, or code in another language
        return False
    return bool(entry_in_command(text)) or looks.starts_with_a_known_program(text) or calls_build(text, reader)


def _in_paragraph(paragraph: Paragraph, block: Block | None, reader: Reader) -> Iterator[Candidate]:
    commands = [span for span in paragraph.spans if " " in span.text and _is_command(span.text, reader)]
    is_about_its_block = block is not None and not prose.comes_before(paragraph.text, block.text)
    for sentence in [] if is_about_its_block else prose.sentences(paragraph.text):
        if prose.asks_for_an_edit(sentence) and not any(span.text in sentence for span in commands):
            yield Candidate(paragraph.line, sentence, paragraph.headings, "edit")
            break
    for span in commands:
        if block and span.text in block.text:  # "Run `tide up` like this:"
            continue
        form = prose.stance_on_code(span.before, span.after, is_numbered=paragraph.is_numbered)
        text = " ".join(span.text.removeprefix("$ ").split())
        yield Candidate(span.line, text, paragraph.headings, form, sentence=span.sentence)
