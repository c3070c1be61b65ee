"""From a folder with no config to a gate, and to its rerun after publication."""

import re
import subprocess
import sys
import tomllib

import jsonschema
import pytest

from tests.support.gate import DONE_CHECK
from tests.support.packages import DOC
from tests.support.tools import SCHEMA, need

BACKEND = '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'


@pytest.mark.parametrize("ecosystem", ["npm", "pypi"])
@pytest.mark.binary
def test_a_new_users_path(gate, ecosystem):
    gate.write("AGENTS.md", "For contributors.")
    if ecosystem == "npm":
        need("npm")
        gate.write("package.json", '{"name": "@me/fresh", "version": "0.1.0", "files": ["docs"]}')
        gate.write(doc := "docs/AGENT-INSTALL.md", DOC)
    else:
        subprocess.run(
            [sys.executable, "-m", "pip", "download", "-q", "-d", gate.root, "flit_core"],
            check=True,
            capture_output=True,
        )
        gate.upstream.publish(next(gate.root.glob("flit_core*.whl")))
        gate.write(
            "pyproject.toml",
            BACKEND
            + '[project]\nname = "Fresh_One"\nversion = "0.1.0"\ndescription = "d"\n[tool.flit.module]\nname = "fresh"',
        )
        gate.write("fresh/__init__.py", "")
        gate.write(doc := "fresh/AGENT-INSTALL.md", DOC)
    assert "AGENTS.md is in the repository but not in the package" in gate.command("init").stderr
    written = (gate.folder / "field-test.toml").read_text()
    jsonschema.validate(tomllib.loads(written), SCHEMA)
    assert tomllib.loads(written)["package"]["docs"] == [doc]
    assert gate.command("selftest").exit_code == 0

    gate.write("field-test.toml", re.sub(r"(?m)^solution.*", "", written) + DONE_CHECK)
    run = gate.run("--rounds", 1, agent="stub:compliant").expect(0, None)

    gate.upstream.publish(run.folder / run.record["builds"][0]["archive"])
    (gate.folder / "field-test.toml").unlink()
    again = gate.command("rerun", "latest", "--wait", "1m").expect(0, None)
    assert again.record["repeats"] == run.folder.name
    assert not again.record["builds"][0]["served"]
