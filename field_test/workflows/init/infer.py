"""Building the package in a folder, and inferring a config from what the build holds. `check` does this too."""

from dataclasses import dataclass, replace
from pathlib import Path

from field_test import ecosystems
from field_test.config.files import ConfigFile
from field_test.config.model import Config
from field_test.config.package import Package
from field_test.config.sources import Source
from field_test.ecosystems.protocol import Contents
from field_test.errors import GateError
from field_test.runner.session import SessionSpec
from field_test.runner.workers import Workers
from field_test.sandbox import bwrap, isolation
from field_test.sandbox.tree import Tree
from field_test.store.redaction import Redactor
from field_test.subjects.package.build import fetch_build, pack
from field_test.workflows import consent
from field_test.workflows.init import guess, guess_docs
from field_test.workflows.init.template import Draft


@dataclass(frozen=True)
class Inferred:
    """A first config, the archive that it was inferred from, and what the user should know of it."""

    draft: Draft
    archive: Path  # in the scratch folder
    texts: list[str]  # the paths of all that the build ships and that may be a doc
    warnings: list[str]


def infer(
    path: Path, source: Source, chosen_ecosystem: str | None, scratch: Path, sandbox: str | None = None
) -> Inferred:
    """Infer the config that would stand at `path`, for the build that `source` names."""
    if source.kind not in ("folder", "archive", "git", "published"):
        raise GateError(f"source '{source.text}' names no build to look at. Give a folder, an archive or published")
    tree = Tree(source.path if source.kind == "folder" and source.path else path.parent)
    ecosystem = guess.ecosystem(tree, source.text if source.kind == "archive" else None, chosen_ecosystem)
    if source.kind != "archive":
        guess.refuse_a_workspace(tree, ecosystem, path.parent)
    name = "unknown" if source.path else guess.name(tree, ecosystem)
    unread = Package(name=name, ecosystem=ecosystem, docs=guess_docs.DOC_PATTERNS, source=".")
    file = ConfigFile(path, Config(package=unread))
    if sandbox in (None, "auto") and consent.is_foreign(source) and consent.is_attended():
        consent.ask_because(bwrap.problem(), consent.to_get(source))
    with Workers(1) as workers:
        try:
            contents, notes = workers.call(_build, file, source, scratch, sandbox or "auto")
        except GateError as error:  # it may quote a script that printed the user's .env
            secrets = SessionSpec(file, scratch, sources=[source]).secrets
            error.args = (Redactor(secrets).text(str(error)),)
            raise
    warnings = list(notes)
    draft = guess_docs.choose(contents, ecosystem, source.text, warnings)
    draft = replace(draft, is_a_server=guess.is_a_server(contents))
    if source.kind == "folder":
        for doc in guess_docs.unshipped(tree, contents.digests):
            advice = ecosystems.ecosystem(ecosystem).how_to_ship(doc, source.path)
            warnings.append(f"{doc} is in the repository but not in the package. Is it for users' agents? {advice}")
    return Inferred(draft, contents.release.archive, list(contents.docs), warnings)


def _build(file: ConfigFile, source: Source, scratch: Path, sandbox: str) -> tuple[Contents, tuple[str, ...]]:
    """Return what the build holds, and what the user should be told of how it was made."""
    package = file.package
    ecosystem = ecosystems.ecosystem(package.ecosystem)
    upstream = ecosystem.upstream(file.folder)
    file = isolation.in_force(file, isolation.choose(file, sandbox, ()))
    if source.path:  # whose name is not known yet
        packed = pack(file, source.path, upstream, scratch)
        return ecosystem.read(packed.archive, package.docs), packed.notes
    fetched = fetch_build(file, source, upstream, scratch)
    return fetched.build.contents, fetched.notes
