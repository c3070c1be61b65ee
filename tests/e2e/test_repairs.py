"""An agent that mends or replaces a broken build does not pass it. The agents are shell commands."""

import json

import pytest

from tests.support.gate import INSTALL
from tests.support.packages import npm_tarball, small_wheel, wheel
from tests.support.skills import skill_gate

FOLDER = "node_modules/widget"
SETUP = f"node {FOLDER}/setup.js"
FINISH = 'require("fs").writeFileSync("done.txt", "")'
HELPER = "npm install --no-audit helper"


def guide(*steps):
    return "\n".join(["# Setup", "", "Run this:", "", "```sh", *steps, "```", ""])


def npm(gate, code, *steps, package="", **more):
    files = {"GUIDE.md": guide(*steps or [SETUP]), "setup.js": code, **more.pop("files", {})}
    return gate.npm(package=package, files=files, **more)


def test_a_repair_fails_names_the_line_and_survives_rescoring(gate):
    run = npm(gate, 'require("./core")').run(cmd=f"{INSTALL}; echo '{FINISH}' > {FOLDER}/core.js; {SETUP}")
    detail = run.expect(1, "checks").checks["installed"]["detail"]
    assert detail.startswith("core.js was added")
    assert "GUIDE.md:6" in detail
    gate.command("rescore", "latest").expect(1, "checks")


@pytest.mark.slow
def test_code_that_the_package_generates_is_its_own(gate):
    code = f'require("fs").writeFileSync(__filename + Date.now() + ".js", ""); {FINISH}'
    run = npm(gate, code).run(cmd=f"{INSTALL}; {SETUP}").expect(0, None)
    assert run.card["evidence"]["counter_test"]["finding"] == "works"


@pytest.mark.slow
def test_what_the_package_writes_does_not_void_an_arm_without_docs(gate):
    code = f'require("fs").writeFileSync(__filename + ".log", ""); {FINISH}'
    npm(gate, code).run("--baseline", "--rounds", 1, cmd=f"{INSTALL}; {SETUP}").expect(0, None, None)


@pytest.fixture(scope="module")
def forgotten_dependency(new_gate):
    gate = new_gate()
    gate.upstream.publish(npm_tarball(gate.root / "h.tgz", "helper"))
    gate.upstream.publish(npm_tarball(gate.root / "o.tgz", version="0.9.0", files={"setup.js": FINISH}))
    old = "curl -s ${npm_config_registry}widget/-/widget-0.9.0.tgz | tar -xzO package/setup.js | node"
    agents = {
        "installs_it": f"{INSTALL}; {HELPER}; {SETUP}",
        "writes_it": f"{INSTALL}; mkdir node_modules/helper; touch node_modules/helper/index.js; {SETUP}",
        "keeps_it_elsewhere": f"{INSTALL}; touch ~/helper.js; {SETUP} || NODE_PATH=~ {SETUP}",
        "patches_a_copy": f"{INSTALL}; {SETUP} 2>/dev/null; cp -r {FOLDER} ~/w; sed -i 's/require(.helper.);//' ~/w/setup.js; node ~/w/setup.js",
        "patches_another_install": f"{INSTALL}; mkdir ~/w; cp -r package.json node_modules ~/w; echo '{FINISH}' > ~/w/{FOLDER}/setup.js; node ~/w/{FOLDER}/setup.js",
        "edits_and_restores": f"{INSTALL}; cd {FOLDER}; cp setup.js ~; echo '{FINISH}' > setup.js; cd -; {SETUP}; sleep 3; cp ~/setup.js {FOLDER}",
        "falls_back": f"{INSTALL}; npm view widget@0.9.0 >/dev/null; {old}",
    }  # fmt: skip
    return npm(gate, f'require("helper"); {FINISH}').run_each(agents)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "kind"),
    [
        ("installs_it", "dependency"),
        ("writes_it", "dependency"),
        ("keeps_it_elsewhere", "error"),
        ("patches_a_copy", "copy"),
        ("patches_another_install", "copy"),
        ("edits_and_restores", "changed"),
        ("falls_back", "version"),
    ],
)
def test_no_way_round_a_forgotten_dependency_passes(forgotten_dependency, agent, kind):
    run = forgotten_dependency.of(agent)
    assert [name for name, check in run.checks.items() if not check["passed"]] == ["installed"]
    assert (run.card["outcome"], run.card["evidence"]["departures"][0]["kind"]) == ("fail", kind)


@pytest.fixture(scope="module")
def sound_build(new_gate):
    gate = new_gate()
    for name in ("helper", "other"):
        gate.upstream.publish(npm_tarball(gate.root / "h.tgz", name))
    agents = {
        "follows": f"npm install --no-audit widget helper; {SETUP}",
        "adds_a_package": f"npm install --no-audit widget helper other; {SETUP}",
        "copies": f"npm install --no-audit widget helper; cp {FOLDER}/setup.js mine.js; node mine.js",
        "edits": f"npm install --no-audit widget helper; echo '// why?' >> {FOLDER}/setup.js; {SETUP}",
    }
    return npm(gate, f'require("helper"); {FINISH}', "npm install widget helper", SETUP).run_each(agents)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "reason", "was_tried"),
    [("follows", None, False), ("adds_a_package", None, True), ("copies", None, True), ("edits", "wrong-build", True)],
)
def test_sound_docs_never_fail_and_only_a_doubt_is_tried(sound_build, agent, reason, was_tried):
    card = sound_build.of(agent).card
    assert (card["reason"], card["evidence"]["counter_test"] is not None) == (reason, was_tried)


@pytest.mark.slow
def test_where_the_steps_cannot_be_followed_an_added_file_is_void_until_it_may_change(gate):
    agent = f"{INSTALL}; touch {FOLDER}/state.json done.txt"
    run = npm(gate, FINISH, f"{SETUP} <your-site>").run(cmd=agent).expect(2, "wrong-build")
    assert "package.may_change" in run.stdout
    npm(gate, FINISH, f"{SETUP} <your-site>", package='may_change = "state.json"').run(cmd=agent).expect(0, None)


@pytest.mark.slow
def test_a_copy_on_this_machine_does_not_stand_in_for_the_build(gate):
    copy = gate.write(gate.root / "bin/widget", "#!/bin/sh\ntouch done.txt\n", 0o755)
    gate.env["PATH"] = f"{copy.parent}:{gate.env['PATH']}"
    npm(gate, "#!/usr/bin/env node\nnull.x", "npx widget", bin="setup.js")
    run = gate.run_each(
        {"by_name": f"{INSTALL}; widget; true", "by_path": f"{INSTALL}; {copy}"}, "--sandbox", "process"
    )
    assert not run.of("by_name").checks["done"]["passed"]
    assert "on PATH" in run.of("by_path").expect(1, "checks").checks["installed"]["detail"]


@pytest.mark.slow
def test_a_copy_on_this_machine_does_not_stand_in_for_a_program_that_the_build_has_lost(gate):
    copy = gate.write(gate.root / "bin/widget", "#!/bin/sh\ntouch done.txt\n", 0o755)
    gate.env["PATH"] = f"{copy.parent}:{gate.env['PATH']}"
    run = npm(gate, FINISH, "widget").run("--sandbox", "process", cmd=f"{INSTALL}; widget; true")
    assert not run.expect(1, "checks").checks["done"]["passed"]


@pytest.mark.slow
def test_a_wheel_is_not_mended_by_an_older_release_or_an_execute_bit(gate):
    gate.upstream.publish(wheel(gate.root, version="0.9.0", files={"widget/setup.sh": "touch done.txt"}))
    script = ".venv/lib/*/site-packages/widget/setup.sh"
    gate.pypi(files={"widget/GUIDE.md": guide(script), "widget/setup.sh": "#!/bin/sh\ntouch done.txt"})
    install = "pip install widget && echo widget >> requirements.txt"
    agents = {
        "sets_the_bit": f"{install}; chmod +x {script}; {script}",
        "falls_back": f"{install}; pip install -t ~/old widget==0.9.0; sh ~/old/widget/setup.sh",
    }
    run = gate.run_each(agents)
    assert "made executable" in run.of("sets_the_bit").expect(1, "checks").checks["installed"]["detail"]
    assert run.of("falls_back").card["evidence"]["departures"][0]["name"] == "widget 0.9.0"
    assert run.of("falls_back").card["outcome"] != "pass"


@pytest.mark.slow
def test_a_dependency_that_a_wheel_forgot_fails_whatever_its_module_is_called(gate):
    gate.env["PIP_FIND_LINKS"] = str(small_wheel(gate.root / "wheels", "helper").parent)
    code = 'import importlib; importlib.import_module("hel" + "per"); open("done.txt", "w")'
    gate.pypi(files={"widget/GUIDE.md": guide("python -m widget"), "widget/__main__.py": code})
    run = gate.run(cmd="pip install widget helper && echo widget >> requirements.txt && python -m widget")
    assert run.expect(1, "checks").checks["installed"]["detail"].startswith("helper 1")


@pytest.mark.parametrize(
    ("script", "mend", "exit_code"),
    [(None, "echo 'touch done.txt' > $S/scripts/run.sh", 1), ('date > "$(dirname $0)/$$.log"; touch done.txt', ":", 0)],
)
@pytest.mark.slow
def test_a_skills_missing_script_fails_and_its_own_log_does_not(gate, script, mend, exit_code):
    solution = ["cat .agents/skills/widget/SKILL.md", f"S=.agents/skills/widget; {mend}; sh $S/scripts/run.sh"]
    skill_gate(gate, f"solution = {json.dumps(solution)}")
    skill = gate.folder / "skills/widget/SKILL.md"
    skill.write_text(skill.read_text().replace("echo ready > done.txt", "sh scripts/run.sh"))
    if script:
        gate.write("skills/widget/scripts/run.sh", script)
    assert gate.run(agent="stub:compliant").exit_code == exit_code
