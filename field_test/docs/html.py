"""HTML, as docs sites build it: headings, paragraphs, and `<pre>` with whatever a highlighter has put inside."""

import re
from html.parser import HTMLParser

from field_test.docs.parts import Block, Heading, Paragraph, Part

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_NOT_CONTENT = ("script", "style", "title", "nav", "footer", "button", "svg", "template")
_BREAKS = ("p", "li", "div", "tr", "dt", "dd", "blockquote", "section", "summary", "ul", "ol", "table", "main", "body")
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight-source|highlight)-([\w+-]+)")
_NO_LANGUAGE = ("default", "none")


def html_parts(text: str) -> list[Part]:
    """Read a page, or a piece of one."""
    reader = _HtmlParser()
    reader.feed(text)
    reader.close()
    reader.end_paragraph()
    return reader.parts


class _HtmlParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[Part] = []
        self._text = ""
        self._line = 1  # where the text starts
        self._inside: str | None = None  # the heading or the <pre> that is open
        self._skipped: list[str] = []  # the open elements that are no content
        self._language = ""  # named on a <pre>, on its <code>, or on an element around it
        self._anchors: tuple[str, ...] = ()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if tag in _NOT_CONTENT:
            self._skipped.append(tag)
        if self._skipped:
            return
        if self._inside is None and tag in (*_HEADINGS, "pre", *_BREAKS):
            self.end_paragraph()
        if tag in ("div", "pre") or self._inside == "pre":
            self._language = _language_of(attributes) or self._language
        if tag in (*_HEADINGS, "pre"):
            self._inside = tag
            self._anchors = (attributes["id"],) if "id" in attributes else ()
        elif tag == "br":
            self._text += "\n"
        elif tag == "code" and self._inside is None:
            self.handle_data("`")

    def handle_endtag(self, tag: str) -> None:
        if self._skipped:
            if tag == self._skipped[-1]:
                self._skipped.pop()
        elif tag == self._inside:
            self._end_element(tag)
        elif self._inside == "pre":
            if tag == "div" and not self._text.endswith("\n"):  # some highlighters make a <div> of each line
                self._text += "\n"
        elif self._inside is None and tag == "code":
            self._text += "`"
        elif self._inside is None and tag in _BREAKS:
            self.end_paragraph()

    def handle_data(self, data: str) -> None:
        if self._skipped:
            return
        if not self._text.strip():
            indent = len(data) - len(data.lstrip())
            content = data[data.rfind("\n", 0, indent) + 1 :]
            self._line = self.getpos()[0] + data.count("\n") - content.count("\n")
            self._text = content
        else:
            self._text += data

    def end_paragraph(self) -> None:
        if self._text.strip():
            self.parts.append(Paragraph(self._line, self._text.strip()))
        self._text = ""

    def _end_element(self, tag: str) -> None:
        if tag == "pre":
            self.parts.append(Block(self._line, f"{self._text.rstrip()}\n", self._language))
        else:
            title = " ".join(self._text.split()).strip("#¶\u200b ")
            self.parts.append(Heading(self._line, int(tag[1]), title, self._anchors))
        self._text = ""
        self._inside = None
        self._language = ""


def _language_of(attributes: dict[str, str]) -> str:
    named = _LANGUAGE.search(attributes.get("class", ""))
    language = named[1] if named else attributes.get("data-language") or attributes.get("lang", "")
    if language in _NO_LANGUAGE:
        return ""
    return language.lower()
