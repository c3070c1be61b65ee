"""The calls that agents made to their models, and what those cost, summed for each model."""

from collections import defaultdict
from collections.abc import Sequence

from field_test.records.model_call import Ending, ModelCall
from field_test.records.stored import StoredRun
from field_test.report import words
from field_test.report.blocks import ReportTable
from field_test.store import runs

_NOTE = "These calls went through the gate's relay. Costs are from list prices, and an agent's own figure may differ."
_FAULTS = (Ending.ERROR, Ending.CUT, Ending.UNREACHABLE)


def by_model(stored: StoredRun) -> ReportTable:
    """Give a row to each agent and model."""
    agents = {cell.id: cell.agent for cell in stored.run.cells}
    groups: dict[str, list[ModelCall]] = defaultdict(list)
    for card in stored.cards:
        for call in runs.read_lines(stored.folder / card.folder / "model-calls.jsonl", ModelCall):
            if call.wire is not None:
                groups[f"{agents[card.cell]} · {call.model or 'not named'}"].append(call)
    header = ["Agent · model", "Calls", "Failed", "Tokens in", "Cached", "Tokens out", "Cost"]
    return ReportTable(header, [[name, *_summed(calls)] for name, calls in groups.items()], note=_NOTE)


def _summed(calls: Sequence[ModelCall]) -> list[str]:
    """Total the calls, faults, tokens and cost. The cost is unknown if any call that used tokens has no price."""
    tokens = [call.tokens for call in calls if call.tokens]
    costs = [call.cost_usd for call in calls if call.tokens]
    counts = [len(calls), sum(call.ending in _FAULTS for call in calls)]
    counts += [sum(getattr(used, kind) for used in tokens) for kind in ("input", "cached", "output")]
    cost = words.dollars(sum(filter(None, costs))) if costs and None not in costs else "unknown"
    return [*(f"{count:,}" for count in counts), cost]
