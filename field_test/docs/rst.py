"""reStructuredText, as READMEs on PyPI have it: titles, paragraphs, literal blocks and code directives."""

import re
import textwrap
from collections.abc import Iterator

from field_test.docs.parts import Block, Heading, Paragraph, Part

_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1{2,}")
_DIRECTIVE = re.compile(r"\s*\.\. +([\w:-]+)::\s*(.*)")
_OPTION = re.compile(r"\s*:[\w-]+:( .*)?")
_BULLET = re.compile(r"\s*([-*+]|(\d+|#)[.)]) +")
_CODE_DIRECTIVES = ("code", "code-block", "sourcecode", "prompt", "parsed-literal", "code-tab")
_TABS = ("tab", "tab-item", "group-tab")
_HIDDEN_DIRECTIVES = ("image", "figure", "raw", "contents", "toctree")


def rst_parts(text: str) -> Iterator[Part]:
    """Read reStructuredText. The content of any other directive, such as a note or a tab, is read as if outside it."""
    return _RstParser(text).parts()


class _RstParser:
    def __init__(self, text: str) -> None:
        self._lines = [line.rstrip() for line in text.expandtabs().split("\n")]
        self._at = 0
        self._tab = ("", 0)  # the title of the last tab, and its indent
        self._styles: list[str] = []  # of titles. The order in which they first appear gives their levels

    def parts(self) -> Iterator[Part]:
        while self._at < len(self._lines):
            heading = self._heading()
            if heading:
                yield heading
            elif not self._line() or _ADORNMENT.fullmatch(self._line()):
                self._at += 1
            elif self._line().split()[0] == "..":
                yield from self._explicit_markup()
            else:
                yield from self._paragraph()

    def _line(self, ahead: int = 0) -> str:
        if self._at + ahead >= len(self._lines):
            return ""
        return self._lines[self._at + ahead]

    def _heading(self) -> Heading | None:
        """Take a title with its underline, and its overline if it has one."""
        over = int(bool(_ADORNMENT.fullmatch(self._line())))
        title, under = self._line(over), self._line(over + 1)
        if not title or not _ADORNMENT.fullmatch(under):
            return None
        style = under[0] * (over + 1)
        if style not in self._styles:
            self._styles.append(style)
        level = self._styles.index(style) + 1
        heading = Heading(self._at + over + 1, level, title.strip().replace("`", ""), markup=title)
        self._at += over + 2
        return heading

    def _explicit_markup(self) -> Iterator[Block]:
        """Take a directive, a link's target or a comment."""
        directive = _DIRECTIVE.fullmatch(self._line())
        indent = _indent(self._line())
        self._at += 1
        if directive is None or directive[1] in _HIDDEN_DIRECTIVES:
            self._indented(indent)
            return
        while _OPTION.fullmatch(self._line()):
            self._at += 1
        if directive[1] in _TABS:
            self._tab = (directive[2], indent)
        if directive[1] in _CODE_DIRECTIVES:
            line, code = self._indented(indent)
            language, _, title = directive[2].partition(" ")
            tab, tab_indent = self._tab
            yield Block(line, code, language.lower(), label=tab if indent > tab_indent else title)

    def _paragraph(self) -> Iterator[Part]:
        """Take a paragraph or an item of a list, and the literal block that its `::` announces."""
        first = self._at
        self._at += 1
        while self._line() and not _BULLET.match(self._line()) and not _DIRECTIVE.fullmatch(self._line()):
            self._at += 1
        lines = self._lines[first : self._at]
        text = "\n".join(line.strip() for line in lines)
        if text.startswith(("$ ", ">>> ")):  # a block quote that its author meant as code
            yield Block(first + 1, f"{text}\n")
            return
        bullet = _BULLET.match(lines[0])
        if text != "::":
            words = _BULLET.sub("", text, count=1) if bullet else text
            yield Paragraph(first + 1, words, is_numbered=bool(bullet and bullet[2]))
        if text.endswith("::"):
            line, code = self._indented(bullet.end() if bullet else _indent(lines[0]))
            if code.strip():
                yield Block(line, code)

    def _indented(self, outer: int) -> tuple[int, str]:
        """Take the lines that are indented by more than `outer`. Return the number of the first, and their text."""
        while self._at < len(self._lines) and not self._line():
            self._at += 1
        first = self._at
        while self._at < len(self._lines) and (not self._line() or _indent(self._line()) > outer):
            self._at += 1
        return first + 1, textwrap.dedent("\n".join(self._lines[first : self._at])).rstrip() + "\n"


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
