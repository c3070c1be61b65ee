"""The calls that agents made to their models, and what those cost, summed for each model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from field_test.records.model_call import Ending, ModelCall
from field_test.records.stored import StoredRun
from field_test.report.attempts import read_model_calls

_FAULTS = (Ending.ERROR, Ending.CUT, Ending.UNREACHABLE)


@dataclass(frozen=True)
class Spending:
    """All the calls that one agent made to one model."""

    agent: str
    model: str
    calls: int
    failed: int
    input: int
    cached: int
    output: int
    cost_usd: float | None  # None if a call that used tokens has no known price


def by_model(stored: StoredRun) -> list[Spending]:
    agents = {cell.id: cell.agent for cell in stored.run.cells}
    groups: dict[tuple[str, str], list[ModelCall]] = defaultdict(list)
    for card in stored.cards:
        for call in read_model_calls(stored.folder / card.folder):
            if call.wire is not None:
                groups[agents[card.cell], call.model or "not named"].append(call)
    return [_summed(agent, model, calls) for (agent, model), calls in groups.items()]


def _summed(agent: str, model: str, calls: Sequence[ModelCall]) -> Spending:
    tokens = [call.tokens for call in calls if call.tokens]
    costs = [call.cost_usd for call in calls if call.tokens]
    is_priced = bool(costs) and None not in costs
    return Spending(
        agent=agent,
        model=model,
        calls=len(calls),
        failed=sum(call.ending in _FAULTS for call in calls),
        input=sum(used.input for used in tokens),
        cached=sum(used.cached for used in tokens),
        output=sum(used.output for used in tokens),
        cost_usd=sum(filter(None, costs)) if is_priced else None,
    )
