"""The config's `[[services]]`, each in a sandbox beside the agent's.

On a closed network every sandbox has a loopback of its own. There the gate listens at a service's port in each of the
attempt's other sandboxes, and passes the connections on:

    psql ⇄ port 5432 in the agent's sandbox ⇄ the gate ⇄ port 5432 in the service's
"""

import shlex
import socket
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from field_test.attempt.environment import Environment
from field_test.config.services import ServiceTable
from field_test.errors import GateError, Interrupted
from field_test.net.ports import get_request, turn_at
from field_test.net.proxy import join
from field_test.net.server import Listen, Server, hang_up
from field_test.plan.task import Task
from field_test.records.scorecard import Fault, Reason
from field_test.sandbox import process
from field_test.sandbox.bwrap import PYTHON
from field_test.sandbox.isolation import named_paths
from field_test.sandbox.process import Captured
from field_test.store.logs import Log
from field_test.text import fill, fill_shell, last_lines

_POLL = 0.005  # seconds
_ANSWER_SECONDS = 5.0  # for one request to the `ready` URL

# Runs the service. For each byte on its input it sends back a socket of its own network, and at the end of its input
# it ends the service. It imports the bare modules, which are quick to load.
_KEEPER = """
import _signal, _socket, _thread, os, sys
no_input = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
service = os.posix_spawn("/bin/sh", ["sh", "-c", sys.argv[1]], os.environ, file_actions=no_input, setpgroup=0,
    setsigdef=[_signal.SIGPIPE, _signal.SIGXFSZ])
def serve():
    while os.read(0, 1):
        gate, new = _socket.socket(fileno=os.dup(0)), _socket.socket()
        gate.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, new.fileno().to_bytes(4, sys.byteorder))])
        gate.close(), new.close()
    os.killpg(service, _signal.SIGTERM)
_thread.start_new_thread(serve, ())
code = os.waitstatus_to_exitcode(os.waitpid(service, 0)[1])
os._exit(code if code >= 0 else 128 - code)
"""


@contextmanager
def serving(environment: Environment, task: Task, logs: Path | None = None) -> Iterator[Environment]:
    """Start a task's services in their order, and yield the environment that reaches them.

    Raise `GateError` if one does not get ready. On an open network, first wait for a turn at the task's ports.
    """
    network = environment.network
    running = [RunningService(table, network.is_closed) for table in task.services]
    environment = replace(environment, network=replace(network, services=[*network.services, *running]))
    with ExitStack() as stack:
        for port in () if network.is_closed else task.ports:
            stack.enter_context(turn_at(port))
        for service in running:
            stack.enter_context(service).start(environment, logs)
        if environment.server:
            environment.server.attach(environment)
        yield environment


class _ServiceOutput(Captured):
    """What a service prints. It ends the service once that is no longer wanted."""

    log: Log | None = None
    must_end = False

    def stdout(self, data: bytes) -> None:
        super().stdout(data)
        if self.log:
            self.log.write(data)

    stderr = stdout

    def tick(self) -> bool:
        return self.must_end


class RunningService(Server):
    """One service of one attempt."""

    def __init__(self, table: ServiceTable, has_own_network: bool) -> None:
        super().__init__(self._pass_on)
        self.listener.close()  # nothing outside the attempt may reach it
        self._table = table
        self._has_own_network = has_own_network
        self._keeper, self._keepers_input = socket.socketpair()
        self._asking = threading.Lock()
        self._output = _ServiceOutput()
        self._thread: threading.Thread | None = None
        self._death: str | None = None

    def __enter__(self) -> "RunningService":
        return self

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        self._output.must_end = True
        hang_up(self._keeper)
        if self._thread:
            self._thread.join()
        self._keeper.close()
        self._keepers_input.close()
        if self._output.log:
            self._output.log.close()

    def ports(self) -> Mapping[int, Listen]:
        return {} if self._output.must_end else {self._table.port: self.listen}

    def faults(self) -> list[Fault]:
        faults = super().faults()
        if self._death:
            faults.append(Fault(reason=Reason.SETUP, detail=self._death))
        elif not self._output.must_end and not self._listens():  # its command may outlive its server
            detail = f"the service '{self._table.name}' no longer listens at port {self._table.port}"
            faults.append(Fault(reason=Reason.SETUP, detail=detail, outlived=True))
        return faults

    def start(self, environment: Environment, logs: Path | None) -> None:
        """Start it, and wait until it is ready."""
        table = self._table
        if not self._has_own_network and self._listens():
            raise GateError(f"the service '{table.name}' cannot start: another program has port {table.port}")
        if logs:
            self._output.log = Log(logs / f"service-{table.name}.log", environment.redactor)
        self._thread = threading.Thread(target=self._run, args=[environment], daemon=True)
        self._thread.start()
        deadline = time.monotonic() + table.timeout
        while not self._is_ready(environment.variables):
            if process.should_stop():
                raise Interrupted
            if self._death:
                raise GateError(self._death)
            if time.monotonic() > deadline:
                raise GateError(self._told(f"was not ready at {table.ready} after {table.timeout:g} s", environment))
            time.sleep(_POLL)

    def _run(self, environment: Environment) -> None:
        folder = environment.context.file.folder
        command = fill_shell(self._table.run, {**environment.variables, "config_dir": str(folder)})
        readable = [*([folder] if "{{config_dir}}" in self._table.run else []), *named_paths(command)]
        others = [service for service in environment.services if service is not self]
        own = replace(environment, network=replace(environment.network, services=others, counts=Counter()))
        kept = f"exec {shlex.join([PYTHON, '-ISc', _KEEPER, command])}"
        try:
            ended = own.run_beside(kept, self._output, self._keepers_input.fileno(), {}, readable, ())
            how = ended.over_limit or f"exited {ended.exit_code}"
            if ended.exit_code == 0:
                how += ". Its `run` must stay in the foreground"
        except (GateError, OSError, Interrupted) as error:
            how = f"could not be run: {error}"
        finally:
            hang_up(self._keepers_input)
        if not self._output.must_end:
            self._death = self._told(how, environment)

    def _told(self, what: str, environment: Environment) -> str:
        said = last_lines(environment.redactor.text(self._output.out))
        return f"the service '{self._table.name}' {what}\n{said}".strip()

    def _listens(self) -> bool:
        with suppress(OSError), closing(self._connect()):
            return True
        return False

    def _is_ready(self, variables: Mapping[str, str]) -> bool:
        """Whether its port is open and, with a URL, whether that gives a status below 400."""
        if isinstance(self._table.ready, int):
            return self._listens()
        with suppress(OSError), closing(self._connect()) as connection:
            connection.settimeout(_ANSWER_SECONDS)
            connection.sendall(get_request(fill(self._table.ready, variables)).encode())
            with connection.makefile("rb") as answer:
                return answer.readline(100).partition(b" ")[2].startswith((b"2", b"3"))
        return False

    def _connect(self) -> socket.socket:
        connection = self._socket_in_its_network() if self._has_own_network else socket.socket()
        try:
            connection.connect(("127.0.0.1", self._table.port))
        except OSError:
            connection.close()
            raise
        return connection

    def _socket_in_its_network(self) -> socket.socket:
        if self._thread is None:  # a service before it in the config is asking
            raise ConnectionRefusedError
        with self._asking:
            self._keeper.sendall(b".")
            _, descriptors, _, _ = socket.recv_fds(self._keeper, 1, 1, socket.MSG_CMSG_CLOEXEC)
        if not descriptors:
            raise ConnectionRefusedError
        return socket.socket(fileno=descriptors[0])

    def _pass_on(self, client: socket.socket) -> None:
        with closing(self._connect()) as service:
            for end in (client, service):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            join(client, service)
