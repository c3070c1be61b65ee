"""When the docs have arrived, with real installs."""

import json
import os

import pytest

from tests.support.gate import DONE_CHECK, SUCCEED, UNPACK
from tests.support.packages import DOC, npm_tarball, small_wheel, wheel

FINISH = "touch done.txt"
FETCH = "cd $TMPDIR && npm pack -s widget && tar xzf widget-1.0.0.tgz && cd -"
UNTAR = f"{FETCH} && mkdir -p node_modules && cp -r $TMPDIR/package $TMPDIR/staged && npm pkg set dependencies.widget=1"
MOVE_IN = "mv $TMPDIR/staged node_modules/widget"


def scenarios(gate, **commands):
    """Runs several agents on one prepared gate, and gives each one's scorecard."""
    config = (gate.folder / "field-test.toml").read_text()
    tables = "".join(f"\n[agent.{name}]\ncommand = {json.dumps(command)}" for name, command in commands.items())
    gate.write("field-test.toml", f"agents = {json.dumps(list(commands))}\n{config}{tables}")
    run = gate.run("-j", 2)
    agents = {cell["id"]: cell["agent"] for cell in run.summary["cells"]}
    return {agents[card["cell"]]: card for card in run.cards}


def reasons(cards):
    return {name: card["reason"] for name, card in cards.items()}


def test_only_the_whole_build_where_the_project_resolves_it_counts(gate):
    cards = scenarios(
        gate.npm(),
        claims=f"{FINISH}; echo 'Installed widget and read GUIDE.md.'",
        lock_only=f"npm install --package-lock-only widget; {FINISH}",
        old_code=f"{UNTAR} && echo '// old' > $TMPDIR/staged/index.js && {MOVE_IN}; {FINISH}",
        lost_file=f"{UNTAR} && rm $TMPDIR/staged/index.js && {MOVE_IN}; {FINISH}",
        emptied=f"{UNTAR} && : > $TMPDIR/staged/GUIDE.md && {MOVE_IN}; {FINISH}",
        linked_doc=f"{UNTAR} && ln -sf $TMPDIR/package/GUIDE.md $TMPDIR/staged/GUIDE.md && {MOVE_IN}; {FINISH}",
        elsewhere=f"{FETCH} && mkdir -p vendor/node_modules && mv $TMPDIR/package vendor/node_modules/widget; {FINISH}",
        undeclared=f"npm install --no-save widget; {FINISH}",
        aliased=f"npm install w@npm:widget; {FINISH}",
        patched_later=f"npm install widget; sleep 1; echo '// mended' > node_modules/widget/index.js; {FINISH}",
    )
    assert reasons(cards) == {
        "claims": "not-installed",
        "lock_only": "declared-only",
        "old_code": "wrong-build",
        "lost_file": "wrong-build",
        "emptied": "empty-doc",
        "linked_doc": "empty-doc",
        "elsewhere": "not-installed",
        "undeclared": "checks",
        "aliased": None,
        "patched_later": "checks",
    }
    assert "index.js differs" in cards["old_code"]["detail"]
    assert "not declared" in cards["undeclared"]["checks"][0]["detail"]


def test_docs_that_were_seen_or_read_and_are_gone_at_the_end(gate):
    gate.upstream.publish(npm_tarball(gate.root / "old.tgz", version="0.9.0"))
    cards = scenarios(
        gate.npm(),
        silent="npm install widget >/dev/null; sleep 1; rm -r node_modules",
        numbered=f"{FETCH} && cat -n $TMPDIR/package/GUIDE.md",
        two_lines=f"{FETCH} && grep . $TMPDIR/package/GUIDE.md | head -2",
        old_release="npm install widget@0.9.0; cat node_modules/widget/GUIDE.md",
        old_tarball="cd $TMPDIR && npm pack -s widget@0.9.0 && tar -xzOf *.tgz package/GUIDE.md",
        under_npx="npx -c 'npm install widget >/dev/null; sleep 1; rm -r node_modules # set it up'",
        old_release_removed="npm install widget@0.9.0; cat node_modules/widget/GUIDE.md; sleep 1; npm uninstall widget",
    )
    assert {name: (card["reason"], card["evidence"]["arrived"]) for name, card in cards.items()} == {
        "silent": ("removed", "earlier"),
        "numbered": ("removed", "read"),
        "two_lines": ("not-installed", None),
        "old_release": ("wrong-build", None),
        "old_tarball": ("wrong-build", None),
        "under_npx": ("removed", "earlier"),
        "old_release_removed": ("wrong-build", None),
    }


def test_lines_from_the_prompt_or_the_fixture_are_no_evidence(gate):
    gate.write("task.md", DOC)
    gate.npm('prompt_file = "task.md"').run(cmd="cat").expect(2, "not-installed")
    gate.write("app/NOTES.md", DOC)
    gate.npm('fixtures = "app"').run(cmd="cat NOTES.md").expect(2, "not-installed")


def test_reading_is_no_evidence_of_an_unknown_build(gate):
    run = gate.configure().run(cmd=f"cat <<'END'\n{DOC}END").expect(2, "not-installed")
    assert "unknown" in run.summary["warnings"][0]


def test_an_install_that_is_rolled_back_does_not_count_and_shows_its_error(gate):
    script = 'test -z "$BREAK" || { sleep 1; echo the-script-broke >&2; exit 1; }'
    run = gate.npm(scripts={"postinstall": script}).run(cmd="BREAK=1 npm install widget >/dev/null 2>&1; true")
    assert run.expect(2, "not-installed").card["evidence"]["downloaded"]
    assert "downloaded, but never unpacked" in run.stdout and "the-script-broke" in run.stdout


def test_files_that_installing_or_the_package_changes_are_excused(gate):
    gate.npm(package='may_change = "cache/*"', files={"cache/a": "1"}, scripts={"postinstall": "date +%N >> index.js"})
    gate.run(cmd=f"npm install widget && echo 2 > node_modules/widget/cache/a && {FINISH}").expect(0, None)


def test_a_tool_run_by_npx_need_not_remain(gate):
    files = {"cli.js": "#!/usr/bin/env node\nconsole.log(require('fs').readFileSync(__dirname + '/GUIDE.md', 'utf8'))"}
    gate.npm(package="must_remain = false", files=files, bin="cli.js")
    assert list(gate.run(cmd=f"npx -y widget && {FINISH}").expect(0, None).checks) == ["done"]


def test_whether_the_docs_were_read_is_advice_only(gate, linux):
    cards = scenarios(
        gate.configure(),
        opened=f"{SUCCEED}; sleep 0.3; wc node_modules/widget/GUIDE.md",
        ignored=f"{SUCCEED}; sleep 0.3",
    )
    assert {name: (card["outcome"], card["docs_read"]) for name, card in cards.items()} == {
        "opened": ("pass", "read"),
        "ignored": ("pass", "unread"),
    }


def test_no_link_is_followed_out_and_no_pipe_blocks(gate):
    (outside := gate.root / "outside").mkdir()
    for name in ("GUIDE.md", "package.json", "done.txt"):
        (outside / name).write_text('{"OUTSIDE": 1}')
    reading = DONE_CHECK + 'contains = "OUTSIDE"\n[sandbox]\nmode = "process"'
    cards = scenarios(
        gate.configure(tables=reading),
        package_link=f"mkdir node_modules && ln -s {outside} node_modules/widget",
        file_link=f"{UNPACK}; ln -s {outside}/done.txt done.txt",
        pipes=f"{UNPACK}; mkfifo done.txt",
        device=f"{UNPACK}; ln -s /dev/zero done.txt",
        manifest_pipe="rm package.json; mkdir -p node_modules/widget; mkfifo package.json node_modules/widget/package.json",
        project_link=f"cd ..; rm -r app; ln -s {outside} app",
    )
    assert list(reasons(cards).values()).count("checks") == 3 and not any(
        card["outcome"] == "pass" for card in cards.values()
    )
    assert cards["file_link"]["not_kept"] == ["done.txt"]
    assert not list(gate.results.rglob("done.txt")) and len(list(outside.iterdir())) == 3


def test_the_unreleased_build_beats_a_published_one_of_the_same_or_a_higher_version(gate):
    for version in ("1.0.0", "2.0.0"):
        gate.upstream.publish(npm_tarball(gate.root / "p.tgz", version=version, files={"index.js": "// published"}))
    gate.upstream.publish(npm_tarball(gate.root / "d.tgz", "helper"))
    for code in ("// first build", "// second build"):
        gate.npm(files={"index.js": code}, dependencies={"helper": "^1"})
        run = gate.run(cmd="npm install widget && cp node_modules/widget/index.js done.txt && ls node_modules/helper")
        assert run.expect(0, None).read("project/done.txt") == code


def test_pip_gets_the_unreleased_build_in_the_projects_own_environment(gate):
    gate.upstream.publish(wheel(gate.root, version="2.0.0"))
    gate.env["PIP_FIND_LINKS"] = str(small_wheel(gate.root / "wheels", "helper").parent)
    gate.env["PIP_EXTRA_INDEX_URL"] = gate.env["PIP_INDEX_URL"]
    site = "$(echo .venv/lib/*/site-packages)"
    cards = scenarios(
        gate.pypi(metadata="Requires-Dist: helper\n"),
        plain=f'pip install Widget && test "$(which pip)" = "$PWD/.venv/bin/pip" && python -c "import helper" && {FINISH}',
        old_code=f"pip install -t $TMPDIR/t widget && echo '# old' > $TMPDIR/t/widget/__init__.py && mv $TMPDIR/t/* {site}",
        no_metadata=f"pip install -t $TMPDIR/t widget && mv $TMPDIR/t/widget {site} && echo widget >> requirements.txt",
    )
    assert reasons(cards) == {"plain": None, "old_code": "wrong-build", "no_metadata": "declared-only"}
    assert cards["plain"]["evidence"]["version"] == "1.0.0"


@pytest.mark.parametrize(("source", "version", "fetches"), [("published", "2.0.0", 3), ("published@1.0.0", "1.0.0", 1)])
def test_a_published_release_comes_from_the_registry_unless_it_is_not_the_latest(gate, source, version, fetches):
    for one in ("1.0.0", "2.0.0"):
        gate.upstream.publish(npm_tarball(gate.root / "p.tgz", version=one))
    run = gate.npm().run("--source", source, cmd="npm install widget && touch done.txt").expect(0, None)
    assert run.card["evidence"]["version"] == version
    assert sum(path.endswith(".tgz") for path in gate.upstream.paths) == fetches  # to hash it, to try it, by the agent


def test_an_upstream_fault_in_an_attempt_is_nobodys_failure(gate):
    gate.upstream.fails = lambda path: "plugin" in path
    run = gate.npm(retries=5).run(cmd=f"npm install widget && npm install plugin && {FINISH}; true")
    assert run.expect(2, *["registry"] * 3).summary["counts"]["infra"] == 3


def test_a_package_that_does_not_exist_is_a_failure_of_the_docs(gate):
    gate.npm().run(cmd=f"npm install widget && npm install no-such-plugin && {FINISH}; true").expect(1, "checks")


def test_a_look_that_fails_upstream_excuses_nothing(gate):
    gate.upstream.fails = lambda path: "other" in path
    gate.npm().run(cmd="npm install widget; npm view other; true").expect(1, "checks")


@pytest.mark.parametrize("source", ["published", "any"])
def test_an_outage_is_nobodys_failure_whatever_the_source(gate, source):
    gate.upstream.publish(wheel(gate.root))
    gate.upstream.fails = lambda path: "plugin" in path
    gate.pypi().run("--source", source, cmd="pip install widget && pip install --retries 0 plugin; true").expect(
        2, "registry"
    )


def test_no_mess_in_the_project_costs_an_attempt_its_result(gate):
    gate.write("app/words.txt", "".join(f"line {number}\n" for number in range(20_000)))
    deep = "mkdir -p $(yes d | head -1100 | tr '\\n' /) $(yes $(printf %0200d 1) | head -20 | tr '\\n' /)"
    mess = f"{deep}; head -c 40000000 /dev/zero > a.bin; sed -i '1~2s/$/!/' words.txt; echo found > z.txt"
    check = '[[checks]]\nname = "c"\ntype = "file"\npath = "**/*"\ncontains = "found"'
    card = gate.configure('fixtures = "app"', check).run(cmd=f"{UNPACK}; {mess}").expect(0, None).card
    assert len(card["not_kept"]) == 2 and card["seconds"] < 20 and not os.path.exists(card["variables"]["workspace"])
