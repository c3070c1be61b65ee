"""The trial install: before any agent starts, can the build be installed at all?"""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from field_test import ecosystems, limits
from field_test.config.files import ConfigFile
from field_test.config.package import Package
from field_test.ecosystems.registry import Registry
from field_test.errors import BuildFault, GateError
from field_test.reading.symptoms import hint
from field_test.records.scorecard import State
from field_test.sandbox.fixtures import commit
from field_test.sandbox.process import Captured
from field_test.sandbox.workspace import is_full
from field_test.subjects.package.build import Build
from field_test.subjects.package.changes import Changes
from field_test.subjects.package.inspector import Inspector
from field_test.subjects.package.siblings import source_folders, unserved
from field_test.subjects.subject import Sandboxed
from field_test.text import last_lines

_KILLED = (None, 137, 143)


@dataclass(frozen=True)
class Trial:
    """An install of the build in an empty project."""

    file: ConfigFile
    build: Build
    environment: Sandboxed
    registry: Registry

    @property
    def package(self) -> Package:
        return self.file.package

    def run(self) -> Build:
        """Install the build, and return it with what a fresh install of it looks like."""
        workspace = self.environment.workspace
        commit(workspace.project)  # like every attempt's project: an install script may set up git hooks
        place = self.package.places[0]
        command = ecosystems.ecosystem(self.package.ecosystem).trial_command(self.build.release, place)
        with ThreadPoolExecutor(1) as meanwhile:  # an installer is slow to ask for anything
            meanwhile.submit(self.registry.get_ready)
            output = self.environment.shell(command, limits.PREPARING_SECONDS)
        trial = f"a trial install of {self.build.label}"
        said = last_lines(self.environment.redactor.text(output.both), 15)
        if output.exit_code != 0:
            machine_fault = self._machine_fault(output)
            if machine_fault:
                raise GateError(f"{trial} failed, through no fault of the build: {machine_fault}\n{said}")
            raise BuildFault("uninstallable", f"{trial} failed{self._about_siblings(output)}:\n{said}")
        anywhere = self.package.replace(install=("project", place))
        found = Inspector(anywhere, self.build, workspace).inspect()
        if found.evidence.state is State.EMPTY_DOC:
            raise BuildFault("doc-not-shipped", f"after {trial}, the package is {found.evidence.detail}")
        if found.evidence.state not in (State.INTACT, State.ALTERED) or found.files is None:
            raise GateError(f"{trial} succeeded, but the package is {found.evidence.detail}\n{said}")
        beside = ecosystems.ecosystem(self.package.ecosystem).neighbours(found.files, since=0)
        return replace(
            self.build,
            changed_by_install=Changes(self.package, self.build).by_install(found.files),
            executables=frozenset(filter(found.files.is_executable, self.build.contents.digests)),
            brings=frozenset(f"{name} {version}" for name, version in beside),
        )

    def _about_siblings(self, output: Captured) -> str:
        """Say what to do about a dependency that is not to be had. One in the user's own repository is no finding."""
        missing = unserved(self.file, self.build, output.both)
        if not missing:
            return ""
        folders = source_folders(self.file, missing)
        if folders:
            listed = json.dumps([*self.package.also_serve, *folders.values()])
            raise GateError(
                f"{self.build.label} needs a version of {' and '.join(folders)} that the registry does not have. "
                f"If the two are released together, set package.also_serve = {listed}"
            )
        return f", for want of {' and '.join(sorted(missing))}. If you release that too, list it in package.also_serve"

    def _machine_fault(self, output: Captured) -> str | None:
        """Say why the failed install is not the build's fault, if it is not."""
        environment = self.environment
        ecosystem = ecosystems.ecosystem(self.package.ecosystem)
        faults = environment.faults()
        if faults:
            return faults[0].detail
        if self.registry.partial:
            return f"the upstream registry failed: {self.registry.partial[0]}"
        blocked = environment.blocked_hosts()
        if blocked:
            return f"it asked for {blocked[0]}, which is not in [sandbox] allow_hosts"
        if output.over_limit:
            return f"it {output.over_limit}"
        if output.exit_code in _KILLED:
            return "it ran out of time or was killed"
        if hint(output.both, "network", "registry"):
            return "the network or the registry failed"
        if hint(output.both, "no-room") or is_full(environment.workspace.root):
            return "this machine's disk, memory or sandbox did not allow it"
        if environment.shell(ecosystem.self_check, limits.PREPARING_SECONDS).exit_code != 0:
            return (
                f"`{ecosystem.self_check}` itself fails in the sandbox. [sandbox] read adds the folders that it needs"
            )
        missing_tool = hint(output.both, "toolchain")
        if missing_tool:
            return f"this machine lacks a tool to build it with ({missing_tool.line.strip()})"
        return ecosystem.incompatibility(self.build.release, environment.workspace, output.both, self.package)
