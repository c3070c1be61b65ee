"""Confinement with bubblewrap."""

import os
import shutil
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from field_test.sandbox.process import Command, run_on_host
from field_test.sandbox.workspace import Workspace
from field_test.text import last_lines

Ports = Mapping[int, Callable[[socket.socket], None]]

PYTHON = os.path.realpath(sys.executable)
# A socket stays connectable on a read-only mount, so the folders that hold sockets are hidden.
SHARED_FOLDERS = ("/tmp", "/var/tmp", "/run", "/var/run")

# An orphan dies only with both --unshare-pid and --die-with-parent. Root keeps its powers without --cap-drop.
_BASE = ("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL", "--ro-bind", "/", "/")
_SYSTEM = ("--dev", "/dev", "--proc", "/proc")

# The sandbox vanishes with its first process. This shell reports the command's status and then stays, so
# that the gate can list what is still running, and tell a failed command from a sandbox that never started.
_REPORTER = 'echo started >/proc/self/fd/{0}; "$@"; echo $? >/proc/self/fd/{0}; kill -STOP $$'

# Binds the ports on the sandbox's own loopback and hands the sockets out, so that no relay runs inside.
_OPEN_PORTS = """
import os, signal, socket, sys
with socket.socket(fileno=int(sys.argv[1])) as channel:
    listeners = [socket.create_server(("127.0.0.1", int(port)), backlog=256) for port in sys.argv[2].split(",")]
    socket.send_fds(channel, [b"."], [listener.fileno() for listener in listeners])
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
os.execv(sys.argv[3], sys.argv[3:])
"""


def problem() -> str | None:
    """Why bubblewrap cannot be used here, with the fix. None when it can."""
    if sys.platform != "linux":
        return "bubblewrap runs only on Linux"
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed (apt install bubblewrap, dnf install bubblewrap)"
    trial = run_on_host(["bwrap", *_BASE, *_SYSTEM, "/bin/sh", "-c", ":"], Path("/"), timeout=30)
    if trial.exit_code == 0:
        return None
    restriction = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
    if restriction.exists() and restriction.read_text().strip() == "1":
        fix = "AppArmor blocks it: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
    else:
        fix = "it needs user namespaces, which many containers forbid"
    return f"bubblewrap does not work here ({last_lines(trial.err, 1)}); {fix}"


@dataclass(frozen=True)
class View:
    """What of the machine an attempt sees, beyond a read-only system."""

    hidden: tuple[Path, ...]
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()


def _mounts(view: View, workspace: Workspace) -> list[str]:
    """Shallow paths first, so that the deepest rule about a path is the one that holds."""
    rules: dict[Path, tuple[str, ...]] = {}
    for path in view.hidden:
        # An agent can read the list of mounts, so a path gets none if it is hidden along with its folder.
        above = [parent for parent in path.parents if parent in (*view.hidden, *view.readable, *view.writable)]
        if path.exists() and (not above or above[0] in (*view.readable, *view.writable)):
            rules[path] = ("--tmpfs", str(path)) if path.is_dir() else ("--ro-bind", "/dev/null", str(path))
    for shared in {Path("/tmp").resolve(), Path("/var/tmp").resolve()}:  # some tools ignore TMPDIR
        if shared.is_dir():
            rules[shared] = ("--bind", str(workspace.temp), str(shared))
    # Mount points go on a fresh tmpfs, never in the temp folder, where an earlier command may have put links.
    for path in (*view.hidden, *view.readable, *view.writable, workspace.root):
        for top in (path, *path.parents):
            if str(top.parent) in ("/tmp", "/var/tmp") and top.is_dir() and not top.is_symlink():
                rules.setdefault(top, ("--tmpfs", str(top)))
    covered = set(rules)

    def is_covered(path: Path) -> bool:
        return next((nearest in covered for nearest in (path, *path.parents) if nearest in rules), False)

    for option, paths in (("--ro-bind", view.readable), ("--bind", view.writable)):
        # Each both where it really is and, if a link leads there, under the name that it was given by.
        for path in sorted({name for one in paths if one.exists() for name in (one, one.resolve())}):
            if is_covered(path) or (option == "--bind" and path == path.resolve()):
                is_link = path.is_symlink()
                rules[path] = ("--symlink" if is_link else option, str(path.resolve()), str(path))
                covered.discard(path)
    rules[workspace.root] = ("--tmpfs", str(workspace.root))
    for path in (workspace.project, workspace.home, workspace.temp):
        rules[path] = ("--bind", str(path), str(path))
    ordered = [rules[path] for path in sorted(rules, key=lambda path: len(path.parts))]
    sealed = [("--remount-ro", rule[1]) for rule in ordered if rule[0] == "--tmpfs"]
    return [word for rule in (*ordered, *sealed) for word in rule]


@contextmanager
def confine(command: Command, view: View, workspace: Workspace, ports: Ports | None) -> Iterator[Command]:
    """With `ports`, the command has no network but those ports, whose listening sockets go to the callbacks."""
    with ExitStack() as stack:
        status_fd, report_fd = os.pipe()
        stack.callback(os.close, status_fd)
        stack.callback(os.close, report_fd)
        options = [*_BASE, *_SYSTEM, *_mounts(view, workspace), "--chdir", str(command.cwd)]
        inner: Sequence[str] = ["/bin/sh", "-c", _REPORTER.format(report_fd), "sh", *command.argv]
        passed, events = [report_fd], {}
        if ports is not None:
            ours, theirs = map(stack.enter_context, socket.socketpair())
            options.append("--unshare-net")
            inner = [PYTHON, "-ISc", _OPEN_PORTS, str(theirs.fileno()), ",".join(map(str, ports)), *inner]
            passed.append(theirs.fileno())

            def adopt() -> None:
                _, descriptors, _, _ = socket.recv_fds(ours, 1, len(ports))
                for serve, descriptor in zip(ports.values(), descriptors, strict=True):
                    os.set_inheritable(descriptor, False)
                    serve(socket.socket(fileno=descriptor))

            events[ours.fileno()] = adopt
        # Through a file, because the agent can read the sandbox's command line, and these name the hidden paths.
        listing = stack.enter_context(tempfile.TemporaryFile(buffering=0))
        listing.write(b"".join(os.fsencode(word) + b"\0" for word in options))
        listing.seek(0)
        yield replace(
            command,
            argv=[shutil.which("bwrap") or "bwrap", "--args", str(listing.fileno()), *inner],
            pass_fds=[*passed, listing.fileno()],
            status_fd=status_fd,
            events=events,
        )
