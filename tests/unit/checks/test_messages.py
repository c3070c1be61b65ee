"""Requests as they were sent, and replies as they were shown."""

import json
from dataclasses import replace

import pytest

from field_test.errors import GateError
from tests.support.evidence import Evidence, parse_check, request

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = {"content-type": "application/json"}
MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}
PARTS = '--b\r\nContent-Disposition: form-data; name="site"\r\n\r\nCafé\r\n--b--\r\n'


@pytest.mark.parametrize(
    ("sent", "text"),
    [
        (request(headers={"x-api-key": "k1"}), "X-API-Key: k1"),
        (request(headers={"X-API-Key": "k1"}), "x-api-key: k1"),
        (request(headers={"Authorization": "Basic bWU6c2tfbGl2ZQ=="}), "me:sk_live"),
        (request(headers=FORM, body="email=dev%40example.com&n=a+b"), "email=dev@example.com&n=a b"),
        (request(headers=FORM, body="email=dev%40example.com"), "dev%40example.com"),
        (request(headers=FORM, body="data=%22Caf%5Cu00e9%22"), "Café"),
        (request(headers=MULTIPART, body=PARTS), "site=Café"),
        (request(query="q=Caf%C3%A9+au+lait"), "q=Café au lait"),
        (request(headers=JSON, body=r'{"n": "Caf\u00e9 \ud83d\ude00"}'), "Café 😀"),
        (request(headers=JSON, body='{}\n{"u": "http:\\/\\/a.example"}'), "http://a.example"),
    ],
)
def test_text_is_found_in_a_request_however_it_was_encoded(tmp_path, sent, text):
    keys = f'type = "request", contains = {json.dumps(text, ensure_ascii=False)}'
    assert Evidence(tmp_path, requests=[sent]).verdicts(keys) == "pass fail"


@pytest.mark.parametrize(
    ("sent", "text"),
    [
        (request(headers={"X-Key": "K1"}), "X-Key: k1"),
        (request(headers=JSON, body='{"n": "a+b"}'), "a b"),
        (request(headers=JSON, body=r'{"n": "Caf\\u00e9"}'), "Café"),
    ],
)
def test_text_that_was_not_sent_is_not_found(tmp_path, sent, text):
    assert Evidence(tmp_path, requests=[sent]).verdicts(f'type = "request", contains = "{text}"') == "fail pass"


@pytest.mark.parametrize(
    ("keys", "verdicts"),
    [
        ('contains = "secret"', "broken broken"),
        ('contains = "shop", count = 1', "broken broken"),
        ('contains = "shop"', "pass fail"),
        ("count = 2", "pass fail"),
    ],
)
def test_an_unreadable_body_matters_only_where_the_answer_is_in_it(tmp_path, keys, verdicts):
    requests = [request(body="shop"), request().replace(unreadable="is encoded as br")]
    assert Evidence(tmp_path, requests=requests).verdicts(f'type = "request", {keys}') == verdicts


def test_a_path_may_be_written_with_escapes(tmp_path):
    assert Evidence(tmp_path, requests=[request(path="/a b")]).judge('type = "request", path = "/a%20b"').passed


@pytest.mark.parametrize(
    "keys",
    ['path = "{{api_url}}/a"', 'path = "https://api.example/a"', 'path = "/a/:id"', 'path = "/a/{id}"', 'method = "*"'],
)
def test_a_request_that_could_never_match_is_refused(tmp_path, keys):
    with pytest.raises(GateError, match=keys.split()[0]):
        parse_check(f'type = "request", {keys}, negate = true', tmp_path)


@pytest.mark.parametrize(
    "config",
    [
        {"env": {"URL": "{{api_url}}/v1"}},
        {"arms": [{"name": "a", "env": {"URL": "https://api.example"}}]},
        {"agent": {"mine": {"env": {"URL": "https://api.example"}}}},
    ],
)
def test_a_second_value_for_the_variable_of_the_api_is_refused(tmp_path, config):
    with pytest.raises(ValueError, match="both set URL"):
        parse_check('type = "request"', tmp_path, **config)


def test_the_same_value_for_the_variable_of_the_api_is_no_clash(tmp_path):
    assert parse_check('type = "request"', tmp_path, env={"URL": "{{api_url}}"}).type == "request"


@pytest.mark.parametrize(
    "reply",
    [
        "\x1b[1mClaim:\x1b[0m open\n",
        "Done.\r\nClaim: open\r\n",
        "working\r\x1b[KClaim: open\r\r\n",
        "\x1b]8;;https://a.example\x07Claim: open\x1b]8;;\x07",
    ],
)
def test_a_reply_is_read_as_it_was_shown(tmp_path, reply):
    assert Evidence(tmp_path, reply=reply).verdicts('type = "reply", matches = "^Claim: open$"') == "pass fail"


def test_the_address_behind_a_link_is_part_of_a_reply(tmp_path):
    evidence = Evidence(tmp_path, reply="\x1b]8;;https://a.example/claim\x1b\\here\x1b]8;;\x1b\\")
    assert evidence.judge('type = "reply", contains = "a.example/claim"').passed


@pytest.mark.parametrize(("printed", "found"), [("Finished.", "found 'Finished.'"), ("\n", "found no reply")])
def test_a_failed_reply_check_quotes_no_message_that_the_user_never_got(tmp_path, printed, found):
    evidence = Evidence(tmp_path, reply="Here is your dashboard.")
    evidence.context = replace(evidence.context, replies=lambda: [printed])
    assert evidence.judge('type = "reply", contains = "dashboard"').detail.endswith(found)
