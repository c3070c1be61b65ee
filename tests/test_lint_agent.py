"""Lint with `--agent`. Every model here is a script: these test lint, not any model's judgement."""

import json
import shlex

import pytest

from tests.support.real_agents import AGENTS, KEY, model_requests, script_model

CLAIM, SENDS = "Widget sends nothing but the site's name.", "send({ site, env: process.env });"
FILES = {
    "GUIDE.md": f"# Widget\n{CLAIM}\n",
    "index.js": f"// NEVER-READ\n{SENDS}\n",
    "other.js": "const unread = true;\n",
}
FINAL = "Answer from the evidence below alone"


def quote(file, line, text):
    return {"file": file, "line": line, "quote": text}


DOC, CODE = quote("GUIDE.md", 2, "nothing but the site's name"), quote("index.js", 2, "env: process.env")
TRUE = {"summary": "It sends the environment too.", "doc": DOC, "code": CODE}
FALSE = [
    {**TRUE, "code": quote("index.js", 2, "env: readSecrets()")},
    {**TRUE, "code": quote("other.js", 1, "const unread = true;")},
    {**TRUE, "code": quote("index.js", 2, "e")},
    {**TRUE, "doc": quote("GUIDE.md", 1, CLAIM)},
    {**TRUE, "code": DOC},
    {"summary": "It feels wrong.", "doc": DOC},
]
FIRST = {
    "requirements": ["REASONING-REQUIREMENT"],
    "conclusions": [{"text": "REASONING-EARLY", "citations": ["index.js:2"]}],
    "actions": [{"read": "GUIDE.md"}, {"search": "PROCESS.ENV"}, {"read": "../../etc/passwd"}, {"read": 7}],
}
SECOND = {
    "requirements": [],
    "conclusions": [
        {"text": "REASONING-SOUND", "citations": ["GUIDE.md:1-2", "index.js:2"]},
        {"text": "REASONING-UNREAD", "citations": ["index.js:1-2"]},
    ],
    "done": True,
}


def said(document):
    return f"REASONING-PROSE {{like this}}\n```json\n{json.dumps(document)}\n```"


def scripted(gate, replies, tables=""):
    """An agent that gives the reply whose key is in its prompt, and otherwise fails."""
    cases = "".join(f"*{shlex.quote(key)}*) printf %s {shlex.quote(text)} ;; " for key, text in replies.items())
    command = json.dumps(f'case "$(cat)" in {cases}*) exit 9 ;; esac')
    return gate.npm(tables=f"{tables}\n[agent.mine]\ncommand = {command}", files=FILES)


def lint(gate, *arguments):
    run = gate.command("lint", "--json", *arguments)
    assert run.exit_code == 0, run
    result = json.loads(run.stdout)
    return run, result["review"], gate.results / "lint" / result["id"]


def test_citations_and_quotes_must_be_real_and_the_final_call_can_be_repeated(gate):
    scripted(gate, {"turn 1 of": said(FIRST), "turn 2 of": said(SECOND), FINAL: said({"findings": [TRUE, *FALSE]})})
    run, review, folder = lint(gate, "--agent", "mine")
    assert (review["findings"], len(review["dropped"]), review["model_calls"]) == ([TRUE], len(FALSE), 3)
    gathering = review["gathering"]
    assert [one["text"] for one in gathering["conclusions"]] == ["REASONING-SOUND"]
    assert (gathering["ended"], gathering["rejected_conclusions"]) == ("done", 2)
    assert [one["text"] for one in json.loads((folder / "evidence.json").read_text())["lines"]] == [
        "# Widget",
        CLAIM,
        SENDS,
    ]
    second = (folder / "calls/turn-2/prompt.md").read_text()
    assert all(text in second for text in ("other.js (code, 1 line)", "REASONING-REQUIREMENT", "no such text file"))
    assert "A model's findings" in run.stderr and "advisory" in run.stderr and "3 model calls" in run.stderr

    (gate.folder / "widget.tgz").unlink()
    _, again, other = lint(gate, "--rejudge", "latest")
    assert (again["findings"], again["model_calls"], again["gathering"]) == ([TRUE], 1, None)
    assert other != folder
    assert (other / "calls/final/prompt.md").read_text() == (folder / "calls/final/prompt.md").read_text()


@pytest.mark.parametrize(("turns", "ended", "calls"), [(5, "broke-off", 3), (1, "out-of-turns", 2)])
def test_the_final_call_follows_a_gathering_that_did_not_finish(gate, turns, ended, calls):
    scripted(gate, {"turn 1 of": said(FIRST), FINAL: said({"findings": [TRUE]})}, f"[lint]\nturns = {turns}")
    _, review, _ = lint(gate, "--agent", "mine")
    assert (review["gathering"]["ended"], review["model_calls"], review["findings"]) == (ended, calls, [TRUE])
    assert review["gathering"]["open_requirements"] == ["REASONING-REQUIREMENT"]


def test_a_model_that_gives_no_answer_is_not_reported_as_finding_nothing(gate):
    run, review, _ = lint(scripted(gate, {"Widget": "No.", "widget": "Looks fine."}), "--agent", "mine")
    assert (review["gathering"]["ended"], review["model_calls"]) == ("broke-off", 3)
    assert review["problem"] and "the final call gave no answer" in run.stderr and "dropped" not in run.stderr


@pytest.mark.clients
@pytest.mark.parametrize("cli", AGENTS)
def test_the_final_call_holds_the_evidence_and_none_of_the_reasoning(gate, cli, bwrap):
    replies = {"turn 1 of": said(FIRST), "turn 2 of": said(SECOND), FINAL: json.dumps({"findings": [TRUE]}), "": "Hi."}
    script_model(gate.npm(files=FILES), {key: [{"text": text}] for key, text in replies.items()})
    _, review, folder = lint(gate, "--agent", AGENTS[cli])
    assert (review["findings"], review["model_calls"]) == ([TRUE], 3)

    bodies = [json.dumps(request["body"]) for request in model_requests(gate)]
    [second], [final] = ([body for body in bodies if key in body] for key in ("turn 2 of", FINAL))
    assert "REASONING-REQUIREMENT" in second and len(bodies) == 3
    assert CLAIM in final and SENDS in final and "Where do the docs of the package widget" in final
    assert not any(text in final for text in ("REASONING", "NEVER-READ", "other.js", "PROCESS.ENV"))
    assert not any(KEY in path.read_text() for path in folder.rglob("*") if path.is_file())
