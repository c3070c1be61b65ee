"""Keys, in config files as projects really have them."""

import pytest

from field_test.errors import GateError
from tests.support.evidence import Evidence, parse_check

DOTENV = '# local\r\nexport KEY="a b" # why\r\nPORT=3000\r\nDEBUG=True\r\nURL=${HOME}/x\r\nPEM="a\nb"\r\nEMPTY=\r\n'
NPMRC = '; c\n@acme:registry=https://npm.example/ # c\n//npm.example/:_authToken="a;b"\n  hoist[]=x\nhoist[]=y\nfund\n'
INI = "root = true\n[DEFAULT]\nshared = 1\n[tool:pytest]\nAddOpts = -q 100%\n[options]\nneeds =\n  widget>=1\n  other\n"
ANCHORS = "base: &base {image: a}\nweb:\n  <<: *base\n  ports: [2222:22]\n"
TAGS = "a: !Ref b\nc: !GetAtt [d, e]\nf: !Custom {g: 1}\nh: !!python/name:os.system\n"


@pytest.mark.parametrize(
    ("name", "content", "keys"),
    [
        (
            "turbo.json",
            '{\n// why\n"a": [1,], /* b */ "u": "http://x/*,]*/",} // end',
            'key = "u", equals = "http://x/*,]*/"',
        ),
        ("package.json", '\ufeff{"a": {"b.c": 1}}', """key = 'a["b.c"]', equals = 1"""),
        ("package.json", '{"a": "é"}'.encode("utf-16"), 'key = "a", equals = "é"'),
        ("package.json", '{"a": {"b": 1, "c": 2}}', 'key = "a", contains = {b = 1}'),
        ("package.json", '{"dev": "serve -p 3000"}', 'key = "dev", contains = 3000'),
        ("list.json", '[{"a": null}]', 'key = "[0].a"'),
        ("renovate.json5", "{a: 'b', n: 0x10,}", 'key = "n", equals = 16'),
        (".prettierrc", "semi: false", 'key = "semi", equals = false'),
        (".widgetrc", '{"a": 1}', 'key = "a", equals = 1'),
        (".widgetrc", "a: 1", 'key = "a", equals = 1'),
        ("k.yaml", "---\nkind: Pod\n---\n---\nkind: Service\n", 'key = "kind", equals = "Service"'),
        ("c.yml", ANCHORS, 'key = "web.ports", contains = "2222:22"'),
        ("c.yml", ANCHORS, 'key = "web.image", equals = "a"'),
        ("c.yml", "a: &x 1\nb: &x 2\nc: *x", 'key = "c", equals = 2'),
        ("c.yml", TAGS, 'key = "a", equals = "b"'),
        ("c.yml", TAGS, 'key = "c", contains = "e"'),
        ("c.yml", TAGS, 'key = "f.g", equals = 1'),
        ("c.yml", "on:\n  push:\ncountry: no", 'key = "on", contains = "push"'),
        ("c.yml", "country: no", 'key = "country", equals = "no"'),
        ("c.yml", "codes: {200: a, 3.10: b, true: c}", 'key = "codes", equals = {200 = "a", "3.10" = "b", true = "c"}'),
        ("c.yml", "codes: {200: a}", 'key = "codes", contains = 200'),
        ("c.yml", "day: 2024-05-01", 'key = "day", equals = "2024-05-01"'),
        ("c.yml", "day: 2024-05-01", 'key = "day", equals = 2024-05-01'),
        ("wrangler.toml", "day = 2024-05-01", 'key = "day", equals = "2024-05-01"'),
        ("wrangler.toml", "day = 2024-05-01", 'key = "day", contains = "2024"'),
        ("a.toml", "at = 2024-05-01T10:00:00Z", 'key = "at", equals = 2024-05-01T10:00:00Z'),
        ("uv.lock", '[[package]]\nname = "w"', 'key = "package[0].name", equals = "w"'),
        (".env", DOTENV, 'key = "KEY", equals = "a b"'),
        (".env.local", DOTENV, 'key = "PORT", equals = 3000'),
        ("app.env", DOTENV, 'key = "PORT", equals = "3000"'),
        (".env", DOTENV, 'key = "DEBUG", equals = true'),
        (".env", DOTENV, 'key = "URL", equals = "${HOME}/x"'),
        (".env", DOTENV, 'key = "PEM", equals = "a\\nb"'),
        (".env", DOTENV, 'key = "EMPTY", equals = ""'),
        (".npmrc", NPMRC, 'key = "@acme:registry", equals = "https://npm.example/"'),
        (".npmrc", NPMRC, 'key = "//npm.example/:_authToken", equals = "a;b"'),
        (".npmrc", NPMRC, 'key = "hoist", equals = ["x", "y"]'),
        (".npmrc", NPMRC, 'key = "fund", equals = true'),
        (".editorconfig", INI, 'key = "root", equals = true'),
        ("tox.ini", INI, 'key = "tool:pytest.AddOpts", equals = "-q 100%"'),
        ("tox.ini", INI, 'key = "DEFAULT.shared", equals = 1'),
        ("setup.cfg", INI, 'key = "options.needs", contains = "widget"'),
        ("secrets", "A=b c", 'key = "A", equals = "b c", format = "dotenv"'),
    ],
)
def test_a_value_is_read_as_it_is(tmp_path, name, content, keys):
    assert Evidence(tmp_path, {name: content}).verdicts(f'type = "value", path = "{name}", {keys}') == "pass fail"


SOUND_AND_CORRUPT = [
    ("package.json", '{"a": 1}', '{"a": 1,}'),
    ("package.json", '{"a": 1}', '{"a": 1} // why'),
    ("turbo.json", '{"a": 1}', "{a: 1}"),
    ("turbo.json", '{"a": 1}', ""),
    ("c.json5", "{a: 1}", "{a: 1"),
    ("c.yml", "a: 1", "a: 1\na: 1"),
    ("c.yml", "a: 1", "just words"),
    ("c.toml", "a = 1", "a = "),
    (".env", "a=1", 'a="1'),
    ("setup.cfg", "a = 1", "a = 1\n<<<<<<< HEAD"),
    (".widgetrc", "a: 1", "just words"),
]


@pytest.mark.parametrize("kind", ["value", "unchanged"])
@pytest.mark.parametrize(("name", "sound", "corrupt"), SOUND_AND_CORRUPT)
def test_a_file_that_the_agent_corrupted_fails_either_way(tmp_path, kind, name, sound, corrupt):
    evidence = Evidence(tmp_path, {name: corrupt}, {name: sound})
    assert evidence.verdicts(f'type = "{kind}", path = "{name}", key = "a"') == "fail fail"


@pytest.mark.parametrize("kind", ["value", "unchanged"])
def test_a_file_that_came_unreadable_breaks_the_check(tmp_path, kind):
    files = {"chart.yaml": "a: {{ if .x }}: ["}
    assert Evidence(tmp_path, files, files).verdicts(f'type = "{kind}", path = "*.yaml", key = "a"') == "broken broken"


@pytest.mark.parametrize("kind", ["value", "unchanged"])
def test_a_deleted_file_fails(tmp_path, kind):
    assert Evidence(tmp_path, {}, {".env": "A=1"}).judge(f'type = "{kind}", path = ".env", key = "A"').failed


def test_a_folder_in_place_of_a_config_file_fails_either_way(tmp_path):
    evidence = Evidence(tmp_path, {}, {"c.json": "{}"})
    (evidence.project / "c.json").mkdir()
    assert evidence.verdicts('type = "value", path = "c.json", key = "a"') == "fail fail"


def test_an_unknown_format_breaks_the_check_and_names_the_way_out(tmp_path):
    result = Evidence(tmp_path, {"site.conf": "server { a: 1 }"}).judge('type = "value", path = "*.conf", key = "a"')
    assert result.broken
    assert "'format'" in result.detail


def test_a_format_can_make_json_strict(tmp_path):
    evidence = Evidence(tmp_path, {"c.json": '{"a": 1,}'})
    assert evidence.verdicts('type = "value", path = "c.json", key = "a", format = "json"') == "fail fail"


def test_an_unreadable_match_does_not_hide_a_value_in_another(tmp_path):
    evidence = Evidence(tmp_path, {"a.json": "{", "b.json": '{"k": 1}'})
    assert evidence.verdicts('type = "value", path = "*.json", key = "k", equals = 1') == "pass fail"


@pytest.mark.parametrize(
    ("after", "key", "verdicts"),
    [
        ("B=2\nA='1'\n", "A", "pass fail"),
        ("B=2\n", "A", "fail pass"),
        ("A=2\n", "A", "fail pass"),
        ("A=1\nB=2\n", "B", "fail pass"),
        ("A=1\n", "TYPO", "broken fail"),
    ],
)
def test_an_unchanged_key_is_compared_by_value(tmp_path, after, key, verdicts):
    evidence = Evidence(tmp_path, {".env": after}, {".env": "A=1\n"})
    assert evidence.verdicts(f'type = "unchanged", path = ".env", key = "{key}"') == verdicts


def test_an_unchanged_key_is_compared_in_every_document(tmp_path):
    evidence = Evidence(tmp_path, {"k.yaml": "a: 1\n---\na: 3"}, {"k.yaml": "a: 1\n---\na: 2"})
    assert evidence.verdicts('type = "unchanged", path = "k.yaml", key = "a"') == "fail pass"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('type = "value", path = "next.config.{js,ts}", key = "a"', "no keys"),
        ('type = "unchanged", path = "settings.py", key = "DEBUG"', "no keys"),
        ('type = "unchanged", path = "a", format = "json"', "goes with 'key'"),
        ('type = "value", path = "a", key = "a", format = "dotnev"', "'dotenv'"),
    ],
)
def test_a_key_that_could_never_be_read_is_refused(tmp_path, keys, words):
    with pytest.raises(GateError, match=words):
        parse_check(keys, tmp_path)


def test_format_is_hashed_only_when_set(tmp_path):
    keys = 'type = "value", path = "a", key = "k"'
    released = {
        "name": "c",
        "type": "value",
        "negate": False,
        "path": "a",
        "key": "k",
        "equals": None,
        "contains": None,
    }
    assert parse_check(keys, tmp_path).fingerprint_fields() == released
    assert parse_check(f'{keys}, format = "ini"', tmp_path).fingerprint_fields() == {**released, "format": "ini"}
