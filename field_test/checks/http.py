"""The app starts, and gives the answer that is wanted."""

import re
import shlex
from pathlib import Path
from typing import Annotated

from pydantic import Field

from field_test import limits
from field_test.checks.check import Broken, CheckContext, CheckOutcome, Needs, TextCheck, time_limit
from field_test.checks.command_faults import Finished
from field_test.config.files import ConfigFile
from field_test.config.services import LoopbackUrl, port_of
from field_test.config.values import Duration, Number, Text
from field_test.net.ports import get_request
from field_test.sandbox.bwrap import PYTHON
from field_test.sandbox.isolation import named_paths
from field_test.text import fill_shell, last_lines

_GRACE = 30  # seconds, for the script to start and to end the app
_STATUS = re.compile(r"HTTP/\d\.\d (\d{3})")

# Runs in the sandbox, since the app's loopback may be the sandbox's own. Its first line says how it went, and the
# answer follows. The app prints to stderr. It imports the bare modules, which are quick to load.
_ASK = """
import _signal, _socket, os, sys, time
start, request, wanted = sys.argv[1], sys.argv[2].encode(), sys.argv[6].encode()
port, most, deadline = int(sys.argv[3]), int(sys.argv[4]), time.monotonic() + float(sys.argv[5])
app, answer, warming_up = None, b"", {b"502", b"503", b"504"} - {wanted}

def finish(how, answer=b""):
    sys.stdout.buffer.write(how.encode() + b"\\n" + answer)
    sys.stdout.flush()
    try:
        app and os.killpg(app, _signal.SIGTERM)
    finally:
        os._exit(0)

def connect():
    for family, host in ((_socket.AF_INET, "127.0.0.1"), (_socket.AF_INET6, "::1")):
        try:
            connection = _socket.socket(family)
            connection.settimeout(max(0.1, deadline - time.monotonic()))
            connection.connect((host, port))
            return connection
        except OSError:
            pass

def ask(connection):
    answer = b""
    try:
        connection.sendall(request)
        while len(answer) <= most and time.monotonic() < deadline and (data := connection.recv(65536)):
            answer += data
        # A reset leaves the port free at once, for an app that does not ask to reuse it.
        connection.setsockopt(_socket.SOL_SOCKET, _socket.SO_LINGER, (1).to_bytes(4, sys.byteorder) + bytes(4))
    except OSError:
        pass
    connection.close()
    return answer

if start and connect():
    finish("taken")
if start:
    streams = [(os.POSIX_SPAWN_DUP2, 2, 1)]
    app = os.posix_spawn("/bin/sh", ["sh", "-c", start], os.environ, file_actions=streams, setpgroup=0,
        setsigdef=[_signal.SIGPIPE, _signal.SIGXFSZ])
is_running = bool(app)
while time.monotonic() < deadline:
    answer = (connection := connect()) and ask(connection) or answer
    if answer and answer[9:12] not in warming_up:
        break
    pid, status = os.waitpid(app, os.WNOHANG) if is_running else (0, 0)
    if status:
        code = os.waitstatus_to_exitcode(status)
        finish("exited", b"%d" % (code if code > 0 else 128 - code))
    is_running = is_running and not pid  # one that exits 0 may have left a server behind
    time.sleep(0.1 if answer else 0.005)
finish("silent" if not answer else "answered" if len(answer) <= most else "cut", answer)
"""


class HttpCheck(TextCheck):
    """Starts the app, waits for it, sends one GET, and ends it. With no `start`, it asks one of the services."""

    start: Text | None = None
    url: LoopbackUrl
    status: Annotated[int, Field(ge=200, le=599), Number] = 200
    timeout: Duration = 60.0

    runs_code = True

    def needs(self) -> Needs:
        return Needs(shell=True, port=port_of(self.url))

    def problem(self, file: ConfigFile) -> str | None:
        port = port_of(self.url)
        service = next((service.name for service in file.config.services if service.port == port), None)
        if self.start and service:
            return f"the service '{service}' has port {port}, so the app cannot. To ask that service, leave 'start' out"
        if not self.start and not service:
            return f"no service has port {port}, so give 'start', the command that starts the app"
        return super().problem(file)

    def evaluate(self, context: CheckContext) -> CheckOutcome:
        url = context.fill(self.url)
        claim = " and ".join(filter(None, [f"answer {self.status}", self.wording(context)]))
        start = fill_shell(self.start or "", context.variables)
        readable = named_paths(start)
        if "{{config_dir}}" in (self.start or ""):
            readable.append(Path(context.variables["config_dir"]))
        words = [PYTHON, "-ISc", _ASK, start, get_request(url), port_of(url), limits.HTTP_ANSWER, self.timeout]
        output = context.shell(f"exec {shlex.join(map(str, [*words, self.status]))}", self.timeout + _GRACE, readable)
        how, _, answer = output.out.partition("\n")
        said = last_lines(context.redactor.text(output.err), 6)
        if output.over_limit:
            return CheckOutcome(None, url, claim, f"that the app {output.over_limit}")
        if how == "exited":
            fault = Finished(start, None, readable, int(answer), output.err, context).own_fault()
            if fault:
                raise Broken(f"`{self.start}` is broken: {fault}\n{said}".strip())
            return CheckOutcome(None, url, claim, f"that `{self.start}` exited {answer}\n{said}".strip())
        if how == "silent":
            return CheckOutcome(None, url, claim, f"no answer in {self.timeout:g} s\n{said}".strip())
        if how == "taken":
            raise Broken(f"another program has port {port_of(url)}, so an answer there would not be the app's")
        if how not in ("answered", "cut"):
            raise Broken(f"the gate could not ask {url}: {said}")
        holds, found = self._judge(answer, context, is_whole=how == "answered")
        return CheckOutcome(holds, url, claim, found)

    def _judge(self, answer: str, context: CheckContext, *, is_whole: bool) -> tuple[bool | None, str]:
        status = _STATUS.match(answer)
        if status is None:
            return None, f"an answer that is not HTTP: {context.quote(answer)}"
        body = answer.partition("\r\n\r\n")[2]
        found = f"{status[1]} {context.quote(body)}"
        if int(status[1]) != self.status:
            return None if status[1].startswith("5") else False, found  # an app that is broken passes no negation
        with time_limit(limits.CHECK_SECONDS):
            holds = all(pattern.search(body) for pattern in self.patterns(context))
        if not holds and not is_whole:
            raise Broken(f"the answer is over {limits.size(limits.HTTP_ANSWER)}, which is all that is searched")
        return holds, found
