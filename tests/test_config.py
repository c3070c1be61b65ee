"""Files as people save them, and the mistakes that people make."""

import json

import pytest

from tests.support.gate import DONE_CHECK, SUCCEED

CONFIG = """\
prompt_file = "Lisez moi.md#Install with an agent"
personas = "./my café.md"
agents = "STUB:Refusing"
timeout = "15 min"

[package]
name = "widget"
ecosystem = "NPM"
docs = '.\\GUIDE.md'
source = "Any"

[[checks]]
name = "déjà"
type = "File"
path = "done.txt"
"""
README = (
    "# Widget\n\n```sh\n# Install with an agent\n```\n\n## Install with an `agent`!\n\n```text\nAjoutez-le.\nÇa "
    "va?\n```\n"
)
PERSONA = "---\nmodels: nobody\n---\nSoyez zélé.\n\n---\n\nMerci."


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n"), ("cp1252", "\r")],
)
def test_however_files_are_saved_the_agent_gets_the_same(gate, encoding, newline):
    for name, text in (("field-test.toml", CONFIG), ("Lisez moi.md", README), ("my café.md", PERSONA)):
        gate.write(name, text.replace("\n", newline).encode(encoding))
    [cell] = json.loads(gate.run("--dry-run", "--json").stdout)["cells"]
    assert (cell["stdin"], cell["timeout"]) == ("Soyez zélé.\n\n---\n\nMerci.\n\nAjoutez-le.\nÇa va?\n", 900)


def check(keys):
    return {"top": f'checks = [{{name = "c", {keys}}}]', "tables": ""}


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"top": "round = 3"}, ["unknown key 'round'. Did you mean 'rounds'?"]),
        ({"package": "must_remian = true"}, ["'package.must_remian'", "'must_remain'"]),
        ({"package": "rounds = 2"}, ["belongs at the top"]),
        ({"top": "rounds = 0"}, ["'rounds'", "1"]),
        ({"top": "rounds = true"}, ["'rounds'", "number"]),
        ({"top": "min_audited = 2"}, ["min_audited"]),
        ({"top": 'timeout = "soon"'}, ["'timeout'", "15m"]),
        ({"top": 'prompt = " "'}, ["'prompt' is empty"]),
        ({"top": 'prompt_file = "nowhere.md"'}, ["prompt_file", "nowhere.md"]),
        ({"top": "rounds\u00a0= 1"}, ["line 4", "no-break space"]),
        ({"top": "rounds = "}, ["line 4"]),
        ({"top": 'personas = "hostil"'}, ["'hostile'"]),
        ({"top": 'fixtures = "node_app"'}, ["'node-app'"]),
        ({"top": 'agent = "claude"'}, ["'agents'"]),
        ({"ecosystem": "pipy"}, ["'package.ecosystem'", "'pypi'"]),
        ({"docs": ["../GUIDE.md"]}, ["'package.docs[1]'"]),
        ({"tables": ""}, ["no checks", "checks = []"]),
        ({"tables": DONE_CHECK * 2}, ["two are named 'done'"]),
        (check('type = "flie"'), ["check 'c'", "'file'"]),
        (check('type = "file", path = "a", contain = "x"'), ["check 'c'", "'contains'"]),
        (check('type = "reply", matches = "(open"'), ["'matches[1]'", "regular expression"]),
        (check('type = "command", run = "sh {{config_dir}}/grade.sh"'), ["grade.sh does not exist"]),
        (check('type = "request"'), ["[api]"]),
        (
            {"top": 'scenarios = [{name = "s", timeout = 1}]\narms = [{name = "a", timeout = 2}]'},
            ["both override 'timeout'"],
        ),
    ],
)
def test_a_mistake_gets_one_message_with_the_file_and_the_key(gate, config, words):
    run = gate.configure(**config).run(cmd="true")
    run.refused("field-test.toml", *words)
    assert len(run.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--rounds", "0"], ["--rounds"]),
        (["--rounds", "90000"], ["limit"]),
        (["--sandbox", "brwap"], ["'bwrap'"]),
        (["--agent", "cluade"], ["'claude'"]),
        (["--agent", "stub:complaint"], ["'stub:compliant'"]),
        (["--agent", "opencode"], ["name the provider"]),
        (["--source", "publised"], ["'published'"]),
        (["--scenario", "x"], ["no scenario 'x'"]),
        (["--resume", "latest"], ["no runs"]),
        (["--no-such-flag"], ["--no-such-flag"]),
    ],
)
def test_a_bad_flag_exits_2(gate, flags, words):
    gate.configure('agents = "stub:refusing"', retries=None).run(*flags).refused(*words)


def test_the_source_is_required(gate):
    gate.write(
        "field-test.toml", (gate.configure().folder / "field-test.toml").read_text().replace('source = "any"', "")
    )
    gate.run(cmd="true").refused("'package.source' is missing")


def test_a_file_past_the_limit_is_refused(gate):
    gate.write("big.md", "x" * 9_000_000)
    gate.configure('prompt_file = "big.md"').run(cmd="true").refused("limit of 8 MB")


def test_no_checks_at_all_is_accepted_with_a_warning(gate):
    assert "no checks of its own" in gate.configure("checks = []", "").run(cmd=SUCCEED).expect(0, None).stdout
