"""The cells of a run as tables: of persona by agent for text, and of whichever axes vary for a page."""

from collections.abc import Sequence
from dataclasses import dataclass

from field_test.records.summary import CellSummary
from field_test.report import words

# Those that people most often read side by side come first.
_COLUMN_AXES = ("arm", "agent", "persona", "fixture", "scenario")
_MOST_COLUMNS = 4


@dataclass(frozen=True)
class Grid:
    """The cells of one scenario, arm and fixture."""

    title: str
    agents: list[str]
    rows: dict[str, list[CellSummary | None]]  # by persona, in the order of `agents`; None where there is no such cell


@dataclass(frozen=True)
class Matrix:
    """All the cells in one table. With fewer than two axes that vary, it has one column and no `column_axis`."""

    row_axes: list[str]
    column_axis: str | None
    columns: list[str]
    rows: dict[tuple[str, ...], list[CellSummary | None]]  # by their values of `row_axes`


def matrix(cells: Sequence[CellSummary]) -> Matrix:
    """Give one axis the columns, and the others the rows."""
    axes = words.varying(cells)
    if len(axes) < 2:
        row_axes = axes or ["persona", "agent"]
        return Matrix(row_axes, None, [""], {_values(cell, row_axes): [cell] for cell in cells})
    values = {axis: list(dict.fromkeys(getattr(cell, axis) for cell in cells)) for axis in axes}
    candidates = [axis for axis in _COLUMN_AXES if axis in axes]
    column_axis = min(candidates, key=lambda axis: max(len(values[axis]), _MOST_COLUMNS))
    columns = values[column_axis]
    row_axes = [axis for axis in axes if axis != column_axis]
    rows: dict[tuple[str, ...], list[CellSummary | None]] = {}
    for cell in cells:
        row = rows.setdefault(_values(cell, row_axes), [None] * len(columns))
        row[columns.index(getattr(cell, column_axis))] = cell
    return Matrix(row_axes, column_axis, columns, rows)


def _values(cell: CellSummary, axes: Sequence[str]) -> tuple[str, ...]:
    return tuple(getattr(cell, axis) for axis in axes)


def grids(cells: Sequence[CellSummary]) -> list[Grid]:
    """A single cell makes no grid."""
    if len(cells) < 2:
        return []
    axes = [axis for axis in words.varying(cells) if axis not in ("persona", "agent")]
    groups: dict[str, list[CellSummary]] = {}
    for cell in cells:
        groups.setdefault(_title(cell, axes), []).append(cell)
    return [_grid(title, group) for title, group in groups.items()]


def entry(cell: CellSummary | None) -> str:
    if cell is None:
        return ""
    text = f"{cell.verdict.upper()} {cell.counts.passed}/{cell.counts.audited}"
    if cell.counts.void:
        text += f", {cell.counts.void} void"
    return text


def _title(cell: CellSummary, axes: Sequence[str]) -> str:
    title = " · ".join(f"{axis} {getattr(cell, axis)}" for axis in axes)
    standing = words.standing(cell)
    if standing:
        title += f" ({standing})"
    return title.strip()


def _grid(title: str, cells: Sequence[CellSummary]) -> Grid:
    agents = list(dict.fromkeys(cell.agent for cell in cells))
    at = {(cell.persona, cell.agent): cell for cell in cells}
    rows = {cell.persona: [at.get((cell.persona, agent)) for agent in agents] for cell in cells}
    return Grid(title, agents, rows)
