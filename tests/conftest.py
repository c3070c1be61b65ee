import os
import random
import sys
from contextlib import ExitStack

import pytest

from tests.support.gate import open_gate
from tests.support.preloaded import open_preloaded
from tests.support.tools import bwrap_works, clean_env, clean_path


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FIELD_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"no test may be skipped here: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def system_path(tmp_path_factory):
    return clean_path(tmp_path_factory.mktemp("programs"))


@pytest.fixture(scope="session")
def virtualenv_data(tmp_path_factory):
    """Shared, as on a user's machine, so that pip is unpacked only once."""
    return str(tmp_path_factory.mktemp("seeds"))


@pytest.fixture(scope="session")
def preloaded(tmp_path_factory, system_path):
    folder = tmp_path_factory.mktemp("preloaded")
    with open_preloaded(folder, clean_env(system_path, folder)) as opened:
        yield opened


@pytest.fixture
def gate(request, tmp_path, system_path, virtualenv_data):
    preloaded = None if request.node.get_closest_marker("binary") else request.getfixturevalue("preloaded")
    with open_gate(tmp_path, system_path, virtualenv_data, preloaded) as opened:
        yield opened


@pytest.fixture(scope="module")
def new_gate(tmp_path_factory, system_path, virtualenv_data):
    """Makes a gate that lasts for a whole file, for a run that several tests read. It runs the installed command."""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(open_gate(tmp_path_factory.mktemp("shared"), system_path, virtualenv_data))


@pytest.fixture(scope="session")
def bwrap():
    if not bwrap_works():
        pytest.skip("needs a working bwrap")


@pytest.fixture
def linux():
    if sys.platform != "linux":
        pytest.skip("needs Linux")


@pytest.fixture(params=["process", "bwrap"])
def sandbox(request):
    if request.param == "bwrap":
        request.getfixturevalue("bwrap")
    return request.param


@pytest.fixture
def nap():
    """A length of sleep that no other process has."""
    return f"120.{random.SystemRandom().randrange(10**9)}"
