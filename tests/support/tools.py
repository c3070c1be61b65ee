"""Outside tools, and an environment that holds none of this machine's keys or agent CLIs."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"
TOOLS = ROOT / ".tools"
SCHEMA = json.loads((ROOT / "field_test/schema.json").read_text())
FIELD_TEST = str(Path(sys.executable).with_name("field-test"))
AGENT_CLIS = ("claude", "codex", "gemini", "opencode", "copilot", "qwen", "mini")
_NETWORK = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "LD_LIBRARY_PATH")


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program}")


@cache
def bwrap_works():
    trial = ["bwrap", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    return bool(shutil.which("bwrap")) and subprocess.run(trial, capture_output=True, check=False).returncode == 0


def installed(name):
    """The bin folder of a client that `make tools` installed. No other copy of an agent CLI is ever run."""
    for folder in (TOOLS / name / "node_modules/.bin", TOOLS / name / "bin"):
        if folder.is_dir():
            return str(folder)
    return pytest.skip(f"needs {name}, which `make tools` installs")


def clean_path(mirrors):
    """The system's programs. A folder that holds an agent CLI is replaced by a mirror without it."""
    found = [shutil.which(program) for program in ("node", "npm", "git", "bwrap")]
    folders = []
    for folder in dict.fromkeys([*(Path(path).parent for path in found if path), Path("/usr/bin"), Path("/bin")]):
        if any((folder / name).exists() for name in AGENT_CLIS):
            mirror = mirrors / str(len(folders))
            mirror.mkdir()
            for program in folder.iterdir():
                if program.name not in AGENT_CLIS:
                    (mirror / program.name).symlink_to(program)
            folder = mirror
        folders.append(str(folder))
    return os.pathsep.join(folders)


def clean_env(path, home):
    return {
        **{name: os.environ[name] for name in _NETWORK if name in os.environ},
        "PATH": path,
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "GIT_AUTHOR_NAME": "Test",
        "GIT_AUTHOR_EMAIL": "test@example.com",
        "GIT_COMMITTER_NAME": "Test",
        "GIT_COMMITTER_EMAIL": "test@example.com",
    }
