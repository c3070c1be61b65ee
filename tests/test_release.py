"""From nothing to a gate, and the re-run after publication."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
import tomllib

import jsonschema
import pytest
import yaml

from tests.support.gate import DONE_CHECK, SUCCEED
from tests.support.packages import DOC, npm_tarball
from tests.support.tools import FIELD_TEST, ROOT, TOOLS, need

SCHEMA = json.loads((ROOT / "field_test/schema.json").read_text())
BACKEND = '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'


@pytest.mark.parametrize("ecosystem", ["npm", "pypi"])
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
    assert tomllib.loads(written)["package"]["docs"] == [doc] and "overwrites nothing" in gate.command("init").stderr
    assert gate.command("selftest").exit_code == 0

    gate.write("field-test.toml", re.sub(r"(?m)^solution.*", "", written) + DONE_CHECK)
    run = gate.run("--rounds", 1, agent="stub:compliant").expect(0, None)
    gate.write("browser", '#!/bin/sh\necho "$1" > "$0.url"', 0o755)
    gate.env["BROWSER"] = str(gate.folder / "browser")
    gate.command("report", "--open")
    assert (gate.folder / "browser.url").read_text().strip() == (run.folder / "report.html").as_uri()

    publishing = threading.Timer(2, gate.upstream.publish, [run.folder / run.record["builds"][0]["archive"]])
    publishing.start()
    (gate.folder / "field-test.toml").unlink()
    again = gate.command("rerun", "latest", "--wait", "1m").expect(0, None)
    assert again.record["repeats"] == run.folder.name and not again.record["builds"][0]["served"]


def test_init_finds_the_agents_and_falls_back_on_the_readme(gate):
    assert "no package.json" in gate.command("init").stderr
    need("npm")
    gate.write("package.json", '{"name": "fresh", "version": "0.1.0"}')
    gate.write("README.md", DOC)
    gate.env["PATH"] += f":{gate.write('bin/codex', '', 0o755).parent}"
    assert "no doc for agents" in gate.command("init").stderr
    config = tomllib.loads((gate.folder / "field-test.toml").read_text())
    assert (config["agents"], config["package"]["docs"]) == (["codex"], ["README.md"])


def test_rerun_holds_the_published_docs_against_the_gated_ones(gate):
    origin = gate.npm().run(agent="stub:compliant").folder
    late = gate.command("rerun", origin, "--wait", "0.3s")
    assert late.exit_code == 2 and "does not have that release" in late.stderr and len(gate.runs()) == 1
    for version, doc, words in [
        ("1.0.0", DOC.replace("ready", "steady"), "+echo steady > done.txt"),
        ("1.0.1", DOC.replace("\n", "\r\n"), "line endings"),
        ("1.0.2", None, "missing from the published release"),
    ]:
        gate.upstream.publish(npm_tarball(gate.root / "p.tgz", version=version, files={"GUIDE.md": doc}))
        again = gate.command("rerun", origin, "--version", f"v{version}").expect(1)
        assert again.summary["reason"] == "docs-differ" and words in again.stdout


def test_rerun_gives_the_agent_the_prompt_as_it_was_before_redaction(gate):
    gate.env["SITE"] = "staging.example"
    gate.write("task.md", "Use staging.example")
    gate.upstream.publish(gate.npm('prompt_file = "task.md"\npass_env = "SITE"').folder / "widget.tgz")
    gate.run(cmd="grep -q $SITE && npm install widget && touch done.txt").expect(0, None)
    gate.command("rerun", "latest").expect(0, None)


def test_rerun_refuses_a_run_of_an_unknown_build(gate):
    gate.configure().run(cmd=SUCCEED)
    assert "no known build" in gate.command("rerun", "latest").stderr


def test_the_shipped_schema_is_current_and_tells_good_configs_from_bad(gate):
    assert json.loads(gate.command("schema").stdout) == SCHEMA, "run `make schema`"
    for path in ROOT.glob("examples/*/field-test.toml"):
        config = tomllib.loads(path.read_text())
        jsonschema.validate({**config, "personas": "hostile", "timeout": "5m"}, SCHEMA)
        for mistake in ({"round": 1}, {"rounds": 0}, {"checks": [{"name": "a", "type": "file", "run": "x"}]}):
            with pytest.raises(jsonschema.ValidationError):
                jsonschema.validate({**config, **mistake}, SCHEMA)


@pytest.mark.parametrize(("agent", "exit_code"), [("sh agent.sh", 0), ("echo $(true)", 2)])
def test_the_actions_step_passes_on_the_exit_code(gate, agent, exit_code):
    [step] = [
        step for step in yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"] if step.get("id") == "gate"
    ]
    gate.write("app/agent.sh", SUCCEED)
    (gate.root / "gate/bin").mkdir(parents=True)
    (gate.root / "gate/bin/field-test").symlink_to(FIELD_TEST)
    env = {
        **gate.env,
        "WORDS": f"run --agent-cmd '{agent}'",
        "RUNNER_TEMP": str(gate.root),
        "GITHUB_OUTPUT": str(gate.root / "out"),
    }
    env["PATH"] += f":{os.path.dirname(FIELD_TEST)}"
    answer = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", step["run"]],
        cwd=gate.configure('fixtures = "app"').folder,
        env=env,
        capture_output=True,
    )
    assert (
        answer.returncode == exit_code
        and (gate.root / "out").read_text() == f"exit-code={exit_code}\nresults={gate.root}/results\n"
    )


@pytest.mark.clients
def test_actionlint_accepts_the_action_and_the_recipe(gate):
    actionlint = shutil.which("actionlint", path=f"{TOOLS}/actionlint/bin:{os.environ['PATH']}") or pytest.skip(
        "needs actionlint"
    )
    [recipe] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    gate.write("action.yml", (ROOT / "action.yml").read_text())
    gate.write(".github/workflows/release.yml", recipe.replace("OWNER/field-test@REF", "./"))
    # It reads the steps of a workflow only, so the action's are also given to it as one.
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    trigger = {"workflow_call": {"inputs": {name: {"type": "string"} for name in action["inputs"]}}}
    job = {"runs-on": "ubuntu-24.04", "steps": action["runs"]["steps"]}
    gate.write(".github/workflows/steps.yml", yaml.safe_dump({"on": trigger, "jobs": {"steps": job}}))
    gate.sh("git init -q")
    answer = subprocess.run([actionlint], cwd=gate.folder, capture_output=True, text=True)
    assert (answer.returncode, answer.stdout) == (0, "")
