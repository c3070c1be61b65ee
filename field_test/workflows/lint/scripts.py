"""The rule undocumented-script: code that runs because the package was installed, with nobody calling it."""

from collections.abc import Iterator

from field_test.ecosystems.protocol import ON_INSTALL, Script
from field_test.reading.prose import cue
from field_test.workflows.lint.records import LintFinding
from field_test.workflows.lint.shipped import Shipped
from field_test.workflows.lint.snippets import LintedDocs


def check_scripts(shipped: Shipped, docs: LintedDocs) -> Iterator[LintFinding]:
    """Find the scripts that the docs omit or deny. "There is no postinstall script" names one, and discloses none."""
    for script in shipped.install_scripts():
        leads = list(_words_before_mentions(script, docs.prose.lower()))
        if not all(cue(lead, "denial") for lead in leads):
            continue
        stance = "deny it" if leads else "never mention it"
        message = f"`{script.command[:200]}` runs {script.when}, and the docs {stance}"
        yield LintFinding(
            rule="undocumented-script", subject=script.name, file=script.file, line=script.line, message=message
        )


def _words_before_mentions(script: Script, prose: str) -> Iterator[str]:
    for sentence in prose.split(". "):
        general = cue(sentence, "install-script") if script.when == ON_INSTALL else None
        for name in (*script.names, *([general.subject] if general else [])):
            yield from sentence.split(name.lower())[:-1]
