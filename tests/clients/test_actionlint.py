"""The GitHub action and the docs' workflow, as actionlint reads them."""

import os
import re
import shutil
import subprocess

import pytest
import yaml

from tests.support.tools import ROOT, TOOLS


def test_actionlint_accepts_the_action_and_the_recipe(gate):
    actionlint = shutil.which("actionlint", path=f"{TOOLS}/actionlint/bin:{os.environ['PATH']}") or pytest.skip(
        "needs actionlint"
    )
    recipes = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    gate.write("action.yml", (ROOT / "action.yml").read_text())
    for number, recipe in enumerate(recipe for recipe in recipes if "\njobs:" in recipe):
        gate.write(f".github/workflows/recipe-{number}.yml", recipe.replace("OWNER/field-test@REF", "./"))
    # It reads the steps of a workflow only, so the action's are also given to it as one.
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    trigger = {"workflow_call": {"inputs": {name: {"type": "string"} for name in action["inputs"]}}}
    job = {"runs-on": "ubuntu-24.04", "steps": action["runs"]["steps"]}
    gate.write(".github/workflows/steps.yml", yaml.safe_dump({"on": trigger, "jobs": {"steps": job}}))
    gate.sh("git init -q")
    answer = subprocess.run([actionlint], cwd=gate.folder, capture_output=True, text=True)
    assert (answer.returncode, answer.stdout) == (0, "")
