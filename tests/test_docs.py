"""The commands and configs that the docs show. A stub stands in for each real agent."""

import json
import re
import shlex
import subprocess
import sys
import tomllib

import pytest

from tests.support.tools import ROOT, need

PAGES = [ROOT / "README.md", ROOT / "CLAUDE.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def inline(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {inline(item)}" for key, item in value.items()) + "}"
    return "[" + ", ".join(map(inline, value)) + "]" if isinstance(value, list) else json.dumps(value)


def configure(gate, *texts):
    """The npm example's config, with what these say laid over it."""
    config = tomllib.loads((ROOT / "examples/beacon/field-test.toml").read_text())
    for text in texts:
        shown = tomllib.loads(text)
        config |= {**shown, "package": config["package"] | shown.get("package", {})}
    gate.write("field-test.toml", "".join(f"{key} = {inline(value)}\n" for key, value in config.items()))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")], ids=lambda page: page.name)
def test_each_config_is_valid(gate, page):
    gate.example("beacon").write("grade.sh", "")
    for text in blocks(page, "toml"):
        configure(gate, text)
        assert gate.run("--dry-run", agent="stub:compliant").exit_code == 0, text


@pytest.mark.clients
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "\nfield-test " in "\n".join(["", *blocks(page, "sh")])],
    ids=lambda page: page.name,
)
def test_each_command_runs(gate, page):
    need("npm")
    gate.example("beacon")
    first = gate.run(agent="stub:compliant")
    gate.upstream.publish(first.folder / first.record["builds"][0]["archive"])
    configure(gate, 'agents = "stub:compliant"', *(blocks(page, "toml") if page.name == "comparing.md" else ()))
    for line in "\n".join(blocks(page, "sh")).splitlines():
        if line.startswith("field-test "):
            if page.name == "lint.md" and re.search(
                "--agent|--rejudge", line
            ):  # these need a model: test_lint_agent.py
                continue
            if line.startswith("field-test init"):
                (gate.folder / "field-test.toml").unlink()
            command = re.sub(
                r"(claude|codex|gemini):?\S*", "stub:compliant", line.partition("#")[0].removesuffix("|| true")
            )
            words = [
                str(found)
                for word in shlex.split(command)[1:]
                for found in ("*" in word and sorted(gate.folder.glob(word))) or [word]
            ]
            answer = gate.command(*words)
            assert answer.exit_code in (0, 1, 2) and not re.search(r"(?im)^(error|usage):", answer.stderr), (
                line,
                answer,
            )
    for program in blocks(page, "python"):
        subprocess.run([sys.executable, "-c", program], cwd=gate.folder, env=gate.env, check=True)


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                titles = re.findall(r"(?m)^#+ (.*)", target.read_text())
                assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], (
                    page.name,
                    anchor,
                )
