"""`--shard I/N`: dealing the cells of a run out to several machines."""

from collections.abc import Sequence

from field_test.plan.cells import Cell


def split(cells: Sequence[Cell], index: int, count: int) -> tuple[list[Cell], list[Cell]]:
    """Return the cells of one shard, and the rest. The arms of a cell stand side by side, in the same shard."""
    groups: dict[tuple[str, ...], list[Cell]] = {}
    for cell in cells:
        groups.setdefault(cell.planned.arm_group, []).append(cell)
    own_groups = set(sorted(groups)[index - 1 :: count])  # sorted, so that the order of flags does not matter
    own: list[Cell] = []
    for key, group in groups.items():
        if key in own_groups:
            own += group
    return own, [cell for cell in cells if cell.planned.arm_group not in own_groups]
