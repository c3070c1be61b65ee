"""What the two proxies share. Each stands between the agent and the server, and passes their bytes on unchanged."""

import json
import secrets
from pathlib import Path

from field_test.net.server import Server
from field_test.reading.mcp import ServerEntry
from field_test.records.mcp import CALLS_FILE
from field_test.records.scorecard import Fault
from field_test.store.redaction import Redactor
from field_test.subjects.mcp.journal import McpJournal
from field_test.subjects.subject import Sandboxed


class McpProxy(Server):
    """The server, as far as the agent can tell."""

    entry: ServerEntry  # what an agent's config says of it
    trouble: Fault | None = None  # of the machinery, and not of the server
    last_words: str = ""  # why the latest connection to the server ended badly

    def _open(self) -> None:
        self.journal = McpJournal()
        self._password = secrets.token_hex(16)  # any user of this machine can reach a port

    def attach(self, environment: Sandboxed) -> None:
        """Take the environment in which the server is to run. That is made after its services."""
        self._environment = environment
        self.journal.redactor = environment.redactor

    def disconnect(self) -> None:
        """End every conversation, and wait until its open calls are in the journal."""
        raise NotImplementedError

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        self.disconnect()
        self.journal.close()

    def faults(self) -> list[Fault]:
        return [*super().faults(), *filter(None, [self.trouble])]

    def save(self, folder: Path, redactor: Redactor) -> None:
        with (folder / CALLS_FILE).open("w", encoding="utf-8") as file:
            for call in self.journal.calls():
                file.write(json.dumps(redactor.record(call.model_dump()), ensure_ascii=False) + "\n")
