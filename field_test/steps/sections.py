"""Which parts of the docs are followed."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from field_test.docs import Doc, Heading, is_readme, read_doc
from field_test.docs.reading import is_metadata
from field_test.errors import GateError
from field_test.text import slug, suggestion

_SETUP = re.compile(
    r"(?i)(?<![\w/-])(install(ing|ation)?|set(ting)?[ -]?(\w+ )?up|get(ting)?[ -]started|quick[ -]?start"
    r"|scaffolding)(?![\w-]|\.\w)"
)
_SETUP_NAME = re.compile(r"(?i)install|set-?up|start|onboard")
# Whoever sets a package up leaves these out of any doc.
_NEVER = re.compile(
    r"(?i)\b(un-?install\w*|remov(e|al|ing)$|troubleshoot\w*|roll(ing)? ?back|undo\w*|faq|known (issues|problems)"
    r"|common (errors|issues|problems))\b|^(on |for )?windows\b|^if \w+ (fails|goes wrong)"
)
# A README has these too: for those who work on the package, who have it already, or who get it in another way.
_NOT_IN_A_README = re.compile(
    r"(?i)\b(contribut\w+|develop(ment(?! server)|ing|ers?)|dev (setup|environment)|hacking|local setup"
    r"|from (the )?(source|git\w*)|building|test(s|ing)|upgrad\w+|updating|migrating|migration guide|change ?log"
    r"|nightly|pre-?release|optional\w*|advanced|docker|windows|completions?|editors?|ci)\b"
)
_USAGE = re.compile(r"(?i)\b(usage|examples?|api|options|reference|commands|recipes)\b")


@dataclass(frozen=True)
class Followed:
    """What is followed of one doc."""

    doc: Doc
    is_picked: bool = False  # out of a README, by its headings. Nobody has said that every block there is a step
    is_named: bool = False  # by `follow`

    def is_setup(self, headings: Sequence[Heading]) -> bool:
        """Whether anything says that the text under these headings is about setting up."""
        if self.is_named or _SETUP_NAME.search(self.doc.path):
            return True
        return any(_SETUP.search(heading.title) for heading in headings)

    def aside(self, headings: Sequence[Heading]) -> str | None:
        """Return the title among these that makes its section no part of a setup, unless `follow` names it."""
        own = self.doc.headings[1:] if self.is_named else self.doc.headings
        return next((heading.title for heading in headings if heading in own and _NEVER.search(heading.title)), None)


def followed(texts: Mapping[str, str], follow: Sequence[str]) -> list[Followed]:
    """Return what `follow` names. Without it, take each doc whole, but of a README only the sections on setting up."""
    if follow:
        return [part for reference in follow for part in _named(texts, reference)]
    docs = [read_doc(path, text) for path, text in texts.items()]
    return [_setup_sections(doc) if is_readme(doc.path) else Followed(doc) for doc in docs]


def docs_named(name: str, paths: Sequence[str]) -> list[str]:
    """Find docs by path, glob, address, or the end of their path. A README's name also stands for METADATA."""
    if "://" in name:
        name = urlsplit(name).path
    name = name.removeprefix("./").strip("/")
    exact = [path for path in paths if path.strip("/") == name or fnmatchcase(path.strip("/"), name)]
    ending = [path for path in paths if path.endswith(f"/{name}") or name.endswith(f"/{path.strip('/')}")]
    carried = [path for path in paths if is_metadata(path) and posixpath.basename(name).lower().startswith("readme")]
    return exact or ending or carried


def _named(texts: Mapping[str, str], reference: str) -> list[Followed]:
    name, _, heading = reference.partition("#")
    paths = docs_named(name, list(texts)) if name else list(texts)
    if not paths:
        raise GateError(f"follow: '{name}' is not among the docs under test. {suggestion(name, list(texts))}")
    docs = [read_doc(path, texts[path]) for path in paths]
    if not heading:
        return [Followed(doc, is_named=True) for doc in docs]
    sections = [Followed(section, is_named=True) for doc in docs if (section := doc.section(heading))]
    if not sections:
        anchors = [slug(other.title) for doc in docs for other in doc.headings]
        raise GateError(f"follow: {name or paths[0]} has no heading '{heading}'. {suggestion(heading, anchors)}")
    return sections


def _setup_sections(readme: Doc) -> Followed:
    """Below "Installation", a heading that is just `install` is the reference of a command or option of that name."""
    on_setup = [heading for heading in readme.headings if _SETUP.search(heading.title)]
    references = {
        heading for heading in on_setup[1:] if heading.title in ("install", "setup") and not on_setup[0].title.islower()
    }
    parts = [
        part
        for part in readme.parts
        if isinstance(part, Heading) or (_is_on_setup(part.headings) and references.isdisjoint(part.headings))
    ]
    return Followed(replace(readme, parts=tuple(parts)), is_picked=True)


def _is_on_setup(headings: Sequence[Heading]) -> bool:
    """The deepest heading that says decides: "Usage" under "Getting started" is out, "Install" under "Usage" in."""
    is_on_setup = False
    for depth, heading in enumerate(headings):
        is_title = depth == 0 and heading.level == 1 and not _SETUP.search(heading.title)
        if _NOT_IN_A_README.search(heading.title) and not is_title:
            return False
        if _SETUP.search(heading.title):
            is_on_setup = True
        elif heading.title.endswith("?") and not is_title:  # its answer may install anything
            return False
        elif _USAGE.search(heading.title):
            is_on_setup = False
    return is_on_setup
