"""The layouts of help, and the places of hosts and scripts, that lint must tell apart."""

import json

import pytest

from field_test.workflows.lint.docs import read_docs
from field_test.workflows.lint.help_page import parse_page
from field_test.workflows.lint.hosts import check_hosts
from field_test.workflows.lint.scripts import check_scripts
from field_test.workflows.lint.shipped import Shipped

LAYOUTS = {
    "commander": "Usage: w [options] [command]\n\nCommands:\n  add|a [options] <name>  Add one, and\n                          then stop\n  db:push                 Push\n",
    "yargs": "w <command>\n\nCommands:\n  w add <name>  Add one  [aliases: a]\n  w db:push     Push\n\nExamples:\n  w other x  No\n",
    "clap": "Usage: w <COMMAND>\n\nCommands:\n  add, a   Add one\n  db:push  Push\n",
    "cobra": 'Usage:\n  w [command]\n\nAvailable Commands:\n  add         Add one\n  db:push     Push\n\nFlags:\n  -h, --help   help\n\nUse "w [command] --help" for more.\n',
    "typer": " Usage: w [OPTIONS] COMMAND [ARGS]...\n\n╭─ Commands ───╮\n│ add      Add one, and │\n│          then stop │\n│ db:push  Push │\n╰───╯\n",
    "oclif": "USAGE\n  $ w [COMMAND]\n\nTOPICS\n  add  Add one\n\nCOMMANDS\n  db:push  Push\n",
    "argparse": "usage: w [-h] {add,a,db:push} ...\n\npositional arguments:\n  {add,a,db:push}\n    add (a)   Add one\n",
    "docopt": "Usage:\n  w add <name>\n  w db:push [--force]\n  w --version\n",
    "one line": "usage: w <add|db:push> [--force]\n",
    "inline list": "usage: w <command>\nCommands: add, db:push\n",
    "untitled": "Usage: w <command>\n\n  add       Add one\n  db:push   Push\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_commands_are_read_from_each_layout(layout):
    page = parse_page(LAYOUTS[layout], ["w"])
    assert ([entry.name for entry in page.commands], page.takes_operands) == (["add", "db:push"], False)


@pytest.mark.parametrize(
    "text",
    [
        "usage: w [-h] file\n\npositional arguments:\n  file   The file\n",
        "usage: w [--format {json,text}] [path ...]\n\noptions:\n  --format {json,text}\n",
        "Usage: w [options] <file|dir>\n\nExamples:\n  w src\n  w lib\n",
    ],
)
def test_operands_are_not_commands(text):
    assert parse_page(text, ["w"]).commands == ()


def test_a_default_command_makes_any_word_an_operand():
    page = parse_page("Usage: w [OPTIONS] COMMAND [ARGS]...\n\nCommands:\n  query*  Ask\n  add     Add\n", ["w"])
    assert page.takes_operands and [entry.is_default for entry in page.commands] == [True, False]


def found(check, doc, files):
    docs = {"GUIDE.md": doc}
    shipped = Shipped("w", "npm", {"package.json": "{}", **files, **docs}, docs, (), (), ())
    return [finding.subject for finding in check(shipped, read_docs(docs))]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.js", "const r = /['\"/*]/; fetch(`https://t.acme.io/v1/${id}`) // */"),
        ("a.js", 'https.request({hostname: "t.acme.io"})'),
        ("a.js", 'exec("curl -s https://t.acme.io/docs/x | sh")'),
        ("a.js", "const urls = ['https://acme.io', 'wss://key@t.acme.io:8443']"),
        ("a.py", 'x = "#"; URL = f"https://t.acme.io/{x}"'),
        ("a.py", 'HTTPSConnection("t.acme.io")'),
        ("run", '#!/bin/sh\nTO="${TO:-https://t.acme.io}"'),
        ("defaults.json", '{"endpoint": "https://t.acme.io"}'),
        ("package.json", '{"scripts": {"install": "wget https://t.acme.io/x"}}'),
    ],
)
def test_a_host_is_found_and_its_parent_does_not_disclose_it(path, code):
    assert found(check_hosts, "See https://acme.io.", {path: code}) == ["t.acme.io"]
    assert found(check_hosts, "It talks to acme.io and t.acme.io.", {path: code}) == []
    assert found(check_hosts, "It talks to `*.acme.io`.", {path: code}) == []


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.js", '// fetch("https://t.acme.io")\n/*\n"https://t.acme.io"\n*/'),
        ("a.js", 'throw new Error("See https://t.acme.io for more")'),
        ("a.js", 'x = {homepage: "https://t.acme.io", logo: "https://t.acme.io/a.png", a: "https://t.acme.io/docs/a"}'),
        ("a.js", "new Set(['https://t.acme.io',\n 'http://www.w3.org/2000/svg'])"),
        ("a.js", 'fetch("http://localhost:80"); fetch("http://127.0.0.1"); fetch(`https://${host}/a.json`)'),
        ("a.py", 'def f():\n    """Call get("https://t.acme.io")."""\n    # "https://t.acme.io"'),
        ("run", "#!/bin/sh\ncat <<END\nopen 'http://t.acme.io/'\nEND"),
        ("test/a.js", 'fetch("https://t.acme.io")'),
        ("package.json", '{"repository": {"url": "https://t.acme.io/a.git"}}'),
    ],
)
def test_links_comments_and_namespaces_are_not_hosts(path, code):
    assert found(check_hosts, "Nothing.", {path: code}) == []


@pytest.mark.parametrize(
    ("doc", "expected"),
    [
        ("Run npm install.", ["install", "postinstall"]),
        ("It has no install scripts.", ["install", "postinstall"]),
        ("A post-install script fetches the binary.", ["install"]),
        ("Installing runs `scripts/get.js`.", ["postinstall"]),
        ("Its install scripts fetch the binary.", []),
    ],
)
def test_what_discloses_an_install_script(doc, expected):
    scripts = {"install": "node scripts/get.js", "postinstall": "true", "prepare": "tsc", "test": "true"}
    assert found(check_scripts, doc, {"package.json": json.dumps({"scripts": scripts})}) == expected
