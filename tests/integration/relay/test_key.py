"""Whom the relay answers, and where the real key may go."""

import gzip
import http.client
import json

import pytest

from field_test.relay import blame
from field_test.store.redaction import Redactor
from tests.support.provider import KEY, SAMPLES, SSE, Answer, sse

STREAM = sse(*SAMPLES["anthropic"].events)
QUOTING = json.dumps({"error": {"message": f"Incorrect API key: {KEY}"}}).encode()


def status_of(bench, target, **headers):
    """Send a request whose target no client has tidied."""
    connection = http.client.HTTPConnection("127.0.0.1", bench.relay.port, timeout=20)
    try:
        connection.request("POST", target, b"{}", {"x-api-key": bench.token, **headers})
        return connection.getresponse().status
    finally:
        connection.close()


def test_the_agents_variables_hold_no_key(bench):
    assert KEY not in str(bench.start(Answer()).env())


@pytest.mark.parametrize(
    ("name", "scheme"), [("x-api-key", ""), ("x-goog-api-key", ""), ("api-key", ""), ("Authorization", "Bearer ")]
)
def test_the_key_goes_where_the_agent_put_its_token(bench, name, scheme):
    bench.start(Answer([STREAM]))
    bench.post(headers={name: scheme + bench.token})
    headers = bench.provider.received[0].headers
    assert [(header, value) for header, value in headers.items() if KEY in value] == [(name, scheme + KEY)]


def test_a_token_in_the_query_is_swapped_and_not_recorded(bench):
    relay = bench.start(Answer([STREAM]))
    bench.post(f"/v1/messages?alt=sse&key={bench.token}", headers={})
    assert bench.provider.received[0].target == f"/v1/messages?alt=sse&key={KEY.replace('/', '%2F')}"
    assert relay.calls()[0].path == "/v1/messages"


def test_a_key_that_was_pasted_with_a_line_end_works(bench):
    bench.relay_to(bench.provide(Answer([STREAM])).url, keys={"API_KEY": f"{KEY}\r\n"})
    bench.post()
    assert bench.provider.received[0].headers["x-api-key"] == KEY


def test_an_upstream_that_wants_no_key_is_sent_none(bench):
    bench.relay_to(bench.provide(Answer([STREAM])).url, keys={"API_KEY": ""})
    bench.post()
    assert "x-api-key" not in bench.provider.received[0].headers


@pytest.mark.parametrize("given", ["none", "empty", "the real key", "another attempt's", "the start of its own"])
def test_it_answers_only_its_own_attempts_token(bench, given):
    other = bench.start(Answer([STREAM])).env()["API_KEY"]
    relay = bench.relay_to(bench.provider.url)
    tokens = {"empty": "", "the real key": KEY, "another attempt's": other, "the start of its own": bench.token[:-1]}
    assert bench.post(headers={"x-api-key": tokens[given]} if given in tokens else {}).status_code == 401
    assert bench.provider.received == []
    assert relay.notes() == ["the relay refused a request that lacked the value of API_KEY"]


@pytest.mark.parametrize(
    "target", ["http://{other}/v1/messages", "//{other}/v1/messages", "@{other}/v1/messages", "/v1/messages"]
)
def test_no_target_or_host_header_leads_to_another_server(bench, target):
    other = bench.provide(Answer([STREAM]))
    address = f"127.0.0.1:{other.port}"
    relay = bench.start(Answer([STREAM]))
    assert status_of(bench, target.format(other=address), Host=address) in (200, 404)
    assert other.connections == 0
    assert relay.faults() == []


@pytest.mark.parametrize(
    "target", ["/admin", "/team-b/v1/messages", "/team/../admin", "/team/%2e%2e/admin", "/team/..%5cadmin"]
)
def test_a_path_outside_the_base_url_is_refused(bench, target):
    relay = bench.relay_to(bench.provide(Answer([STREAM])).url + "/team")
    assert status_of(bench, target) == 404
    assert bench.provider.received == []
    assert relay.notes() == ["the relay refused a request for a path outside the base URL"]


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_neither_the_relay_nor_the_agent_follows_a_redirect(bench, status):
    other = bench.provide(Answer([STREAM]))
    relay = bench.start(Answer([], status, {"Location": f"{other.url}/new?key={KEY}"}))
    assert bench.client.send(bench.request(), follow_redirects=True).status_code == status
    assert other.connections == 0
    [fault] = blame.blame(relay.calls())
    assert fault.reason == "setup"
    assert f"redirects to {other.url}/new, " in fault.detail


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(Answer([QUOTING[:50], QUOTING[50:]], 401), id="error"),
        pytest.param(Answer([gzip.compress(QUOTING)], 401, {"Content-Encoding": "gzip"}), id="compressed error"),
        pytest.param(Answer([QUOTING.replace(b"/", b"\\/")], 401), id="escaped"),
        pytest.param(Answer([b"data: " + QUOTING[:50], QUOTING[50:]]), id="stream"),
        pytest.param(Answer([gzip.compress(QUOTING)], headers={"Content-Encoding": "gzip"}), id="compressed answer"),
        pytest.param(Answer([QUOTING], headers={**SSE, "X-Debug": KEY}), id="header"),
    ],
)
def test_a_key_that_the_provider_quotes_reaches_neither_the_agent_nor_the_log(bench, tmp_path, answer):
    relay = bench.start(answer)
    received = bench.post()
    relay.save(tmp_path, Redactor({}))
    for text in (received.text + str(received.headers), (tmp_path / "model-calls.jsonl").read_text()):
        assert "Incorrect API key: ***" in text
        assert "dummy" not in text
