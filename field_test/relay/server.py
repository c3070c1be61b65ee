"""The relay as one attempt's service: whom it answers, what it refuses, and what it can tell afterwards."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from werkzeug import Request, Response
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from field_test import limits
from field_test.net.web import WebServer, raw_headers, read_body
from field_test.records.model_call import Ending, ModelCall, Role
from field_test.records.scorecard import Fault, Reason
from field_test.relay import prices
from field_test.relay.call import Asked
from field_test.relay.conversations import subagent_of
from field_test.relay.exchange import Exchange, error_response, headers_for_upstream
from field_test.relay.journal import Journal
from field_test.relay.keys import Keyring
from field_test.relay.route import ProviderRoute
from field_test.relay.upstream import Endpoint
from field_test.relay.wire import wire_for
from field_test.store.redaction import Redactor
from field_test.store.runs import save_lines

_LONGEST_PATH = 500  # as it is recorded


class Relay(WebServer):
    """Stands between one attempt's agent and its provider. `budget` is in US dollars."""

    def __init__(self, route: ProviderRoute, redactor: Redactor, budget: float | None = None) -> None:
        self._upstream = Endpoint(route)
        super().__init__()
        self.base_url = self.url + self._upstream.path
        self.route = route
        self._secrets = list(route.secrets().values())
        self._keyring = Keyring(route.keys)
        self.journal = Journal(self._upstream.url, redactor)
        self._budget = budget
        self._has_refused = False
        self._limit_reached: str | None = None
        self._turned_away: set[str] = set()
        if budget is not None:
            prices.load()

    def __exit__(self, *exception: object) -> None:
        self.journal.close()  # first, so that the calls under way are put down to the gate
        self._upstream.close()
        super().__exit__(*exception)

    def env(self) -> Mapping[str, str]:
        return {**self._keyring.tokens, **dict.fromkeys(self.route.url_variables, self.base_url)}

    def faults(self) -> list[Fault]:
        faults = super().faults()
        if self._limit_reached:
            faults.append(Fault(reason=Reason.SETUP, detail=self._limit_reached, outlived=True))
        return faults

    def save(self, folder: Path, redactor: Redactor) -> None:
        save_lines(folder / "model-calls.jsonl", self.calls(), redactor)

    def calls(self) -> tuple[ModelCall, ...]:
        """List the calls so far, in the order of their arrival."""
        return self.journal.calls()

    def over_budget(self) -> str | None:
        """Say that the budget has stopped the agent, if it has. A side call that was refused stops nothing."""
        if not self._has_refused:
            return None
        calls = self.calls()
        if not any(call.ending is Ending.OVER_BUDGET and call.role is not Role.SIDE for call in calls):
            return None
        return f"the attempt had cost ${prices.known_cost(calls):.4f}, and its limit is ${self._budget:g}"

    def notes(self, *, on_prices: bool = True) -> list[str]:
        """List what the relay could not read, price or forward."""
        refusals = [f"the relay refused a request {why}" for why in sorted(self._turned_away)]
        return [*self.journal.notes(on_prices), *refusals]

    def respond(self, request: Request) -> Response:
        if request.headers.get("Upgrade", "").lower() == "websocket":
            return error_response(426, "WebSockets are not supported")  # Codex then turns to HTTP at once
        path, _, query = request.environ["RAW_URI"].partition("?")
        unlocked = self._keyring.unlock(raw_headers(request), query)
        if unlocked is None:
            if request.method == "POST":  # some CLIs open a connection early, with a bare HEAD
                self._turned_away.add(f"that lacked the value of {' or '.join(self._keyring.tokens)}")
            return error_response(401, "invalid API key")
        headers, query = unlocked
        if self.journal.count >= limits.MODEL_CALLS:
            self._limit_reached = f"the agent made over {limits.MODEL_CALLS} calls, which is all that the relay takes"
            return error_response(400, "too many requests")
        try:
            body = read_body(request, limits.MODEL_REQUEST)
        except RequestEntityTooLarge:
            self._limit_reached = f"a request to the model was over the relay's {limits.size(limits.MODEL_REQUEST)}"
            return error_response(413, "the request is too large")
        except (HTTPException, OSError):
            return error_response(400, "the request broke off")
        forwarded = self._upstream.request(request.method, path, query, headers_for_upstream(headers), body)
        if forwarded is None:
            self._turned_away.add("for a path outside the base URL")
            return error_response(404, "not found")
        asked = Asked(
            request.method, path[:_LONGEST_PATH], wire_for(request.method, request.path), subagent_of(headers)
        )
        if asked.wire and self._is_spent():
            return self._refuse(asked, body)
        call = self.journal.open(asked, body)
        exchange = Exchange(call, self.journal, self._upstream, self._secrets)
        return exchange.forward(forwarded, request.environ["werkzeug.socket"])

    def _is_spent(self) -> bool:
        return self._budget is not None and prices.known_cost(self.calls()) >= self._budget

    def _refuse(self, asked: Asked, body: bytes) -> Response:
        """Refuse a call for its cost, with a status that clients do not retry."""
        self.journal.open(replace(asked, is_forwarded=False), body).end(Ending.OVER_BUDGET)
        self._has_refused = True
        return error_response(400, f"the spending limit of ${self._budget:g} has been reached")
