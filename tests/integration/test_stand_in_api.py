"""What the stand-in API logs of a request."""

import gzip
import zlib

import httpx2
import pytest

from field_test import limits
from field_test.config.api import Api
from field_test.net.api import StandInApi


def logged(content, headers):
    with StandInApi(Api(env="URL"), {}) as api:
        httpx2.post(api.url, content=content, headers=headers, trust_env=False)
        return api.requests[0]


def test_headers_are_logged_as_they_were_sent():
    headers = logged(b"", [("X-API-Key", "k1"), ("api_key", "Café".encode()), ("Via", "a"), ("Via", "b")]).headers
    assert headers.items() >= {"X-API-Key": "k1", "api_key": "Café", "Via": "a, b"}.items()


@pytest.mark.parametrize(
    ("content", "headers"),
    [
        (gzip.compress("Café".encode()), {"Content-Encoding": "gzip"}),
        (gzip.compress(b"Caf") + gzip.compress("é".encode()), {}),
        (zlib.compress("Café".encode()), {"Content-Encoding": "deflate"}),
        ("Café".encode("latin-1"), {"Content-Type": "text/plain; charset=ISO-8859-1"}),
    ],
    ids=["gzip", "two streams of unmarked gzip", "deflate", "latin-1"],
)
def test_a_body_is_logged_as_its_text(content, headers):
    assert logged(content, headers).body == "Café"


@pytest.mark.parametrize(
    ("content", "coding", "words"),
    [
        (b"...", "br", "encoded as br"),
        (b"plain", "gzip", "not valid"),
        (gzip.compress(b"text")[:-4], "gzip", "cut short"),
        (gzip.compress(bytes(limits.REQUEST_BODY + 1), 1), "gzip", "unpacks to over"),
    ],
    ids=["brotli", "mislabelled", "cut", "too large"],
)
def test_a_body_that_cannot_be_read_is_logged_as_that(content, coding, words):
    assert words in logged(content, {"Content-Encoding": coding}).unreadable
