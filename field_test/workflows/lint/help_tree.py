"""Asking a program for the help of each of its commands."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from field_test.sandbox.process import Captured
from field_test.text import digest, last_lines, slug
from field_test.workflows.lint.help_page import FLAG, Page, parse_page, plain
from field_test.workflows.lint.shipped import Program

HELP_SECONDS = 30
MOST_PAGES = 400
_REFUSAL = re.compile(
    r"(?im)^.{0,60}\b((unknown|unrecogni[sz]ed|invalid|no such|unsupported) (sub)?(command|choice)"
    r"|is not a (\S+ ){0,2}command|command \S+ not found)"
)
_CRASH = re.compile(r"(?m)^Traceback \(most recent|^\s+at .*:\d+:\d+\)?$")


@dataclass
class Node:
    """A program, or one of its commands. With no `page`, it has no help of its own."""

    program: Program
    words: tuple[str, ...]
    parent: "Node | None"
    page: Page | None = None
    is_unread: bool = False  # asking failed, so nothing may be concluded about it
    has_crashed: bool = False  # this matters only if the docs give it a flag that no page above knows
    children: dict[str, "Node"] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return " ".join((self.program.name, *self.words))

    @property
    def file(self) -> str:
        """Where its page is stored."""
        is_plain = re.fullmatch(r"[a-z0-9 ]{1,32}", self.title)
        return f"help/{slug(self.title)}{'' if is_plain else '-' + digest(self.title)[:6]}.txt"

    def pages(self) -> list[Page]:
        """Its own, and those above it."""
        return [*filter(None, [self.page]), *(self.parent.pages() if self.parent else ())]

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children.values():
            yield from child.walk()


class HelpTree:
    def __init__(self, ask: Callable[[Program, tuple[str, ...]], Captured]) -> None:
        self._ask, self._asked = ask, 0
        self.pages: dict[str, str] = {}
        self.unchecked: list[str] = []

    def root(self, program: Program) -> Node:
        node = Node(program, (), None)
        self._read(node)
        return node

    def child(self, node: Node, word: str) -> Node:
        """Also for a word that the help does not list: a hidden command or an alias still has a page."""
        if word not in node.children:
            node.children[word] = Node(node.program, (*node.words, word), node)
            self._read(node.children[word])
        return node.children[word]

    def _give_up(self, node: Node, why: str) -> None:
        node.is_unread = True
        if why not in self.unchecked:
            self.unchecked.append(why)

    def _further_help(self, node: Node, text: str) -> str:
        """A short page may send its reader on for the rest of the flags: `tool --help options`, `--help-all`."""
        topics = re.findall(rf"(?m){re.escape(node.title)} (--help [a-z]+)[`'\".]*$|(--help[-=]all)\b", text)
        more = ""
        for words in list(dict.fromkeys("".join(topic) for topic in topics))[:5]:
            answer = self._ask(node.program, (*node.words, *words.split()))
            if answer.exit_code is None:
                self._give_up(node, f"`{node.title} {words}` did not finish in {HELP_SECONDS} s")
            more += f"\n{plain(answer.both)}"
        return more

    def _read(self, node: Node) -> None:
        self._asked += 1
        if self._asked > MOST_PAGES:
            return self._give_up(node, f"the commands beyond the limit of {MOST_PAGES} help pages")
        answer, asked = self._ask(node.program, (*node.words, "--help")), f"`{node.title} --help`"
        if answer.exit_code is None:
            return self._give_up(node, f"{asked} did not finish in {HELP_SECONDS} s")
        text = plain(answer.out if _is_help(answer.out, answer.exit_code) else answer.both)
        complaints = answer.both if answer.exit_code else answer.err + "\n" + text.partition("\n")[0]
        is_refused = node.parent is not None and _REFUSAL.search(complaints)
        if is_refused or not _is_help(text, answer.exit_code):
            node.has_crashed = not is_refused and bool(_CRASH.search(answer.both))
            if node.parent is None:
                hint = "If it has none, leave it out of lint.programs"
                self._give_up(node, f"{asked} exited {answer.exit_code} with no help. {hint}\n{last_lines(text, 5)}")
            return None
        page = parse_page(text, (node.program.name, *node.words))
        if any(_repeats(page, above) for above in node.pages()):
            return None
        more = self._further_help(node, text)
        page = replace(page, flags=page.flags | parse_page(more, ()).flags) if more else page
        node.page, self.pages[node.file] = page, text + more
        if node.parent is None and page.wants_command and not page.commands and not page.passes_on:
            self.unchecked.append(f"{asked} asks for a command, but lint finds no list of them in it")
        for entry in page.commands:
            if entry.name != "help":
                self.child(node, entry.name)
        if not any(child.page for child in node.children.values()):  # a guess holds only if help follows it
            node.page = replace(page, commands=tuple(entry for entry in page.commands if not entry.is_guess))
        return None


def _is_help(text: str, exit_code: int) -> bool:
    if exit_code:  # some programs exit 1 or 2 after their help
        is_titled = re.search(r"(?im)^\W*(usage|commands|options)\b", text)
        return bool(is_titled) and not _CRASH.search(text)
    return bool(re.search(r"(?i)\b(usage|commands|options)\b|(?m:^ +\S.*  \S)", text) or FLAG.search(text))


def _repeats(page: Page, above: Page) -> bool:
    """Many programs answer any word with the page above, some after a complaint."""
    ours, theirs = ([(entry.name, entry.summary) for entry in one.commands] for one in (page, above))
    return above.text in page.text or (len(ours) > 1 and ours == theirs and any(summary for _, summary in ours))
