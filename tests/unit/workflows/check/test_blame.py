"""Whose fault a step is. A limit of the script must never come out as a fault."""

from dataclasses import replace

import pytest

from field_test.steps.shell import Result
from field_test.steps.step import Step
from field_test.workflows.check.blame import Circumstances, blame, why_not_run
from field_test.workflows.check.following import Ran

KNOWN = Circumstances("tide", ["tide"], is_on_this_machine=lambda program: program == "node")
REFUSAL = "error: unknown option '--fast'"


def judged(command, output="", exit_code=1, known=KNOWN, step=None, **ran):
    ending = "timeout" if exit_code is None else "exited"
    step = replace(Step("GUIDE.md", 3, command), **(step or {}))
    found = blame(Ran(step, Result(ending, exit_code, output, 0.1), **ran), known)
    return found and (found.level, found.reason)


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "reason"),
    [
        ("npx tide up", "", 64, "step-failed"),
        ("npx tide up", "Error: Cannot find module './lib/up.js'", 1, "step-failed"),
        ("npx tide up", "SyntaxError: Invalid or unexpected token", 1, "step-failed"),
        ("npx tide up", "sh: 1: tide: not found", 127, "step-failed"),
        ("npx tide verify", "Tide is not set up. Run tide up first", 1, "step-failed"),
        ("npx tide up --fast", REFUSAL, 1, "unknown-flag"),
        ("pip instull tide", 'ERROR: unknown command "instull"', 1, "unknown-command"),
        ("npm i --save-deb tide", 'npm warn Unknown cli config "--save-deb".\n', 0, "unknown-flag"),
        ("npm i tide-plugn", "npm error 404 Not Found - GET /tide-plugn", 1, "step-failed"),
        ("npm run tide:up", 'npm error Missing script: "tide:up"', 1, "step-failed"),
        ("cp node_modules/tide/a.json .", "cp: cannot stat 'node_modules/tide/a.json': No such file", 1, "step-failed"),
        ("tidd up", "bash: line 2: tidd: command not found", 127, "step-failed"),
        ("tide up", "bash: line 2: tide: command not found", 127, "not-on-path"),
    ],
)
def test_the_docs_or_the_build_are_at_fault(command, output, exit_code, reason):
    assert judged(command, output, exit_code) == ("fault", reason)


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "reason"),
    [
        ("terraform init", "bash: line 2: terraform: command not found", 127, "missing-tool"),
        ("npx tide up", "Error: spawn ffmpeg ENOENT", 1, "missing-tool"),
        ("npx tide up", "getaddrinfo EAI_AGAIN api.tide.example", 1, "blocked-host"),
        ("npx tide up", "stdin is not a TTY", 1, "terminal"),
        ("tide up", "Name: Traceback\nEOFError: EOF when reading a line", 1, "terminal"),
        ("tide up", "Site name: \nAborted!\n", 1, "terminal"),
        ("npx tide up", "Overwrite it? [y/N] ", 0, "terminal"),
        ("npx tide up", "? Which site", None, "terminal"),
        ("npm create tide", "? Name\nOperation cancelled\n", 0, "terminal"),
        ("npm init @tide", "", 13, "terminal"),
        ("npx tide log | head && npx tide up", "", 141, "broken-pipe"),
        ("npx tide watch", "watching\n", None, "never-ends"),
        ("npx tide up", "You are not logged in", 1, "login"),
        ("npx tide up", "TIDE_API_KEY is required", 1, "login"),
        ("npx tide up --site $SITE", "--site needs a value", 1, "blank"),
        ("npx tide lint yourfile.js", 'No files matching the pattern "yourfile.js" were found', 2, "fixture"),
        ("tide serve example:app", 'Could not import module "example".', 1, "fixture"),
        ("npx tide up", "Could not detect a Next.js project here", 1, "fixture"),
        ("[ -f .env ] && cp .env .env.bak", "", 1, "fixture"),
        ("npm run dev", 'npm error Missing script: "dev"', 1, "fixture"),
        ("source ~/.zshrc", "bash: line 8: /home/a/.zshrc: No such file or directory", 1, "fixture"),
        ("git commit -m Tide", "Author identity unknown\n\n*** Please tell me who you are.", 128, "fixture"),
        ("git push", "fatal: No configured push destination.", 128, "fixture"),
        ("const t = require('tide');", "bash: eval: line 5: syntax error near unexpected token `('", 2, "not-shell"),
        ("node --run up", "node: bad option: --run", 9, "machine"),
        ("npx tide up", "tide requires Node 24", 1, "machine"),
    ],
)
def test_what_a_script_lacks_is_a_doubt(command, output, exit_code, reason):
    assert judged(command, output, exit_code) == ("doubt", reason)


@pytest.mark.parametrize(
    ("command", "output"),
    [("npx tide up", "Done? Yes.\n"), ("npm i tide --build-from-source", 'Unknown cli config "--build-from-source"\n')],
)
def test_a_step_that_worked_has_no_blame(command, output):
    assert judged(command, output, 0) is None


def test_a_silent_failure_after_a_try_at_the_closed_network_is_a_doubt():
    assert judged("npx tide up", was_kept_in=True) == ("doubt", "blocked-host")


def test_a_refused_flag_is_a_fault_though_the_program_also_phoned_home():
    assert judged("npx tide up --fast", REFUSAL, was_kept_in=True) == ("fault", "unknown-flag")


@pytest.mark.parametrize("output", ["", REFUSAL])
def test_a_failure_after_a_manual_step_is_a_doubt(output):
    assert judged("npx tide up --fast", output, known=replace(KNOWN, manual="GUIDE.md:1")) == ("doubt", "manual-step")


def test_no_manual_step_excuses_an_install():
    assert judged("npm i tide --fast", REFUSAL, known=replace(KNOWN, manual="GUIDE.md:1")) == ("fault", "unknown-flag")


def test_with_no_config_a_failure_outside_any_setup_section_is_a_doubt():
    known = replace(KNOWN, is_inferred=True)
    assert judged("npx tide deploy", known=known, step={"is_setup": False}) == ("doubt", "not-setup")


@pytest.mark.parametrize("command", ["sudo make install", "cd db && docker compose up", "brew install libpq"])
def test_a_step_that_would_change_the_machine_is_not_run(command):
    assert why_not_run(Step("GUIDE.md", 3, command)).reason == "missing-tool"


def test_a_bare_program_after_an_install_that_the_check_chose_is_a_doubt():
    known = replace(KNOWN, is_install_added=True)
    assert judged("tide up", "bash: tide: command not found", 127, known) == ("doubt", "not-on-path")
