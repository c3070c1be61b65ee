"""Preparing a fixture, and the trial install. Both run in a worker, under the sandbox."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from field_test import limits, packages
from field_test.errors import BuildFault, GateError
from field_test.gate.stage import NETWORK_FAULT, Site, Stage
from field_test.packages.build import Build
from field_test.packages.evidence import Inspector
from field_test.packages.fixtures import Fixture, commit, copy_fixture
from field_test.packages.reading import Passage, passages_of
from field_test.records.scorecard import State
from field_test.sandbox.isolation import named_paths
from field_test.sandbox.template import Template
from field_test.sandbox.tree import TooLarge, Tree
from field_test.sandbox.workspace import is_full, new_workspace
from field_test.text import decode, fill_shell, last_lines

TIMEOUT = 1800.0
_TOOLCHAIN = r"(cc|gcc|g\+\+|c\+\+|clang|make|cmake|python3?|cargo|rustc|go|git|pkg-config)"
_NO_TOOLCHAIN = re.compile(
    rf"\s{_TOOLCHAIN}: (command )?not found|not found: {_TOOLCHAIN}|spawn {_TOOLCHAIN} ENOENT|gyp ERR! find"
    rf"|No such file or directory: '{_TOOLCHAIN}'|command '{_TOOLCHAIN}' failed: No such file|can't find Rust compiler"
)
_MACHINE_FAULT = re.compile(
    r"ENOSPC|ENOMEM|EMFILE|EROFS|No space left on device|Read-only file system|Cannot allocate memory"
)


@dataclass(frozen=True)
class PreparedFixture:
    template: Template
    fingerprint: str
    lying_about: frozenset[Passage]


def prepare_empty(site: Site) -> Template:
    """What both the fixtures and the trial install start from."""
    package, workspace = site.file.config.package, new_workspace(site.scratch)
    packages.ecosystem(package.ecosystem).prepare(workspace, package)
    return Template.of(workspace.project, {"workspace": str(workspace.root)})


def prepare_fixture(
    site: Site, empty: Template, fixture: Fixture, builds: Sequence[Build], results: Path
) -> PreparedFixture:
    config = site.file.config
    # The setup is the user's own, so it keeps the network that attempts may have to do without.
    site = replace(site, isolation=replace(site.isolation, allow_hosts=None))
    releases = builds[0].releases if len(builds) == 1 else ()
    with Stage(site, new_workspace(site.scratch), releases, config.env, stays=True) as stage:
        project = stage.workspace.project
        fingerprint = copy_fixture(fixture, project, [results, site.file.path])
        stage.fill_from(empty)
        if stage.registry:
            stage.ecosystem.repoint(project, stage.registry.url)
        for written in fixture.setup:
            command = fill_shell(written, {"config_dir": str(site.file.folder), "project_dir": str(project)})
            readable = [site.file.folder] if "{{config_dir}}" in written else []
            output = stage.shell(command, TIMEOUT, [*readable, *named_paths(command)])
            if output.exit_code != 0:
                how = "ran out of time" if output.exit_code is None else f"exited {output.exit_code}"
                raise GateError(
                    f"the setup of fixture '{fixture.name}' failed: `{written}` "
                    f"{how}\n{last_lines(site.redactor.text(output.both), 15)}"
                )
        commit(project)
    places = {name: value for name, value in stage.variables.items() if name in ("workspace", "registry_url")}
    return PreparedFixture(Template.of(project, places), fingerprint, _lying_about(Tree(project), builds))


def _lying_about(project: Tree, builds: Sequence[Build]) -> frozenset[Passage]:
    """An agent that prints these may have them from the project, so they are no evidence."""
    docs = [decode(doc) for build in builds for doc in build.contents.docs.values()]
    wanted = {passage for doc in docs for passage in passages_of(doc)}
    words = {word for doc in docs for word in doc.encode().split()}
    found: set[Passage] = set()
    for path, entry in project.walk() if wanted else ():
        with suppress(TooLarge):
            data = project.read(path, limits.DIFFED_FILE) if entry.is_file(follow_symlinks=False) else None
            if data and len(words.intersection(data.split())) >= 3:
                found |= wanted & passages_of(decode(data))
    return frozenset(found)


def try_install(site: Site, empty: Template, build: Build, env: Mapping[str, str]) -> frozenset[str]:
    """Installs the build in an empty project, and returns the shipped files that installing changes."""
    package = site.file.config.package
    with Stage(site, new_workspace(site.scratch), build.releases, env) as stage:
        stage.fill_from(empty)
        output = stage.shell(stage.ecosystem.trial_command(build.release), TIMEOUT)
        what, said = (
            f"a trial install of {build.release.name} {build.release.version}",
            last_lines(site.redactor.text(output.both), 15),
        )
        if output.exit_code != 0:
            if excuse := _excuse(stage, build, output.exit_code, output.both):
                raise GateError(f"{what} failed, through no fault of the build: {excuse}\n{said}")
            raise BuildFault("uninstallable", f"{what} failed:\n{said}")
        inspector = Inspector(package, build, stage.workspace.tree)
        look = inspector.look()
        if look.evidence.state is State.EMPTY_DOC:
            raise BuildFault("doc-not-shipped", f"after {what}, the package is {look.evidence.detail}")
        if look.evidence.state not in (State.INTACT, State.ALTERED) or not look.install or not look.install.files:
            raise GateError(f"{what} succeeded, but the package is {look.evidence.detail}\n{said}")
        return frozenset(path for path, _ in inspector.differences(look.install.files))


def _excuse(stage: Stage, build: Build, exit_code: int | None, output: str) -> str | None:
    if faults := stage.upstream_faults() or (stage.registry.partial if stage.registry else []):
        return f"the upstream registry failed: {faults[0]}"
    if crash := stage.server_crash():
        return f"one of the gate's own servers failed: {crash}"
    if blocked := [one.host for one in (stage.proxy.hosts() if stage.proxy else ()) if not one.allowed]:
        return f"it asked for {blocked[0]}, which is not in [sandbox] allow_hosts"
    if exit_code is None or exit_code in (137, 143):
        return "it ran out of time or was killed"
    if NETWORK_FAULT.search(output):
        return "the network or the registry failed"
    if _MACHINE_FAULT.search(output) or is_full(stage.workspace.root):
        return "this machine's disk, memory or sandbox did not allow it"
    if stage.shell(stage.ecosystem.self_check, TIMEOUT).exit_code != 0:
        return (
            f"`{stage.ecosystem.self_check}` itself fails in the sandbox. [sandbox] read adds the folders that it needs"
        )
    if tool := _NO_TOOLCHAIN.search(output):
        return f"this machine lacks a tool to build it with ({tool[0].strip()})"
    return stage.ecosystem.unfit(build.release, stage.workspace, output, stage.site.file.config.package)
