import os
from contextlib import ExitStack

import httpx2
import pytest

from field_test.relay.route import ProviderRoute
from field_test.relay.server import Relay
from field_test.store.redaction import Redactor
from tests.support.provider import KEY, SAMPLES, Provider


class Bench:
    """Starts a scripted provider and a relay, and calls the relay as an agent would."""

    def __init__(self, stack):
        self.stack = stack
        self.client = stack.enter_context(httpx2.Client(trust_env=False, verify=False, timeout=30))

    def provide(self, *answers, tls=None):
        self.provider = self.stack.enter_context(Provider(*answers, tls=tls))
        return self.provider

    def relay_to(self, url, budget=None, keys=None, **options):
        route = ProviderRoute(url, keys or {"API_KEY": KEY}, ("BASE_URL",), **options)
        self.relay = self.stack.enter_context(Relay(route, Redactor(route.secrets()), budget))
        self.token = self.relay.env()["API_KEY"]
        return self.relay

    def start(self, *answers, budget=None):
        return self.relay_to(self.provide(*answers).url, budget)

    def request(self, path="/v1/messages", body=SAMPLES["anthropic"].request, headers=None):
        headers = {"x-api-key": self.token} if headers is None else headers
        content = {"json": body} if isinstance(body, dict) else {"content": body}
        return self.client.build_request("POST", self.relay.base_url + path, headers=headers, **content)

    def post(self, *arguments, stream=False, **options):
        return self.client.send(self.request(*arguments, **options), stream=stream)


@pytest.fixture
def bench(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ExitStack() as stack:
        yield Bench(stack)
