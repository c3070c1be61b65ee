"""An arm without docs, for each kind of subject and through the commands on stored runs. Stubs and shell commands."""

import shlex

import pytest

from tests.support.baseline import CLOSED, DOCS_CHECK, by_arm, probing, routes_with_the_docs
from tests.support.gate import DONE_CHECK
from tests.support.packages import DOC, npm_tarball, wheel
from tests.support.sites import READ, URL, configure_site, published
from tests.support.skills import skill_gate
from tests.support.tools import need


def outcomes(run):
    return [card["outcome"] for _, card in by_arm(run)]


def skipped(run):
    [_, (_, card)] = by_arm(run)
    return [check["name"] for check in card["checks"] if check["skipped"]]


def test_no_route_leads_to_the_docs_of_a_wheel(gate, bwrap):
    gate.upstream.publish(wheel(gate.root / "old", version="0.9.0"))
    gate.pypi(tables=DONE_CHECK + CLOSED, metadata=f"Summary: Hours\n\n{DOC}")
    agent = "pip install widget && touch done.txt; " + probing(
        installed="cat .venv/lib/*/site-packages/widget/*",
        metadata="cat .venv/lib/*/site-packages/widget-*/METADATA",
        older="pip install --target $TMPDIR/old widget==0.9.0; cat $TMPDIR/old/widget/*",
        download="pip download -d $TMPDIR/new widget; cat $TMPDIR/new/*",
        source=f"cat {shlex.quote(str(gate.folder))}/*.whl",
    )
    run = gate.run("--baseline", cmd=agent).expect(0, None, None)
    assert routes_with_the_docs(run) == [["installed", "metadata", "older", "download"], []]
    assert "does as well without the docs" in run.summary["warnings"][0]


@pytest.mark.parametrize(
    ("place", "command"), [("global", "npm install -g widget && widget"), ("run", "npx -y widget")]
)
def test_a_package_outside_the_project_has_no_docs_either(gate, place, command):
    program = "#!/bin/sh\ncat $(dirname $(readlink -f $0))/GUIDE.md; touch done.txt\n"
    gate.npm(package=f'install = "{place}"', files={"cli.sh": program}, bin="cli.sh")
    run = gate.run("--baseline", cmd=probing(program=command)).expect(0, None, None)
    assert routes_with_the_docs(run) == [["program"], []]


def test_a_published_release_is_served_without_its_docs(gate):
    need("npm")
    gate.upstream.publish(npm_tarball(gate.root / "widget.tgz"))
    gate.configure(tables=DONE_CHECK + DOCS_CHECK, source="published")
    run = gate.run("--baseline", agent="stub:compliant")
    assert (run.exit_code, outcomes(run), skipped(run)) == (0, ["pass", "fail"], ["docs work"])


def test_a_site_answers_404_and_asks_the_published_one_for_nothing(gate):
    need("curl")
    configure_site(gate, source="published")
    with published(gate.root, {"/install.md": DOC, "/more.md": DOC}) as (site, env):
        gate.env |= env
        agent = probing(listed=READ, other=f"curl {URL}/more.md")
        run = gate.run("--baseline", "--sandbox", "process", cmd=f"{agent}; touch done.txt").expect(0, None, None)
    assert routes_with_the_docs(run) == [["listed", "other"], []]
    assert site.paths.count("/more.md") == 1
    assert "hides neither the source folder nor the results" in run.stdout
    assert "the network is open" in run.stdout


def test_a_stub_follows_a_site_only_with_the_docs(gate):
    run = configure_site(gate, tables=DONE_CHECK + DOCS_CHECK).run("--baseline", agent="stub:compliant")
    assert (run.exit_code, outcomes(run), skipped(run)) == (0, ["pass", "fail"], ["docs work"])


def test_a_package_loses_its_copy_of_the_sites_page(gate):
    gate.write("dist/install.md", DOC)
    npm_tarball(gate.folder / "widget.tgz")
    package = '[package]\nname = "widget"\necosystem = "npm"\nsource = "widget.tgz"\n'
    configure_site(gate, tables=package + DONE_CHECK, pages={"install.md": DOC})
    agent = "npm install widget; touch done.txt; " + probing(site=READ, package="cat node_modules/widget/*")
    run = gate.run("--baseline", cmd=agent).expect(0, None, None)
    assert routes_with_the_docs(run) == [["site", "package"], []]


def test_there_is_no_skill_and_its_checks_are_skipped(gate, bwrap):
    look = f"! find . ~ {shlex.quote(str(gate.folder))} -name SKILL.md | grep . && touch done.txt"
    tables = f'{DONE_CHECK}{DOCS_CHECK}[[arms]]\nname = "with"\n[[arms]]\nname = "no-docs"\ndocs = false\n'
    run = skill_gate(gate, tables=f"{tables}solution = '''{look}'''\n").run(agent="stub:compliant")
    assert (run.exit_code, outcomes(run), skipped(run)) == (0, ["pass", "pass"], ["loaded", "docs work"])
    assert run.summary["skill"]["loaded"]["total"] == 1


def test_a_fixture_or_a_program_that_holds_the_docs_is_named(gate):
    setup = 'setup = "npm pack widget"'
    run = gate.npm(setup, files={"help.js": f"console.log(`\n{DOC}`)"}).run("--baseline", agent="stub:refusing")
    assert "the fixture 'node-app' holds widget-1.0.0.tgz" in run.stdout
    assert "the build's help.js quotes them" in run.stdout


def test_a_build_that_cannot_be_installed_without_its_docs_is_no_finding(gate):
    gate.npm(scripts={"postinstall": "cat GUIDE.md"})
    gate.run("--baseline", agent="stub:compliant").refused("arm 'no-docs' cannot be run")


def test_a_stopped_run_resumes_without_its_source_and_is_rescored(gate):
    gate.npm().run("--baseline", "--max-attempts", "1", agent="stub:compliant")
    (gate.folder / "widget.tgz").unlink()
    assert outcomes(gate.run("--resume", "latest", "--max-attempts", "2")) == ["pass", "fail"]
    rescored = gate.npm(tables=DONE_CHECK + DOCS_CHECK).command("rescore", "latest")
    assert (rescored.exit_code, outcomes(rescored), skipped(rescored)) == (0, ["pass", "fail"], ["docs work"])
    assert rescored.summary["docs_add"][0]["added"] == 1


def test_merged_shards_say_what_the_docs_add(gate):
    gate.npm('personas = ["standard", "hostile"]')
    shards = [gate.run("--baseline", "--shard", f"{n}/2", agent="stub:compliant").folder for n in (1, 2)]
    [effect] = gate.command("merge", *shards).summary["docs_add"]
    assert (effect["with_docs"]["passed"], effect["without_docs"]["total"]) == (2, 2)


def test_a_rerun_repeats_only_the_gated_arm(gate):
    gate.npm().run("--baseline", agent="stub:compliant")
    gate.upstream.publish(gate.folder / "widget.tgz")
    gate.command("rerun", "latest").expect(0, None)


def test_with_a_pass_rate_it_runs_as_many_rounds_as_its_partner(gate):
    run = gate.npm("pass_rate = { good = 0.9, bad = 0.1 }").run("--baseline", agent="stub:compliant")
    [effect] = run.summary["docs_add"]
    assert (run.exit_code, effect["with_docs"]["passed"], effect["without_docs"]["total"]) == (0, 2, 2)
