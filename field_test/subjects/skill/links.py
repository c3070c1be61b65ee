"""The links in a skill's docs that lead to no file of the skill. Users get that folder, and nothing around it."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from field_test.docs import read_doc
from field_test.docs.parts import Paragraph
from field_test.subjects.skill.archive import SkillFiles
from field_test.subjects.skill.bundle import Bundle
from field_test.text import decode

_CODE = re.compile(r"`+[^`]*`+")
_RELATIVE_LINK = re.compile(r"\]\(<?(?![a-zA-Z][\w+.-]*:|[#/$~{<])([^)\s>#?]+)")


def dead_links(bundle: Bundle) -> Iterator[tuple[str, int, str]]:
    """Yield the doc, line and target of each link that leads nowhere, from the doc's folder or the skill's."""
    for doc, path in bundle.doc_paths.items():
        bases = [posixpath.dirname(path), "", *(folder for folder in bundle.names if path.startswith(folder))]
        for line, target in _links_in(doc, decode(bundle.files[path].data)):
            is_a_path = "/" in target or posixpath.splitext(target)[1]  # and no blank, as in [text](url)
            places = [posixpath.normpath(posixpath.join(base, target)) for base in bases]
            if is_a_path and not any(_holds(bundle.files, place) for place in places):
                yield doc, line, target


def _links_in(doc: str, text: str) -> Iterator[tuple[int, str]]:
    for part in read_doc(doc, text).parts:
        if isinstance(part, Paragraph):
            for number, line in enumerate(part.text.splitlines(), part.line):
                for target in _RELATIVE_LINK.findall(_CODE.sub("", line)):
                    yield number, unquote(target)


def _holds(files: SkillFiles, path: str) -> bool:
    return path == "." or path in files or any(file.startswith(f"{path}/") for file in files)
