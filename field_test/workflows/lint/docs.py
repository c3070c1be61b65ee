"""Sorting what the docs show into snippets, and telling a promise from output or from talk of the past."""

from collections.abc import Mapping

from field_test.docs import WrittenCommand, all_commands, read_doc
from field_test.reading.prose import cue, labels_in
from field_test.workflows.lint.snippets import LintedDocs, Snippet


def read_docs(texts: Mapping[str, str]) -> LintedDocs:
    """Read the text of each doc, given by its path."""
    whole = "\n\n".join(texts.values())
    labels = labels_in(whole)
    snippets: list[Snippet] = []
    for path, text in texts.items():
        doc = read_doc(path, text)
        labels |= {heading.title for heading in doc.headings}
        for command in all_commands(doc):
            if command.kind != "bare":  # as likely a sentence that starts with the program's name
                snippets.append(Snippet(path, command.line, command.text, command.sentence, _is_claim(command)))
    return LintedDocs(texts, whole, snippets, frozenset(labels))


def _is_claim(command: WrittenCommand) -> bool:
    if command.kind == "output" or cue(command.sentence, "gone"):
        return False
    return not any(cue(heading.title, "history") for heading in command.headings)
