"""A real Dask cluster of two workers, on loopback."""

import json
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.support.gate import sleepers, wait_for
from tests.support.tools import need

pytestmark = pytest.mark.clients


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
        yield address, {name: start(*worker, WORKER=name, MY_KEY=f"key-of-worker-{name}") for name in "ab"}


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
