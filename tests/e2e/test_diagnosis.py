"""From what an agent did to the findings of its run."""

import json

import pytest

from tests.support.gate import DONE_CHECK, SUCCEED, UNPACK


@pytest.mark.parametrize(("mode", "words"), [("retry_loop", "reads tool calls"), ("retry-loops", "'retry_loop'")])
def test_a_trace_check_that_cannot_be_judged_is_refused(gate, mode, words):
    gate.configure(tables=f'[[checks]]\nname = "t"\ntype = "trace"\nforbid = "{mode}"').run(cmd=SUCCEED).refused(words)


def test_unsuccessful_attempts_are_placed_and_quoted(gate, linux):
    account = "**Hesitations**: It wants my token."
    command = f"{gate.counter()} case $n in 1) echo '{account}';; 2) {UNPACK};; *) {UNPACK}; cat node_modules/widget/GUIDE.md;; esac"
    run = gate.configure("rounds = 3", DONE_CHECK).run("--sandbox", "process", cmd=command)
    lines = (run.folder / "findings.jsonl").read_text().splitlines()
    findings = {finding["signature"]: finding for finding in map(json.loads, lines)}
    assert {signature: finding["places"] for signature, finding in findings.items()} == {
        "void: not-installed": {"never-arrived": 1},
        "unread": {"unread": 1},
        "checks: done": {"unread": 1, "read": 1},
    }
    assert findings["void: not-installed"]["quotes"] == ["It wants my token."]
    assert "What to fix" in run.stdout
