"""Sorting what the docs show into snippets, and telling a promise from output or from talk of the past."""

import re
from collections.abc import Mapping

from field_test.docs import Command, all_commands, read_doc
from field_test.workflows.lint.snippets import Docs, Snippet

# Docs may name what is gone, to say so.
_HISTORY = re.compile(
    r"(?i)change ?log|release notes|\bhistory$|migrating|migration guide|upgrading"
    r"|breaking changes|^what's new|^changes$"
)
_GONE = re.compile(
    r"(?i)\b((was|were|been|is|are) (removed|renamed|dropped|replaced)|no longer|formerly|used to be"
    r"|there is no|has no|(does not|doesn't) exist)\b"
)
_LABEL = re.compile(r"(?m)\*\*([^*\n]+)\*\*|^\| *([^|\n]+?) *\||^ *[-*] +([\w:-]+)(?::| [-–—]) ")


def read_docs(texts: Mapping[str, str]) -> Docs:
    """Read the text of each doc, given by its path."""
    whole = "\n\n".join(texts.values())
    labels = {"".join(groups).strip("` ") for groups in _LABEL.findall(whole)}
    snippets: list[Snippet] = []
    for path, text in texts.items():
        doc = read_doc(path, text)
        labels |= {heading.title for heading in doc.headings}
        for command in all_commands(doc):
            if command.kind != "bare":  # as likely a sentence that starts with the program's name
                snippets.append(Snippet(path, command.line, command.text, command.sentence, _is_claim(command)))
    return Docs(texts, whole, snippets, frozenset(labels))


def _is_claim(command: Command) -> bool:
    if command.kind == "output" or _GONE.search(command.sentence):
        return False
    return not any(_HISTORY.search(heading.title) for heading in command.headings)
