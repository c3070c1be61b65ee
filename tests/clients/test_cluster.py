"""A real Dask cluster of two workers, on loopback."""

import json
import shlex
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.support.gate import SUCCEED, sleepers, wait_for
from tests.support.provider import KEY, SAMPLES, Answer, Provider, sse
from tests.support.skills import skill_gate
from tests.support.tools import need


@pytest.fixture
def cluster(gate, linux):
    """Gives the scheduler's address, and the workers by name. The maintainer's folder is hidden from them."""
    need("unshare")
    with ExitStack() as stack:

        def start(*command, **env):
            process = subprocess.Popen(command, env={**gate.env, **env}, cwd=gate.root, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        file = gate.root / "scheduler.json"
        common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        start(sys.executable, "-m", "distributed.cli.dask_scheduler", *common, "--port", "0", "--scheduler-file", file)
        address = json.loads(wait_for(lambda: file.exists() and file.read_text()))["address"]
        apart = [
            "unshare",
            "--mount",
            "--map-root-user",
            "sh",
            "-c",
            f'mount -t tmpfs none "{gate.folder}" && exec "$@"',
            "sh",
        ]
        worker = [
            *apart,
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            *common,
            "--no-nanny",
            "--nthreads",
            "1",
        ]
        yield (
            address,
            {name: start(*worker, WORKER=name, MY_KEY=f"key-of-worker-{name}", ANTHROPIC_API_KEY=KEY) for name in "ab"},
        )


def test_attempts_travel_and_a_lost_worker_is_void_and_never_run_twice(gate, cluster, nap):
    address, workers = cluster
    gate.write("app/package.json", "{}")
    gate.write("grade.sh", "test -f done.txt")
    launches = gate.root / "launches"
    gate.write(
        "agent.sh",
        f"echo $WORKER >> {launches}; mkdir {gate.root}/first && sleep {nap}\nnpm install widget && echo $MY_KEY > done.txt",
    )
    top = 'rounds = 3\nfixtures = "app"\npass_env = ["WORKER", "MY_KEY"]'
    gate.npm(top, '[[checks]]\nname = "c"\ntype = "command"\nrun = "sh {{config_dir}}/grade.sh"', retries=1)
    process = gate.start(
        "run", "--scheduler", address, "--sandbox", "process", "--agent-cmd", "sh {{config_dir}}/agent.sh"
    )
    [stuck] = wait_for(lambda: sleepers(nap) or process.poll() is not None, 120)
    workers[stuck.environ()["WORKER"]].kill()
    run = gate.finish(process)
    assert (run.exit_code, sorted(map(str, run.reasons))) == (0, ["None", "None", "None", "worker-lost"]), run
    assert len(launches.read_text().split()) == 4 and not sleepers(nap)
    assert {path.read_text() for path in run.folder.glob("*/*/project/done.txt")} == {"[redacted:MY_KEY]\n"}


def test_a_workers_relay_adds_that_workers_key(gate, cluster):
    address, _ = cluster
    sample = SAMPLES["anthropic"]
    body = shlex.quote(json.dumps(sample.request))
    ask = f'curl -sf -H "x-api-key: $ANTHROPIC_API_KEY" -d {body} $ANTHROPIC_BASE_URL/v1/messages'
    with Provider(Answer([sse(*sample.events)])) as provider:
        gate.configure(f'env = {{ ANTHROPIC_BASE_URL = "{provider.url}" }}')
        flags = ("--scheduler", address, "--sandbox", "process", "--provider", "anthropic")
        run = gate.run(*flags, cmd=f"{ask} && {SUCCEED}").expect(0, None)
    assert provider.received[0].headers["x-api-key"] == KEY
    assert json.loads(run.read("model-calls.jsonl"))["cost_usd"] == run.card["usage"]["cost_usd"] > 0


def test_a_skill_travels(gate, cluster):
    address, _ = cluster
    result = skill_gate(gate).run("--scheduler", address, "--sandbox", "process", agent="stub:compliant")
    assert result.expect(0, None).card["evidence"]["loaded"]
