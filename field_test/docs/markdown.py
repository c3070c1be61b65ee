"""Markdown, with what sites add to it: MDX components, tabs, admonitions and front matter."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import takewhile

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token

from field_test.docs.html import html_parts
from field_test.docs.parts import Block, Heading, Paragraph, Part
from field_test.docs.rst import rst_parts

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n\w[\w-]* ?[:=].*?\n\1[ \t]*$", re.DOTALL | re.MULTILINE)
_MDX_COMMENT = re.compile(r"(?ms)^[ \t]*\{/\*.*?\*/\}")
# A line that only opens or closes a container, in the syntax of MDX or HTML, VitePress, MkDocs or GitBook.
_WRAPPER = re.compile(
    r"""(</?[A-Za-z][\w.]*(\s([^<>"]|"[^"]*")*)?/?>\s*)+|<summary>.*</summary>|(:::|///).*"""
    r"""|(===|!!!|\?\?\?)\+? +["\w].*|\{%.*%\}"""
)
_TAB_TITLE = re.compile(
    r"""(?:\b(?:label|title|value|name)=|^===\+? +)["']([^"']+)["']|<summary>(.*)</summary>"""
    r"|^(?::::+ *\{tab(?:-item)?\}|///+ tab \|) (.+)"
)
_TAB_END = re.compile(r"</([A-Z][\w.]*|details)>|\{% *endtab|^(:::+|///+)$")
_REAL_HTML = re.compile(r"<(!--|(pre|script|style|h[1-6])\b)", re.IGNORECASE)
_CODE_DIRECTIVES = ("code", "code-block", "code-cell", "sourcecode", "prompt")
_ANCHOR = re.compile(r"""\{#([\w-]+)\}|<a [^>]*\b(?:id|name)=["']([^"']+)["']""")
_INFO = re.compile(r"[{.\s]*([\w+#-]*)(.*)", re.DOTALL)
_INLINE = MarkdownIt()


def markdown_parts(text: str, *, is_mdx: bool = False) -> Iterator[Part]:
    """Read Markdown. MDX has no indented code: there, indentation only shows what is inside what."""
    text = _FRONT_MATTER.sub(_blank_lines, text)
    if is_mdx:
        text = _MDX_COMMENT.sub(_blank_lines, text)
    tokens = _parser().parse(text, {"is_mdx": is_mdx})
    quotes = 0
    is_numbered = False
    tab = ""
    for index, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else 0
        match token.type:
            case "blockquote_open" | "blockquote_close":
                quotes += token.nesting
            case "list_item_open":
                is_numbered = token.markup in (".", ")")
            case "heading_open":
                tab = ""
                yield _heading(line, int(token.tag[1]), tokens[index + 1].content)
            case "paragraph_open":
                yield Paragraph(line, tokens[index + 1].content, is_quote=quotes > 0, is_numbered=is_numbered)
                is_numbered = False
            case "wrapper":
                tab = _tab_after(token.content, tab)
            case "nested_end":  # a tab of MkDocs has no other end
                tab = ""
            case "fence":
                yield from _fenced(line + 1, token, tab)
            case "code_block":
                yield Block(line, token.content, label=tab)
            case "html_block":
                yield from _within(html_parts(token.content), line, tab)


def _blank_lines(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _heading(line: int, level: int, source: str) -> Heading:
    anchors = tuple("".join(groups) for groups in _ANCHOR.findall(source))
    [inline] = _INLINE.parseInline(_ANCHOR.sub(lambda anchor: "" if anchor[1] else anchor[0], source))
    words = [child.content for child in inline.children or () if child.type in ("text", "code_inline")]
    return Heading(line, level, "".join(words).strip(), anchors, source)


def _fenced(line: int, token: Token, tab: str) -> Iterator[Part]:
    """Read a fence as a block of code. One that is a directive of MyST, such as a tab or a note, holds Markdown."""
    info = _INFO.match(token.info)
    assert info
    name, rest = info[1].lower(), info[2].strip(" }")
    is_directive = token.info.strip().startswith(f"{{{info[1]}}}")
    lines = token.content.split("\n")
    options = len(list(takewhile(lambda text: is_directive and text.startswith(":"), lines)))
    content, line = "\n".join(lines[options:]), line + options
    if is_directive and name in _CODE_DIRECTIVES:
        yield Block(line, content, rest.lower(), tab)
    elif is_directive and name == "eval-rst":
        yield from _within(rst_parts(content), line, tab)
    elif (is_directive and any(map(_is_fence, lines))) or name == "mdx-code-block":
        yield from _within(markdown_parts(content), line, rest if name.startswith("tab") else tab)
    else:
        yield Block(line, content, name, f"{rest} {tab}".strip())


def _within(parts: Iterable[Part], line: int, tab: str) -> Iterator[Part]:
    """Move the parts of a container's content to where that starts, and give its blocks the title of their tab."""
    for part in parts:
        moved = replace(part, line=part.line + line - 1)
        yield replace(moved, label=f"{moved.label} {tab}".strip()) if isinstance(moved, Block) else moved


def _is_fence(line: str) -> bool:
    return line.lstrip("> ").startswith(("```", "~~~"))


def _tab_after(wrapper: str, tab: str) -> str:
    """Return the title of the tab that is open after this line."""
    title = _TAB_TITLE.search(wrapper)
    if title:
        return title[1] or title[2] or title[3]
    if _TAB_END.search(wrapper):
        return ""
    return tab


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt().disable("inline")
    ends_a_paragraph = ["paragraph", "reference", "blockquote"]
    parser.block.ruler.before("code", "nested", _nested)
    parser.block.ruler.at("html_block", _html_or_wrapper, {"alt": ends_a_paragraph})
    return parser


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()


def _html_or_wrapper(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a tag such as `<Tab>` as one line. CommonMark would take a fence that follows it for HTML too."""
    line = _line(state, start)
    if _REAL_HTML.match(line):
        return html_block(state, start, end, silent)
    if not _WRAPPER.fullmatch(line):
        return False
    if not silent:
        state.push("wrapper", "", 0).content = line
        state.line = start + 1
    return True


def _nested(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read indented lines as Markdown, and not as code, if they hold a fence: they are the content of a container."""
    if state.sCount[start] - state.blkIndent < 4:
        return False
    stop = start
    while stop < end and (state.isEmpty(stop) or state.sCount[stop] >= state.sCount[start]):
        stop += 1
    has_fence = any(_is_fence(_line(state, number)) for number in range(start, stop))
    if not (has_fence or state.env["is_mdx"] or _WRAPPER.fullmatch(_line(state, start))):
        return False
    outer = state.blkIndent
    state.blkIndent = state.sCount[start]
    state.md.block.tokenize(state, start, stop)
    state.blkIndent = outer
    state.push("nested_end", "", 0)
    return True
