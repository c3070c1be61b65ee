"""Routes, tokens, and keeping a key out of an answer."""

import pytest

from field_test.errors import GateError
from field_test.relay.keys import Mask, new_token
from field_test.relay.route import ProviderRoute, route_for
from tests.support.provider import KEY


@pytest.mark.parametrize(
    ("key", "prefix"), [(KEY, "sk-ant-api03-"), ("sk-proj-dummy", "sk-proj-"), ("AIzaDummy", "AIza"), ("", "sk-")]
)
def test_a_token_has_only_the_keys_public_prefix(key, prefix):
    assert new_token(key)[:-48] == prefix


def test_a_key_is_masked_wherever_a_stream_is_split():
    body = f"sk {KEY} sk-".encode()
    for place in range(len(body)):
        mask = Mask([KEY])
        assert mask.feed(body[:place]) + mask.feed(body[place:]) + mask.flush() == b"sk " + b"*" * len(KEY) + b" sk-"


def test_the_end_of_an_event_is_never_held_back():
    assert Mask([KEY]).feed(b"data: sk-ant\n\n") == b"data: sk-ant\n\n"


@pytest.mark.parametrize(
    ("provider", "environ", "url", "keys"),
    [
        (
            "anthropic",
            {"ANTHROPIC_AUTH_TOKEN": "a", "OPENAI_API_KEY": "b"},
            "https://api.anthropic.com",
            {"ANTHROPIC_AUTH_TOKEN": "a"},
        ),
        (
            "openai",
            {"OPENAI_BASE_URL": "", "OPENAI_API_BASE": "http://llm.example"},
            "http://llm.example",
            {"OPENAI_API_KEY": ""},
        ),
        (
            "gemini",
            {"GOOGLE_GEMINI_BASE_URL": "http://llm.example", "GOOGLE_API_KEY": "g"},
            "http://llm.example",
            {"GOOGLE_API_KEY": "g"},
        ),
    ],
)
def test_a_route_comes_from_the_providers_usual_variables(provider, environ, url, keys):
    route = route_for(provider, environ)
    assert (route.url, route.keys) == (url, keys)


@pytest.mark.parametrize(
    "url", ["gateway.example/v1", "ftp://gateway.example", "https://", "http://[", "http://a.example:port"]
)
def test_a_base_url_that_is_none_is_named_by_its_variable(url):
    route = ProviderRoute(url, {"API_KEY": KEY}, ("BASE_URL",))
    assert route.secrets() == {"API_KEY": KEY}
    with pytest.raises(GateError, match=r"^BASE_URL is not a URL"):
        route.check()


@pytest.mark.parametrize("key", ["two\nlines", "“quoted”"])
def test_a_key_that_no_header_could_hold_is_named_by_its_variable(key):
    with pytest.raises(GateError, match=r"^API_KEY holds"):
        ProviderRoute("https://gateway.example", {"API_KEY": key}).check()


def test_a_route_shows_no_secret_when_printed():
    assert "dummy" not in repr(
        ProviderRoute("https://me:dummy@gateway.example", {"API_KEY": KEY}, proxy="http://me:dummy@proxy.example")
    )
