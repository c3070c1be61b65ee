"""The commands that the docs show, on the examples. A stub stands in for each real agent.

A command must exit 0, unless a comment after it says `exit 1` or `exit 2`.
"""

import re
import shlex
import subprocess
import sys

import pytest

from tests.support.manual import PAGES, blocks, configure, steady
from tests.support.tools import ROOT, need

EXAMPLES = {
    "packages.md": "beacon",
    "tools.md": "create-stall",
    "mcp.md": "tide-server",
    "repositories.md": "buoy",
    "sites.md": "tidewire",
    "skills.md": "tally-skill",
    "tasks.md": "almanac",
}  # the pages that begin with a whole config, and what it gates


def commands_of(page):
    lines = "\n".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if line.startswith("field-test ")]


def arguments(line, folder):
    """What a shell would make of a line, with a stub for its agent, and at most two rounds."""
    command = re.sub(r"(claude|codex|gemini):?\S*", "stub:compliant", line.partition("#")[0])
    command = re.sub(r"--rounds (?!1\b)\d+", "--rounds 2", command)
    words = []
    for word in shlex.split(command.replace("|| true", ""))[1:]:
        words += sorted(folder.glob(word)) if "*" in word else [word]
    return words


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands_of(page) and page.name != "tutorial.md"], ids=lambda page: page.name
)
@pytest.mark.binary
def test_each_command_exits_as_the_page_says(gate, page):
    need("npm")
    first = gate.example("beacon").run(agent="stub:compliant")
    gate.upstream.publish(first.folder / first.record["builds"][0]["archive"])
    configure(gate.folder, 'agents = "stub:compliant"', *(blocks(page, "toml") if page.name == "comparing.md" else ()))
    exited, expected = [], []
    for line in commands_of(page):
        answer = gate.command(*arguments(line, gate.folder))
        assert not re.search(r"(?im)^(error|usage):", answer.stderr), (line, answer)
        if line.endswith("|| true"):
            continue
        said = re.search(r"#.*\bexit (\d)", line)
        exited.append((line, answer.exit_code))
        expected.append((line, int(said[1]) if said else 0))
    assert exited == expected
    for program in blocks(page, "python"):
        subprocess.run([sys.executable, "-c", program], cwd=gate.folder, env=gate.env, check=True)


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.binary
def test_a_first_config_prints_what_its_page_shows(gate, bwrap, name):
    need("npm")
    page = ROOT / "docs" / name
    gate.example(EXAMPLES[name])
    if name == "repositories.md":
        gate.sh("git init -q -b main && git add -A && git -c user.name=a -c user.email=a@b.example commit -qm first")
    (gate.folder / "field-test.toml").write_text(blocks(page, "toml")[0])
    command, *shown = blocks(page, "console")[0].splitlines()
    answer = gate.command(*shlex.split(command.removeprefix("$ field-test ")))
    assert f"(exit {answer.exit_code})" in "".join(shown), answer
    for line in shown:
        assert steady(line) in steady(answer.stdout)
