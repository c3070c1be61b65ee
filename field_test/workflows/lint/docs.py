"""What the docs tell a reader to type, and what they name."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from markdown_it import MarkdownIt

from field_test.trace.shell import Invocation, invocations
from field_test.workflows.lint.help_page import FLAG

PLACEHOLDER = "PLACEHOLDER"
_SHELLS = re.compile(
    r"|(ba|z|fi|c)?sh|shell(-?session|script)?|sh-session|console|terminal|te?xt|plain(text)?|cmd|powershell"
)
_PROMPT = re.compile(r"\s*(\([\w.-]+\) )?[$%>\u276f] +(?=\S)")
_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)|<code>(.+?)</code>", re.DOTALL)
# Docs may name what is gone, to say so.
_HISTORY = re.compile(
    r"(?i)change ?log|release notes|\bhistory$|migrating|migration guide|upgrading"
    r"|breaking changes|^what's new|^changes$"
)
_GONE = re.compile(
    r"(?i)\b((was|were|been|is|are) (removed|renamed|dropped|replaced)|no longer|formerly|used to be"
    r"|there is no|has no|(does not|doesn't) exist)\b"
)


@dataclass(frozen=True)
class Snippet:
    """A line of a code block with its continuations, or a span of inline code."""

    file: str
    line: int
    text: str
    context: str = ""  # the sentence around a span
    is_claim: bool = True  # False where the docs speak of the past

    def line_of(self, word: str) -> int:
        found = re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", self.text)
        return self.line + self.text.count("\n", 0, found.start() if found else 0)

    def invocations(self) -> list[Invocation]:
        """A synopsis is read as a shell line: `[--flag <value>]` is `--flag PLACEHOLDER`."""
        text = self.text.replace("\n", " ") if self.context else self.text
        text = re.sub(r"<[\w][^<>\n]*(?<! )>|\{[\w,| -]+\}|\[\w[^\[\]\n]*\]", PLACEHOLDER, text)
        return invocations(re.sub(r"\[(-[^\[\]\n]*)\]", lambda match: match[1].replace("|", " "), text))

    def leading_flags(self) -> list[str]:
        """Of `-s, --site <name>`, as in a table of options."""
        head = re.match(r"\s*(--?[A-Za-z][\w-]*(, ?| ?[|/] ?| (?=-))?)+", self.text)
        return FLAG.findall(head[0]) if head else []


@dataclass(frozen=True)
class Docs:
    text: str
    snippets: Sequence[Snippet]
    labels: frozenset[str]  # headings, bold text, and what leads a table's row or a list's item


def read_docs(docs: Mapping[str, str]) -> Docs:
    text = "\n\n".join(docs.values())
    labels = re.findall(r"(?m)^#+ +(.+)$|\*\*([^*\n]+)\*\*|^\| *([^|\n]+?) *\||^ *[-*] +([\w:-]+)(?::| [-–—]) ", text)
    snippets = [snippet for file, doc in docs.items() for snippet in _snippets(file, doc)]
    return Docs(text, snippets, frozenset("".join(groups).strip("` ") for groups in labels))


def _snippets(file: str, doc: str) -> Iterator[Snippet]:
    tokens = MarkdownIt().parse(doc)
    history: str | None = None  # the level of the heading that began it
    for index, token in enumerate(tokens):
        first = token.map[0] + 1 if token.map else 1
        if token.type == "heading_open" and (history is None or token.tag <= history):
            history = token.tag if _HISTORY.search(tokens[index + 1].content) else None
        elif token.type == "code_block":
            yield from _block(file, first, token.content, history is None)
        elif token.type == "fence" and _SHELLS.fullmatch([*token.info.lower().split(), ""][0]):
            yield from _block(file, first + 1, token.content, history is None)
        elif token.type in ("inline", "html_block") and not token.content.startswith("<!--"):
            yield from _spans(file, first, token.content, history is None)
            if re.search(r"(?m)^\s*\$ ", token.content):  # reStructuredText indents too little for Markdown
                yield from _block(file, first, token.content, history is None)


def _block(file: str, first: int, content: str, is_claim: bool) -> Iterator[Snippet]:
    """Where some lines have a prompt, the others are output, which names things but promises none."""
    lines = list(re.finditer(r"(?:.*\\\n)*.+", content))
    has_prompts = any(re.match(r"\s*(\([\w.-]+\) )?\$ ", line[0]) for line in lines)
    for line in lines:
        prompt = _PROMPT.match(line[0])
        number = first + content.count("\n", 0, line.start())
        text = line[0][prompt.end() if prompt else 0 :]
        yield Snippet(file, number, text, is_claim=is_claim and (bool(prompt) or not has_prompts))


def _spans(file: str, first: int, content: str, is_claim: bool) -> Iterator[Snippet]:
    for span in _SPAN.finditer(content):
        before = re.split(r"[.!?]\s|\|\n", content[max(0, span.start() - 400) : span.start()])[-1]
        after = re.split(r"[.!?]\s|\|\n", content[span.end() : span.end() + 400])[0]
        text, sentence = (span[2] or span[3]).strip(), f"{before}{span[0]}{after}"
        number = first + content.count("\n", 0, span.start())
        yield Snippet(file, number, text.removeprefix("$ "), sentence, is_claim and not _GONE.search(sentence))
