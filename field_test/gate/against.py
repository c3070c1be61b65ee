"""`run --against`: only what changed since an earlier run, and a sample of the rest to show the noise."""

import math
import random
from dataclasses import replace

from field_test.analysis.compare import has_same_inputs
from field_test.gate.plan import Plan
from field_test.gate.preflight import Ready
from field_test.gate.record import with_inputs
from field_test.records.run import Run

NOISE_SHARE = 0.25


def narrowed(plan: Plan, ready: Ready, earlier: Run) -> Plan:
    """An unknown build may have changed, so it counts as changed. The earlier run's id is the seed."""
    before = {cell.id: cell for cell in earlier.cells}
    planned = [with_inputs(cell, ready) for cell in plan.cells]
    same = sorted(
        cell.id
        for cell in planned
        if cell.id in before and has_same_inputs(cell, before[cell.id]) and cell.inputs["build"] != "unknown"
    )
    left_out = set(same) - set(random.Random(earlier.id).sample(same, math.ceil(NOISE_SHARE * len(same))))
    return replace(plan, cells=tuple(cell for cell in plan.cells if cell.planned.id not in left_out))
