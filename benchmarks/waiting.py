"""How long the gate makes its user wait, beside the same work done by hand. Run it with `make bench`.

The agent is a stub, or a shell line, so all that is measured is the gate's. The exit status is 1 if a bound is passed.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REPEATS = int(os.environ.get("REPEATS", "5"))
LARGE_FILES = 20_000

NPM_BY_HAND = """
npm pack --silent --pack-destination "$WORK"
cp -r "$ROOT/fixtures/node-app" "$WORK/app"
cd "$WORK/app"
npm install --no-audit ../*.tgz
npx beacon setup --site corner-shop
npx beacon verify
"""
PYPI_BY_HAND = """
python -m build --outdir "$WORK"
cp -r "$ROOT/fixtures/python-app" "$WORK/app"
cd "$WORK/app"
python -m virtualenv --quiet .venv
.venv/bin/pip install ../*.whl
.venv/bin/lantern setup --site corner-shop
.venv/bin/lantern verify
"""
LARGE_BY_HAND = """
cp -a app "$WORK/app"
cd "$WORK/app"
git init -q
git add -A
git -c user.name=Dev -c user.email=dev@example.com -c maintenance.auto=false commit -qm all
git diff --quiet
mkdir ../kept
cp -a src package.json ../kept
"""
LARGE_CONFIG = """
prompt = "Install widget."
fixtures = "app"
agents = "instant"
checks = [{name = "sources", type = "unchanged", path = "src/**"}]

[package]
name = "widget"
ecosystem = "npm"
docs = ["DOC.md"]
source = "any"
must_declare = false

[agent.instant]
command = "mkdir -p node_modules/widget && cd node_modules/widget && echo {} > package.json && echo docs > DOC.md"
"""
ONE_ROUND = 'field-test run --agent stub:compliant --rounds 1 --results "$WORK"'


@dataclass(frozen=True)
class Job:
    name: str
    folder: str
    ours: str
    by_hand: str
    most: float  # times as long as by hand


JOBS = (
    Job("One round of the npm example", "beacon", ONE_ROUND, NPM_BY_HAND, 2),
    Job("`check` on the npm example", "beacon", "field-test check", NPM_BY_HAND, 2.5),
    Job("One round of the PyPI example", "lantern", ONE_ROUND, PYPI_BY_HAND, 2),
    Job("`demo`: three gates", "lantern", 'field-test demo --results "$WORK"', PYPI_BY_HAND, 2),
    Job(f"One round on {LARGE_FILES:,} files", "large", 'field-test run --results "$WORK"', LARGE_BY_HAND, 1.5),
)


class _Api(BaseHTTPRequestHandler):
    """The examples' API, for the work by hand. It is up before the clock starts."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(201)
        self.end_headers()
        self.wfile.write(b'{"id": "a1", "dashboard": "http://127.0.0.1/dashboard/a1"}')

    def log_message(self, *arguments: object) -> None:
        pass


@contextmanager
def _environment() -> Iterator[dict[str, str]]:
    with HTTPServer(("127.0.0.1", 0), _Api) as api:
        threading.Thread(target=api.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{api.server_port}"
        env = {**os.environ, "ROOT": str(ROOT), "BEACON_ENDPOINT": address, "LANTERN_ENDPOINT": address}
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        yield env
        api.shutdown()


def _write_large_project(folder: Path) -> None:
    for number in range(LARGE_FILES):
        path = folder / f"app/src/part{number // 20}/{number}.js"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"// {number}\n" + "const x = 1;\n" * 100)
    (folder / "app/package.json").write_text("{}")
    (folder / "field-test.toml").write_text(LARGE_CONFIG)


def _seconds(script: str, folder: Path, env: dict[str, str]) -> float:
    """Time a script, with the removal of all that it has written."""
    whole = f'WORK=$(mktemp -d)\n{script}\ncd /\nrm -rf "$WORK"'
    begun = time.perf_counter()
    subprocess.run(["sh", "-ec", whole], cwd=folder, env=env, check=True, capture_output=True)
    return time.perf_counter() - begun


def _measure(job: Job, folder: Path, env: dict[str, str]) -> bool:
    """Print a job's row, and return whether it is within its bound."""
    ours, by_hand = [], []
    for _ in range(REPEATS):  # in turn, so that a slow moment of the machine's reaches both alike
        ours.append(_seconds(job.ours, folder, env))
        by_hand.append(_seconds(job.by_hand, folder, env))
    our_time, hand_time = statistics.median(ours), statistics.median(by_hand)
    print(f"| {job.name} | {our_time:.1f} s | {hand_time:.1f} s | {our_time / hand_time:.2f} |", flush=True)
    return our_time / hand_time <= job.most


def main() -> int:
    jobs = [job for job in JOBS if not sys.argv[1:] or job.folder in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as scratch, _environment() as env:
        shutil.copytree(ROOT / "examples", scratch, dirs_exist_ok=True, ignore=shutil.ignore_patterns("results"))
        if any(job.folder == "large" for job in jobs):
            _write_large_project(Path(scratch, "large"))
        print("| Work | field-test | By hand | Ratio |\n|---|---|---|---|")
        too_slow = [job for job in jobs if not _measure(job, Path(scratch, job.folder), env)]
    for job in too_slow:
        print(f"{job.name} takes more than {job.most} times as long as by hand")
    return int(bool(too_slow))


if __name__ == "__main__":
    sys.exit(main())
