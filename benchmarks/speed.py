"""The gate's own cost, beside a bare shell loop and two general eval tools. Run it with `make bench`.

The job: make a folder, run an instant agent that writes a doc, and see that the doc is not empty. The peers are
installed outside the repository, and run with telemetry off in a network namespace that has only loopback.
"""

import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FIELD_TEST = str(Path(sys.executable).with_name("field-test"))
PEERS = Path(tempfile.gettempdir(), "field-test-peers")
REPEATS = int(os.environ.get("REPEATS", "3"))
MOST_MEGABYTES = 100
MOST_CONFINING_MS = 50
MISSES: list[str] = []
AGENT = (
    "mkdir -p node_modules/widget && echo {} > node_modules/widget/package.json && echo docs > "
    "node_modules/widget/DOC.md"
)
CONFIG = """\
prompt = "Install widget."
checks = [{name = "doc", type = "file", path = "package.json"}]
[package]
name = "widget"
ecosystem = "npm"
docs = ["DOC.md"]
source = "any"
must_declare = false
"""
ROUND = 'd=$(mktemp -d) && (cd "$d" && sh "$1" && test -s node_modules/widget/DOC.md) && rm -rf "$d"'
INSPECT_TASK = """\
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.util import sandbox

@solver
def agent():
    async def solve(state, generate):
        await sandbox().exec(["sh", AGENT])
        return state
    return solve

@scorer(metrics=[accuracy()])
def doc():
    async def score(state, target):
        assert (await sandbox().exec(["test", "-s", "node_modules/widget/DOC.md"])).success
        return Score(value=1)
    return score

@task
def job(rounds):
    samples = [Sample(input="Install widget.") for _ in range(rounds)]
    return Task(dataset=samples, solver=agent(), scorer=doc(), sandbox="local")
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # of the largest process


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder, self.agent = folder, str(folder / "agent.sh")
        (folder / "home").mkdir()
        Path(self.agent).write_text(AGENT)
        (folder / "field-test.toml").write_text(CONFIG)
        (folder / "open.toml").write_text(f'{CONFIG}[sandbox]\nallow_hosts = ["*"]\nread = ["/"]\n')
        (folder / "round.sh").write_text(f"set -- {self.agent}; {ROUND} && echo ok")
        (folder / "task.py").write_text(f"AGENT = {self.agent!r}\n{INSPECT_TASK}")
        test = {"assert": [{"type": "contains", "value": "ok"}]}
        promptfoo = {"prompts": ["Install widget."], "providers": [f"exec: sh {folder}/round.sh"], "tests": [test]}
        (folder / "promptfooconfig.json").write_text(json.dumps(promptfoo))
        quiet = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder / "home"),
            **{f"PROMPTFOO_DISABLE_{name}": "1" for name in quiet},
        }

    def once(self, *command: str) -> Cost:
        begun = time.perf_counter()
        child = subprocess.Popen(
            command, cwd=self.folder, env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            sys.exit(f"exit {child.returncode}: {' '.join(command)}")
        return Cost(time.perf_counter() - begun, usage.ru_maxrss / 1024)

    def medians(self, *commands: Sequence[str], repeats: int = REPEATS) -> list[Cost]:
        """Back to back, in turn, so that a slow moment of the machine's reaches all alike."""
        turns = [[self.once(*command) for command in commands] for _ in range(repeats)]
        return [
            Cost(statistics.median(c.seconds for c in own), max(c.megabytes for c in own))
            for own in zip(*turns, strict=True)
        ]

    def gate(self, rounds: int, *more: str, sandbox: str = "process", agent: str = "") -> list[str]:
        return [
            FIELD_TEST,
            "run",
            "--agent-cmd",
            f"{agent}sh {self.agent}",
            "--rounds",
            str(rounds),
            "--sandbox",
            sandbox,
            *more,
        ]

    def loop(self, rounds: int) -> list[str]:
        return ["sh", "-c", f"for _ in $(seq {rounds}); do {ROUND} || exit; done", "sh", self.agent]

    def peers(self, rounds: int | None) -> list[list[str]]:
        promptfoo = [str(PEERS / "node/bin/node"), str(PEERS / "promptfoo/node_modules/.bin/promptfoo")]
        inspect = str(PEERS / "inspect/bin/inspect")
        if rounds is None:
            return [[*promptfoo, "--help"], [inspect, "--help"]]
        return [
            [*promptfoo, "eval", "--no-cache", "--max-concurrency", "1", "--repeat", str(rounds)],
            [
                inspect,
                "eval",
                "task.py",
                "-T",
                f"rounds={rounds}",
                "--model",
                "mockllm/model",
                "--max-samples",
                "1",
                "--display",
                "none",
            ],
        ]


def row(work: str, ours: Cost, beside: str, ratio: float, most: float = math.inf) -> None:
    print(f"| {work} | {ours.seconds:.2f} s, {ours.megabytes:.0f} MB | {beside} | {ratio:.2f} |", flush=True)
    if ratio > most:
        MISSES.append(f"{work}: the ratio to {beside} is over {most:g}")


def beside_peers(work: str, ours: Cost, peers: Sequence[Cost]) -> None:
    named = zip(("promptfoo", "Inspect"), peers, strict=True)
    beside = "; ".join(f"{name} {cost.seconds:.2f} s, {cost.megabytes:.0f} MB" for name, cost in named)
    row(work, ours, beside, ours.seconds / min(cost.seconds for cost in peers), 1)


def measure_confinement(bench: Bench, rounds: int) -> None:
    """What the closed network and the allowlist of the disk add to an attempt, over a bwrap that has neither."""
    closed, opened = bench.medians(
        bench.gate(rounds, sandbox="bwrap"), bench.gate(rounds, "--config", "open.toml", sandbox="bwrap")
    )
    added = (closed.seconds - opened.seconds) / rounds * 1000
    beside = f"network and disk open {opened.seconds:.2f} s: {added:.0f} ms more for an attempt"
    row(f"{rounds} rounds, bwrap", closed, beside, closed.seconds / opened.seconds)
    if added > MOST_CONFINING_MS:
        MISSES.append(f"the confinement adds more than {MOST_CONFINING_MS} ms to an attempt")


def measure(bench: Bench) -> None:
    print("| Work | field-test | Beside | Ratio |\n|---|---|---|---|")
    bench.medians(bench.gate(1), *bench.peers(1), repeats=1)  # compiles, and sets up the peers' own stores
    ours, *peers = bench.medians([FIELD_TEST, "--help"], *bench.peers(None))
    beside_peers("`--help`", ours, peers)
    ours, *peers = bench.medians(bench.gate(1), *bench.peers(1))
    beside_peers("1 round", ours, peers)
    serial, confined, *peers = bench.medians(bench.gate(200), bench.gate(200, sandbox="bwrap"), *bench.peers(200))
    beside_peers("200 rounds", serial, peers)
    # Single runs of these two differ by a quarter, which is more than their ratio has to spare.
    serial, loop = bench.medians(bench.gate(200, "--results", "200"), bench.loop(200), repeats=3 * REPEATS)
    row("200 rounds", serial, f"shell loop {loop.seconds:.2f} s", serial.seconds / loop.seconds, 4)
    row("200 rounds, bwrap", confined, f"shell loop {loop.seconds:.2f} s", confined.seconds / loop.seconds)
    measure_confinement(bench, 200)
    [many] = bench.medians(bench.gate(2000, "--results", "2000"), repeats=1)
    row("2,000 rounds (one run)", many, f"200 rounds {serial.seconds:.2f} s", many.seconds / serial.seconds, 11)
    if many.megabytes > MOST_MEGABYTES:
        MISSES.append(f"2,000 rounds take more than {MOST_MEGABYTES} MB")
    for command in (["show", "latest"], ["report", "latest"], ["compare", "latest", "latest"]):
        # Comparing a run with itself finds only noise, and says so with exit 2.
        reading = [
            ["sh", "-c", '"$@"; test $? != 1', "sh", FIELD_TEST, *command, "--results", size]
            for size in ("2000", "200")
        ]
        large, small = bench.medians(*reading)
        row(
            f"`{command[0]}`, 2,000 attempts",
            large,
            f"200 attempts {small.seconds:.2f} s, {small.megabytes:.0f} MB",
            large.seconds / small.seconds,
            10,
        )
    wide, one = bench.medians(bench.gate(64, "--jobs", "64", agent="sleep 5; "), bench.gate(1, agent="sleep 5; "))
    row("64 attempts of 5 s, `--jobs 64`", wide, f"one {one.seconds:.2f} s", wide.seconds / one.seconds, 1.25)


def install_peers() -> None:
    if not (PEERS / "node").exists():  # promptfoo wants a newer Node than many systems have
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run(
            ["micromamba", "create", "--yes", "--prefix", PEERS / "node", *channel, "nodejs>=22.22"], check=True
        )
    if not (PEERS / "promptfoo").exists():
        subprocess.run(
            ["npm", "install", "--no-audit", "--prefix", PEERS / "promptfoo", "promptfoo@latest"], check=True
        )
    if not (PEERS / "inspect").exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS / "inspect"], check=True)
        subprocess.run([PEERS / "inspect/bin/pip", "install", "--quiet", "inspect-ai"], check=True)


def main() -> None:
    if sys.argv[1:] != ["--inside"]:
        install_peers()
        inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, __file__, "--inside"]
        os.execvp("unshare", ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"]), *inside])
    folder = Path(tempfile.mkdtemp())
    try:
        measure(Bench(folder))
    finally:
        shutil.rmtree(folder)
    if MISSES:
        sys.exit("\n".join(MISSES))


if __name__ == "__main__":
    main()
