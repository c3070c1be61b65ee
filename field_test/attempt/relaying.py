"""An agent behind the relay: tokens in place of its keys, and what the relay adds to its transcript."""

from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING

from field_test.agents.agent import Agent
from field_test.agents.transcript import Transcript
from field_test.records.model_call import ModelCall, Role
from field_test.records.scorecard import Usage
from field_test.records.trajectory import CallStatus, Trajectory
from field_test.relay import prices
from field_test.relay.blame import has_conversation
from field_test.relay.route import PROVIDERS, ProviderRoute
from field_test.sandbox.environment import PROXIES
from field_test.store.secrets import SHORTEST

if TYPE_CHECKING:
    from field_test.relay.server import Relay

_NO_MODEL = (None, "auto")


def without_keys(env: Mapping[str, str], keys: Mapping[str, str], relay_env: Mapping[str, str]) -> dict[str, str]:
    """Return `env` with the relay's variables, and with a token in every variable that held a real key."""
    tokens = {key.strip(): relay_env[name] for name, key in keys.items() if len(key) >= SHORTEST}
    swapped = {name: tokens.get(value.strip(), value) for name, value in env.items()}
    return {**swapped, **relay_env}


def as_if_direct(route: ProviderRoute) -> dict[str, str]:
    """Return the variables that undo what a client would change for a base URL that is not its provider's own."""
    if route.url == PROVIDERS["anthropic"].url:
        return {"ENABLE_TOOL_SEARCH": "true"}  # for Claude Code, and whatever is built on it
    return {}


def past_the_proxy(env: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that keep the relay's address from any proxy that these name."""
    upper = {name.upper(): value for name, value in env.items()}
    direct = upper.get("NO_PROXY", "").split(",")
    if upper.keys().isdisjoint(PROXIES) or "127.0.0.1" in direct:
        return {}
    return dict.fromkeys(("NO_PROXY", "no_proxy"), ",".join(filter(None, [*direct, "127.0.0.1"])))


def add_what_the_relay_saw(transcript: Transcript) -> None:
    """Bring a transcript's trajectory up to date with the calls so far."""
    relay = transcript.relay
    if relay is None or not has_conversation(relay.calls()):
        return
    own = transcript.trajectory
    seen = relay.journal.trajectory(own.agent.name)
    calls = relay.calls()
    transcript.saw_every_request = relay.journal.has_read_everything()
    if transcript.has_own_trajectory:
        _name_the_model(own, calls)
        add_failures(own, seen)
        return
    seen.agent.version = own.agent.version
    transcript.trajectory = seen
    is_whole = transcript.saw_every_request and any(call.offers_tools for call in calls)
    transcript.has_tool_calls = is_whole and not may_act_on_words(seen, turns=len(transcript.exchanges))
    transcript.has_commands = transcript.has_tool_calls and any(call.command for _, call, _ in seen.calls())


def may_act_on_words(seen: Trajectory, turns: int) -> bool:
    """Whether an agent may have taken commands from its model's words, which no tool call would show.

    One sign is that it went on after an answer with no tool call, more often than its user's `turns` explain.
    The other is a block of code from a model that called no tool at all.
    """
    went_on = sum(
        step.source == "agent" and not step.tool_calls and following.source == "user"
        for step, following in pairwise(seen.steps)
    )
    if went_on >= turns:
        return True
    return not any(seen.calls()) and any("```" in message for message in seen.messages())


def take_the_models_words(transcript: Transcript, calls_before_turn: int) -> None:
    """Make the model's own words the agent's replies. What it prints may hold the prompt and its tools' output too."""
    relay = transcript.relay
    if relay is None:
        return
    words = relay.journal.words()
    transcript.replace_replies(words.answers)
    transcript.replies_are_known = words.are_whole and has_conversation(relay.calls())
    transcript.set_answer("".join(relay.journal.words(after=calls_before_turn).answers[-1:]))


def _name_the_model(own: Trajectory, calls: tuple[ModelCall, ...]) -> None:
    """Name the model that answered, where the CLI has named none, or only its router."""
    models = [call.model for call in calls if call.role is Role.MAIN and call.model]
    if not models:
        return
    if own.agent.model_name in _NO_MODEL:
        own.agent.model_name = models[-1]
    for step in own.steps:
        if step.source == "agent" and step.model_name in _NO_MODEL:
            step.model_name = models[-1]


def add_failures(own: Trajectory, seen: Trajectory) -> None:
    """Copy each command's status from the relay's trajectory to the CLI's own, where that has none."""
    told: dict[str, list[CallStatus]] = {}
    for _, call, result in seen.calls():
        if call.command and result:
            told.setdefault(call.command, []).append(result.extra)
    for _, call, result in own.calls():
        statuses = told.get(call.command or "")
        if not (statuses and result):
            continue
        status = statuses.pop(0)
        if result.extra.failed is None:
            result.extra = status


def usage_of(transcript: Transcript) -> Usage:
    """Return an attempt's turns, tokens and cost."""
    metrics = transcript.trajectory.final_metrics
    reported = Usage(
        turns=metrics.extra.turns,
        input_tokens=metrics.total_prompt_tokens,
        cached_tokens=metrics.total_cached_tokens,
        output_tokens=metrics.total_completion_tokens,
        cost_usd=metrics.total_cost_usd,
    )
    if transcript.relay is None:
        return reported
    return fuller_usage(reported, prices.usage(transcript.relay.calls()))


def fuller_usage(reported: Usage, measured: Usage) -> Usage:
    """Take the relay's tokens, and the CLI's own cost unless it leaves calls out, as after a timeout or a subagent."""
    if measured.output_tokens is None:
        return reported
    is_whole = (reported.output_tokens or 0) >= measured.output_tokens
    cost = measured.cost_usd
    if reported.cost_usd is not None and (is_whole or cost is None):
        cost = reported.cost_usd
    return measured.replace(turns=reported.turns or measured.turns, cost_usd=cost)


def notes_of(relay: "Relay", agent: Agent) -> list[str]:
    """List what the relay could not see or do. An agent that keeps its own budget needs no prices of ours."""
    notes = relay.notes(on_prices=not agent.keeps_a_budget)
    if not has_conversation(relay.calls()):
        notes.append(f"the agent asked no model through the relay, whose address was in {relay.route.url_variables[0]}")
    return notes
