"""Builds and scripted replies for the tests of lint. No model is involved: every reply here is a script."""

import json

from field_test.workflows.lint.shipped import Shipped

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


def shipped(files, programs=(), ecosystem="npm"):
    """A build of these texts, in which the Markdown files are the docs."""
    docs = {path: text for path, text in files.items() if path.endswith(".md")}
    return Shipped("widget", ecosystem, {"package.json": "{}", **files}, docs, tuple(programs), (), ())


def review(gate, *arguments):
    """Run a lint that passes. Give the run, the model's review, and the lint's folder."""
    run = gate.command("lint", "--json", *arguments)
    assert run.exit_code == 0, run
    result = json.loads(run.stdout)
    return run, result["review"], gate.results / "lint" / result["id"]
