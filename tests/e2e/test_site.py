"""Docs on a website, and an API at its real address. Every host has a reserved name, and is served on loopback."""

import json

import pytest

from tests.support.gate import DONE_CHECK
from tests.support.packages import npm_tarball
from tests.support.sites import FOLLOW, PAGE, READ, URL, configure_site, published
from tests.support.tools import need


@pytest.fixture(autouse=True)
def curl():
    need("curl")


@pytest.mark.binary
def test_a_page_that_the_agent_never_fetches_audits_nothing(gate):
    run = configure_site(gate).run(cmd=f"curl -I {URL}/install.md; touch done.txt").expect(2, "not-fetched")
    assert "asked for HEAD /install.md (200)" in run.card["detail"]
    assert "reads the published site" in run.output


@pytest.mark.parametrize(
    ("first_line", "exit_code", "reason"),
    [("exit 3", 2, "wrong-build"), pytest.param(":", 0, None, marks=pytest.mark.slow)],
)
def test_an_installer_that_the_agent_had_to_mend_does_not_pass(gate, first_line, exit_code, reason):
    get = f"curl -fsS {URL}/up.sh"
    pages = {"install.md": f"# Install\n\n```sh\n{get} | sh\n```\n", "up.sh": f"{first_line}\ntouch done.txt\n"}
    configure_site(gate, pages=pages).run(cmd=f"{READ}; {get} | sh; {get} | sed 1d | sh").expect(exit_code, reason)


def test_an_open_network_keeps_the_users_proxy_and_roots_and_warns(gate):
    configure_site(gate, pages={"install.md": f"{PAGE}See [more](more.md).\n"})
    with published(gate.root, {"/install.md": "old", "/": "another host"}) as (_, env):
        gate.env |= {**env, "NO_PROXY": ".widget.example"}
        agent = (
            f"curl -fsS https://other.example/ && {FOLLOW}; curl {URL}/more.md; grep -rl 'PRIVATE.KEY' ~ ../tmp; true"
        )
        run = gate.run("--sandbox", "process", cmd=agent).expect(0, None)
    assert run.read("stdout.log").startswith(f"another host{PAGE}")
    assert run.read("stdout.log").endswith("Not Found\n")
    assert (run.card["evidence"]["arrived"], run.card["evidence"]["shown"]) == ("fetched", "page")
    assert "dist/install.md:10: See [more](more.md)." in run.stdout
    assert "ignores HTTPS_PROXY" in run.summary["warnings"][0]
    assert not [path for path in run.folder.rglob("*") if path.is_file() and b"PRIVATE KEY" in path.read_bytes()]


def test_an_agents_own_proxy_and_roots_do_not_lead_it_past_the_site(gate):
    with published(gate.root, {"/install.md": "old"}) as (site, env):
        own = f'https_proxy = "{env["HTTPS_PROXY"]}", CURL_CA_BUNDLE = "{env["SSL_CERT_FILE"]}"'
        configure_site(gate, tables=f'{DONE_CHECK}[agent.mine]\ncommand = "{FOLLOW}"\nenv = {{ {own} }}')
        gate.run("--sandbox", "process", agent="mine").expect(0, None)
    assert site.paths == []


def test_a_program_that_ignores_the_proxy_reaches_the_site_and_the_api(gate, bwrap):
    need("node")
    api = '[api]\nurl = "https://api.widget.example"\nroutes = [{ method = "POST", path = "/sites" }]\n'
    check = '[[checks]]\nname = "registered"\ntype = "request"\nmethod = "POST"\npath = "/sites"\n'
    script = f"fetch('{URL}/install.md').then(() => fetch('https://api.widget.example/sites', {{method: 'POST'}}))"
    agent = f'env -u NODE_USE_ENV_PROXY node -e "{script}"'
    run = configure_site(gate, tables=api + check).run(cmd=agent).expect(0, None)
    assert run.summary["warnings"] == []


@pytest.mark.slow
def test_an_outage_of_the_registry_is_not_the_sites_fault(gate):
    need("npm")
    gate.upstream.fails = lambda path: True
    configure_site(gate).run(cmd=f"{READ}; npm install widget && touch done.txt; true").expect(2, "registry")


@pytest.mark.slow
def test_a_package_beside_a_site_is_served_and_must_be_installed(gate):
    need("npm")
    npm_tarball(gate.folder / "widget.tgz", "widget")
    package = '[package]\nname = "widget"\necosystem = "npm"\nsource = "widget.tgz"\n'
    configure_site(gate, "rounds = 2", package + DONE_CHECK)
    agent = f"{gate.counter()} {FOLLOW}; [ $n = 2 ] || npm install widget"
    run = gate.run("--sandbox", "process", cmd=agent).expect(1, None, "checks")
    assert run.cards[1]["detail"] == "failed: installed"
    assert gate.command("rescore", "latest").reasons == [None, "checks"]


@pytest.mark.slow
def test_a_resumed_run_serves_the_pages_that_it_stored(gate):
    configure_site(gate, "rounds = 2").run("--max-attempts", "1", cmd=FOLLOW).expect(2, None)
    gate.write("dist/install.md", "changed")
    run = gate.run("--resume", "latest", "--max-attempts", "2").expect(0, None, None)
    assert (run.attempts[1] / "stdout.log").read_text() == PAGE


def test_each_arm_gets_the_site_from_its_own_source(gate):
    need("git")
    arms = '[[arms]]\nname = "old"\nsource = "git:HEAD"\ngate = false\n[[arms]]\nname = "new"\n'
    configure_site(gate, tables=arms + DONE_CHECK, pages={"install.md": "true"})
    gate.sh("git init -q && git add . && git -c user.name=a -c user.email=a@b.example commit -qm old")
    gate.write("dist/install.md", "touch done.txt")
    run = gate.run(cmd=f"{READ} | sh")
    assert {card["cell"].partition("_")[0]: card["outcome"] for card in run.cards} == {"old": "fail", "new": "pass"}


@pytest.mark.slow
def test_a_rerun_holds_the_published_pages_against_the_gated_ones(gate):
    configure_site(gate).run(cmd=FOLLOW).expect(0, None)
    [gated] = gate.runs()
    with published(gate.root, {"/install.md": PAGE.replace("touch", "make")}) as (site, env):
        gate.env |= env
        stale = gate.command("rerun", gated.name, "--wait", "0")
        site.pages["/install.md"] = PAGE
        gate.command("rerun", gated.name, "--wait", "0").expect(0, None)
    assert (stale.exit_code, stale.summary["reason"]) == (1, "docs-differ")
    assert "+make done.txt" in json.dumps(stale.record["findings"])


@pytest.mark.parametrize(
    ("pages", "exit_code", "words"),
    [({"/install.md": 503}, 2, "the published site is down"), ({"/": "home"}, 1, "doc-not-shipped")],
)
@pytest.mark.slow
def test_a_published_site_that_lacks_its_page_fails_only_if_it_is_up(gate, pages, exit_code, words):
    with published(gate.root, pages) as (_, env):
        gate.env |= env
        run = configure_site(gate, source="published").run(cmd=FOLLOW).expect(exit_code)
    assert words in run.output


@pytest.mark.slow
def test_the_example_passes_its_selftest(gate, bwrap):
    tested = gate.example("tidewire").command("selftest", "--json")
    assert {row["stub"]: row["actual"] for row in json.loads(tested.stdout)["stubs"]} == {
        "stub:compliant": "pass",
        "stub:refusing": "inconclusive (void: not-fetched)",
        "stub:installs-only": "fail (checks)",
        "stub:crashes": "inconclusive (void: agent-exit)",
        "stub:hangs": "inconclusive (void: timeout)",
    }
    assert tested.exit_code == 0


def built_from_markdown(gate):
    gate.write("docs/setup.md", "---\ntitle: Setup\n---\n\nSee [more](more.md).\n\n```sh\nls --no-such-flag\n```\n")
    page = '<html><p>See <a href="../more/">more</a>.</p><pre><code class="language-sh"><span>ls</span> --no-such-flag</code></pre>'
    return configure_site(gate, docs=["/setup/"], pages={"setup/index.html": page})


def test_a_failed_command_is_traced_to_the_markdown_that_its_page_was_built_from(gate):
    run = built_from_markdown(gate).run(agent="stub:compliant").expect(1, "checks")
    assert "docs/setup.md:8: ls --no-such-flag" in run.stdout


def test_lint_finds_a_link_to_a_page_that_the_site_lacks(gate):
    linted = built_from_markdown(gate).command("lint")
    assert linted.exit_code == 1
    assert "docs/setup.md:5  broken-link  /more/" in linted.stdout


def test_a_folder_whose_name_begins_with_published_is_taken_from_a_commit(gate):
    need("git")
    configure_site(gate, source="published-docs").write("published-docs/install.md", PAGE)
    gate.sh("git init -q && git add . && git -c user.name=a -c user.email=a@b.example commit -qm old")
    gate.run("--source", "git:HEAD", cmd=FOLLOW).expect(0, None)
