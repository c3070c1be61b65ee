"""The links in a skill's docs that lead to no file of the skill. Users get that folder, and nothing around it."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from field_test.docs import read_doc
from field_test.docs.parts import Paragraph
from field_test.subjects.skill.archive import Files, is_doc
from field_test.text import decode

_CODE = re.compile(r"`+[^`]*`+")
_RELATIVE_LINK = re.compile(r"\]\(<?(?![a-zA-Z][\w+.-]*:|[#/$~{<])([^)\s>#?]+)")


def dead_links(files: Files) -> Iterator[tuple[str, int, str]]:
    """Yield each with its doc and its line. An agent takes a path from the doc's folder, or else from the skill's."""
    for doc in filter(is_doc, files):
        for line, target in _links_in(doc, decode(files[doc].data)):
            places = [posixpath.normpath(posixpath.join(base, target)) for base in (posixpath.dirname(doc), "")]
            if not any(_holds(files, place) for place in places):
                yield doc, line, target


def _links_in(doc: str, text: str) -> Iterator[tuple[int, str]]:
    for part in read_doc(doc, text).parts:
        if isinstance(part, Paragraph):
            for number, line in enumerate(part.text.splitlines(), part.line):
                for target in _RELATIVE_LINK.findall(_CODE.sub("", line)):
                    yield number, unquote(target)


def _holds(files: Files, path: str) -> bool:
    return path == "." or path in files or any(file.startswith(f"{path}/") for file in files)
