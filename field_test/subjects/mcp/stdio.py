"""The proxy for a server that is a command.

    agent ⇄ the launcher in its HOME ⇄ a loopback port of the gate's ⇄ the server, in a sandbox beside the agent's

As with any stdio server, each client that connects gets a process of its own.
"""

import os
import socket
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from field_test.errors import Interrupted
from field_test.net.server import hang_up
from field_test.reading.mcp import ServerEntry
from field_test.records.scorecard import Fault, Reason
from field_test.sandbox.bwrap import PYTHON
from field_test.sandbox.process import Captured
from field_test.sandbox.workspace import Workspace
from field_test.store.redaction import Redactor
from field_test.subjects.mcp.journal import Lines, McpConversation
from field_test.subjects.mcp.proxy import McpProxy
from field_test.text import error_in, fill_all, fill_shell

_CHUNK = 1 << 18
_EXIT_GRACE = 1.0  # seconds for a server to exit by itself, once its input is closed
_LAUNCHER = """\
import os, socket, sys, threading
server = socket.create_connection(("127.0.0.1", {port}))
server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
server.sendall(b"{password}")

def send():
    while data := os.read(0, 1 << 18):
        server.sendall(data)
    server.shutdown(socket.SHUT_WR)

threading.Thread(target=send, daemon=True).start()
while data := server.recv(1 << 18):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
"""


@dataclass(frozen=True)
class ServerCommand:
    """How the server is started. Its `{{placeholders}}` are still open."""

    command: str
    env: Mapping[str, str]
    config_folder: Path
    readable: list[Path]
    hidden: list[Path]


class StdioProxy(McpProxy):
    exit_code: int | None = None  # of the latest process, if it ended by itself

    def __init__(self, name: str, launch: ServerCommand, workspace: Workspace) -> None:
        super().__init__(self._serve)
        self._open()
        self.launch = launch
        self._running: dict[_Process, threading.Thread] = {}
        self.stderr = Captured()
        script = _LAUNCHER.format(port=self.port, password=self._password)
        launcher = workspace.write_home(f".local/share/mcp/{name}.py", script)
        self.entry = ServerEntry(name, argv=(PYTHON, "-IS", str(launcher)))

    def disconnect(self) -> None:
        for process, thread in list(self._running.items()):
            process.must_end = True
            hang_up(process.client)
            thread.join()

    def save(self, folder: Path, redactor: Redactor) -> None:
        super().save(folder, redactor)
        (folder / "mcp-server.log").write_text(redactor.text(self.stderr.err), "utf-8")

    def _serve(self, client: socket.socket) -> None:
        if client.recv(len(self._password), socket.MSG_WAITALL) != self._password.encode():
            return
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        process = _Process(client, McpConversation(self.journal), self.stderr)
        self._running[process] = threading.current_thread()
        reading, writing = os.pipe()
        feeder = threading.Thread(target=process.feed, args=[writing], daemon=True)
        feeder.start()
        try:
            self._run(process, reading)
        except Interrupted:
            pass  # the agent's own command is interrupted too
        except OSError as error:
            self.note_crash(error)
        finally:
            hang_up(client)
            os.close(reading)
            feeder.join()
            process.exchange.give_up(None, "the agent went on, or ended, with no answer")
            del self._running[process]

    def _run(self, process: "_Process", stdin: int) -> None:
        launch, environment = self.launch, self._environment
        variables = {**environment.variables, "config_dir": str(launch.config_folder)}
        command = fill_shell(launch.command, variables)
        env = fill_all(dict(launch.env), variables)
        ended = environment.run_beside(command, process, stdin, env, launch.readable, launch.hidden)
        said = error_in(environment.redactor.text(self.stderr.err), 8)
        self.exit_code = ended.exit_code
        if not ended.started:
            self.trouble = Fault(reason=Reason.SETUP, detail=f"the server's sandbox did not start: {said}")
        elif ended.over_limit:
            self.trouble = Fault(reason=Reason.OVER_LIMIT, detail=f"the MCP server {ended.over_limit}")
        elif ended.exit_code is not None and process.left_at is None:
            self.last_words = f"the server exited {ended.exit_code}\n{said}".strip()
            for tool in process.exchange.give_up(None, self.last_words):
                self.journal.death = f"in the middle of {environment.redactor.excerpt(tool)}, {self.last_words}"


class _Process(Captured):
    """Moves the bytes between one client and its server. A message is read before its last byte is passed on."""

    def __init__(self, client: socket.socket, exchange: McpConversation, errors: Captured) -> None:
        self.client = client
        self.exchange = exchange
        self.left_at: float | None = None  # when the client closed the server's input
        self.must_end = False
        self._errors = errors
        self._answers = Lines()

    def feed(self, descriptor: int) -> None:
        requests = Lines()
        with suppress(OSError), open(descriptor, "wb") as pipe:
            try:
                for data in iter(partial(self.client.recv, _CHUNK), b""):
                    for line in requests.split(data):
                        self.exchange.from_client(line)
                    pipe.write(data)
                    pipe.flush()
            finally:
                self.left_at = time.monotonic()

    def stdout(self, data: bytes) -> None:
        for line in self._answers.split(data):
            self.exchange.from_server(line)
        with suppress(OSError):
            self.client.sendall(data)

    def stderr(self, data: bytes) -> None:
        self._errors.stderr(data)

    def tick(self) -> bool:
        is_idle = self.left_at is not None and time.monotonic() > self.left_at + _EXIT_GRACE
        return self.must_end or (is_idle and not self.exchange.is_waiting)
