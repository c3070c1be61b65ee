"""An MCP server as a `Subject`. It is never copied: each attempt starts its command, or reaches its URL."""

import json
import os
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from field_test.agents.agent import Agent, StubTask
from field_test.config.files import ConfigFile
from field_test.config.mcp import USERS_VARIABLE, Mcp
from field_test.config.sources import Source, parse_source
from field_test.errors import GateError
from field_test.net.server import Server
from field_test.records.mcp import McpTool
from field_test.records.run import StoredBuild
from field_test.records.scorecard import CheckResult, DocFile, Evidence
from field_test.sandbox.isolation import named_paths
from field_test.sandbox.tree import Tree, file_digest
from field_test.sandbox.workspace import Workspace
from field_test.store.secrets import SHORTEST, is_private_file, looks_secret
from field_test.subjects.mcp import observer
from field_test.subjects.mcp.project_file import ProjectFile
from field_test.subjects.mcp.proxy import McpProxy
from field_test.subjects.mcp.stdio import ServerCommand, StdioProxy
from field_test.subjects.mcp.trial import try_server
from field_test.subjects.stored import stored_archive
from field_test.subjects.subject import Artifact, Offer, Sandboxed, Subject
from field_test.subjects.withheld import WITHHELD, Empty
from field_test.text import digest, encode, fill_shell, shell_words

_DOC = "tools.json"
_START_SECONDS = 60.0
_BYTES_A_TOKEN = 4


@dataclass(frozen=True)
class McpSubject(Subject):
    """The config's `[mcp]`."""

    built_in_names = (observer.USED, observer.ANSWERED)

    file: ConfigFile
    users_variables: Mapping[str, str] = field(default_factory=dict)  # those that it names as ${NAME}

    @property
    def table(self) -> Mcp:
        assert self.file.config.mcp
        return self.file.config.mcp

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def wanted_variables(self) -> list[str]:
        return USERS_VARIABLE.findall(" ".join([*self.table.env.values(), *self.table.headers.values()]))

    def built_in_checks(self, evidence: Evidence, expect_install: bool) -> list[CheckResult]:
        return observer.built_in_checks(evidence, expect_install)

    def problem_with(self, agent: Agent) -> str | None:
        return None if agent.speaks_mcp else f"agent '{agent.name}' cannot use MCP servers. Name another"

    def connect(self, fixtures: Sequence[Path] = ()) -> Self:
        given = {name: os.environ[name] for name in self.wanted_variables if os.environ.get(name)}
        return replace(self, users_variables=given)

    def secrets(self) -> Mapping[str, str]:
        return {name: value for name, value in self.users_variables.items() if len(value) >= SHORTEST}

    def expanded(self, table: Mapping[str, str]) -> dict[str, str]:
        """Put the user's variables into `env` or `headers`."""
        given = self.users_variables
        return {key: USERS_VARIABLE.sub(lambda found: given.get(found[1], ""), value) for key, value in table.items()}

    def obtain(self, source: Source, scratch: Path, gated: Artifact | None = None) -> Artifact:
        return self._artifact(source)

    def restore(self, run_folder: Path, stored: StoredBuild) -> "McpArtifact":
        with zipfile.ZipFile(stored_archive(run_folder, stored, "list of tools")) as archive:
            tools = json.loads(archive.read(_DOC))
        return replace(self._artifact(parse_source(stored.source, self.file.folder)), listed=tools)

    def any_version(self) -> Empty:
        return Empty(self.name)

    def _artifact(self, source: Source) -> "McpArtifact":
        commands = {arm.name: arm.command for arm in self.file.config.arms}
        command = commands.get(source.ref or "") or self.table.command
        if command is None:
            return McpArtifact(self, source.text)
        folders = [self.file.folder, source.path or self.file.resolve(self.table.source)]
        filled = fill_shell(command, {"config_dir": str(self.file.folder)})
        readable = [*dict.fromkeys(folders), *named_paths(filled)]
        hidden = [folder / path for folder in dict.fromkeys(folders) for path in _private_files(folder)]
        named = [file_digest(Path(word).resolve()) for word in shell_words(filled) if os.path.isabs(word)]
        launch = ServerCommand(command, self.expanded(self.table.env), self.file.folder, readable, hidden)
        return McpArtifact(self, source.text, launch, named)


@dataclass(frozen=True)
class McpArtifact(Artifact):
    """The server under test."""

    subject: McpSubject
    source: str
    launch: ServerCommand | None = None  # None for a URL
    named_files: Sequence[str | None] = ()  # the hashes of those that the command names
    listed: Sequence[Mapping[str, Any]] = ()  # its tools, once it has been met

    @property
    def label(self) -> str:
        return self.subject.name

    @property
    def fingerprint(self) -> str:
        table = self.subject.table
        settings = {name: value for name, value in table.env.items() if not looks_secret(name)}
        started_by = self.launch.command if self.launch else table.url
        return digest(json.dumps([table.name, started_by, settings, self.named_files, self.listed]))[:16]

    @property
    def docs(self) -> Mapping[str, bytes]:
        return {_DOC: encode(json.dumps(self.listed, indent=2, ensure_ascii=False))} if self.listed else {}

    @property
    def tools(self) -> list[McpTool]:
        return [_in_brief(tool) for tool in self.listed]

    def met(self, proxy: McpProxy, environment: Sandboxed) -> Self:
        """Start the server, and return this with the tools that it lists."""
        subject = self.subject
        for name in subject.wanted_variables:
            if name not in subject.users_variables:
                raise subject.file.error(f"[mcp] names ${{{name}}}, which is not set")
        seconds = subject.table.start_timeout or min(subject.file.config.timeout or _START_SECONDS, _START_SECONDS)
        tools = try_server(proxy, environment, seconds).tools
        return replace(self, listed=environment.redactor.tree(tools))

    def published_source(self, version: str | None) -> str:
        if len(self.subject.file.config.subjects) == 1:
            raise GateError("only a server that comes from a [package] has a published release to repeat a run against")
        return self.source

    def store(self, run_folder: Path, place: Path) -> StoredBuild | None:
        if not self.listed:
            return None
        (run_folder / place).mkdir(exist_ok=True)
        path = place / "tools.zip"
        with zipfile.ZipFile(run_folder / path, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_DOC), self.docs[_DOC])
        return StoredBuild(
            subject="mcp",
            source=self.source,
            name=self.label,
            version=self.fingerprint[:8],
            archive=str(path),
            sha256=file_digest(run_folder / path) or "",
            contents=self.fingerprint,
            docs={_DOC: digest(self.docs[_DOC])},
            served=True,
            tools=tuple(self.tools),
        )

    def without_docs(self, docs: Iterable[bytes], scratch: Path) -> Artifact:
        return Empty(self.label, WITHHELD)

    def stub_task(self, solution: Sequence[str] | None) -> StubTask:
        is_sealed = self.launch is not None and self.subject.file.config.sandbox.allow_hosts == ()
        return StubTask(server=self.label, is_server_sealed=is_sealed, solution=solution)

    def offer(self, workspace: Workspace) -> "McpOffer":
        table = self.subject.table
        if self.launch:
            return McpOffer(self, workspace, StdioProxy(table.name, self.launch, workspace))
        from field_test.subjects.mcp.http import HttpProxy  # it loads httpx

        return McpOffer(self, workspace, HttpProxy(table.name, table.url or "", self.subject.expanded(table.headers)))


@dataclass
class McpOffer(Offer):
    """The proxy of one attempt. An agent CLI is told of it in its own settings, and any other in the project."""

    artifact: McpArtifact
    workspace: Workspace
    proxy: McpProxy
    project_file: ProjectFile | None = None

    @property
    def services(self) -> Sequence[Server]:
        return [self.proxy]

    def add_files(self, agent: Agent | None) -> Sequence[Path]:
        if agent is None or agent.is_cli:
            return ()
        self.project_file = ProjectFile(self.workspace, self.proxy.entry)
        return [self.project_file.path]

    def set_aside(self) -> AbstractContextManager[None]:
        return self.project_file.set_aside() if self.project_file else nullcontext()

    def watch(self) -> observer.McpObserver:
        data = self.artifact.docs.get(_DOC, b"")
        doc = DocFile(path=_DOC, bytes=len(data), sha256=digest(data))
        return observer.McpObserver(self.proxy, [tool.name for tool in self.artifact.tools], doc)


def _in_brief(tool: Mapping[str, Any]) -> McpTool:
    """Record a tool, with the size of what a model is sent of it: its name, description and input schema."""
    sent = {key: tool.get(key, "") for key in ("name", "description", "inputSchema")}
    size = len(encode(json.dumps(sent, ensure_ascii=False, separators=(",", ":"))))
    return McpTool(name=sent["name"], description=sent["description"], tokens=round(size / _BYTES_A_TOKEN))


def _private_files(folder: Path) -> list[str]:
    return [path for path, entry in Tree(folder).walk() if is_private_file(path) and not entry.is_dir()]
