"""field-test's `main`, run in a fork of a process that has loaded the source already.

Loading takes over half of a short command's time. All else is as with the installed command: a process and a session
of its own, with the test's folder and variables, that starts real sandboxes and exits with its code.

As a script, this is the loaded process. It reads a command from each line of its input, and answers with two lines:
the id of the process, and then its exit code.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import select
import signal
import subprocess
import sys
from contextlib import contextmanager

NOT_THE_GATES = ("field_test.__main__", "field_test.subjects.mcp.client", "field_test.agents.mini.extension")
LIBRARIES = ("jinja2", "psutil", "tree_sitter_bash", "trustme")  # that most runs load, from inside a function


class Preloaded:
    def __init__(self, process, folder):
        self.process = process
        self.outputs = [folder / "stdout", folder / "stderr"]

    def run(self, argv, cwd, env, timeout):
        """Return the command's exit code, stdout and stderr."""
        for path in self.outputs:
            path.unlink(missing_ok=True)  # what an earlier command left running may still write to it
        request = {"argv": argv, "cwd": cwd, "env": env, "outputs": self.outputs}
        self.process.stdin.write(json.dumps(request, default=str).encode() + b"\n")
        pid = int(self.process.stdout.readline())
        has_ended = False
        try:
            has_ended = select.select([self.process.stdout], [], [], timeout)[0]
        finally:
            if not has_ended:
                os.kill(pid, signal.SIGKILL)
            exit_code = int(self.process.stdout.readline())
        assert has_ended, f"{argv} did not end in {timeout} s"
        return exit_code, *(path.read_text(errors="replace") for path in self.outputs)


@contextmanager
def open_preloaded(folder, env):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-P", __file__], env=env, start_new_session=True, **pipes) as process:
        yield Preloaded(process, folder)


def load():
    """Import the source, and build the validators that pydantic would build at their first use."""
    from field_test.config.values import TomlTable
    from field_test.records import Record

    source = pkgutil.walk_packages(importlib.import_module("field_test").__path__, "field_test.")
    for name in (*(module.name for module in source), *LIBRARIES):
        if name not in NOT_THE_GATES:
            importlib.import_module(name)
    models = [Record, TomlTable]
    for model in models:
        model.model_rebuild()
        models += model.__subclasses__()
    gc.freeze()


def become(argv, cwd, env, outputs):
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = argv
    for descriptor, path in enumerate([os.devnull, *outputs]):
        opened = os.open(path, os.O_WRONLY | os.O_CREAT if descriptor else os.O_RDONLY, 0o600)
        os.dup2(opened, descriptor)
        os.close(opened)


def exit_code_of_main():
    from field_test.cli import main

    try:
        main()
    except SystemExit as end:
        return end.code
    return 0


def serve():
    exit_codes = [70]  # unless a command gives its own
    # The last of all that runs at an exit. Python would go on to free each module, and so copy every shared page.
    atexit.register(lambda: os._exit(exit_codes[-1]))
    load()
    for line in sys.stdin:
        pid = os.fork()
        if pid == 0:
            become(**json.loads(line))
            exit_codes.append(exit_code_of_main())
            return
        print(pid, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)


if __name__ == "__main__":
    serve()
