import pytest

from field_test.records.trajectory import (
    AgentInfo,
    CallStatus,
    Observation,
    ToolCall,
    ToolResult,
    Trajectory,
    TrajectoryStep,
)
from field_test.trace.doc_commands import blanks_filled, troubled_commands

SETUP = "npx tide setup --site-name shop"
REFUSAL = "error: unknown option '--site-name'"
CRASH = "TypeError: x is not a function"
SKILL = ".agents/skills/tide"


def block(*lines):
    return "\n".join(["# Setup", "", "```sh", *lines, "```", ""])


def worked(command, output=""):
    return {"command": command}, output, CallStatus(failed=False, exit_code=0)


def failed(command, output=CRASH, code=1):
    return {"command": command}, output, CallStatus(failed=True, exit_code=code)


def untold(command, output=""):
    return {"command": command}, output, CallStatus()


def trajectory_of(calls):
    steps = []
    for number, (arguments, output, status) in enumerate(calls, 1):
        call = ToolCall(tool_call_id="1", function_name="run_shell", arguments=arguments)
        result = ToolResult(source_call_id="1", content=output, extra=status)
        steps.append(
            TrajectoryStep(step_id=number, source="agent", tool_calls=[call], observation=Observation(results=[result]))
        )
    return Trajectory(agent=AgentInfo(name="a", version="1"), steps=steps)


def troubles(doc, *calls, is_known=True):
    origins = {"README.md": "docs/README.md"}
    return troubled_commands(trajectory_of(calls), {"README.md": doc.encode()}, origins, is_known=is_known)


TO_BE_TRIED = {
    "the agent finds its own flag": (block(SETUP), failed(SETUP, REFUSAL), worked("npx tide setup --site shop")),
    "the agent adds a flag": (block(SETUP), failed(SETUP), worked(f"{SETUP} --force")),
    "the agent changes the doc's value": (block(SETUP), failed(SETUP), worked("npx tide setup --site-name x")),
    "the agent sets a variable of its own": (block(SETUP), failed(SETUP), worked(f"SKIP=1 {SETUP}")),
    "it worked only before": (block(SETUP), worked(SETUP), failed(SETUP)),
    "with a value of the agent's": (block(SETUP), failed("npx tide setup --site-name=corner")),
    "with a filled blank": (block("npx tide setup --site-name <site>"), failed(SETUP, REFUSAL)),
    "with a sample argument replaced": (block("npx tide new my-app"), failed("npx tide new shop")),
    "with an added flag, refused for the doc's": (block(SETUP), failed(f"{SETUP} --yes", REFUSAL)),
    "by another launcher": (block(SETUP), failed("pnpm exec tide setup --site-name shop")),
    "by yarn": (block(SETUP), failed("yarn tide setup --site-name shop")),
    "after cd": (block(SETUP), failed(f"cd /app && {SETUP}")),
    "inside bash -lc": (block(SETUP), failed(f"/bin/bash -lc '{SETUP}'")),
    "after an install": (block(SETUP), failed(f"npm i tide && {SETUP}", f"added 1 package\n{CRASH}")),
    "before a look": (block(SETUP), failed(f"{SETUP} && cat tide.json")),
    "before another command": (block(SETUP), failed(f"{SETUP} && node check.js", REFUSAL)),
    "behind a pipe": (block(SETUP), worked(f"{SETUP} 2>&1 | tail -20", CRASH)),
    "behind a semicolon": (block(SETUP), worked(f"{SETUP}; ls", f"{REFUSAL}\npackage.json")),
    "with its code echoed": (block(SETUP), worked(f'{SETUP}; echo "exit: $?"', "oh dear\nexit: 3")),
    "again behind a pipe": (block(SETUP), failed(SETUP, "oh dear"), worked(f"{SETUP} | tail", "oh dear")),
    "again before || true": (block(SETUP), failed(SETUP), worked(f"{SETUP} || true", CRASH)),
    "in the body of an if": (block(SETUP), failed(f"if test -f x; then {SETUP}; fi")),
    "a doc's line, run in parts": (block(f"npm i tide && {SETUP}"), worked("npm i tide"), failed(SETUP)),
    "a doc's fallback": (block(f"test -f x || {SETUP}"), failed(f"test -f x || {SETUP}")),
    "over two lines": (block("npx tide setup \\", "  --site-name shop"), failed(SETUP)),
    "in prose": (f"Now run `{SETUP}`.", failed(SETUP)),
    "a program that is not on PATH": (
        block("tide setup"),
        failed("tide setup", "sh: 1: tide: not found", 127),
        worked("npx tide setup"),
    ),
    "a package without its scope": (
        block("npx tide setup"),
        failed("npx tide setup", "npm error code E404"),
        worked("npx @acme/tide setup"),
    ),
    "an install that needs force": (
        block("npm install tide"),
        failed("npm install tide", "npm error code ERESOLVE"),
        worked("npm install tide --legacy-peer-deps"),
    ),
    "a file that does not ship": (block("cat node_modules/tide/A.md"), failed("cat node_modules/tide/A.md", "cat: no")),
    "under another argument's name": (block(SETUP), ({"cmd": SETUP}, CRASH, CallStatus(failed=True))),
    "a skill's script": (block("node scripts/a.js"), failed(f"node {SKILL}/scripts/a.js")),
    "a skill's script, which the error names": (
        block("node ./scripts/a.js"),
        failed(f"node /app/{SKILL}/scripts/a.js", f"/app/{SKILL}/scripts/a.js:3\n{CRASH}"),
    ),
    "a skill's script, behind a variable": (block("python scripts/a.py"), failed('python3 "$SKILL_DIR/scripts/a.py"')),
    "a skill's program": (block("scripts/a.sh"), failed(f"{SKILL}/scripts/a.sh", "a.sh: 2: tidd: not found", 127)),
    "it worked later, behind a pipe": (block(SETUP), failed(SETUP), worked(f"{SETUP} | tail", "done")),
    "the agent skipped a global install": (
        block("npm install -g tide", "tide setup"),
        failed("tide setup", "sh: 1: tide: not found", 127),
        worked("npx tide setup"),
    ),
    "it was done already": (block(SETUP), worked(SETUP), failed(SETUP, "error: already set up")),
    "the agent left the launcher out": (block(SETUP), failed(SETUP[4:], "sh: 1: tide: not found", 127)),
    "the agent left a variable out": (block(f"KEY=1 {SETUP}"), failed(SETUP)),
    "the agent ran half a line": (block(f"cd app && {SETUP}"), failed(SETUP)),
    "cd failed": (block(SETUP), failed(f"cd x && {SETUP}", "sh: 1: cd: can't cd to x", 2)),
    "a look after it failed": (block(SETUP), failed(f"{SETUP} && cat x", "done\ncat: x: No such file")),
    "a script after it failed": (block(SETUP), failed(f"{SETUP} && npm run build", f"> app@1 build\n{CRASH}")),
    "grep found nothing": (block(SETUP), failed(f"{SETUP} | grep site", "")),
    "a file that it shows has an error": (block(SETUP), worked(f"{SETUP}; cat log", CRASH)),
    "the agent probes before ||": (block(SETUP), failed(f"{SETUP} || exit 1")),
    "the agent probes in an if": (block(SETUP), worked(f"if {SETUP}; then echo ok; fi", CRASH)),
    "a server was stopped": (block("npm run dev"), failed("npm run dev", "Command timed out\nlistening", None)),
    "the agent set a time limit": (block("npm run dev"), failed("timeout 5 npm run dev", "", 124)),
    "the CLI would not run it": (block(SETUP), failed(SETUP, "Permission to use Bash has been denied", None)),
    "a tool that never says how a command ended": (block(SETUP), untold(SETUP)),
    "a tool that says so only at times": (block(SETUP), failed("ls x"), untold(SETUP)),
    "in the background": (block(SETUP), ({"command": SETUP, "run_in_background": True}, "", CallStatus(failed=False))),
}
NOT_IN_DOUBT = {
    "a line ends in a condition": (block(SETUP), worked(SETUP), worked("npm test && ! grep -rn secret src")),
    "the agent's own flag is refused for the doc's command": (
        block("npx tide check"),
        failed("npx tide check --confg x", "unknown option --confg for command check"),
    ),
    "a skill's script worked from its own folder": (
        block("node scripts/a.js"),
        failed("node scripts/a.js", "Error: Cannot find module '/app/scripts/a.js'"),
        worked(f"node {SKILL}/scripts/a.js"),
    ),
    "a skill's program worked from its own folder": (
        block("./scripts/a.sh"),
        failed("./scripts/a.sh", "sh: 1: ./scripts/a.sh: not found", 127),
        worked(f"{SKILL}/scripts/a.sh"),
    ),
    "a script of that name in another folder": (block("node scripts/a.js"), failed("node tools/scripts/a.js")),
    "it worked": (block(SETUP), worked(SETUP)),
    "it worked later": (block(SETUP), failed(SETUP), worked("npm i tide"), worked(SETUP)),
    "it worked later, in a chain": (block(SETUP), failed(SETUP), worked(f"cd app && {SETUP} && ls")),
    "it worked with a better value in the blank": (
        block("npx tide setup --site <site>"),
        failed("npx tide setup --site 'A B'"),
        worked("npx tide setup --site a-b"),
    ),
    "it worked with a variable that the docs name": (
        block(SETUP) + "It needs TIDE_KEY.",
        failed(SETUP),
        worked(f"TIDE_KEY=1 {SETUP}"),
    ),
    "it worked by the project's own manager": (
        block("npm install tide"),
        failed("npm install tide", "npm error code EUNSUPPORTEDPROTOCOL"),
        worked("pnpm add -w tide@latest"),
    ),
    "this machine lacks one of several installers": (
        block("brew install tide", "npm install tide"),
        failed("brew install tide", "sh: brew: command not found", 127),
        worked("npm install tide"),
    ),
    "the agent's own command": (block(SETUP), failed("npx tide init")),
    "the agent left a flag out": (block(SETUP), failed("npx tide setup")),
    "the agent made a flag up": (block(SETUP), failed(f"{SETUP} --yes", "error: unknown option '--yes'")),
    "the agent installed another package": (block("npm install tide"), failed("npm install tides")),
    "another script": (block("npm run build"), failed("npm run lint")),
    "the doc probes before ||": (block("npx tide status || npx tide setup"), failed("npx tide status")),
    "the doc probes in an if": (block("if ! npx tide status; then", SETUP, "fi"), failed("npx tide status")),
    "the doc asks a question": (block("grep -q tide .gitignore"), failed("grep -q tide .gitignore", "")),
    "prose only names it": (block(SETUP) + "`npx tide setup` writes a file.", failed("npx tide setup")),
    "prose warns against it": ("Never run `npx tide reset`.", failed("npx tide reset")),
    "a transcript's output": ("```console\n$ ls\nnpx tide x\n```", failed("npx tide x")),
}


@pytest.mark.parametrize("case", TO_BE_TRIED)
def test_a_doc_command_that_was_not_seen_to_work_is_listed(case):
    assert len(troubles(*TO_BE_TRIED[case])) == 1


@pytest.mark.parametrize("case", NOT_IN_DOUBT)
def test_a_command_that_worked_or_is_the_agents_own_is_not(case):
    assert troubles(*NOT_IN_DOUBT[case]) == ()


@pytest.mark.parametrize(
    ("call", "is_a_doubt", "hidden"),
    [
        (failed(SETUP, REFUSAL), False, None),
        (failed(SETUP, CRASH), True, None),
        (worked(f"{SETUP} | tail", REFUSAL), True, SETUP),
        (worked(f"{SETUP} | tail", "All done"), True, SETUP),
    ],
)
def test_words_alone_make_neither_a_fault_nor_a_pass(call, is_a_doubt, hidden):
    [command] = troubles(block(SETUP), call)
    assert (command.doubt is not None, command.hidden) == (is_a_doubt, hidden)


@pytest.mark.parametrize(("is_known", "hidden"), [(True, []), (False, [SETUP])])
def test_a_success_with_no_exit_code_is_believed_only_of_a_known_agent(is_known, hidden):
    call = {"command": SETUP}, "", CallStatus(failed=False)
    assert [command.hidden for command in troubles(block(SETUP), call, is_known=is_known)] == hidden


def test_a_failure_names_its_line_in_the_source_and_its_error():
    [command] = troubles(block("npm i tide", SETUP), worked("npm i tide"), failed(SETUP, f"Exit code 1\n{REFUSAL}"))
    assert (command.doc_line.file, command.doc_line.line, command.step) == ("docs/README.md", 5, 2)
    assert command.error == REFUSAL


def test_the_agents_values_for_the_blanks_are_found():
    docs = {"README.md": block("npx tide setup --site <site> --url=https://<host>/in YOUR_KEY=1").encode()}
    calls = [worked("npx tide setup --site 'a b' --url=https://shop.example/in YOUR_KEY=1 | tail")]
    assert blanks_filled(trajectory_of(calls), docs) == {"<site>": "a b", "<host>": "shop.example"}


@pytest.mark.parametrize("line", [f"test -f tide.json || {SETUP}", f"if test -f other; then {SETUP}; fi"])
def test_a_line_that_may_have_skipped_the_command_does_not_make_its_failure_good(line):
    [trouble] = troubles(block(SETUP), failed(SETUP), worked(line))
    assert trouble.step == 1
