"""Files as people save them, and the mistakes that people make."""

import json

import pytest

from field_test.config.files import load
from field_test.errors import GateError
from field_test.workflows.gate import plan_from
from tests.support.gate import DONE_CHECK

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


def configure(
    folder, top="", tables=DONE_CHECK, package="", ecosystem="npm", docs=("GUIDE.md",), source='source = "any"'
):
    prompt = "" if top.startswith("prompt") else 'prompt = "Go."'
    own = f'[package]\nname = "widget"\necosystem = "{ecosystem}"\ndocs = {json.dumps(docs)}'
    (folder / "field-test.toml").write_text("\n".join([prompt, top, own, source, package, tables]))
    return folder / "field-test.toml"


def refusal(path, options=None):
    with pytest.raises(GateError) as caught:
        plan_from(path, options or {"agent_cmd": "true"})
    return str(caught.value)


@pytest.mark.parametrize(
    ("encoding", "mark", "newline"),
    [
        ("utf-8", "", "\n"),
        ("utf-8", "\ufeff", "\r\n"),
        ("utf-16-le", "\ufeff", "\r\n"),
        ("utf-16-be", "\ufeff", "\n"),
        ("cp1252", "", "\r"),
    ],
)
def test_however_files_are_saved_they_read_the_same(tmp_path, encoding, mark, newline):
    for name, text in (("field-test.toml", CONFIG), ("Lisez moi.md", README), ("my café.md", PERSONA)):
        (tmp_path / name).write_bytes((mark + text.replace("\n", newline)).encode(encoding))
    file = load(tmp_path)
    assert file.prompt(file.config.prompt_file) == "Ajoutez-le.\nÇa va?"
    assert file.persona(file.config.personas[0]) == "Soyez zélé.\n\n---\n\nMerci."
    assert file.config.timeout == 900
    assert len(plan_from(file.path, {}).cells) == 1


def test_utf_16_with_no_mark_is_refused_by_name(tmp_path):
    (tmp_path / "field-test.toml").write_bytes(CONFIG.encode("utf-16-be"))
    assert "UTF-16 with no byte-order mark" in refusal(tmp_path)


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
        ({"top": "rounds\u00a0= 1"}, ["line 2", "no-break space"]),
        ({"top": "rounds = "}, ["line 2"]),
        ({"top": 'personas = "hostil"'}, ["'hostile'"]),
        ({"top": 'fixtures = "node_app"'}, ["'node-app'"]),
        ({"top": 'agent = "claude"'}, ["'agents'"]),
        ({"ecosystem": "pipy"}, ["'package.ecosystem'", "'pypi'"]),
        ({"docs": ["../GUIDE.md"]}, ["'package.docs[1]'"]),
        ({"package": '[sandbox]\nallow_hosts = "a.example:99999"'}, ["'sandbox.allow_hosts'", "65535"]),
        ({"package": '[sandbox]\nallow_hosts = "a.example:0"'}, ["'sandbox.allow_hosts'", "65535"]),
        ({"top": 'personas = "~nobody-at-all/a.md"'}, ["personas", "does not exist"]),
        ({"top": 'env = {A = "\\u0000"}'}, ["'env.A' holds a NUL"]),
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
def test_a_mistake_gets_one_message_with_the_file_and_the_key(tmp_path, config, words):
    message = refusal(configure(tmp_path, **config))
    assert [word for word in ("field-test.toml", *words) if word not in message] == [], message
    assert "\n" not in message


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rounds": 0}, "--rounds"),
        ({"rounds": 90000}, "limit"),
        ({"sandbox": "brwap"}, "'bwrap'"),
        ({"agent": "cluade"}, "'claude'"),
        ({"agent": "stub:complaint"}, "'stub:compliant'"),
        ({"agent": "opencode"}, "name the provider"),
        ({"source": "publised"}, "'published'"),
        ({"scenario": "x"}, "no scenario 'x'"),
    ],
)
def test_a_bad_flag_is_named(tmp_path, options, words):
    assert words in refusal(configure(tmp_path, 'agents = "stub:refusing"'), options)


def test_the_source_is_required(tmp_path):
    assert "'package.source' is missing" in refusal(configure(tmp_path, source=""))


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "big.md").write_text("x" * 9_000_000)
    assert "limit of 8 MB" in refusal(configure(tmp_path, 'prompt_file = "big.md"'))


def test_a_first_check_may_be_added_below_an_empty_list(tmp_path):
    config = load(configure(tmp_path, 'prompt = """Write\nchecks = []\n"""\nchecks = []')).config
    assert [check.name for check in config.checks] == ["done"]
    assert config.prompt == "Write\nchecks = []\n"


def test_a_mistake_after_that_check_keeps_its_line_number(tmp_path):
    assert "line 13," in refusal(configure(tmp_path, "checks = []", f"{DONE_CHECK}negate = yes"))


def test_checks_in_both_forms_are_refused(tmp_path):
    assert "not valid TOML" in refusal(configure(tmp_path, 'checks = [{name = "a", type = "file", path = "a"}]'))
