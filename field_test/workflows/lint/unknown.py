"""The rules unknown-command and unknown-flag: what the docs use, and the help does not know."""

from collections.abc import Iterator, Mapping, Sequence

from field_test.config.lint import LintRule
from field_test.reading.commands import PLACEHOLDER, leading_flags
from field_test.reading.help_page import FLAG, HelpPage, knows_flag
from field_test.reading.help_rows import columns, is_name, read_rows
from field_test.reading.prose import cue
from field_test.reading.shell import Invocation, invocations
from field_test.workflows.lint.help_tree import HelpTree, Node
from field_test.workflows.lint.records import LintFinding
from field_test.workflows.lint.shipped import Shipped
from field_test.workflows.lint.snippets import Snippet, is_named


class CommandLines:
    """Follows each command line of the docs down the help, and keeps what it meets on the way."""

    def __init__(self, shipped: Shipped, roots: Mapping[str, Node], tree: HelpTree) -> None:
        self._shipped = shipped
        self._roots = roots
        self._tree = tree
        self._flags_seen: set[str] = set()  # in any program's command line
        self._findings: dict[tuple[str, str, int], LintFinding] = {}
        self.used: set[str] = set()  # the titles of the commands that the docs run

    @property
    def findings(self) -> list[LintFinding]:
        """Those of the lines followed so far, each once."""
        return list(self._findings.values())

    @property
    def distinct_roots(self) -> list[Node]:
        """Each program once, however many names it has."""
        return list({root.title: root for root in self._roots.values()}.values())

    def follow(self, snippet: Snippet) -> None:
        """Check each call of the package's programs in a snippet."""
        for call in snippet.invocations():
            if not call.program.startswith("-"):
                self._flags_seen |= call.flags
            if call.program not in self._roots:
                call = _unlaunched(call)
            root = self._root_of(call)
            if root and root.lacks_help:
                self._look_in_the_code(root, call, snippet)
            elif root:
                self._descend(root, call.arguments, snippet)

    def lone_flags(self, snippets: Sequence[Snippet]) -> Iterator[LintFinding]:
        """Check the flags that stand alone, once every line has been followed.

        Such a flag is taken for the package's own, unless something says that it is another tool's.
        """
        nodes = [node for root in self.distinct_roots for node in root.walk()]
        if not nodes:
            return
        pages = [node.page for node in nodes if node.page]
        commands = [node for node in nodes if node.is_known or node.is_unread]
        for snippet in snippets:
            if not snippet.is_claim or self._names_another_tool(snippet.context):
                continue
            for flag in leading_flags(snippet.text):
                if not flag.startswith("--") or flag in self._flags_seen or _knows(pages, flag):
                    continue
                if self._may_be_in_missing_help(commands, flag, snippet):
                    continue
                message = f"the docs name {flag}, which no page of the help knows"
                line = snippet.line_of(flag)
                yield LintFinding(rule="unknown-flag", subject=flag, file=snippet.file, line=line, message=message)

    def _names_another_tool(self, sentence: str) -> bool:
        """Whether a sentence is about another tool. One that only launches the package's program does not count."""
        spans = sentence.split("`")
        launches = [span for span in spans[1::2] if any(self._root_of(_unlaunched(call)) for call in invocations(span))]
        return bool(cue("`".join(span for span in spans if span not in launches), "other-tool"))

    def _root_of(self, call: Invocation) -> Node | None:
        if call.program in self._roots:
            return self._roots[call.program]
        if self._shipped.is_run_by_name(call):
            return next(iter(self._roots.values()), None)
        return None

    def _look_in_the_code(self, root: Node, call: Invocation, snippet: Snippet) -> None:
        """For a program with no help, note as unchecked each command or flag that its code does not have."""
        if not snippet.is_claim:
            return
        words = sorted(call.flags - {"--help", "-h"})
        if call.subcommand and _may_be_command(call.subcommand):
            words.insert(0, call.subcommand)
        for word in words:
            if not self._shipped.mentions(word):
                self._tree.note_unchecked(
                    f"{word} in {snippet.file}: `{root.title}` gives no help, and its code has no such word. "
                    "To take the docs on trust, leave it out of lint.programs"
                )

    def _descend(self, node: Node, arguments: Sequence[str], snippet: Snippet) -> None:
        """Walk from a program to the command that its arguments name, and check their flags there."""
        flags: list[str] = []
        in_operands = False
        may_be_value = False  # of the flag before it
        for word in arguments:
            if word == "--" or node.is_unread:
                break
            if _is_flag(word):
                flags.append(word)
                may_be_value = "=" not in word and not any(word in page.switches for page in node.pages())
                continue
            entry = node.page.entry(word) if node.page and not in_operands else None
            if entry and entry.name == "help":
                return
            if entry:
                node = self._tree.child(node, entry.name)
                self.used.add(node.title)
            elif may_be_value:
                pass
            elif not in_operands and _needs_command(node):
                unlisted = self._unlisted_command(node, word, snippet)
                if unlisted is None:
                    return
                node = unlisted
            elif node.page and node.page.passes_on:
                break
            else:
                in_operands = True
            may_be_value = False
        if node.is_unread:
            return
        defaults = [node.children[entry.name] for entry in node.commands if entry.is_default]
        if in_operands or flags:
            self.used |= {default.title for default in defaults}
        self._check_flags(node, defaults, flags, snippet)

    def _check_flags(self, node: Node, defaults: Sequence[Node], flags: Sequence[str], snippet: Snippet) -> None:
        """Report each flag that is on no help page of the command, those above it or its default command."""
        if not snippet.is_claim:
            return
        commands = [node, *defaults]
        pages = [page for command in commands for page in command.pages()]
        for word in flags:
            flag = word.partition("=")[0]
            if not _knows(pages, word) and not self._may_be_in_missing_help(commands, flag, snippet):
                self._report("unknown-flag", node, flag, snippet)

    def _may_be_in_missing_help(self, commands: Sequence[Node], word: str, snippet: Snippet) -> bool:
        """Whether the help of one of these could not be had. The word is then noted as unchecked, and is no finding."""
        for command in commands:
            if command.failure:
                self._tree.note_unchecked(f"{word} in {snippet.file}: `{command.title} --help` {command.failure}")
                return True
        return any(command.is_unread for command in commands)  # which the tree has noted already

    def _unlisted_command(self, node: Node, word: str, snippet: Snippet) -> Node | None:
        """The hidden command or alias that a word names. If the program has none, report the word."""
        if not snippet.is_claim or not _may_be_command(word):
            return None
        child = self._tree.child(node, word)
        if child.is_unread:
            return child
        if child.page:
            # An alias that the list leaves out answers with the page of the command that it stands for.
            others = [other for other in node.children.values() if other is not child]
            twins = {other.title for other in others if other.page and other.page.text == child.page.text}
            self.used |= twins
            if twins or is_named(word, child.page.text):
                return child
        # A plain failure is how many programs refuse a word. A crash may be a hidden command's own.
        if child.failure == "crashed" and self._may_be_in_missing_help([child], word, snippet):
            return None
        # The page may list it in a layout that was not understood.
        if node.page and not any(columns(row.text)[0].lstrip("-*• ") == word for row in read_rows(node.page.text)):
            self._report("unknown-command", node, word, snippet)
        return None

    def _report(self, rule: LintRule, node: Node, word: str, snippet: Snippet) -> None:
        subject = f"{node.title} {word}"
        line = snippet.line_of(word)
        message = f"the docs use {word}, which `{node.title} --help` does not know"
        finding = LintFinding(rule=rule, subject=subject, file=snippet.file, line=line, message=message)
        self._findings[subject, snippet.file, line] = finding


def _is_flag(word: str) -> bool:
    """Whether a word is a flag. The quoted value in `--pip-args "--retries 10"` is not."""
    return bool(FLAG.match(word)) and " " not in word.partition("=")[0]


def _needs_command(node: Node) -> bool:
    """Whether the next plain word can only be a command."""
    return node.page is not None and bool(node.page.commands) and not node.page.takes_operands


def _may_be_command(word: str) -> bool:
    return word != "help" and is_name(word) and not cue(word, "not-a-command")


def _knows(pages: Sequence[HelpPage], word: str) -> bool:
    return PLACEHOLDER in word.partition("=")[0] or knows_flag(pages, word)


def _unlaunched(call: Invocation) -> Invocation:
    """Return `tide up` for `yarn tide up`: Yarn, pnpm and Bun run an installed program by its bare name."""
    if call.program in ("yarn", "pnpm", "bun") and call.arguments:
        return Invocation(call.arguments[0], call.arguments[1:])
    return call
