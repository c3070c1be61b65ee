"""Whose fault a step is. A fault takes evidence, and the words of an error are none."""

from dataclasses import replace

import pytest

from field_test.steps.blame import blame, why_not_run
from field_test.steps.counter_tests import CounterTests
from field_test.steps.other_name import other_name
from field_test.steps.own import Own
from field_test.steps.ran import Ran
from field_test.steps.records import Known, OnRelease
from field_test.steps.shell import StepResult
from field_test.steps.statuses import Culprit
from field_test.steps.step import Step

OWN = Own("tide", ("tide",), frozenset({"cli.js", "tide/cli.py", "tide/__init__.py"}), requires=("react",))
KNOWN = Known(OWN)
CHOSEN = Known(OWN, is_chosen=True)
UP = "npx tide up"


def ran(command=UP, output="", code=1, *, step=None, result=None, seen=None, **tests):
    ended = StepResult("timeout" if code is None else "exited", code, output, 0.1, **(result or {}))
    return Ran(Step("GUIDE.md", 3, command, **(step or {})), ended, CounterTests(**tests), **(seen or {}))


def judged(one, known=KNOWN, release=None):
    found = blame(one, known, release and OnRelease("1.4.2", release))
    return found and (found.level, found.reason)


def dies(error, file="/app/node_modules/tide/cli.js"):
    return f"{error}\n    at main ({file}:3:9)\n\nNode.js v20.20.2\n"


def raises(error, file="/app/.venv/lib/python3.11/site-packages/tide/cli.py"):
    return f'Traceback (most recent call last):\n  File "{file}", line 3, in main\n    up()\n{error}\n'


DEFECT = dies("TypeError: a is not a function")
FAULTS = [
    (ran(output=DEFECT), "crash"),
    (ran(output=dies("Error: Cannot find module './lib/up.js'")), "crash"),
    (ran(output=dies("Error: Cannot find module 'left-pad'")), "crash"),
    (ran(output=dies("Error: ENOENT: no such file or directory, open '/app/node_modules/tide/a.json'")), "crash"),
    (ran(output=dies("Error: ENOENT: no such file or directory, open '/app/node_modules/package.json'")), "crash"),
    (ran("tide up", raises("OSError: No such file or directory: '/a/site-packages/tide/conf/a.toml'")), "crash"),
    (ran("tide up", raises("NameError: name 'a' is not defined")), "crash"),
    (ran("python -m tide", raises("ModuleNotFoundError: No module named 'tide.views'")), "crash"),
    (ran(f"{UP} --fast", refused="--fast"), "unknown-flag"),
    (ran(f"{UP} --fast", refused="--fast", result={"failed_to_connect": True}), "unknown-flag"),
    (ran(f"{UP} --site a-7", bad_value="--site a-7"), "bad-value"),
    (ran(refused="up"), "unknown-command"),
    (ran("cp node_modules/tide/a.json .", "cp: a.json: fehlt", absent=("node_modules/tide/a.json",)), "missing-file"),
    (ran("curl https://tide.example/up.sh | sh", code=0, seen={"missing_pages": ("/up.sh",)}), "missing-file"),
]
OUTSIDE_CAUSES = [
    (ran(output=DEFECT, unset="TIDE_KEY"), "blank"),
    (ran(output=dies("Error: Command failed: git remote get-url origin")), "fixture"),
    (
        ran("tide up", raises("subprocess.CalledProcessError: Command '['git']' returned non-zero exit status 2.")),
        "fixture",
    ),
    (ran("terraform init", code=127, result={"missing_program": "terraform"}), "missing-tool"),
    (ran(output="Error: spawn ffmpeg ENOENT"), "missing-tool"),
    (ran(output="Fehler", result={"failed_to_connect": True}), "blocked-host"),
    (ran(output=DEFECT, seen={"blocked_hosts": ("api.tide.example",)}), "blocked-host"),
    (ran(output="Fehler", on_a_terminal="works"), "terminal"),
    (ran(code=None, on_a_terminal="waits"), "terminal"),
    (ran(code=None), "never-ends"),
    (ran(output="You are not logged in"), "login"),
    (ran(f"{UP} --site $SITE"), "blank"),
    (ran("tide up", raises("KeyError: 'DATABASE_URL'")), "blank"),
    (ran("tide up", raises("FileNotFoundError: [Errno 2] No such file or directory: 'tide.toml'")), "fixture"),
    (ran(output=dies("Error: Cannot find module 'react'")), "fixture"),
    (ran("tide serve example:app", 'Could not import module "example".', absent=("example:app",)), "fixture"),
    (ran("git push", "fatal: No configured push destination."), "fixture"),
    (ran("const t = require('tide');", code=2), "not-shell"),
    (ran("node --run up", refused="--run"), "machine"),
    (ran(f"{UP} --db pg", bad_value="--db pg", result={"failed_to_connect": True}), "blocked-host"),
    (ran(code=137), "machine"),
    (ran(output="error: no", step={"may_fail": True}), "on-purpose"),
    (ran(output=DEFECT, works_again=True), "unexplained"),
]
UNEXPLAINED = [
    ran(),
    ran(output="Fehler: Sie sind nicht angemeldet."),
    ran(f"{UP} --fast", "error: unknown option '--fast'"),
    ran(output="tide needs a terminal", on_a_terminal="fails"),
    ran(output=dies("TypeError: a is not a function", "/app/tide.config.js")),
    ran(output=dies("TypeError: a is not a function", "/app/node_modules/tide-other/index.js")),
]


@pytest.mark.parametrize(("failure", "reason"), FAULTS)
def test_evidence_makes_a_fault(failure, reason):
    assert judged(failure) == ("fault", reason)


@pytest.mark.parametrize(("failure", "reason"), OUTSIDE_CAUSES)
def test_an_outside_cause_is_a_doubt_even_in_a_step_that_was_chosen(failure, reason):
    assert judged(failure, CHOSEN) == ("doubt", reason)


@pytest.mark.parametrize("failure", UNEXPLAINED)
def test_a_failure_with_no_evidence_is_a_fault_only_in_a_step_that_was_chosen(failure):
    assert (judged(failure), judged(failure, CHOSEN)) == (("doubt", "unexplained"), ("fault", "step-failed"))


@pytest.mark.parametrize("output", ["", "You are not logged in", "Could not find a tsconfig.json"])
def test_what_works_on_the_release_is_a_fault_whatever_its_words(output):
    assert judged(ran(output=output), release=ran(code=0)) == ("fault", "regression")


def server(output, code=1, problem="no-start"):
    return ran(output=output, result={"server_problem": problem, "culprit": Culprit(UP, "") if code else None})


@pytest.mark.parametrize(
    "ended",
    [
        server("Der Schlüssel fehlt."),
        server("Der Schlüssel fehlt.", code=0),
        server(dies("Error: Der Schlüssel fehlt.")),
        server(""),
        server("", code=0, problem="refusal"),
    ],
)
def test_a_server_that_chooses_to_end_is_a_doubt_unless_its_release_starts(ended):
    assert judged(ended, CHOSEN) == ("doubt", "unexplained")
    assert judged(ended, release=ran(code=0))[0] == "fault"


@pytest.mark.parametrize(("ended", "reason"), [(server(DEFECT), "crash"), (server("", code=0), "bad-server")])
def test_a_server_that_dies_of_a_slip_or_does_nothing_is_a_fault(ended, reason):
    assert judged(ended) == ("fault", reason)


def test_a_host_that_only_the_build_asks_for_is_no_regression():
    failure = ran(seen={"blocked_hosts": ("api.tide.example",)})
    assert judged(failure, release=ran(code=0)) == ("doubt", "blocked-host")


def test_a_fault_that_the_release_has_too_stays_one_and_is_said_not_to_be_new():
    found = blame(ran(output=DEFECT), KNOWN, OnRelease("1.4.2", ran(output=DEFECT)))
    assert found.level == "fault"
    assert found.message.endswith("That is not new: it is the same in 1.4.2")


def test_a_doubt_that_the_release_has_too_is_said_not_to_be_new():
    assert "That is not new" in blame(ran(), KNOWN, OnRelease("1.4.2", ran())).message


def test_a_program_by_the_packages_name_that_the_build_lacks_is_a_fault():
    known = Known(replace(OWN, programs=("tide-cli",)))
    assert judged(ran("tide up", code=127), known) == ("fault", "missing-program")


def test_a_library_may_be_named_for_a_tool_of_the_machines():
    failure = ran("tide up", code=127, result={"missing_program": "tide"})
    assert judged(failure, Known(replace(OWN, programs=())), release=failure) == ("doubt", "missing-tool")


def test_a_failure_after_a_manual_step_is_a_doubt():
    assert judged(ran(refused="up"), replace(KNOWN, manual="GUIDE.md:1")) == ("doubt", "manual-step")


def test_no_manual_step_excuses_what_works_on_the_release_without_it():
    assert judged(ran(), replace(KNOWN, manual="GUIDE.md:1"), release=ran(code=0)) == ("fault", "regression")


def test_no_manual_step_excuses_a_file_that_the_build_lacks():
    failure = ran(output=dies("Error: Cannot find module './lib/up.js'"))
    assert judged(failure, replace(KNOWN, manual="GUIDE.md:1")) == ("fault", "crash")


def test_no_manual_step_excuses_an_install():
    assert judged(ran("npm i tide-plugn"), replace(CHOSEN, manual="GUIDE.md:1")) == ("fault", "step-failed")


@pytest.mark.parametrize(("flag", "found"), [("--save-deb", ("doubt", "machine")), ("--build-from-source", None)])
def test_a_flag_that_npm_only_warns_of_is_no_pass_unless_it_is_for_an_install_script(flag, found):
    assert judged(ran(f"npm i tide {flag}", f'npm warn Unknown cli config "{flag}".\n', 0)) == found


@pytest.mark.parametrize(
    "command", ["sudo make install", "cd db && docker compose up", "export A=$(brew --prefix)", "sh -c 'apt update'"]
)
def test_a_step_that_would_change_the_machine_is_not_run(command):
    assert why_not_run(Step("GUIDE.md", 3, command)).reason == "missing-tool"


@pytest.mark.parametrize(
    ("command", "is_alike"),
    [
        ("npm i tide-wire", True), ("npm i @old/tidewire", True), ("pip install tidewires", True), ("npm i surf", False),
        ("npm i tidewire surf", None), ("npm i react", None), ("npm i -g pnpm", None), ("pip install .", None),
    ],
)  # fmt: skip
def test_docs_that_install_another_name_in_place_of_the_builds_are_noticed(command, is_alike):
    found = other_name([Step("README.md", 3, command)], replace(OWN, package="tidewire"))
    assert (found and found.is_alike) == is_alike


NOT_COPIED = "cp: cannot stat 'bin/tied': No such file or directory\nInstalled\n"


def test_a_script_that_exits_0_after_a_failed_copy_is_a_doubt():
    found = blame(ran("./install.sh", NOT_COPIED, code=0), KNOWN)
    assert (found.level, found.reason) == ("doubt", "missing-file")
    assert "bin/tied" in found.message


def test_a_copy_that_the_docs_themselves_allow_to_fail_is_none():
    assert judged(ran("cp bin/tied . || true", NOT_COPIED, code=0)) is None
