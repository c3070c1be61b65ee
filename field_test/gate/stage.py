"""A fresh workspace with its servers and its environment, in which commands run under the sandbox."""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from field_test import packages
from field_test.config.files import ConfigFile
from field_test.errors import GateError
from field_test.sandbox import environment, toolchains
from field_test.sandbox.isolation import Isolation
from field_test.sandbox.process import Captured, Command, Ending, Listener
from field_test.sandbox.template import Template
from field_test.sandbox.workspace import Workspace, remove
from field_test.services.upstream import Release, Upstream
from field_test.store.redaction import Redactor
from field_test.text import fill, last_lines

if TYPE_CHECKING:
    from field_test.services.api import StandInApi
    from field_test.services.proxy import Proxy
    from field_test.services.registry import Registry
    from field_test.services.server import Server

_WORTH_AN_OVERLAY = 3000  # files
# How installers word a failure of the network or of the server, as opposed to one of the package.
NETWORK_FAULT = re.compile(
    r"\b(E(CONN\w+|TIMEDOUT|AI_AGAIN|NOTFOUND|NETUNREACH|HOSTUNREACH|5\d\d|40[13]|429)|ERR_PNPM_FETCH_5\d\d|ERR_SOCKET_TIMEOUT)\b"
    r"|too many (5\d\d|429) error|HTTP error 5\d\d|Max retries exceeded|Failed to establish a new connection"
    r"|Failed to fetch"
    r"|Could not resolve host|Temporary failure in name resolution|Read timed out"
)


class SandboxFault(GateError):
    pass


@dataclass(frozen=True)
class Site:
    """What all the stages of a run share."""

    file: ConfigFile
    isolation: Isolation
    upstream: Upstream
    relayed: bool  # whether clients install through the loopback registry
    scratch: Path
    env: Mapping[str, str]
    redactor: Redactor
    sources: Sequence[Path] = ()


class Stage:
    """Each has servers of its own, so their logs are its alone and no client meets the same address twice."""

    def __init__(
        self,
        site: Site,
        workspace: Workspace,
        releases: Sequence[Release] = (),
        env: Mapping[str, str] | None = None,
        provider_hosts: Sequence[str] = (),
        *,
        stays: bool = False,
    ) -> None:
        """The workspace is removed on leaving, unless it `stays`."""
        self._stays = stays
        self.site, self.workspace = site, workspace
        self.ecosystem = packages.ecosystem(site.file.config.package.ecosystem)
        self.variables = {
            "token": str(uuid.uuid4()),
            "project_dir": str(workspace.project),
            "workspace": str(workspace.root),
        }
        self.api: StandInApi | None = None
        self.registry: Registry | None = None
        self.proxy: Proxy | None = None
        self._releases, self._own_env, self._provider_hosts = releases, env or {}, provider_hosts
        self._servers: dict[int, Server] = {}
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(lambda: None if self._stays else remove(self.workspace.root))
            self._start_servers()
            for server in self._servers.values():
                stack.enter_context(server)
            for name, content in toolchains.home_files().items():
                self.workspace.write_home(name, content)
            self.env = self._environment()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def _start_servers(self) -> None:
        site = self.site
        if api := site.file.config.api:
            from field_test.services.api import StandInApi

            self.api = StandInApi(api, self.variables)
            self._servers[self.api.port] = self.api
            self.variables["api_url"] = self.api.url
        if site.relayed:
            self.registry = self.ecosystem.registry(site.upstream, self._releases)
            self._servers[self.registry.port] = self.registry
            self.variables["registry_url"] = self.registry.url
        if site.isolation.allow_hosts is not None:
            from field_test.services.proxy import Proxy

            self.proxy = Proxy((*site.isolation.allow_hosts, *self._provider_hosts), self._servers)
            self._servers |= {self.proxy.port: self.proxy, **self.proxy.forwarders()}

    def _environment(self) -> dict[str, str]:
        site, config = self.site, self.site.file.config
        names = [config.package.name, *(release.name for release in self._releases)]
        clients = self.ecosystem.point_clients(self.workspace, site.upstream, self.variables.get("registry_url"), names)
        given = {**site.env, **{name: fill(value, self.variables) for name, value in self._own_env.items()}}
        # Clients take these names in either case, so a passed-on twin would win as often as not.
        taken = {name.lower() for name in clients}
        env = {name: value for name, value in given.items() if name.lower() not in taken}
        env |= {name: value for name, value in clients.items() if value}
        env["PATH"] = os.pathsep.join([*map(str, self.ecosystem.bin_folders(self.workspace.project)), env["PATH"]])
        if config.api and self.api:
            env[config.api.env] = self.api.url
        if self.proxy:
            env = {name: value for name, value in env.items() if name.upper() != "NO_PROXY"}
            env |= {spelling: self.proxy.url for name in environment.PROXIES for spelling in (name, name.lower())}
            env |= {"YARN_HTTPS_PROXY": self.proxy.url, "NODE_USE_ENV_PROXY": "1"}
        return env | environment.private(self.workspace)

    def fill_from(self, template: Template, *, may_overlay: bool = False) -> None:
        project = self.workspace.project
        if may_overlay and len(template.files) >= _WORTH_AN_OVERLAY:
            from field_test.sandbox import overlay

            if overlay.mount(template.project, project):
                self._stack.callback(overlay.unmount, project)
                return template.rebind(project, self.variables)
        return template.copy_to(project, self.variables)

    def run(
        self,
        argv: Sequence[str],
        listener: Listener,
        timeout: float,
        *,
        stdin: bytes = b"",
        terminal: bool = False,
        env: Mapping[str, str] | None = None,
        readable: Sequence[Path] = (),
    ) -> Ending:
        whole_env = {**self.env, **(env or {}), **environment.private(self.workspace)}
        command = Command(argv, self.workspace.project, whole_env, timeout, stdin, terminal)
        ports = {port: server.listen for port, server in self._servers.items()} if self.proxy else None
        return self.site.isolation.reading(readable).run(command, self.workspace, listener, ports)

    def shell(
        self, command: str, timeout: float, readable: Sequence[Path] = (), env: Mapping[str, str] | None = None
    ) -> Captured:
        """After a timeout there is no exit code."""
        output = Captured()
        if self.site.file.folder in readable:  # a grader may live in the package's own folder, below the config's
            readable = [*readable, *(path for path in self.site.sources if path.is_relative_to(self.site.file.folder))]
        ending = self.run(["/bin/sh", "-c", command], output, timeout, env=env, readable=readable)
        if not ending.started:
            raise SandboxFault(f"the sandbox did not start: {last_lines(output.both)}")
        output.exit_code = ending.exit_code
        return output

    def upstream_faults(self) -> list[str]:
        return self.registry.fetcher.faults() if self.registry else []

    def server_crash(self) -> str | None:
        return next((server.crash for server in self._servers.values() if server.crash), None)
