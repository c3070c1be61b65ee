"""What a page says, apart from its markup: to know it again in what a model was shown, or once it is published."""

import html
import re
from collections.abc import Iterable, Sequence

from field_test.docs import Heading, read_doc
from field_test.subjects.site.archive import Page
from field_test.text import decode

_SHORTEST_TELLING = 12  # letters and digits in a line
_MOST_SOUGHT = 60  # lines of one page


def is_html(file: str, text: str) -> bool:
    return file.endswith((".html", ".htm")) or text.lstrip()[:15].lower().startswith(("<!doctype html", "<html"))


def plain_text(file: str, data: bytes) -> str:
    """Return a page's text. Of HTML that is its headings, paragraphs and code, since hosts add scripts and the like."""
    text = decode(data)
    if not is_html(file, text):
        return text
    parts = read_doc("page.html", text).parts
    return "".join(f"{part.title if isinstance(part, Heading) else part.text.rstrip()}\n" for part in parts)


def telling_lines(page: Page, told: str) -> list[str]:
    """Pick lines from all over a page by which to know it. A line that the agent was `told` shows nothing."""
    told = letters(told)
    lines = [line for line in dict.fromkeys(map(letters, plain_text(page.file, page.data).splitlines())) if line]
    own = [line for line in lines if line not in told]
    telling = [line for line in own if len(line) >= _SHORTEST_TELLING] or own
    return telling[:: 1 + len(telling) // _MOST_SOUGHT]


def found_among(lines: Sequence[str], pieces: Iterable[str]) -> set[str]:
    """Return those of the telling lines that some piece of text holds, as it is or as HTML."""
    missing = set(lines)
    for piece in pieces:
        if not missing:
            break
        texts = letters(piece), letters(html.unescape(re.sub(r"<[^<>]*>", "", piece)))
        missing = {line for line in missing if not any(line in text for text in texts)}
    return set(lines) - missing


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)
