"""Lint with `--agent`, through each real agent CLI and the scripted model."""

import json

import pytest

from tests.support.linting import CLAIM, FILES, FINAL, FIRST, SECOND, SENDS, TRUE, review, said
from tests.support.real_agents import AGENTS, KEY, model_requests, script_model


@pytest.mark.parametrize("cli", AGENTS)
def test_the_final_call_holds_the_evidence_and_none_of_the_reasoning(gate, cli, bwrap):
    replies = {"turn 1 of": said(FIRST), "turn 2 of": said(SECOND), FINAL: json.dumps({"findings": [TRUE]}), "": "Hi."}
    script_model(gate.npm(files=FILES), {key: [{"text": text}] for key, text in replies.items()})
    _, found, folder = review(gate, "--agent", AGENTS[cli])
    assert (found["findings"], found["model_calls"]) == ([TRUE], 3)

    bodies = [json.dumps(request["body"]) for request in model_requests(gate)]
    [second], [final] = ([body for body in bodies if key in body] for key in ("turn 2 of", FINAL))
    assert "REASONING-REQUIREMENT" in second
    assert len(bodies) == 3
    assert CLAIM in final
    assert SENDS in final
    assert "Where do the docs of the package widget" in final
    assert not any(text in final for text in ("REASONING", "NEVER-READ", "other.js", "PROCESS.ENV"))
    assert not any(KEY in path.read_text() for path in folder.rglob("*") if path.is_file())
