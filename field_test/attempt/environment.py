"""A fresh workspace with its services and its variables, in which commands run under the sandbox."""

import math
import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from field_test.agents.agent import Agent
from field_test.config.files import ConfigFile
from field_test.errors import GateError
from field_test.net.api import StandInApi
from field_test.net.certificates import Certificate
from field_test.net.network import Network
from field_test.net.server import Server
from field_test.records.scorecard import Fault, HostAsked
from field_test.sandbox import prefixes, toolchains
from field_test.sandbox.environment import private
from field_test.sandbox.fixtures import add_to_commit
from field_test.sandbox.isolation import Isolation, named_paths
from field_test.sandbox.limiting import Allowance
from field_test.sandbox.process import Captured, Command, Listener, ProcessResult
from field_test.sandbox.room import RoomWatch
from field_test.sandbox.template import Template
from field_test.sandbox.workspace import Workspace, new_workspace, remove
from field_test.store.redaction import Redactor
from field_test.subjects.mcp.proxy import McpProxy
from field_test.subjects.registries import Registries
from field_test.subjects.subject import Artifact, Offer, Subject
from field_test.text import fill, fill_shell, last_lines

if TYPE_CHECKING:
    from field_test.relay.server import Relay


class SandboxFault(GateError):
    """A command could not be run under the sandbox at all."""


@dataclass(frozen=True)
class RunContext:
    """What all the environments of a session share. It is sent to the workers."""

    file: ConfigFile
    subject: Subject
    isolation: Isolation
    scratch: Path
    env: Mapping[str, str]  # what is inherited from the user
    redactor: Redactor
    sources: Sequence[Path] = ()  # the subject's source folders, which the sandbox hides
    certificate: Certificate | None = None  # for the real addresses that the config has the gate answer
    registries: Registries | None = None  # where no package brings one of its own

    def offer(self, artifact: Artifact, workspace: Workspace) -> Offer:
        if self.registries is None:
            return artifact.offer(workspace)
        return self.registries.offer_beside(artifact, workspace)


@dataclass(frozen=True)
class Environment:
    """One workspace, ready for commands. `open_environment` makes it."""

    context: RunContext
    workspace: Workspace
    offer: Offer
    api: StandInApi | None
    network: Network
    variables: Mapping[str, str]  # the values of {{placeholders}}
    env: Mapping[str, str]
    room: RoomWatch
    cleanup: ExitStack  # runs when the environment closes
    relay: "Relay | None" = None  # only the agent is told of it
    agent: Agent | None = None

    @property
    def redactor(self) -> Redactor:
        return self.context.redactor

    @property
    def services(self) -> Sequence[Server]:
        return self.network.services

    @property
    def server(self) -> McpProxy | None:
        """The way to the MCP server under test."""
        return next((service for service in self.services if isinstance(service, McpProxy)), None)

    def fill_from(self, template: Template) -> list[str]:
        """Copy a prepared project into the workspace. Return the offer's own folders, which are part of its commit."""
        template.copy_to(self.workspace.project, self.variables)
        offered = self.offer.add_files(self.agent)
        add_to_commit(self.workspace.project, offered)
        return [os.path.relpath(folder, self.workspace.project) for folder in offered]

    def run(
        self,
        argv: Sequence[str],
        listener: Listener,
        timeout: float,
        *,
        stdin: bytes | int = b"",
        terminal: bool = False,
        env: Mapping[str, str] | None = None,
        readable: Sequence[Path] = (),
        is_beside: bool = False,
    ) -> ProcessResult:
        """Run a program in the project, under the sandbox, and end whatever it leaves running."""
        whole_env = {**self.env, **(env or {}), **private(self.workspace)}
        allowance = Allowance(self.context.file.config.sandbox, self.workspace.root)
        command = Command(
            argv,
            self.workspace.project,
            whole_env,
            timeout,
            stdin,
            terminal,
            allowance,
            is_beside=is_beside,
            on_tick=self.room.look,
        )
        network = self.network.for_the_sandbox()
        return self.context.isolation.reading(readable).run(command, self.workspace, listener, network)

    def run_beside(
        self,
        command: str,
        listener: Listener,
        stdin: int,
        env: Mapping[str, str],
        readable: Sequence[Path],
        hidden: Sequence[Path],
    ) -> ProcessResult:
        """Run a server from another thread, in a sandbox of its own on this workspace, until its listener ends it."""
        confined = replace(self, context=replace(self.context, isolation=self.context.isolation.hiding(hidden)))
        argv = ["/bin/sh", "-c", command]
        readable = self._with_sources(readable)
        return confined.run(argv, listener, math.inf, stdin=stdin, env=env, readable=readable, is_beside=True)

    def _with_sources(self, readable: Sequence[Path]) -> list[Path]:
        """If the config's folder is readable, add the source folders below it: a grader or a server may be there."""
        folder = self.context.file.folder
        below = [path for path in self.context.sources if folder in readable and path.is_relative_to(folder)]
        return [*readable, *below]

    def shell(
        self, command: str, timeout: float, readable: Sequence[Path] = (), env: Mapping[str, str] | None = None
    ) -> Captured:
        """Run a shell command and capture its output. Past its time or another limit, it has no exit code."""
        output = Captured()
        result = self.run(["/bin/sh", "-c", command], output, timeout, env=env, readable=self._with_sources(readable))
        if not result.started:
            raise SandboxFault(f"the sandbox did not start: {last_lines(output.both)}")
        output.exit_code = result.exit_code
        output.over_limit = result.over_limit
        if result.over_limit:  # as its last line, which every message about a failed command quotes
            output.stderr(f"\nended: it {result.over_limit}\n".encode())
        return output

    def set_up(self, written: str, timeout: float, variables: Mapping[str, str]) -> Captured:
        """Run one of the config's own setup commands. It may read the files that it names."""
        config_folder = self.context.file.folder
        command = fill_shell(written, {**variables, "config_dir": str(config_folder)})
        readable = named_paths(command)
        if "{{config_dir}}" in written:
            readable = [config_folder, *readable]
        return self.shell(command, timeout, readable)

    def faults(self) -> list[Fault]:
        """Return what has gone wrong with the services so far."""
        return [fault for service in self.services for fault in service.faults()]

    def hosts(self) -> tuple[HostAsked, ...] | None:
        """Return the hosts that were asked for. Where the network is open, nobody knows."""
        if self.network.proxy and self.network.is_closed:
            return self.network.proxy.hosts()
        return None

    def failed_to_connect(self) -> bool:
        """Whether a command that has ended found no route or no open port. Only a closed network knows."""
        return self.network.counts["Ip OutNoRoutes"] + self.network.counts["Tcp AttemptFails"] > 0

    def blocked_hosts(self) -> list[str]:
        return [asked.host for asked in self.hosts() or () if not asked.allowed]


@contextmanager
def open_environment(
    context: RunContext,
    artifact: Artifact,
    env: Mapping[str, str] | None = None,
    *,
    agent: Agent | None = None,
    budget: float | None = None,
    workspace: Workspace | None = None,
    token: str | None = None,
    stays: bool = False,
) -> Iterator[Environment]:
    """Start the services that offer `artifact` to a workspace, which is removed afterwards unless it `stays`.

    Each environment has services of its own, so their logs are its alone, and no client meets an address twice.
    The `agent` that will work there gets a way to its model, on which it may spend `budget` US dollars.
    """
    workspace = workspace or new_workspace(context.scratch)
    with ExitStack() as cleanup:
        if not stays:
            cleanup.callback(remove, workspace.root)
        variables = {
            "token": token or str(uuid.uuid4()),
            "project_dir": str(workspace.project),
            "workspace": str(workspace.root),
        }
        services: list[Server] = []
        api = None
        if context.file.config.api:
            api = StandInApi(context.file.config.api, variables)
            variables["api_url"] = api.api_url
            services.append(api)
        offer = context.offer(artifact, workspace)
        variables |= offer.variables
        services += offer.services
        own_env = {name: fill(value, variables) for name, value in (env or {}).items()}
        relay = None
        route = agent.route(own_env) if agent else None
        if route:
            from field_test.relay.server import Relay  # it loads httpx

            relay = Relay(route, context.redactor, budget)
            services.append(relay)
        allowed = context.isolation.allow_hosts
        if allowed is not None and agent:
            allowed = (*allowed, *agent.provider_hosts())
        network = Network.around(services, allowed, context.certificate, context.scratch)
        cleanup.enter_context(network.running())
        for name, content in toolchains.home_files().items():
            workspace.write_home(name, content)
        whole_env = _pointed_at(offer, _with_prefixes(workspace, context.env, own_env))
        whole_env = network.over(whole_env, workspace)
        for service in network.services:
            if service is not relay:
                whole_env |= service.env()
        whole_env |= private(workspace)
        room = RoomWatch(workspace.root)
        opened = Environment(context, workspace, offer, api, network, variables, whole_env, room, cleanup, relay, agent)
        if opened.server:
            opened.server.attach(opened)
        yield opened


def path_with(folders: Sequence[Path], env: Mapping[str, str]) -> str:
    """Return the PATH of `env` with these folders in front."""
    return os.pathsep.join([*map(str, folders), env["PATH"]])


def _with_prefixes(workspace: Workspace, inherited: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
    """Keep global installs in the workspace, unless the config's `own` variables say otherwise."""
    prefixes.make_prefixes(workspace)
    variables = prefixes.prefix_variables(workspace)
    env = _without(inherited, list(variables)) | _without(variables, list(own)) | dict(own)
    env["PATH"] = path_with(prefixes.prefix_bin_folders(workspace), env)
    return env


def _pointed_at(offer: Offer, given: Mapping[str, str]) -> dict[str, str]:
    """Lay the variables that lead clients to the offer over the given ones."""
    clients = offer.point_clients()
    env = _without(given, list(clients))
    env |= {name: value for name, value in clients.items() if value}
    env["PATH"] = path_with(offer.bin_folders, env)
    return env


def _without(env: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    """Drop these variables in any letter case, since clients read `no_proxy` as well as `NO_PROXY`."""
    unwanted = {name.lower() for name in names}
    return {name: value for name, value in env.items() if name.lower() not in unwanted}
