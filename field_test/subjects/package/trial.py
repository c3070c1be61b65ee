"""The trial install: before any agent starts, can the build be installed at all?"""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from field_test import ecosystems, limits
from field_test.config.files import ConfigFile
from field_test.config.model import Package
from field_test.ecosystems.registry import Registry
from field_test.errors import BuildFault, GateError
from field_test.net.fetch import Fetcher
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
# How installers word a failure of the network or of the server, as opposed to one of the package.
_NETWORK_FAULT = re.compile(
    r"\b(E(CONN\w+|TIMEDOUT|AI_AGAIN|NOTFOUND|NETUNREACH|HOSTUNREACH|5\d\d|40[13]|429)"
    r"|ERR_PNPM_FETCH_5\d\d|ERR_SOCKET_TIMEOUT)\b"
    r"|too many (5\d\d|429) error|HTTP error 5\d\d|Max retries exceeded|Failed to establish a new connection"
    r"|Failed to fetch|Could not resolve host|Temporary failure in name resolution|Read timed out"
)
_NO_ROOM = re.compile(
    r"ENOSPC|ENOMEM|EMFILE|EROFS|No space left on device|Read-only file system|Cannot allocate memory"
)
_TOOLCHAIN = r"(cc|gcc|g\+\+|c\+\+|clang|make|cmake|python3?|cargo|rustc|go|git|pkg-config)"
_NO_TOOLCHAIN = re.compile(
    rf"\s{_TOOLCHAIN}: (command )?not found|not found: {_TOOLCHAIN}|spawn {_TOOLCHAIN} ENOENT|gyp ERR! find"
    rf"|No such file or directory: '{_TOOLCHAIN}'|command '{_TOOLCHAIN}' failed: No such file|can't find Rust compiler"
)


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

    def run(self) -> dict[str, str]:
        """Install the build, and return the hash of each file that installing changes or adds."""
        workspace = self.environment.workspace
        commit(workspace.project)  # like every attempt's project: an install script may set up git hooks
        place = self.package.places[0]
        command = ecosystems.ecosystem(self.package.ecosystem).trial_command(self.build.release, place)
        with ThreadPoolExecutor(1) as meanwhile:  # an installer is slow to ask for anything
            meanwhile.submit(Fetcher(self.registry.upstream).get_ready)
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
        return Changes(self.package, self.build).by_install(found.files)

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
        if output.exit_code in _KILLED:
            return "it ran out of time or was killed"
        if _NETWORK_FAULT.search(output.both):
            return "the network or the registry failed"
        if _NO_ROOM.search(output.both) or is_full(environment.workspace.root):
            return "this machine's disk, memory or sandbox did not allow it"
        if environment.shell(ecosystem.self_check, limits.PREPARING_SECONDS).exit_code != 0:
            return (
                f"`{ecosystem.self_check}` itself fails in the sandbox. [sandbox] read adds the folders that it needs"
            )
        missing_tool = _NO_TOOLCHAIN.search(output.both)
        if missing_tool:
            return f"this machine lacks a tool to build it with ({missing_tool[0].strip()})"
        return ecosystem.incompatibility(self.build.release, environment.workspace, output.both, self.package)
