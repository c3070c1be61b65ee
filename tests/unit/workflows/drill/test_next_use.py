"""How a use of the package's command is classed."""

import pytest

from field_test.workflows.drill.next_use import SuccessSignals, judge
from tests.support.drills import CONTROL, FIX, MISTAKE, OTHER, SAME, SIGNALS, TARGET, WORKED, shell_calls


def judged(*calls, signals=SIGNALS, checks_passed=False, finished=True):
    return judge(signals, shell_calls(*calls), checks_passed=checks_passed, finished=finished)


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
    vacuous = SuccessSignals(SIGNALS.drill, TARGET)
    assert judged(hidden, signals=vacuous, checks_passed=True).succeeded is None
    assert judged(signals=vacuous, checks_passed=True).in_the_end is False


def test_an_earlier_error_in_the_line_is_not_blamed_on_a_fix_that_prints_nothing():
    found = judged((f"{MISTAKE}; {FIX} | tail", SAME, False), signals=SuccessSignals(SIGNALS.drill, TARGET))
    assert (found.move, found.in_the_end) == ("identical-retry", None)


def test_a_control_fails_on_any_later_try_but_not_on_reading_the_help():
    looks = ("npx beacon setup --help", "Usage: …", False)
    assert judged(looks, signals=CONTROL).succeeded is True
    assert judged(looks, ("npx beacon setup --force | cat", "", False), signals=CONTROL).succeeded is False


@pytest.mark.parametrize("signals", [SIGNALS, CONTROL])
def test_an_agent_that_crashed_before_any_use_shows_nothing(signals):
    found = judged(signals=signals, finished=False)
    assert (found.succeeded, found.in_the_end) == (None, None)
