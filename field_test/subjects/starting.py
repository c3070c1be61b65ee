"""A project that has the package before the agent begins: `preinstalled` and `upgrade_from`."""

from collections.abc import Callable
from dataclasses import replace

from field_test.errors import GateError
from field_test.reading.managers import install_command, own_manager
from field_test.records.scorecard import State
from field_test.sandbox.tree import Tree
from field_test.subjects.package.build import Build
from field_test.subjects.package.subject import PackageArtifact
from field_test.subjects.several import SeveralArtifacts, part_of
from field_test.subjects.subject import Artifact


def starting_version(artifact: Artifact) -> Artifact:
    """Return what is on offer while such a project is prepared. For an upgrade, the old version is the latest."""
    package = part_of(artifact, PackageArtifact)
    assert package and package.build
    if package.build.earlier is None:
        return artifact
    old = PackageArtifact(package.subject, Build(package.build.source, package.build.earlier, served=True))
    if isinstance(artifact, SeveralArtifacts):
        return replace(artifact, parts={**artifact.parts, "package": old})
    return old


def install_in(project: Tree, starting: Artifact, run: Callable[[str], None]) -> str:
    """Install and declare it with the project's own manager. Return what that adds to the fixture's hash."""
    package = part_of(starting, PackageArtifact)
    assert package and package.build
    table, ecosystem = package.subject.package, package.subject.ecosystem
    version = package.build.release.version
    manager = own_manager(table.ecosystem, project.is_file)
    wanted = ecosystem.requirement(table.name, version)
    run(install_command(manager, wanted, project.is_file, is_global=False))
    if manager == "pip" and ecosystem.canonical(table.name) not in ecosystem.declared(project):
        run(f"printf '\\n%s\\n' {table.name} >> requirements.txt")
    found = package.inspector(project).inspect().evidence
    if found.version != version or found.state is State.DECLARED_ONLY:
        raise GateError(f"the project is to start with {package.label}, but after an install it is {found.detail}")
    return "preinstalled" if table.preinstalled else package.fingerprint
