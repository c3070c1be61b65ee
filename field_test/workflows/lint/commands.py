"""The docs' commands and flags against the help's, in both directions."""

import re
from collections.abc import Iterator, Mapping, Sequence

from field_test.records.lint import Finding, Rule
from field_test.trace.shell import Invocation
from field_test.workflows.lint.docs import PLACEHOLDER, Docs, Snippet
from field_test.workflows.lint.help_page import FLAG, NAME, Entry, Page
from field_test.workflows.lint.help_tree import HelpTree, Node
from field_test.workflows.lint.shipped import Program, Shipped, language, line_at

_HARMLESS = frozenset({"help", "version"})
# After a program's name these begin a sentence or a line of its output, not a command.
_PROSE = re.compile(r"is|are|was|has|will|can|does|and|or|the|to|for|with|in|on|[a-z]{4,}ed|v\d.*|.*\..*")
_OTHER_TOOLS = re.compile(
    r"(?i)\b(npm|npx|pnpm|yarn|bun|node|pip|pipx|uv|uvx|poetry|python3?|git|docker|curl)\b(?![.-]\w)"
)


def check_commands(shipped: Shipped, docs: Docs, programs: Sequence[Program], tree: HelpTree) -> list[Finding]:
    findings: list[Finding] = []
    roots: dict[str, Node] = {}
    for target in dict.fromkeys(program.target for program in shipped.programs):
        twins = [program for program in shipped.programs if program.target == target]
        named = [program for program in twins if _is_named(program.name, docs.text)]
        if not named and not (len(shipped.programs) == len(twins) and _is_launched(shipped, docs)):
            message = "the package installs this program, and the docs never name it"
            findings.append(_finding("undocumented-command", twins[0].name, twins[0].file, twins[0].line, message))
        elif asked := [program for program in (*named, *twins) if program in programs]:
            roots |= dict.fromkeys((program.name for program in twins), tree.root(asked[0]))
    reading = _Reading(shipped, roots, tree)
    for snippet in docs.snippets:
        reading.follow(snippet)
    distinct = list({root.title: root for root in roots.values()}.values())
    findings += reading.findings.values()
    if len(roots) == len(shipped.programs) or len(programs) == len(shipped.programs):
        findings += _lone_flags(docs, distinct, reading)
    for root in distinct:
        findings += _undocumented(root, shipped, docs, reading.used)
    return findings


def _finding(rule: Rule, subject: str, file: str, line: int, message: str) -> Finding:
    return Finding(rule=rule, subject=subject, file=file, line=line, message=message)


def _is_named(name: str, text: str) -> bool:
    return bool(re.search(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", text))


def _by_package_name(shipped: Shipped, call: Invocation) -> bool:
    """`npx package` runs the package's only program, whatever its name."""
    return bool(call.launchers) and call.program == shipped.name.rpartition("/")[2]


def _is_launched(shipped: Shipped, docs: Docs) -> bool:
    return any(_by_package_name(shipped, call) for snippet in docs.snippets for call in snippet.invocations())


class _Reading:
    """Follows each documented command line down the help."""

    def __init__(self, shipped: Shipped, roots: Mapping[str, Node], tree: HelpTree) -> None:
        self._shipped, self._roots, self._tree = shipped, roots, tree
        self.used: set[str] = set()
        self.flags_seen: set[str] = set()  # in any program's command line
        self.findings: dict[tuple[str, str, int], Finding] = {}

    def follow(self, snippet: Snippet) -> None:
        for call in snippet.invocations():
            if not call.program.startswith("-"):
                self.flags_seen |= call.flags
            if call.program in ("yarn", "pnpm", "bun") and call.arguments and call.arguments[0] in self._roots:
                call = Invocation(call.arguments[0], call.arguments[1:])
            root = self._roots.get(call.program)
            if not root and _by_package_name(self._shipped, call):
                is_single = len({program.target for program in self._shipped.programs}) == 1
                root = next(iter(self._roots.values()), None) if is_single else None
            if root:
                self._descend(root, call.arguments, snippet)

    def _descend(self, node: Node, arguments: Sequence[str], snippet: Snippet) -> None:
        flags: list[str] = []
        in_operands = may_be_value = False
        for word in arguments:
            page = node.page
            if word == "--" or node.is_unread:
                break
            if FLAG.match(word) and " " not in word.partition("=")[0]:  # not `--pip-args "--retries 10"`
                flags.append(word)
                may_be_value = "=" not in word and not any(word in above.switches for above in node.pages())
                continue
            if page and not in_operands and (entry := page.entry(word)):
                if entry.name == "help":
                    return
                node = self._tree.child(node, entry.name)
                self.used.add(node.title)
            elif may_be_value:
                pass
            elif page and page.commands and not in_operands and not page.takes_operands:
                if not (found := self._unlisted(node, word, snippet)):
                    return
                node = found
            elif page and page.passes_on:
                break
            else:
                in_operands = True
            may_be_value = False
        if not node.is_unread:
            defaults = [node.children[one.name] for one in (node.page.commands if node.page else ()) if one.is_default]
            self.used |= {default.title for default in defaults if in_operands or flags}
            pages = [page for one in (node, *defaults) for page in one.pages()]
            for flag in (flag.partition("=")[0] for flag in flags if not _knows(pages, flag)):
                if not node.has_crashed:
                    self._report("unknown-flag", node, flag, snippet)
                elif snippet.is_claim:
                    self._tree.unchecked.append(f"{flag} in {snippet.file}: `{node.title} --help` crashed")

    def _unlisted(self, node: Node, word: str, snippet: Snippet) -> Node | None:
        if PLACEHOLDER in word or not re.fullmatch(NAME, word) or _PROSE.fullmatch(word) or word == "help":
            return None
        if not snippet.is_claim:
            return None
        child = self._tree.child(node, word)
        # An alias that the list leaves out answers with the page of the command that it stands for.
        text = child.page.text if child.page else None
        twins = {one.title for one in node.children.values() if one is not child and one.page and one.page.text == text}
        self.used |= twins
        if twins or child.is_unread or (text and _is_named(word, text)):
            return child
        if node.page and not re.search(rf"(?m)^\W*{re.escape(word)}(\s\s|$)", node.page.text):
            self._report("unknown-command", node, word, snippet)
        return None

    def _report(self, rule: Rule, node: Node, word: str, snippet: Snippet) -> None:
        if snippet.is_claim:
            subject, line = f"{node.title} {word}", snippet.line_of(word)
            message = f"the docs use {word}, which `{node.title} --help` does not know"
            self.findings[subject, snippet.file, line] = _finding(rule, subject, snippet.file, line, message)


def _knows(pages: Sequence[Page], word: str) -> bool:
    known = {"--help", "-h"}.union(*(page.flags for page in pages))
    flag = re.split(r"[=.:,\[]", word)[0]
    if flag in known or PLACEHOLDER in flag or "*" in flag or flag.endswith("-"):
        return True
    if not flag.startswith("--"):  # `-p8080`, or `-abc` for three
        switches = set().union(*(page.switches for page in pages))
        return flag[:2] in known and (len(flag) == 2 or flag[:2] not in switches or _knows(pages, f"-{flag[2:]}"))
    kebab = re.sub(r"[A-Z]", lambda match: f"-{match[0].lower()}", flag)
    return kebab in known or (flag.startswith("--no-") and f"--{flag[5:]}" in known)


def _lone_flags(docs: Docs, roots: Sequence[Node], reading: _Reading) -> Iterator[Finding]:
    """A flag that stands alone is taken for the package's own, unless something says that it is another tool's."""
    nodes = [node for root in roots for node in root.walk()]
    if not nodes or any(node.is_unread for node in nodes):
        return
    pages = [node.page for node in nodes if node.page]
    names = "|".join(re.escape(root.program.name) for root in roots)
    launched = re.compile(rf"\b(npx|uvx|yarn|pnpm|bun|python3? -m|\w+ (run|exec|dlx))( -y)? (@[\w.-]+/)?({names})\b")
    for snippet in docs.snippets:
        if snippet.is_claim and not _OTHER_TOOLS.search(launched.sub("", snippet.context)):
            for flag in snippet.leading_flags():
                if flag.startswith("--") and flag not in reading.flags_seen and not _knows(pages, flag):
                    message = f"the docs name {flag}, which no page of the help knows"
                    yield _finding("unknown-flag", flag, snippet.file, snippet.line_of(flag), message)


def _undocumented(node: Node, shipped: Shipped, docs: Docs, used: set[str]) -> Iterator[Finding]:
    """The commands below one that is missing are left out: one finding says it."""
    for entry in node.page.commands if node.page else ():
        if entry.name in _HARMLESS:
            continue
        child = node.children[entry.name]
        if child.title in used or _is_described(node, entry, docs):
            yield from _undocumented(child, shipped, docs, used)
        else:
            file, line = _definition(entry, shipped) or (node.file, entry.line)
            summary = f' ("{entry.summary}")' if entry.summary else ""
            message = f"`{node.title} --help` lists {entry.name}{summary}, and the docs omit it"
            yield _finding("undocumented-command", child.title, file, line, message)


def _is_described(parent: Node, entry: Entry, docs: Docs) -> bool:
    """The bare word in a sentence does not count: any doc may say "sync" or "check"."""
    names = "|".join(map(re.escape, (entry.name, *entry.aliases)))
    above = re.escape(parent.words[-1] if parent.words else parent.program.name)
    if re.search(rf"(?<![\w-]){above}\s+({names})(?![\w-])|(?<![\w-])({names})\W? (sub)?command\b", docs.text):
        return True
    alone = re.compile(rf"\s*({names})($|\s\s|\s[-<\[A-Z]|[|,])")
    is_titled = any(re.fullmatch(rf"(?i:{names})", label) or alone.match(label) for label in docs.labels)
    return is_titled or any(alone.match(snippet.text) for snippet in docs.snippets)


def _definition(entry: Entry, shipped: Shipped) -> tuple[str, int] | None:
    """The likeliest line of code. A name built at run time has none, and the stored help page stands in."""
    name = re.escape(entry.name)
    patterns = [
        rf"""\b(?i:command|add_parser)\(\s*(name=)?["'`]{name}["'` |]|command: *["'`]{name}["'` ]""",
        rf"""(===?|case) *["']{name}["']""",
        *([re.escape(entry.summary[:40].rstrip("."))] if len(entry.summary) >= 12 else []),
        rf"def {re.escape(entry.name.replace('-', '_'))}\(",
    ]
    sources = {path: text for path, text in shipped.code.items() if language(path, text) in ("js", "python", "shell")}
    for pattern in patterns:
        for path, text in sources.items():
            if match := re.search(pattern, text):
                return path, line_at(text, match.end())
    return None
