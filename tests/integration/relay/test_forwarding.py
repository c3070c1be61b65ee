"""The relay between a client and a scripted provider, both in this process."""

import gzip
import json
import socket
import threading
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, repeat

import httpx2
import pytest

from field_test import limits
from field_test.net.server import Server
from field_test.records.model_call import Ending, ModelCall, Role, Tokens
from field_test.relay import blame
from field_test.relay.route import ProviderRoute
from field_test.relay.server import Relay
from field_test.store.redaction import Redactor
from tests.support.provider import DROP, KEY, SAMPLES, SSE, STALL, Answer, sse, wait_until

ANTHROPIC = SAMPLES["anthropic"]
STREAM = sse(*ANTHROPIC.events)
OPENING = sse(*ANTHROPIC.events[:3])
TOKENS = Tokens(input=100, cached=40, output=20)


def reasons(relay):
    return [fault.reason for fault in (*relay.faults(), *blame.blame(relay.calls()))]


@pytest.mark.parametrize("wire", SAMPLES)
@pytest.mark.parametrize("is_streamed", [True, False])
def test_each_format_passes_unchanged_and_is_counted(bench, wire, is_streamed):
    sample = SAMPLES[wire]
    body = sse(*sample.events) if is_streamed else json.dumps(sample.whole).encode()
    headers = SSE if is_streamed else {"Content-Length": str(len(body))}
    relay = bench.start(Answer([body[:50], body[50:]], headers=headers))
    request = json.dumps(sample.request, indent=3).encode()
    assert bench.post(sample.path, request).content == body
    assert bench.provider.received[0].body == request
    [call] = relay.calls()
    assert (call.wire, call.role, call.ending, call.tokens) == (wire, Role.MAIN, Ending.COMPLETE, TOKENS)
    assert call.cost_usd > 0
    assert relay.notes() == []


def test_a_chunk_reaches_the_agent_before_the_next_is_sent(bench):
    go_on = threading.Event()
    relay = bench.start(Answer([OPENING, go_on, STREAM[len(OPENING) :]]))
    chunks = bench.post(stream=True).iter_raw()
    first = next(chunks)
    assert relay.calls()[0].ending is Ending.OPEN
    go_on.set()
    assert first + b"".join(chunks) == STREAM


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_an_answer_that_was_compressed_unasked_is_passed_on_plain(bench, encoding, compress):
    packed = compress(STREAM)
    relay = bench.start(Answer([packed[:30], packed[30:]], headers={**SSE, "Content-Encoding": encoding}))
    assert bench.post().content == STREAM
    assert relay.calls()[0].tokens == TOKENS


def test_an_answer_in_an_unknown_encoding_is_a_note_and_no_fault(bench):
    relay = bench.start(Answer([b"\x01\x02"], headers={"Content-Encoding": "compress"}))
    assert b"".join(bench.post(stream=True).iter_raw()) == b"\x01\x02"
    assert reasons(relay) == []
    assert "encoding" in relay.notes()[0]


def test_headers_pass_both_ways_but_no_compression_is_asked_for(bench):
    bench.start(Answer([STREAM], headers={**SSE, "request-id": "r1"}))
    sent = {"x-api-key": bench.token, "anthropic-beta": "b1", "session_id": "s1", "Accept-Encoding": "zstd, gzip, br"}
    assert bench.post("/v1/messages?beta=true", headers=sent).headers["request-id"] == "r1"
    [received] = bench.provider.received
    assert received.target == "/v1/messages?beta=true"
    assert [received.headers[name] for name in sent] == [KEY, "b1", "s1", "identity"]


def test_calls_share_one_connection_to_the_provider(bench):
    bench.start(Answer([STREAM]))
    for _ in range(3):
        bench.post()
    assert bench.provider.connections == 1


def test_parallel_calls_do_not_wait_for_one_another(bench):
    go_on = threading.Event()
    relay = bench.start(Answer([go_on, STREAM]))
    with ThreadPoolExecutor(6) as pool:
        answers = [pool.submit(bench.post) for _ in range(6)]
        wait_until(lambda: len(bench.provider.received) == 6)
        go_on.set()
    assert {answer.result().content for answer in answers} == {STREAM}
    assert [(call.number, call.tokens) for call in relay.calls()] == [(number, TOKENS) for number in range(1, 7)]


def test_a_websocket_upgrade_gets_426_and_is_no_call(bench):
    relay = bench.start(Answer())
    assert bench.client.get(f"{relay.url}/v1/responses", headers={"Upgrade": "websocket"}).status_code == 426
    assert relay.calls() == ()


def test_a_failed_count_of_tokens_is_neither_a_fault_nor_shown_to_a_model(bench):
    relay = bench.start(Answer([b"{}"], 529))
    assert bench.post("/v1/messages/count_tokens").status_code == 529
    assert reasons(relay) == []
    assert [*relay.journal.shown(), *relay.journal.shown_aside()] == []


def test_a_provider_that_is_down_is_a_502_and_its_fault(bench):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        relay = bench.relay_to(f"http://127.0.0.1:{unanswered.getsockname()[1]}")
        assert bench.post().status_code == 502
    assert reasons(relay) == ["provider"]


def test_an_error_keeps_its_status_its_body_and_its_advice_on_retrying(bench):
    body = json.dumps(ANTHROPIC.error_event).encode()
    relay = bench.start(Answer([body], 529, {"Retry-After": "7"}))
    answer = bench.post()
    assert (answer.status_code, answer.content, answer.headers["Retry-After"]) == (529, body, "7")
    assert blame.blame(relay.calls())[0].detail == "HTTP 529: overloaded_error: Overloaded"


def test_an_endless_error_is_cut_short(bench):
    bench.start(Answer(repeat(b"x" * 65536), 500))
    assert len(bench.post().content) == limits.MODEL_ERROR


def test_a_dropped_stream_is_dropped_for_the_agent_too(bench):
    relay = bench.start(Answer([OPENING, DROP]))
    with pytest.raises(httpx2.RemoteProtocolError):
        bench.post()
    assert reasons(relay) == ["provider"]


def test_a_drop_after_the_closing_event_is_harmless(bench):
    relay = bench.start(Answer([STREAM, DROP]))
    assert bench.post().content == STREAM
    assert reasons(relay) == []


@pytest.mark.parametrize("body", [OPENING, b"<html>Sign in to the network</html>", b"\xff\x00data: {\n\n"])
def test_an_answer_that_ends_in_order_without_its_closing_event_is_the_providers_fault(bench, body):
    relay = bench.start(Answer([body]))
    assert bench.post().content == body
    assert reasons(relay) == ["provider"]


def test_a_request_that_cannot_be_read_is_forwarded_and_can_still_meet_an_outage(bench):
    relay = bench.start(Answer([b"{}"], 503))
    bench.post(body=b"\x28\xb5\x2f\xfd", headers={"x-api-key": bench.token, "Content-Encoding": "zstd"})
    assert reasons(relay) == ["provider"]
    assert "could not read the request" in relay.notes()[0]


@pytest.mark.parametrize("answer", [Answer(status=None), Answer([OPENING, STALL])], ids=["head", "body"])
def test_an_agent_that_hangs_up_on_a_stall_ends_the_upstream_read(bench, answer):
    relay = bench.start(answer)
    with socket.create_connection(("127.0.0.1", relay.port)) as agent:
        agent.sendall(f"POST /v1/messages HTTP/1.1\r\nx-api-key: {bench.token}\r\n\r\n".encode())
        wait_until(lambda: bench.provider.received)
    assert bench.provider.hung_up.wait(20)
    assert relay.calls()[0].ending is Ending.AGENT_CLOSED
    assert reasons(relay) == []


@pytest.mark.parametrize("answer", [Answer(status=None), Answer([OPENING, STALL])], ids=["head", "body"])
def test_closing_the_relay_ends_a_stalled_upstream_read(bench, answer):
    provider = bench.provide(answer)
    with socket.socket() as agent:
        with Relay(ProviderRoute(provider.url, {"API_KEY": KEY}), Redactor({})) as relay:
            agent.connect(("127.0.0.1", relay.port))
            agent.sendall(f"POST /v1/messages HTTP/1.1\r\nx-api-key: {relay.env()['API_KEY']}\r\n\r\n".encode())
            wait_until(lambda: provider.received)
        assert provider.hung_up.wait(20)
    assert relay.calls()[0].ending is Ending.GATE_CLOSED
    assert reasons(relay) == []


def test_a_stall_is_measured_while_it_lasts(bench):
    relay = bench.start(Answer([OPENING, STALL]))
    answer = bench.post(stream=True)
    wait_until(lambda: relay.calls()[0].seconds > 0.1)
    assert blame.blame_for_timeout(relay.calls(), 0.3, relay.journal.elapsed()).reason == "provider"
    answer.close()


def test_a_ping_does_not_break_a_silence(bench):
    go_on = threading.Event()
    relay = bench.start(Answer([OPENING, go_on, sse({"type": "ping"}), STALL]))
    chunks = bench.post(stream=True).iter_raw()
    next(chunks)
    wait_until(lambda: relay.calls()[0].silence > 0.1)
    go_on.set()
    next(chunks)
    assert relay.calls()[0].silence > 0.1


def test_a_request_over_the_limit_is_refused_as_the_gates_own_fault(bench):
    relay = bench.start(Answer([STREAM]))
    with socket.create_connection(("127.0.0.1", relay.port)) as agent:
        head = f"x-api-key: {bench.token}\r\nContent-Length: {2 * limits.MODEL_REQUEST}"
        agent.sendall(f"POST /v1/messages HTTP/1.1\r\n{head}\r\n\r\n".encode())
        assert agent.recv(100).startswith(b"HTTP/1.1 413")
    assert [(fault.reason, fault.outlived) for fault in relay.faults()] == [("setup", True)]


def test_a_request_that_breaks_off_is_not_forwarded(bench):
    relay = bench.start(Answer([STREAM]))
    with socket.create_connection(("127.0.0.1", relay.port)) as agent:
        agent.sendall(f"POST /v1/messages HTTP/1.1\r\nx-api-key: {bench.token}\r\nContent-Length: 9\r\n\r\n{{".encode())
        agent.shutdown(socket.SHUT_WR)
        assert agent.recv(100).startswith(b"HTTP/1.1 400")
    assert bench.provider.received == []
    assert relay.faults() == []


def test_a_chunked_request_is_forwarded_whole(bench):
    bench.start(Answer([STREAM]))
    bench.post(body=iter([b'{"messages"', b": []}"]))
    assert bench.provider.received[0].body == b'{"messages": []}'


def test_a_long_stream_is_not_held_in_memory(bench):
    delta = sse({"type": "content_block_delta", "index": 0, "delta": {"text": "x" * 50_000}})
    relay = bench.start(Answer([STREAM]), Answer(chain([OPENING], repeat(delta, 600), [sse({"type": "message_stop"})])))
    bench.post()
    tracemalloc.start()
    try:
        size = sum(map(len, bench.post(stream=True).iter_raw()))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < size / 2
    assert relay.calls()[1].complete


def test_a_chunked_request_over_the_limit_is_not_forwarded_in_part(bench):
    bench.start(Answer([STREAM]))
    assert (
        bench.post(body=chain(repeat(b" " * limits.MB, limits.MODEL_REQUEST // limits.MB), [b"{}"])).status_code == 413
    )
    assert bench.provider.received == []


def test_an_upstream_that_speaks_no_http_is_a_502_and_its_fault(bench):
    server = bench.stack.enter_context(Server(lambda connection: connection.sendall(b"SSH-2.0\r\n\r\n")))
    relay = bench.relay_to(server.url)
    assert bench.post().status_code == 502
    assert reasons(relay) == ["provider"]


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(Answer([b'{"content"', DROP], headers={"Content-Length": "99"}), id="short of its length"),
        pytest.param(Answer([b"not gzip"], headers={"Content-Encoding": "gzip"}), id="damaged"),
    ],
)
def test_a_broken_body_is_broken_for_the_agent_too(bench, answer):
    relay = bench.start(answer)
    with pytest.raises(httpx2.RemoteProtocolError):
        bench.post()
    assert reasons(relay) == ["provider"]


def test_an_agent_that_dies_on_a_garbled_event_is_excused(bench):
    relay = bench.start(Answer([OPENING + sse("{oops"), STALL]))
    answer = bench.post(stream=True)
    next(answer.iter_raw())
    answer.close()
    assert blame.blame_for_exit(relay.calls()).reason == "provider"


def test_an_agent_that_hangs_up_on_an_endless_answer_can_call_again(bench):
    relay = bench.start(Answer(repeat(b": " + b"x" * 65536 + b"\n\n")), Answer([STREAM]))
    bench.post(stream=True).close()
    wait_until(lambda: relay.calls()[0].ending is Ending.AGENT_CLOSED)
    assert bench.post().content == STREAM
    assert reasons(relay) == []


def test_half_a_character_in_an_error_does_not_stop_the_log(bench, tmp_path):
    relay = bench.start(Answer([b'{"error": {"message": "cut \\ud83d"}}'], 500))
    bench.post(body={"model": "m", "messages": []})
    relay.save(tmp_path, Redactor({}))
    assert ModelCall.model_validate_json((tmp_path / "model-calls.jsonl").read_text()).error.startswith("cut ")


def test_the_log_has_a_line_a_call(bench, tmp_path):
    relay = bench.start(Answer([b"{}"], 429), Answer([STREAM]))
    bench.post()
    bench.post()
    relay.save(tmp_path, Redactor({}))
    lines = (tmp_path / "model-calls.jsonl").read_text().splitlines()
    calls = [ModelCall.model_validate_json(line) for line in lines]
    assert [(call.status, call.complete, call.model) for call in calls] == [
        (429, False, "claude-sonnet-4-5"),
        (200, True, "claude-sonnet-4-5"),
    ]
