"""`field-test check`, through the binary."""

import json
from xml.etree import ElementTree

import pytest

from tests.support.gate import DONE_CHECK
from tests.support.guides import CLI, guide
from tests.support.packages import npm_tarball, wheel
from tests.support.tools import need

REPLY_CHECK = '[[checks]]\nname = "told"\ntype = "reply"\ncontains = "never said"\n'


@pytest.mark.binary
def test_with_no_config_a_broken_line_is_told_first_and_annotated(gate):
    need("npm")
    gate.write("package.json", json.dumps({"name": "widget", "version": "1.0.0", "bin": "cli.js"}))
    gate.write("cli.js", CLI, 0o755)
    gate.write("README.md", guide("npm install widget", "npx widget --name shop"))
    gate.env |= {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(gate.root)}
    run = gate.command("check", "--junit", gate.root / "junit.xml")
    assert run.exit_code == 1, run
    assert run.stdout.startswith("README.md:5: npx widget --name shop\n  widget does not know --name\n")
    assert "\n::error file=my package/README.md,line=5," in run.stdout
    assert ElementTree.parse(gate.root / "junit.xml").getroot().get("failures") == "1"
    assert not gate.results.exists()


@pytest.mark.slow
def test_the_docs_are_followed_and_checked_and_never_the_solution(gate):
    doc = guide("SITE=<your-site>", "npx widget --site $SITE") + "# More\n\n```sh\nfalse\n```\n"
    top = 'solution = "false"\nfollow = "GUIDE.md#Setup"\nfill = { "<your-site>" = "shop" }'
    gate.npm(top, f'{DONE_CHECK}contains = "shop"\n{REPLY_CHECK}', files={"GUIDE.md": doc, "cli.js": CLI}, bin="cli.js")
    run = gate.command("check", "--json")
    assert run.exit_code == 0, run
    [project] = json.loads(run.stdout)["projects"]
    assert [step["text"] for step in project["steps"]] == ["npm install widget", "SITE=shop", "npx widget --site $SITE"]
    assert [check["status"] for check in project["checks"]] == ["passed", "skipped"]
    assert len(list(gate.results.glob("check/*/junit.xml"))) == 1


@pytest.mark.slow
def test_a_service_on_localhost_that_no_step_starts_is_no_fault_of_the_docs(gate, bwrap):
    doc = guide("npm install widget", "curl -fs localhost:3000")
    gate.npm('follow = "GUIDE.md#Setup"', "[sandbox]\nallow_hosts = []", files={"GUIDE.md": doc})
    run = gate.command("check")
    assert run.exit_code == 2, run
    assert "it tried to reach a host" in run.stdout


@pytest.mark.slow
def test_a_wheels_readme_is_blamed_at_its_own_line(gate):
    readme = gate.write("README.md", guide("pip instull widget")).read_text()
    built = wheel(gate.folder, metadata=f"Description-Content-Type: text/markdown\n\n{readme}")
    run = gate.command("check", "--source", built.name, "--follow", "README.md")
    assert (run.exit_code, run.stdout.partition("\n")[0]) == (1, "README.md:4: pip instull widget")


SITE = '[site]\nurl = "https://docs.widget.example"\nsource = "site"\ndocs = ["/install.md"]\n'
SKILL = '[skill]\nsource = "widget"\n'
FRONT_MATTER = "---\nname: widget\ndescription: Sets widget up.\n---\n"


@pytest.mark.parametrize(
    ("table", "path", "doc", "exit_code", "first_line"),
    [
        (SITE, "site/install.md", guide("curl -fsS https://docs.widget.example/install.md > done.txt"), 0, "  ✓ site/"),
        (SITE, "site/install.md", guide("echo"), 1, "site/install.md:4: every step ran, and the check 'done' fails"),
        (SITE, "site/install.md", guide("echo <your-site>"), 2, "site/install.md:4: echo <your-site>"),
        (SITE, "site/install.md", "# Setup\n\nTODO\n", 2, "site/install.md:1: cannot tell: no step was found"),
        (SKILL, "widget/SKILL.md", FRONT_MATTER + guide("touch done.txt"), 0, "  ✓ widget/SKILL.md:8"),
    ],
    ids=["site", "failed check", "blank", "no step", "skill"],
)
@pytest.mark.slow
def test_a_site_or_a_skill_is_checked_like_a_package(gate, table, path, doc, exit_code, first_line):
    need("curl")
    gate.write("field-test.toml", table + DONE_CHECK)
    gate.write(path, doc)
    run = gate.command("check")
    assert (run.exit_code, run.stdout[: len(first_line)]) == (exit_code, first_line), run


@pytest.mark.slow
@pytest.mark.parametrize("step", ["node node_modules/widget/cli.js", "true"], ids=["a step", "a check"])
def test_what_fails_on_another_version_is_no_fault_of_the_build(gate, step):
    gate.upstream.publish(npm_tarball(gate.root / "old.tgz", version="0.9.0", files={"cli.js": "process.exit(3)"}))
    gate.npm('follow = "GUIDE.md#Setup"', files={"GUIDE.md": guide("npm install widget@0.9.0", step), "cli.js": ""})
    run = gate.command("check", "--json")
    assert run.exit_code == 2, run
    assert {problem["reason"] for problem in json.loads(run.stdout)["problems"]} == {"wrong-build"}


@pytest.mark.slow
def test_a_check_that_fails_while_the_registry_is_down_is_no_fault(gate):
    check = '[[checks]]\nname = "builds"\ntype = "command"\nrun = "npm install helper"'
    gate.npm('follow = "GUIDE.md#Setup"', check, files={"GUIDE.md": guide("npm install widget")})
    gate.upstream.fails = lambda path: "helper" in path
    run = gate.command("check", "--json")
    assert run.exit_code == 2, run
    assert [problem["reason"] for problem in json.loads(run.stdout)["problems"]] == ["machine"]
