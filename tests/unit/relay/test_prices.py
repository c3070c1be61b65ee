"""What calls cost. The expected figures are worked out from the providers' prices for a million tokens."""

import json

import pytest

from field_test.records.model_call import Tokens
from field_test.relay import prices
from tests.support.provider import SAMPLES, sse

CHAT = SAMPLES["chat"]
ONE_CALL = (60 * 2.5 + 40 * 1.25 + 20 * 10) / 1e6  # the chat sample, on gpt-4o
TITLE = {"messages": [{"role": "user", "content": "Give a title."}]}


def answer_by(model):
    return json.dumps({**CHAT.whole, "model": model}).encode()


@pytest.mark.parametrize(
    ("model", "tokens", "millionths"),
    [
        ("claude-sonnet-4-5", Tokens(input=100, cached=40, output=20), 60 * 3 + 40 * 0.3 + 20 * 15),
        ("claude-sonnet-4-5", Tokens(input=100, cache_written=100), 100 * 3.75),
        ("claude-sonnet-4-5", Tokens(input=100, cache_written=100, cache_written_1h=40), 60 * 3.75 + 40 * 6),
        ("gpt-4o-2024-08-06", Tokens(input=100, cached=40, output=20), 60 * 2.5 + 40 * 1.25 + 20 * 10),
        ("openai/gpt-4o", Tokens(input=100), 100 * 2.5),
        ("gemini-2.5-flash", Tokens(input=100, output=20), 100 * 0.3 + 20 * 2.5),
    ],
)
def test_behind_a_gateway_a_call_has_its_makers_price(model, tokens, millionths):
    assert prices.cost_of(tokens, model, "https://gateway.example/v1") == pytest.approx(millionths / 1e6)


@pytest.mark.parametrize(
    ("model", "expected"), [("gpt-4o", True), ("home-made", False), ("sonnet", False), ("", False)]
)
def test_whether_a_model_has_a_price(model, expected):
    assert prices.has_price(model) is expected


def test_counts_that_do_not_add_up_have_no_price():
    assert prices.cost_of(Tokens(input=10, cached=50), "gpt-4o") is None


def test_a_side_call_costs_money_but_is_no_turn(tape):
    tape.play("chat")
    tape.play("chat", TITLE)
    usage = prices.usage(tape.calls())
    assert (usage.turns, usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (1, 200, 80, 40)
    assert usage.cost_usd == pytest.approx(2 * ONE_CALL)


def test_one_turn_of_an_unknown_model_makes_the_cost_unknown(tape):
    tape.play("chat")
    tape.play("chat", {**CHAT.follow_up, "model": "home-made"}, answer_by("home-made"))
    assert prices.usage(tape.calls()).cost_usd is None
    assert prices.known_cost(tape.calls()) == pytest.approx(ONE_CALL)
    assert tape.notes() == ["no price is known for home-made, so its calls count toward no cost limit"]


def test_a_title_by_an_unknown_model_leaves_the_cost_known(tape):
    tape.play("chat")
    tape.play("chat", TITLE, answer_by("home-made"))
    assert prices.usage(tape.calls()).cost_usd == pytest.approx(ONE_CALL)


def test_the_requests_model_is_priced_if_the_answer_names_an_unknown_one(tape):
    tape.play("chat", answer=answer_by("deployment-7"))
    assert tape.calls()[0].cost_usd == pytest.approx(ONE_CALL)


def test_an_answer_without_tokens_is_not_free(tape):
    tape.play("chat")
    tape.play("chat", CHAT.follow_up, sse(CHAT.events[0], "[DONE]"))
    assert prices.usage(tape.calls()).cost_usd is None
    assert "did not say how many tokens" in tape.notes()[0]


def test_a_failed_call_leaves_the_cost_known(tape):
    tape.play("chat", answer=sse(CHAT.error_event))
    tape.play("chat")
    assert prices.usage(tape.calls()).cost_usd == pytest.approx(ONE_CALL)
