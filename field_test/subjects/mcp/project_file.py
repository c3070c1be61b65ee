"""The `.mcp.json` by which a plain command learns of the server. It is no change of the agent's."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from field_test.errors import GateError
from field_test.reading.mcp import ServerEntry
from field_test.sandbox.tree import TooLarge
from field_test.sandbox.workspace import Workspace
from field_test.text import decode

_NAME = ".mcp.json"


class ProjectFile:
    """Adds an entry to the project's file, and takes it out for a while. An agent may have made the file a link."""

    def __init__(self, workspace: Workspace, entry: ServerEntry) -> None:
        self._workspace = workspace
        self._entry = entry
        self.path = workspace.project / _NAME
        self._original = self._read()
        try:
            settings = json.loads(decode(self._original or b"{}"))
            settings.setdefault("mcpServers", {})[entry.name] = entry.as_json()
        except (ValueError, AttributeError, TypeError):
            raise GateError(f"the fixture's {_NAME} is no MCP config, so the server cannot be added to it") from None
        self._written = _as_bytes(settings)
        self._write(self._written)

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Leave the file as it would be had the entry never been in it."""
        now = self._read()
        without = self._original if now == self._written else self._without_the_entry(now)
        if without == now or self.path.is_symlink():
            yield
            return
        self._write(without)
        try:
            yield
        finally:
            self._write(now)

    def _without_the_entry(self, data: bytes | None) -> bytes | None:
        with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
            settings = json.loads(data or b"")
            if settings["mcpServers"].pop(self._entry.name) == self._entry.as_json():
                return _as_bytes(settings)
        return data

    def _read(self) -> bytes | None:
        with suppress(TooLarge):
            return self._workspace.tree.read(_NAME)
        return None

    def _write(self, data: bytes | None) -> None:
        self.path.unlink(missing_ok=True)
        if data is not None:
            self.path.write_bytes(data)


def _as_bytes(settings: object) -> bytes:
    return json.dumps(settings, indent=2).encode() + b"\n"
