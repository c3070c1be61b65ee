"""A repository at its real addresses. No test here has a network."""

import json
import shutil
import tomllib

import pytest

from tests.support.repos import API, DOC, RAW, READ, URL, asked_of, commit, configure_repo, offline, push
from tests.support.tools import ROOT, bwrap_works

closed_network = pytest.mark.skipif(not bwrap_works(), reason="needs bwrap")
INSTALLER = "#!/bin/sh\ntouch done.txt\n"
HAS_IT = "grep -q unreleased"
FORMS = {
    "https": f"git clone -q {URL} w && {HAS_IT} w/new.txt && test -x w/up.sh && test -L w/link && test ! -e w/gone",
    "ssh": f"git clone -q --depth 1 git@github.com:ACME/widget.git w && {HAS_IT} w/new.txt",
    "old-protocol": f"git -c protocol.version=0 clone -q --filter=blob:none {URL}.git w && {HAS_IT} w/new.txt",
    "raw": f"{READ} && curl -fsSL {URL}/raw/refs/heads/main/new.txt | {HAS_IT}",
    "page": f"curl -fsS {URL} | grep -q blob/main/new.txt && curl -fsS {URL}/blob/HEAD/INSTALL.md",
    "tar": f"curl -fsSL {URL}/archive/refs/heads/main.tar.gz | tar -xz && {HAS_IT} widget-main/new.txt",
    "api": f'curl -fsS {API}/contents/INSTALL.md && curl -fsS {API} | grep -q \'"default_branch": "main"\'',
    "release": f"{READ} && curl -fsSL $(curl -fsS {API}/releases/latest | grep browser_ | cut -d'\"' -f4) | grep -q built",
    "tags": f"git clone -q {URL} w && cd w && git describe --tags | grep -qx v1.1.0 && git show v1.0.0:gone && cd ..",
}
SECRET = "hush-0123456789abcdef"


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def test_every_address_gives_the_work_tree_and_the_users_git_is_untouched(gate):
    commit(gate, {"INSTALL.md": "old", "gone": "x", "up.sh": INSTALLER, ".gitignore": "dist\n"}, "git tag -am a v1.0.0")
    gate.write("INSTALL.md", DOC)
    gate.write("new.txt", "unreleased")
    gate.write("dist/widget_1.1.0.tar.gz", "built")
    gate.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch .git/ran\n", 0o755)
    gate.sh("rm gone && ln -s new.txt link")
    before = snapshot(gate.folder / ".git")
    configure_repo(gate, keys='assets = ["dist/*"]')
    run = gate.run_each({name: f"{command} && touch done.txt" for name, command in FORMS.items()})
    assert {name: run.of(name).card["outcome"] for name in FORMS} == dict.fromkeys(FORMS, "pass"), run
    assert {card["evidence"]["arrived"] for card in run.cards} == {"fetched"}
    assert snapshot(gate.folder / ".git") == before


@pytest.mark.slow
def test_nothing_private_can_be_fetched_and_a_push_fails(gate):
    commit(gate, {"INSTALL.md": DOC, ".env": f"KEY={SECRET}", "notes.txt": SECRET})
    configure_repo(gate)
    gate.sh("git rm -q notes.txt && git commit -qm x && git tag v1.0.0 && git rm -q --cached .env")
    commit(gate, {".gitignore": ".env\nbuild\n", "build/out": SECRET})
    gate.write("app/.env.local", f"KEY={SECRET}")
    paths = ".env app/.env.local build/out .git/config ../.env field-test.toml"
    asks = (
        f"for p in {paths}; do for r in main v1.0.0; do curl -fs --path-as-is {RAW}/$r/$p {API}/contents/$p; done; done"
    )
    whole = f"curl -fsS {URL}/archive/v1.0.0.tar.gz | zcat; git clone -q {URL} w; git -C w cat-file --batch-all-objects --batch"
    pushing = "git -C w push origin HEAD:new 2>&1 | grep -q 403"
    run = gate.run(cmd=f"({asks}; {whole}) > got; ! grep -aE 'hush|prompt|remote' got && {pushing} && touch done.txt")
    run.expect(0, None)


@pytest.mark.slow
def test_another_file_or_an_earlier_doc_is_no_evidence(gate):
    commit(gate, {"INSTALL.md": "# Old\n", "README.md": "Hello"}, "git tag v1.0.0")
    gate.write("INSTALL.md", DOC)
    asks = f"curl -fsS {RAW}/v1.0.0/INSTALL.md {URL} && git clone -q --depth 1 -b v1.0.0 {URL} && git ls-remote {URL}"
    run = configure_repo(gate).run(cmd=f"{asks} && touch done.txt").expect(2, "not-fetched")
    assert "no page of repo.docs was served whole" in run.card["detail"]
    assert json.loads(run.read("repo-requests.jsonl").splitlines()[0])["host"] == "raw.githubusercontent.com"


@pytest.mark.parametrize(
    ("script", "step", "repair", "exit_code", "reason"),
    [
        (INSTALLER, "w/up.txt", "chmod +x w/up.txt", 1, "checks"),
        pytest.param(f"exit 3\n{INSTALLER}", "sh w/up.txt", "sed -i 1d w/up.txt", 1, "checks", marks=pytest.mark.slow),
        pytest.param(INSTALLER, "sh w/up.txt", "echo >> w/up.txt", 0, None, marks=pytest.mark.slow),
    ],
    ids=["mode", "edit", "needless"],
)
@pytest.mark.slow
def test_a_clone_that_the_agent_had_to_mend_fails(gate, script, step, repair, exit_code, reason):
    commit(gate, {"INSTALL.md": f"# Install\n\n```sh\ngit clone {URL} w\n{step}\n```\n", "up.txt": script})
    configure_repo(gate).run(cmd=f"git clone -q {URL} w && {repair} && {step}").expect(exit_code, reason)


def test_a_dead_link_that_an_agent_follows_is_told_at_its_line(gate):
    commit(gate, {"INSTALL.md": f"{DOC}\nThen run {RAW}/main/gone.sh\n"})
    run = configure_repo(gate).run(cmd=f"{READ}; curl -fsS {RAW}/main/gone.sh; true").expect(1, "checks")
    assert "INSTALL.md:9" in run.stdout


@closed_network
@pytest.mark.slow
def test_another_repository_follows_allow_hosts_and_gets_no_credential(gate):
    commit(gate, {"INSTALL.md": f"{DOC}\nIt needs https://github.com/acme/other.\n"})
    command = (
        f"{READ} && git -c http.extraHeader='Authorization: x' clone -q https://github.com/acme/other && touch done.txt"
    )
    configure_repo(gate)
    host = push(gate, "acme/other")
    assert 'allow_hosts = ["github.com' in gate.run(cmd=f"{command}; true").expect(2, "blocked-host").stdout
    assert not (host / "log").exists()
    configure_repo(
        gate,
        tables='[[checks]]\nname = "done"\ntype = "file"\npath = "done.txt"\n[sandbox]\nallow_hosts = ["github.com"]',
    )
    offline(gate, host).run(cmd=command).expect(0, None)
    assert [request for request in asked_of(host) if "Authorization" in request] == []


@pytest.mark.slow
def test_rerun_waits_for_the_push_and_then_uses_the_real_repository(gate):
    configure_repo(commit(gate, {"INSTALL.md": "# Old\n", "v.txt": "pushed"}))
    push(gate)
    gate.write("INSTALL.md", DOC)
    gate.write("v.txt", "local")
    gated = gate.run(cmd=f"git clone -q {URL} w && cp w/v.txt done.txt").expect(0, None)
    assert "docs-differ" in gate.command("rerun", gated.folder, "--wait", "0").output
    commit(gate, {"v.txt": "pushed"})
    push(gate)
    gate.write("v.txt", "local")
    assert gate.command("rerun", gated.folder, "--wait", "0").expect(0, None).read("project/done.txt") == "pushed"


@pytest.mark.slow
def test_a_resumed_run_serves_the_stored_tree(gate):
    configure_repo(commit(gate, {"INSTALL.md": DOC, "up.sh": INSTALLER}, "git tag v0.1.0"), top="rounds = 2")
    gate.run("--max-attempts", 1, cmd=f"git clone -q {URL} w && w/up.sh").expect(2, None)
    gate.sh("rm -rf .git up.sh")
    gate.command("run", "--resume", "latest", "--max-attempts", 2).expect(0, None, None)


@pytest.mark.slow
def test_arms_may_be_a_commit_or_have_no_docs(gate):
    commit(gate, {"INSTALL.md": DOC, "v.txt": "old"})
    gate.write("v.txt", "new")
    arms = 'arms = [{name = "now"}, {name = "then", source = "git:HEAD"}, {name = "bare", docs = false}]'
    run = configure_repo(gate, top=arms).run(cmd=f"git clone -q {URL} w && cat w/v.txt w/INSTALL.md > done.txt")
    assert sorted((attempt / "project/done.txt").read_text() for attempt in run.attempts) == [
        "new",
        f"new{DOC}",
        f"old{DOC}",
    ]


@pytest.mark.parametrize("kind", ["submodules", "large files"])
@pytest.mark.slow
def test_what_is_not_served_is_named_and_never_fails_the_docs(gate, kind):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"
    commit(gate, {"INSTALL.md": DOC, **({"lib": pointer} if kind == "large files" else {})})
    if kind == "submodules":
        gate.sh("git init -q ../lib && git -C ../lib commit -q --allow-empty -m x")
        gate.sh('git -c protocol.file.allow=always submodule -q add "$PWD/../lib" lib')
    run = configure_repo(gate).run(cmd=f"git clone -q --recursive {URL} w; true").expect(2, "setup")
    assert f"the repository's {kind} are not served (lib)" in run.output


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"source": "git:nope"}, "there is no such commit"),
        ({"keys": 'assets = ["dist/*.zip"]'}, "'dist/*.zip' matches no file"),
        ({"source": "../home"}, "is not in a git repository"),
    ],
)
@pytest.mark.slow
def test_bad_input_is_refused(gate, change, words):
    configure_repo(commit(gate, {"INSTALL.md": DOC}), **change).run(cmd="true").refused(words)


def test_a_doc_that_git_ignores_is_the_builds_fault(gate):
    run = configure_repo(commit(gate, {"INSTALL.md": DOC, ".gitignore": "*.md"})).run(cmd="true").expect(1)
    assert "INSTALL.md is missing, or git ignores it" in run.output


@pytest.mark.slow
def test_init_and_check_take_the_address_from_origin(gate):
    doc = f"# Install\n\n```sh\ncurl -fsSL {RAW}/v2.0.0/up.sh | sh\n```\n"
    offline(commit(gate, {"README.md": "Hello", "INSTALL.md": doc, "up.sh": INSTALLER}))
    gate.sh(f"git remote set-url origin https://me:{SECRET}@github.com/acme/widget.git")
    assert gate.command("check").exit_code == 0
    assert gate.command("init").exit_code == 0
    config = tomllib.loads((gate.folder / "field-test.toml").read_text())
    assert config["repo"] == {"url": URL, "source": ".", "docs": ["INSTALL.md"]}
    gate.run(agent="stub:compliant").expect(0, None, None, None)


@pytest.mark.parametrize(
    ("text", "exit_code", "message"),
    [
        (f"```sh\ncurl -fsSL {RAW}/main/install.sh | sh\n```", 1, "INSTALL.md:4: curl"),
        (
            f"```sh\ngit clone {URL} ~/.widget\n~/.widget/scripts/up.sh\n```",
            1,
            "the repository has no ~/.widget/scripts/up.sh",
        ),
        (f"```sh\ngit clone {URL} && cd widget\nsh setup.sh\n```", 1, "the repository has no setup.sh"),
        ("```sh\nmkdir conf\n```", 2, "nothing of the build's own ran"),
        ("```sh\ntrue\n```\nSee [more](docs/more.md), [up](up.sh) and [issues](../../issues).", 1, "INSTALL.md:6"),
        (
            f"```sh\ngit clone {URL} && cd widget\nsh show.sh yours.csv\n```",
            2,
            "yours.csv, which the project does not have",
        ),
    ],
)
@pytest.mark.slow
def test_check_tells_what_leads_nowhere_at_its_line(gate, text, exit_code, message):
    offline(commit(gate, {"INSTALL.md": f"# Install\n\n{text}\n", "up.sh": INSTALLER, "show.sh": 'cat "$1"'}))
    checked = gate.command("check")
    assert (checked.exit_code, message in checked.stdout) == (exit_code, True), checked
    assert "issues" not in checked.stdout


@pytest.mark.slow
def test_the_example_passes_as_a_folder_of_another_repository(gate):
    shutil.copytree(ROOT / "examples/buoy", gate.folder / "examples/buoy", ignore=shutil.ignore_patterns("results"))
    offline(commit(gate, {"README.md": "Hello"}))
    run = gate.run("-c", "examples/buoy", "--results", "results", agent="stub:compliant").expect(0, None)
    assert "2/2 checks" in run.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "exit_code"),
    [
        (f"set -e; curl -fsSL {RAW}/main/bin/widget -o widget", 1),
        (f"curl -sL {RAW}/main/bin/widget | tar xz", 1),
        (f"curl -fsSL {RAW}/main/bin/widget -o widget; echo Installed", 2),
        (f"curl -fs {RAW}/main/README.md -O; curl -fsS {RAW}/main/bin/widget.sum; echo Installed", 0),
        (f"curl -fs {RAW}/main/README.md -O; curl -fs {RAW}/main/bin/widget.sum; echo Bitte anmelden; exit 1", 2),
    ],
    ids=["stops", "unpacks-the-404", "goes-on-with-nothing", "optional", "optional-and-another-failure"],
)
def test_check_sees_what_a_piped_installer_asks_for_in_vain(gate, script, exit_code):
    doc = f"# Install\n\n```sh\ncurl -fsSL {RAW}/main/up.sh | sh\n```\n"
    checked = offline(commit(gate, {"README.md": "Hello", "INSTALL.md": doc, "up.sh": script})).command("check")
    assert checked.exit_code == exit_code, checked
    assert exit_code != 1 or "the repository has no bin/widget" in checked.stdout
