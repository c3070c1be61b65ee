"""A script that takes Claude Code's place on PATH, and prints what the real one did."""

import pytest
from atif import Trajectory

from tests.support.gate import DONE_CHECK, SUCCEED
from tests.support.recordings import recording

CLAUDE = f"""#!/bin/sh
[ "$1" != --version ] || exec echo 1.2.3
{SUCCEED}
env >&2; echo "$@" >&2
cat "$(dirname "$0")/events"
[ -e "$0.ran" ] || {{ touch "$0.ran"; sleep 100; }}
"""
TABLE = '[agent.claude]\nargs = ["--max-turns", "9"]\nenv = { EXTRA = 1 }'


@pytest.mark.slow
def test_a_built_in_agent_is_launched_read_and_stopped_at_the_cost_limit(gate):
    gate.write("bin/claude", CLAUDE, 0o755)
    gate.write("bin/events", "not JSON\n" + recording("claude", "success"))
    gate.env["PATH"] = f"{gate.folder}/bin:{gate.env['PATH']}"
    gate.env |= {"CLAUDE_CODE_OAUTH_TOKEN": "dummy-oauth-token", "GEMINI_API_KEY": "dummy-other-key"}
    gate.configure(tables=DONE_CHECK + TABLE)
    run = gate.run("--sandbox", "process", "--rounds", 5, "--max-cost", 0.002, agent="claude:opus")

    run.expect(2, None, None)
    assert run.summary["cost_usd"] == pytest.approx(0.002592)
    assert "--max-cost" in run.stderr

    card = run.cards[0]
    assert card["model"] == "claude-sonnet-5-6"
    assert card["usage"]["input_tokens"] == 400
    assert "did not exit" in card["notes"][0]
    assert card["route"] == "direct"
    assert run.read("stdout.log").startswith("not JSON\n")
    assert Trajectory.model_validate_json(run.read("trajectory.json")).agent.version == "1.2.3"

    launched = run.read("stderr.log")
    assert "CLAUDE_CODE_OAUTH_TOKEN=[redacted:" in launched
    assert "GEMINI" not in launched
    assert "EXTRA=1" in launched
    assert "--model opus --max-turns 9" in launched
