"""Driving the command, and reading what it stored."""

import json
import os
import re
import shlex
import shutil
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from tests.support.packages import DOC, npm_tarball, wheel
from tests.support.tools import FIELD_TEST, ROOT, bwrap_works, clean_env, installed, need
from tests.support.upstream import Upstream

PATIENCE = 240  # seconds, for any one command
DONE_CHECK = '[[checks]]\nname = "done"\ntype = "file"\npath = "done.txt"\n'
# For `source = "any"`, where a package written by hand counts: the quickest audited attempt there is.
UNPACK = (
    "mkdir -p node_modules/widget && echo '{}' > node_modules/widget/package.json && "
    f"printf %s {shlex.quote(DOC)} > node_modules/widget/GUIDE.md && "
    """echo '{"dependencies": {"widget": "1"}}' > package.json"""
)
SUCCEED = f"{UNPACK} && touch done.txt"
# The build under test, downloaded without the second or so that it takes to start npm.
FETCH = "curl -s ${npm_config_registry}widget/-/widget-1.0.0.tgz | tar -xzC $TMPDIR"
DECLARE = """echo '{"dependencies": {"widget": "1"}}' > package.json"""
MOVE_IN = f"mkdir -p node_modules && mv $TMPDIR/package node_modules/widget && {DECLARE}"
INSTALL = f"{FETCH} && {MOVE_IN}"
# Refuses, fails or succeeds, as its prompt says.
OBEY = f'case "$(tail -1)" in *REFUSE*) ;; *FAIL*) {UNPACK};; *) {SUCCEED};; esac'


def arms(**prompts):
    """The line of a config that gives each arm its prompt."""
    tables = [f'{{name = "{name}", prompt = "{prompt}"}}' for name, prompt in prompts.items()]
    return f"arms = [{', '.join(tables)}]\n"


@dataclass
class Result:
    exit_code: int
    stdout: str
    stderr: str
    folder: Path | None
    cells: tuple[str, ...] = ("*",)

    def __repr__(self):
        return f"exit {self.exit_code}\n{self.output}"

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def record(self):
        return json.loads((self.folder / "run.json").read_text())

    @property
    def attempts(self):
        if self.folder is None:
            return []
        return sorted(path for cell in self.cells for path in self.folder.glob(f"{cell}/round-*-attempt-*"))

    def of(self, agent):
        """The same run, with the attempts of one agent only."""
        return replace(self, cells=tuple(cell["id"] for cell in self.record["cells"] if cell["agent"] == agent))

    @property
    def cards(self):
        return [json.loads((attempt / "scorecard.json").read_text()) for attempt in self.attempts]

    @property
    def card(self):
        [card] = self.cards
        return card

    @property
    def reasons(self):
        return [card["reason"] for card in self.cards]

    @property
    def checks(self):
        return {check["name"]: check for check in self.card["checks"]}

    def read(self, name):
        return (self.attempts[0] / name).read_text(errors="replace")

    def expect(self, exit_code, *reasons):
        assert (self.exit_code, self.reasons) == (exit_code, list(reasons)), self
        return self

    def refused(self, *words):
        """Exit 2 with one message, and no agent launched."""
        assert self.exit_code == 2, self
        assert not self.attempts, self
        assert "Traceback" not in self.output, self
        assert "itself failed" not in self.output, self
        assert all(word in self.stderr for word in words), self


class Gate:
    """A maintainer's folder, with a HOME and a registry of its own."""

    def __init__(self, root, env, upstream, preloaded):
        self.root, self.env, self.upstream, self.preloaded = root, env, upstream, preloaded
        self.folder, self.home = root / "my package", Path(env["HOME"])
        self.folder.mkdir()
        self.results = self.folder / "results"
        self.prefix = []
        self.consents = not bwrap_works()  # to running the tests' own docs with no sandbox
        env |= {
            "npm_config_registry": f"{upstream.url}/",
            "PIP_INDEX_URL": f"{upstream.url}/simple/",
            "PIP_CONFIG_FILE": os.devnull,
        }

    def use_real_registries(self):
        """Whichever ones this machine's clients are set up for. Only these need Node's extra roots, which slow its start."""
        need("npm")
        for name in ("npm_config_registry", "PIP_INDEX_URL", "PIP_CONFIG_FILE"):
            del self.env[name]
        self.env |= {
            name: value
            for name, value in os.environ.items()
            if name.startswith("PIP_") or name.upper().endswith("_PROXY") or name == "NODE_EXTRA_CA_CERTS"
        }
        registry = subprocess.run(["npm", "config", "get", "registry"], capture_output=True, text=True, check=True)
        self.env["npm_config_registry"] = registry.stdout.strip()

    def add_client(self, name):
        self.env["PATH"] = f"{installed(name)}{os.pathsep}{self.env['PATH']}"

    def write(self, path, text, mode=0o644):
        (file := self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        file.chmod(mode)
        return file

    def configure(
        self, top="", tables=DONE_CHECK, package="", source="any", name="widget", ecosystem="npm", docs=None, retries=0
    ):
        docs = docs or ["GUIDE.md" if ecosystem == "npm" else "widget/GUIDE.md"]
        lines = [
            "" if re.search(r"(?m)^prompt", top) else 'prompt = "Set up the package."',
            "" if retries is None else f"retries = {retries}",
            f"backoff = 0.05\n{top}" if "backoff" not in top else top,
            f'[package]\nname = "{name}"\necosystem = "{ecosystem}"\ndocs = {json.dumps(docs)}\nsource = "{source}"',
            package,
            tables,
        ]
        self.write("field-test.toml", "\n".join(lines))
        return self

    def npm(self, top="", tables=DONE_CHECK, package="", name="widget", retries=0, docs=None, **build):
        need("npm")
        npm_tarball(self.folder / "widget.tgz", name, **build)
        return self.configure(top, tables, package, "widget.tgz", name, docs=docs, retries=retries)

    def pypi(self, top="", tables=DONE_CHECK, package="", name="widget", **build):
        return self.configure(top, tables, package, wheel(self.folder, name, **build).name, name, "pypi")

    def example(self, name):
        shutil.copytree(
            ROOT / "examples" / name, self.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("results")
        )
        return self

    def sh(self, command):
        return subprocess.run(
            command, shell=True, cwd=self.folder, env=self.env, check=True, capture_output=True, text=True
        ).stdout

    def without_bwrap(self):
        self.write("bin/bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1", 0o755)
        self.env["PATH"] = f"{self.folder}/bin:{self.env['PATH']}"
        self.consents = False
        return self

    def argv(self, arguments):
        runs_docs = arguments and arguments[0] in ("check", "lint", "drill", "selftest", "run", "rerun")
        if runs_docs and self.consents and "--sandbox" not in arguments:
            arguments += ("--sandbox", "process")
        return [*self.prefix, FIELD_TEST, *map(str, arguments)]

    def start(self, *arguments, **options):
        return subprocess.Popen(
            self.argv(arguments),
            cwd=self.folder,
            env=self.env,
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
            text=True,
            errors="replace",
            start_new_session=True,
        )

    def runs(self):
        return {path.parent for pattern in ("*/run.json", "selftest/*/run.json") for path in self.results.glob(pattern)}

    def finish(self, process, before=frozenset()):
        try:
            stdout, stderr = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
        return Result(process.returncode, stdout or "", stderr or "", self.newest_run(before))

    def stop(self, process, signum):
        """Signal a gate's process group, and wait until its workers, which outlive a SIGKILL, have ended too."""
        workers = psutil.Process(process.pid).children()
        os.killpg(process.pid, signum)
        wait_for(lambda: not any(map(is_alive, workers)))
        return self.finish(process)

    def newest_run(self, before):
        folders = self.runs() - before or self.runs()
        return max(folders, key=lambda path: (path / "run.json").stat().st_mtime_ns, default=None)

    def command(self, *arguments):
        """Run a command to its end: in a fork of `preloaded`, if there is one and nothing has to wrap the command."""
        before = self.runs()
        if self.prefix or not self.preloaded:
            return self.finish(self.start(*arguments), before)
        ended = self.preloaded.run(self.argv(arguments), self.folder, self.env, PATIENCE)
        return Result(*ended, self.newest_run(before))

    def run(self, *arguments, agent=None, cmd=None):
        return self.command(
            "run", *arguments, *(("--agent", agent) if agent else ()), *(("--agent-cmd", cmd) if cmd else ())
        )

    def run_each(self, commands, *arguments):
        """One run with an agent for each command, which costs far less than a run each. `Result.of` parts them."""
        with (self.folder / "field-test.toml").open("a") as config:
            for name, command in commands.items():
                config.write(f"\n[agent.{name}]\ncommand = {json.dumps(command)}\n")
        return self.run("-j", 3, *arguments, *(f"--agent={name}" for name in commands))

    def counter(self):
        """A shell fragment that sets $n to 1, 2, 3… in successive attempts. It needs `--sandbox process`."""
        file = shlex.quote(str(self.root / "count"))
        return f"echo >> {file}; n=$(wc -l < {file} | tr -d ' ');"


@contextmanager
def open_gate(root, path, virtualenv_data, preloaded=None):
    (root / "home").mkdir()
    env = {**clean_env(path, root / "home"), "VIRTUALENV_OVERRIDE_APP_DATA": virtualenv_data}
    with Upstream() as upstream:
        yield Gate(root, env, upstream, preloaded)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def strays(nap):
    """A command that leaves four sleepers behind, each harder to find or to end than the last."""
    return f"sleep {nap} & (setsid sleep {nap} &); (setsid env -i sleep {nap} &); (trap '' TERM; exec sleep {nap}) & :"


def sleepers(seconds):
    """The live `sleep` processes that one test started, known by their odd length of time."""
    found = psutil.process_iter(["cmdline", "status"])
    return [
        one for one in found if one.info["cmdline"] == ["sleep", seconds] and one.info["status"] != psutil.STATUS_ZOMBIE
    ]
