"""An MCP server that the agent registered starts, and has its tools."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from field_test.checks import formats
from field_test.checks.check import Broken, Check, CheckContext, CheckOutcome, Needs
from field_test.config.files import ConfigFile
from field_test.config.values import Duration, Many, Name
from field_test.ecosystems import manifests
from field_test.reading.blanks import blanks_in
from field_test.reading.crashes import crash_in
from field_test.reading.managers import use_of
from field_test.reading.mcp import ServerEntry, entry_of
from field_test.reading.shell import variables_read
from field_test.reading.symptoms import hint
from field_test.sandbox.tree import Tree, is_dependency_folder
from field_test.subjects.mcp.handshake import CERTAIN, Handshake, shake_hands
from field_test.text import error_in, shell_words


class ClientFiles(NamedTuple):
    """Where a client keeps its servers. `~` is HOME, and any other path is from the project."""

    client: str
    key: str
    paths: tuple[str, ...]


_MAC = "~/Library/Application Support"
CLIENTS = (
    ClientFiles("Claude Code", "mcpServers", (".mcp.json", "~/.claude.json")),
    ClientFiles("Codex", "mcp_servers", (".codex/config.toml", "~/.codex/config.toml")),
    ClientFiles("Gemini CLI", "mcpServers", (".gemini/settings.json", "~/.gemini/settings.json")),
    ClientFiles("opencode", "mcp", ("opencode.json*", ".opencode/opencode.json*", "~/.config/opencode/opencode.json*")),
    ClientFiles("Cursor", "mcpServers", (".cursor/mcp.json", "~/.cursor/mcp.json")),
    ClientFiles(
        "VS Code", "servers", (".vscode/mcp.json", "~/.config/Code/User/mcp.json", f"{_MAC}/Code/User/mcp.json")
    ),
    ClientFiles("Copilot", "mcpServers", (".github/mcp.json", "~/.copilot/mcp-config.json")),
    ClientFiles("Qwen Code", "mcpServers", (".qwen/settings.json", "~/.qwen/settings.json")),
    ClientFiles("Zed", "context_servers", (".zed/settings.json", "~/.config/zed/settings.json")),
)
_MOST_TRIED = 5


class McpCheck(Check):
    """An MCP server that the agent added to a client's config starts, and lists its tools."""

    server: Name = "*"
    tools: Many[Name] = ()
    timeout: Duration = 120.0

    runs_code = True
    may_fetch_the_build = True

    def needs(self) -> Needs:
        return Needs(shell=True, home=True)

    def problem(self, file: ConfigFile) -> str | None:
        if file.config.mcp:
            return "the gate itself registers the server of [mcp]. To see that it is used, write a `called` check"
        return super().problem(file)

    def evaluate(self, context: CheckContext) -> CheckOutcome:
        """Start the servers that the agent added until one works. Docs give the same server for several clients."""
        claim = f"start and list {', '.join(self.tools) or 'a tool'}"
        subject = "an MCP server that the agent added" if self.server == "*" else f"the MCP server '{self.server}'"
        failures: list[str] = []
        doubt = None
        before = [entry for _, entry in _registered(context.baseline.tree, None, [])]
        added = {
            repr(replace(entry, name="")): (path, entry)
            for path, entry in _registered(context.project, context.home, failures)
            if entry not in before and fnmatchcase(entry.name.lower(), self.server.lower())
        }
        for path, entry in list(added.values())[:_MOST_TRIED]:
            met = shake_hands(context.shell, _through_a_shell(entry), self.timeout)
            flaw = self._flaw(met, context)
            script = None if flaw or context.own.files else _stray_script(met, context)
            if script:  # which may yet have been unpacked from a release, or built
                flaw = doubt = f"it runs {script}, which is no file of the repository"
            found = context.redactor.text(f"'{entry.name}' in {path}: {flaw or 'it works'}")
            if flaw is None:
                return CheckOutcome(True, subject, claim, found)
            failures.append(found)
            doubt = doubt or _doubt(met, entry)
        if doubt:
            raise Broken("\n".join([f"cannot tell: {doubt}", *failures]))
        return CheckOutcome(False, subject, claim, "\n".join(failures) or "no such entry in any client's config")

    def _flaw(self, met: Handshake, context: CheckContext) -> str | None:
        if met.problem:
            return f"{met.detail}\n{error_in(met.stderr, 6)}".strip()
        if context.own.files and not any(map(context.own.is_called_in, met.processes)):
            return f"it runs nothing of {context.own.package}, so it is not the build"
        listed = [tool["name"] for tool in met.tools]
        if not listed or not set(self.tools) <= set(listed):
            return f"it lists {', '.join(listed[:20]) or 'no tool'}"
        return None


def _stray_script(met: Handshake, context: CheckContext) -> str | None:
    """Find a file of the project that the server's process runs, and that the agent may have written."""
    root = Path(context.project.root)
    for line in met.processes:
        for path in (Path(os.path.normpath(root / word)) for word in shell_words(line)[1:2]):
            is_installed = any(is_dependency_folder(str(folder)) for folder in path.parents)
            inner = os.path.relpath(path, root)
            if not is_installed and context.project.is_file(inner) and context.is_outside_the_repo(path):
                return inner
    return None


def _registered(project: Tree, home: Tree | None, unreadable: list[str]) -> Iterator[tuple[str, ServerEntry]]:
    """Yield each server that a client would start, with its file."""
    for client in CLIENTS:
        for path, tree, shown_as in _files(client.paths, project, home):
            try:
                [settings] = formats.parse(path, tree.read(path) or b"", None)
            except formats.Malformed as error:
                unreadable.append(f"that {shown_as} {error}")
                continue
            tables = [manifests.table(settings, client.key)]
            if path == ".claude.json":  # `claude mcp add` writes here, under the project's path
                tables.append(manifests.table(settings, "projects", os.fspath(project.root), client.key))
            for name, table in (item for servers in tables for item in servers.items()):
                entry = entry_of(name, table)
                # Only opencode takes a command as a list, and it takes no other.
                if entry and (entry.url or isinstance(table["command"], list) == (client.client == "opencode")):
                    yield shown_as, entry
                else:
                    unreadable.append(f"that {client.client} would not start '{name}' in {shown_as}")


def _files(patterns: Sequence[str], project: Tree, home: Tree | None) -> Iterator[tuple[str, Tree, str]]:
    for pattern in patterns:
        tree, start = (home, "~/") if pattern.startswith("~/") else (project, "")
        if tree:
            yield from ((path, tree, start + path) for path in tree.glob(pattern.removeprefix(start)))


def _through_a_shell(entry: ServerEntry) -> ServerEntry:
    if entry.url:
        return entry
    folder = ServerEntry("", ("cd", entry.cwd or ".")).as_line()
    return ServerEntry(entry.name, ("/bin/sh", "-c", f"{folder} && {entry.as_line()}"))


def _doubt(met: Handshake, entry: ServerEntry) -> str | None:
    """Say what the server lacks that no agent could have given it."""
    if met.problem in ("our-own", "too-long"):
        return "the gate could not read its tools"
    missing = hint(met.stderr, "missing-program") if met.problem else None
    if missing and (use_of([missing.subject]) or missing.subject in ("docker", "node", "python", "python3")):
        return f"this machine has no {missing.subject}"
    line = entry.as_line()
    is_left_open = blanks_in(line) or variables_read(line) or "" in entry.env.values()
    crash = crash_in(met.stderr)
    if met.problem in (None, *CERTAIN) or (crash and (crash.is_a_defect or crash.missing_module)):
        return None
    if met.problem == "login" or is_left_open:
        return "the server wants a key or a value of the user's. Give the agent one, by the prompt or by `env`"
    if (met.failed_to_connect and not entry.url) or hint(met.stderr, "machine"):
        return "the server wants a host, a service or another machine. See [sandbox] allow_hosts"
    return None
