"""Which of the hosts that a closed network refused may be why an attempt did not pass.

A host counts if the docs, the build, the task or something that was installed wanted it. It does not if the agent's CLI
wanted it for itself, or if only the agent thought of it.
"""

import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_address
from pathlib import Path

from field_test.agents.transcript import Transcript
from field_test.attempt.environment import Environment
from field_test.attempt.job import Job
from field_test.config.hosts import advice_on
from field_test.ecosystems.archives import prose_and_code
from field_test.ecosystems.needs import strings_in
from field_test.net.proxy import Proxy, allows, host_and_port
from field_test.reading.managers import use_of
from field_test.records.scorecard import Fault, Reason
from field_test.sandbox.askers import Asker, Program, listening_ports
from field_test.subjects.subject import Delivery
from field_test.text import decode

# Whatever is spelled like a host name or an IPv4 address, and its port.
_ADDRESS = re.compile(r"(?<![\w-])(localhost\b|[\w-]{1,63}(?:\.[\w-]{1,63}){1,12})(?::(\d{1,5}))?")
_LOOPBACK = ("localhost", "127.0.0.1")
_MOST_NAMED = 10

Named = set[tuple[str, int | None]]  # hosts, each with the port that stood behind it


def blocked_host(environment: Environment, job: Job, delivery: Delivery, transcript: Transcript | None) -> list[Fault]:
    """Return the fault `blocked-host` if a host that counts was refused. It spoils no pass."""
    network = environment.network
    if not network.is_closed or network.proxy is None:
        return []
    refusals = _Refusals(environment, network.proxy, job, delivery, transcript)
    hosts = tuple(dict.fromkeys([*refusals.by_name(), *refusals.by_address()]))[:_MOST_NAMED]
    if not hosts:
        return []
    detail = advice_on(hosts, job.context.isolation.allow_hosts)
    return [Fault(reason=Reason.BLOCKED_HOST, detail=detail, outlived=True, hosts=hosts)]


def addresses_in(texts: Iterable[str]) -> Named:
    """Find what is spelled like a host. "https://a.example:8443/x" gives ("a.example", 8443)."""
    return {(host.lower(), int(port) if port else None) for text in texts for host, port in _ADDRESS.findall(text)}


def _hosts_in(texts: Iterable[str]) -> set[str]:
    return {host for host, _ in addresses_in(texts)}


@dataclass(frozen=True)
class _Refusals:
    environment: Environment
    proxy: Proxy
    job: Job
    delivery: Delivery
    transcript: Transcript | None  # None where only the checks have run

    def by_name(self) -> Iterator[str]:
        """Yield the hosts that count, of those that the proxy or the name server refused."""
        for address in self.environment.blocked_hosts():
            host, port = host_and_port(address)
            if any(self._counts(host, asker) for asker in self.proxy.askers(address) or [()]):
                yield from [address] if port else self._with_ports(host)

    def by_address(self) -> Iterator[str]:
        """Yield the IP addresses and this machine's own ports that the docs name, if a connection failed so.

        A program that goes straight to one asks nobody, and the kernel counts only that it failed.
        """
        counts = self.environment.network.counts
        lacked_a_route = counts["Ip OutNoRoutes"] > 0
        listening = listening_ports() if counts["Tcp AttemptFails"] else set()
        if not (lacked_a_route or listening):
            return
        allowed = self.job.context.isolation.allow_hosts or ()
        for host, port in sorted(self._in_the_docs, key=str):
            if host in _LOOPBACK and port and port in listening:
                if not any(allows(allowed, name, port) for name in _LOOPBACK):
                    yield f"{host}:{port}"
            elif lacked_a_route and _is_a_remote_address(host):
                yield f"{host}:{port}" if port else host

    def _counts(self, host: str, asker: Asker) -> bool:
        if any(program.is_install_script or program.is_beside for program in asker):
            return True
        is_on_a_command_line = host in _hosts_in(word for program in asker for word in program.argv)
        if not is_on_a_command_line and any(map(self._is_installed_or_installing, asker)):
            return True
        is_typed = host in self._typed
        is_a_command = len(asker) > 1 and asker[0].group != asker[-1].group  # CLIs give each its own process group
        if asker and self._sees_calls and self.job.cell.agent.is_cli and not is_a_command and not is_typed:
            return False  # the CLI's own call, for an update or for telemetry
        if is_a_command and self._sees_calls and not is_typed:
            return True  # so some program or script that the agent ran chose the host
        if asker and self._was_led_on(asker[0], host):
            return True
        return any(name == host for name, _ in self._in_the_docs) or self._is_in_the_build(host)

    def _is_installed_or_installing(self, program: Program) -> bool:
        """Whether this is an installer at work, or the program of a package that the attempt has installed."""
        use = use_of(" ".join(program.argv).split())  # npm rewrites its arguments as one
        if use and use.action in ("install", "refresh"):
            return True
        workspace = self.environment.workspace
        if program.argv[1:2] == ("-m",) and Path(program.argv[0]).name.startswith("python"):
            return "".join(program.argv[2:3]).partition(".")[0] not in sys.stdlib_module_names
        files = [Path(os.path.normpath(Path(program.folder, word))) for word in program.argv[:2]]
        for file in (Path(program.executable), *files):
            is_a_dependency = "node_modules" in file.parts or "site-packages" in file.parts
            if (is_a_dependency and file.is_relative_to(workspace.root)) or file.is_relative_to(workspace.home):
                return True
        return any(file.parent == workspace.project / ".venv/bin" for file in files[1:])

    def _was_led_on(self, program: Program, host: str) -> bool:
        """Whether a program was given an allowed host, which then redirected it to this one."""
        given = _hosts_in(program.argv)
        reached = {host_and_port(asked.host)[0] for asked in self.proxy.hosts() if asked.allowed}
        return host not in given and bool(given & reached)

    def _with_ports(self, host: str) -> list[str]:
        """Return `host:port` for each port that the docs give this host, or else the bare host."""
        ports = sorted(port for name, port in self._in_the_docs if name == host and port)
        return [f"{host}:{port}" for port in ports] or [host]

    @property
    def _sees_calls(self) -> bool:
        return self.transcript is not None and self.transcript.has_tool_calls

    @cached_property
    def _typed(self) -> set[str]:
        """The hosts in the agent's own tool calls."""
        calls = self.transcript.trajectory.calls() if self.transcript else ()
        return _hosts_in(strings_in([call.arguments for _, call, _ in calls]))

    @cached_property
    def _in_the_docs(self) -> Named:
        """The hosts that the maintainer has named: in the docs, and in the task's prompt, variables and checks."""
        task = self.job.cell.task
        docs = map(decode, [*self.job.artifact.docs.values(), *self.delivery.found_docs.values()])
        checks = [check.model_dump() for check in task.checks if check.runs_code]
        given = [task.prompt, task.replies, task.solution, dict(task.env), dict(task.fill), checks]
        return addresses_in([*docs, *strings_in(given)])

    def _is_in_the_build(self, host: str) -> bool:
        with tempfile.TemporaryDirectory(dir=self.job.context.scratch) as folder:
            stored = self.job.artifact.store(Path(folder), Path("build"))
            builds = stored.each() if stored else ()
            archives = [Path(folder, name) for build in builds for name in (build.archive, *build.siblings)]
            lines = (line for archive in archives for text in prose_and_code(archive) for line in text.splitlines())
            return any(host in _hosts_in([line]) for line in lines if host in line)


def _is_a_remote_address(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return False
    return not (address.is_loopback or address.is_unspecified)
