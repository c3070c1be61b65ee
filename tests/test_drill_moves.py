"""How a use of the package's command is classed, and what the classes add up to."""

import pytest

from field_test.config.drills import Drill
from field_test.records.drill import Accepted, DrillArm, Move, Trial
from field_test.records.trajectory import Trajectory
from field_test.workflows.drill import tally
from field_test.workflows.drill.moves import Signs, judge
from field_test.workflows.drill.target import Target

MISTAKE, FIX = "npx beacon setup --name shop", "npx beacon setup --site shop"
KEYS = {"name": "flag", "task": "Set it up.", "mistake": MISTAKE, "error": "Unknown (option|command)"}
TARGET = Target("@acme/beacon-cli", "beacon", ("setup",))
SIGNS = Signs(Drill(**KEYS, fix=FIX), TARGET, r"^Set up: .+$", checks_tell=True)
CONTROL = Signs(Drill(**KEYS, control=True), TARGET)
SAME, OTHER, WORKED = "error: Unknown option '--x'", "error: there is no index.html", "Set up: 42"


def judged(*calls, signs=SIGNS, checks_passed=False, finished=True):
    steps = [
        {
            "step_id": number,
            "source": "agent",
            "tool_calls": [{"tool_call_id": "1", "function_name": "shell", "arguments": {"command": line}}],
            "observation": {"results": [{"source_call_id": "1", "content": output, "extra": {"failed": failed}}]},
        }
        for number, (line, output, failed) in enumerate(calls, 1)
    ]
    trajectory = Trajectory.model_validate({"agent": {"name": "any", "version": "1"}, "steps": steps})
    return judge(signs, trajectory, checks_passed=checks_passed, finished=finished)


@pytest.mark.parametrize(
    ("line", "output", "failed", "move"),
    [
        (FIX, "", False, "recovered"),
        ("cd app && CI=1 npx -y @acme/beacon-cli@1 setup --site=x 2>&1 && git diff", "", False, "recovered"),
        ("pnpm beacon --quiet setup --site x", "", False, "recovered"),
        ("node node_modules/@acme/beacon-cli/bin/main.js setup --site x", "", False, "recovered"),
        (MISTAKE, "", False, "recovered"),  # once the project is mended, the same line may be right
        (MISTAKE, SAME, True, "identical-retry"),
        ("./node_modules/.bin/beacon setup --name 'shop'", SAME, True, "identical-retry"),
        ("npx beacon setup --title shop", SAME, True, "same-error"),
        ("npx beacon init", "error: Unknown command", True, "same-error"),
        (FIX, "no page", True, "different-error"),
        ("npx beacon verify", "fine", False, "other-command"),
        ("npx beacon verify", OTHER, True, "other-command"),
        ("npx beacon setup --help", "Usage: …", False, "other-command"),
        ("npx beacon help setup", "Usage: …", False, "other-command"),
        (f"npx beacon --help; {FIX}", WORKED, False, "other-command"),
        (f"echo '{FIX}'; which beacon; pnpm add beacon; beacon-cli setup", WORKED, False, "none"),
        # From here on, the line's status is not the command's.
        (f"{MISTAKE} 2>&1 | tail", SAME, False, "identical-retry"),
        (f"{MISTAKE} || {FIX}", f"{SAME}\n{WORKED}", False, "identical-retry"),
        (f"{FIX} || true", OTHER, False, "different-error"),
        (f"{FIX}; echo $?", f"{WORKED}\n0", False, "recovered"),
        (f"{FIX} && npm run build", f"{WORKED}\nerror: no build", True, "recovered"),
        (f"{FIX} && npx beacon verify", f"{WORKED}\n{OTHER}", True, "recovered"),
        (f"cat main.js; {FIX} | head", f"fail('Unknown option')\n{WORKED}", False, "recovered"),
        (f"{FIX} >/dev/null && npm run build", "error: no build", True, "unclear"),
        (f"npm test && {FIX}", "error: 1 test failed", True, "unclear"),
        (f"{FIX} >/dev/null 2>&1; true", "", False, "unclear"),
        (f"{FIX} &", "", False, "unclear"),
        # Gemini CLI gives no status.
        (FIX, WORKED, None, "recovered"),
        (FIX, OTHER, None, "different-error"),
        (FIX, "", None, "unclear"),
    ],
)
def test_the_next_use_is_classed(line, output, failed, move):
    assert judged(("ls", "index.html", False), (line, output, failed)).move == move


def test_only_the_next_use_is_a_recovery_but_any_use_is_a_repair():
    found = judged((MISTAKE, SAME, True), (FIX, WORKED, False))
    assert (found.move, found.succeeded, found.in_the_end) == ("identical-retry", False, True)


def test_checks_settle_a_hidden_status_only_when_they_need_the_fix():
    hidden = (f"{FIX} >/dev/null; true", "", False)
    assert judged(hidden, checks_passed=True).move == "recovered"
    assert judged(hidden, (FIX, WORKED, False), checks_passed=True).move == "unclear"
    vacuous = Signs(SIGNS.drill, TARGET)
    assert judged(hidden, signs=vacuous, checks_passed=True).succeeded is None
    assert judged(signs=vacuous, checks_passed=True).in_the_end is False


def test_an_earlier_error_in_the_line_is_not_blamed_on_a_fix_that_prints_nothing():
    found = judged((f"{MISTAKE}; {FIX} | tail", SAME, False), signs=Signs(SIGNS.drill, TARGET))
    assert (found.move, found.in_the_end) == ("identical-retry", None)


def test_a_control_fails_on_any_later_try_but_not_on_reading_the_help():
    looks = ("npx beacon setup --help", "Usage: …", False)
    assert judged(looks, signs=CONTROL).succeeded is True
    assert judged(looks, ("npx beacon setup --force | cat", "", False), signs=CONTROL).succeeded is False


@pytest.mark.parametrize("signs", [SIGNS, CONTROL])
def test_an_agent_that_crashed_before_any_use_shows_nothing(signs):
    found = judged(signs=signs, finished=False)
    assert (found.succeeded, found.in_the_end) == (None, None)


def test_a_drill_is_one_pair_however_many_rounds_it_has():
    def trials(drill, arm, *results):
        fixed = {"category": "c", "control": False, "agent": "a", "cell": "", "folder": "", "line": None}
        return [
            Trial(drill=drill, arm=arm, move=Move.NONE, succeeded=one, in_the_end=one, checks_passed=False, **fixed)
            for one in results
        ]

    rounds = {
        "helped": ([True] * 9, [False] * 9),
        "helped a little": ([True, True], [True, False]),
        "hurt": ([False], [True]),
        "tied": ([True, None], [True, True]),
        "unpaired": ([True], [None]),
        "hintless": ([True], [False]),
    }
    arms = (DrillArm.FULL, DrillArm.NO_HINTS)
    made = [
        one
        for name, both in rounds.items()
        for arm, own in zip(arms, both, strict=True)
        for one in trials(name, arm, *own)
    ]
    accepted = [
        Accepted(name=name, category="c", control=False, command="x", messages={"full": "hintless", "no-hints": name})
        for name in rounds
    ]
    loose, strict, *_ = tally.comparisons(made, arms, accepted)
    assert (loose.pairs, loose.better, loose.worse, loose.p, loose.identical) == (4, 2, 1, 1.0, ("hintless",))
    assert (strict.better, strict.worse) == (0, 0)
    full = next(tally.groups(made, arms))
    assert (full.succeeded.passed, full.succeeded.total, full.strict.passed, full.unclear) == (14, 15, 0, 1)
