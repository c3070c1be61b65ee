"""What the model relay adds to a call's first byte, and its memory over a long stream. Run it with `make bench`.

A scripted provider, the relay and the client are three processes on loopback, so that none waits for another's
interpreter and the memory is the relay's alone. The exit status is 1 if a bound is missed.
"""

import http.client
import json
import multiprocessing
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.connection import Connection
from typing import Any

import psutil

from field_test.limits import MB
from field_test.records.model_call import Ending
from field_test.relay.route import ProviderRoute
from field_test.relay.server import Relay
from field_test.store.redaction import Redactor

CALLS = 200
STREAM_MB = 100
MOST_ADDED_MS = 5
MOST_GROWTH_MB = 10
KEY = "sk-dummy-0123456789abcdefghij"
PATH = "/v1/messages"


def event(kind: str, **fields: object) -> bytes:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()


OPENING = event("message_start", message={"model": "claude-sonnet-4-5", "usage": {"input_tokens": 100}})
TOKEN = event("content_block_delta", index=0, delta={"type": "text_delta", "text": "word "})
CLOSING = event("message_delta", delta={}, usage={"output_tokens": 20}) + event("message_stop")


class ScriptedProvider(BaseHTTPRequestHandler):
    """Answers at once, with as many megabytes of one-word events as the request's `Megabytes` header says."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.send_chunk(OPENING)
        block = TOKEN * 500
        for _ in range(0, int(self.headers["Megabytes"]) * MB, len(block)):
            self.send_chunk(block)
        self.send_chunk(CLOSING)
        self.send_chunk(b"")

    def send_chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve_provider(parent: Connection) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), ScriptedProvider)
    parent.send(server.server_port)
    server.serve_forever()


def serve_relay(parent: Connection, provider_port: int) -> None:
    """Run a relay with a budget, which is its slower way. When asked, say how many calls it read to their end."""
    route = ProviderRoute(f"http://127.0.0.1:{provider_port}", {"API_KEY": KEY})
    with Relay(route, Redactor(route.secrets()), budget=1000) as relay:
        parent.send((relay.port, relay.env()["API_KEY"]))
        parent.recv()
        parent.send(sum(call.ending is Ending.COMPLETE for call in relay.calls()))


@contextmanager
def started(serve: Callable[..., None], *arguments: object) -> Iterator[tuple[Connection, psutil.Process]]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=serve, args=(theirs, *arguments))
    process.start()
    theirs.close()
    try:
        yield ours, psutil.Process(process.pid)
    finally:
        process.kill()
        process.join()


def request_of(kilobytes: int) -> bytes:
    """Make a conversation of this size."""
    messages = []
    for turn in range(kilobytes // 2):
        messages += [{"role": "assistant", "content": "word " * 190}, {"role": "user", "content": f"{turn:4} " * 200}]
    return json.dumps({"model": "claude-sonnet-4-5", "tools": [{"name": "sh"}], "messages": messages}).encode()


@contextmanager
def answer_to(body: bytes, port: int, key: str, megabytes: int = 0) -> Iterator[http.client.HTTPResponse]:
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", PATH, body, {"x-api-key": key, "Megabytes": str(megabytes)})
        yield connection.getresponse()


def first_byte_ms(body: bytes, port: int, key: str) -> float:
    """Time a call from before it connects to the first byte of its answer's body."""
    began = time.perf_counter()
    with answer_to(body, port, key) as answer:
        answer.read(1)
        seconds = time.perf_counter() - began
        answer.read()
    return 1000 * seconds


def measure_first_byte(kilobytes: int, provider_port: int, port: int, token: str) -> bool:
    body = request_of(kilobytes)
    added = []
    for _ in range(CALLS):
        direct = first_byte_ms(body, provider_port, KEY)
        added.append(first_byte_ms(body, port, token) - direct)
    median = statistics.median(added)
    figure = f"{median:.1f} ms; 95% under {statistics.quantiles(added, n=20)[-1]:.1f} ms"
    return report(
        f"Added to the first byte, {kilobytes} KB request", figure, f"{MOST_ADDED_MS} ms", median < MOST_ADDED_MS
    )


def measure_memory(relay: psutil.Process, port: int, token: str) -> bool:
    before = relay.memory_info().rss / MB
    sizes = []
    with answer_to(request_of(2), port, token, STREAM_MB) as answer:
        while answer.read(MB):
            sizes.append(relay.memory_info().rss / MB)
    growth = max(sizes) - before
    figure = f"{growth:.1f} MB, of which {max(sizes) - sizes[len(sizes) // 2]:.1f} MB in the second half"
    return report(
        f"Growth of memory over a {STREAM_MB} MB stream", figure, f"{MOST_GROWTH_MB} MB", growth < MOST_GROWTH_MB
    )


def report(work: str, figure: str, target: str, is_met: bool) -> bool:
    print(f"| {work} | {figure} | < {target}: {'met' if is_met else '**missed**'} |", flush=True)
    return is_met


def main() -> int:
    print("| The relay | Measured | Bound |\n|---|---|---|")
    with started(serve_provider) as (provider, _):
        provider_port = provider.recv()
        with started(serve_relay, provider_port) as (relay, process):
            port, token = relay.recv()
            met = [
                measure_memory(process, port, token),
                measure_first_byte(20, provider_port, port, token),
                measure_first_byte(800, provider_port, port, token),
            ]
            relay.send("How many?")
            if relay.recv() != 1 + 2 * CALLS:
                sys.exit("The relay did not read every answer to its end, so these figures mean nothing.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
