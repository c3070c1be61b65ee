"""A unit test starts no process. One that tries to fails."""

import sys

import pytest

_STARTS_A_PROCESS = {"subprocess.Popen", "os.fork", "os.forkpty", "os.posix_spawn", "os.system", "os.exec"}
_watchers = []


def _note(event, arguments):
    if event in _STARTS_A_PROCESS and _watchers:
        _watchers[-1].append(f"{event}{arguments!r:.200}")


sys.addaudithook(_note)


@pytest.fixture(autouse=True)
def no_process():
    _watchers.append([])
    yield
    started = _watchers.pop()
    assert not started, "this test belongs in tests/integration"
