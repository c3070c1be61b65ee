"""How sure it is that the build lacks a command or flag that its help does not list.

Help may hide a flag, and a program may hand one on to another. `lint` reports them all, as an agent would wonder at
them all. `check` fails only on a word that the program, when it is tried, takes as it takes nonsense.
"""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Literal

from field_test import ecosystems
from field_test.docs import is_readme
from field_test.ecosystems.protocol import Executable
from field_test.reading.commands import leading_flags
from field_test.reading.prose import cue
from field_test.reading.symptoms import refusal
from field_test.sandbox.process import Captured
from field_test.workflows.lint.help_tree import Node
from field_test.workflows.lint.records import LintFinding
from field_test.workflows.lint.shipped import Shipped
from field_test.workflows.lint.snippets import LintedDocs

Certainty = Literal["lacking", "doubtful", "hidden"]
Try = Callable[[Executable, tuple[str, ...]], Captured]

_NONSENSE = "zqxvk"
_NEARBY = 12  # lines
_A_SLIP = 0.88  # as alike as a word is to itself with one letter more


class Witnesses:
    """The program, its code and the docs. With no `attempt`, the program is not run."""

    def __init__(self, shipped: Shipped, docs: LintedDocs, nodes: Sequence[Node], attempt: Try | None) -> None:
        self._shipped = shipped
        self._docs = docs
        self._nodes = {node.title: node for node in nodes}
        self._attempt = attempt

    def certainty(self, finding: LintFinding) -> Certainty:
        """Weigh a finding of `unknown-flag` or `unknown-command`."""
        title, _, word = finding.subject.rpartition(" ")
        node = self._nodes.get(title)
        if node is None:
            return self._of_a_lone_flag(word, finding)
        answer = self._tried(node, word)
        if answer == "refused":
            return "doubtful" if cue(self._lines_around(finding, after=0), "add-on") else "lacking"
        if answer == "known" or self._shipped.mentions(word) or self._may_be_abbreviated(word):
            return "hidden"
        hands_on = any(page.takes_operands or page.passes_on for page in node.pages()[:1])
        if answer == "ignored" and self._code_has_what_help_lists() and (not hands_on or self._is_misspelt(word)):
            return "lacking"
        return "doubtful"

    def _of_a_lone_flag(self, flag: str, finding: LintFinding) -> Certainty:
        """Rate a flag that has no command.

        In a sentence it may be any tool's; in a list of options it is the package's.
        """
        if self._shipped.mentions(flag):
            return "hidden"
        rows = self._lines_around(finding, after=_NEARBY).replace("`", " ").split("\n")
        entries = {entry for row in rows for entry in leading_flags(row.lstrip("#|*+ ").removeprefix("- "))}
        is_among_options = flag in entries and bool(entries & self._listed())
        if not self._code_has_what_help_lists() or not (is_among_options or self._is_misspelt(flag)):
            return "hidden" if is_readme(finding.file) else "doubtful"
        answers = {self._tried(node, flag) for node in self._nodes.values() if node.parent is None}
        if "known" in answers:
            return "hidden"
        return "doubtful" if None in answers else "lacking"

    def _tried(self, node: Node, word: str) -> Literal["known", "refused", "ignored"] | None:
        """Run a command with the word, and with nonsense in its place. None if the two answers show nothing."""
        attempt = self._attempt
        if attempt is None:
            return None
        nonsense = f"--{_NONSENSE}" if word.startswith("-") else _NONSENSE
        answer, other = (attempt(node.program, (*node.words, last)) for last in (word, nonsense))
        if answer.exit_code == 0:
            return "ignored" if other.exit_code == 0 else "known"
        if answer.exit_code is None or answer.exit_code != other.exit_code:
            return None
        if refusal(other.both, nonsense):
            return "refused" if refusal(answer.both, word) else "known"
        if answer.both != other.both.replace(nonsense, word).replace(_NONSENSE, word.lstrip("-")):
            return None
        if _NONSENSE in other.both:  # the same complaint, in whatever language
            return "refused"
        # Neither is named, so both may fail for another cause, or the word for want of a value.
        plain, valued = (attempt(node.program, (*node.words, *more)) for more in ((), (word, "1")))
        is_quoted = any(f"{quote}{word}" in text for text in self._shipped.code.values() for quote in "\"'`")
        is_the_cause = plain.exit_code == 0 and valued.exit_code != 0
        return "refused" if is_the_cause and not is_quoted and self._code_has_what_help_lists() else None

    def _lines_around(self, finding: LintFinding, *, after: int) -> str:
        lines = self._docs.texts[finding.file].split("\n")
        return "\n".join(lines[max(0, finding.line - _NEARBY) : finding.line + after])

    def _listed(self) -> set[str]:
        pages = [node.page for node in self._nodes.values() if node.page]
        flags = {flag for page in pages for flag in page.flags if flag.startswith("--")}
        return flags | {entry.name for page in pages for entry in page.commands}

    def _may_be_abbreviated(self, word: str) -> bool:
        """Whether it may be short for a long flag, as argparse takes `--verb` for `--verbose`."""
        is_a_start = word.startswith("--") and any(listed.startswith(word) for listed in self._listed())
        return is_a_start and ecosystems.ecosystem(self._shipped.ecosystem).abbreviates_flags

    def _is_misspelt(self, word: str) -> bool:
        listed = [other.lstrip("-") for other in self._listed()]
        return bool(get_close_matches(word.lstrip("-"), listed, cutoff=_A_SLIP))

    def _code_has_what_help_lists(self) -> bool:
        """Whether the options are in the shipped code.

        If they are in a binary or a dependency, its silence says nothing.
        """
        listed = sorted(self._listed() - {"--help", "--version", "help"})[:20]
        return sum(map(self._shipped.mentions, listed)) >= 0.8 * len(listed) and not self._shipped.compiled
