"""The cells of a run as one table, of whichever axes vary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from field_test.records.summary import CellSummary
from field_test.report import words
from field_test.report.blocks import ReportTable

# Those that people most often read side by side come first.
_COLUMN_AXES = ("arm", "agent", "persona", "fixture", "scenario")
_MOST_COLUMNS = 4


@dataclass(frozen=True)
class Matrix:
    """Cells by their row's name, in the order of the columns. None where the run has no such cell."""

    header: list[str]  # the rows' axes, and then each column's name
    rows: dict[str, list[CellSummary | None]]


def matrix(cells: Sequence[CellSummary]) -> Matrix:
    """Give one axis the columns, and the others the rows. With fewer than two axes there is one column."""
    axes = words.varying(cells) or ["agent"]
    if len(axes) == 1:
        return Matrix([axes[0], "result"], {getattr(cell, axes[0]): [cell] for cell in cells})
    values = {axis: list(dict.fromkeys(getattr(cell, axis) for cell in cells)) for axis in axes}
    candidates = [axis for axis in _COLUMN_AXES if axis in axes]
    column_axis = min(candidates, key=lambda axis: max(len(values[axis]), _MOST_COLUMNS))
    columns = values[column_axis]
    axes.remove(column_axis)
    rows: dict[str, list[CellSummary | None]] = {}
    for cell in cells:
        row = rows.setdefault(" · ".join(getattr(cell, axis) for axis in axes), [None] * len(columns))
        row[columns.index(getattr(cell, column_axis))] = cell
    return Matrix([" · ".join(axes), *columns], rows)


def as_table(cells: Sequence[CellSummary], asides: Mapping[str, str]) -> ReportTable:
    grid = matrix(cells)
    rows = [[name, *(_entry(cell, asides) if cell else "" for cell in row)] for name, row in grid.rows.items()]
    tones = {_entry(cell, asides): cell.verdict for cell in cells if cell.id not in asides}
    return ReportTable(grid.header, rows, tones=tones)


def _entry(cell: CellSummary, asides: Mapping[str, str]) -> str:
    """Such as "FAIL 1/2, 1 void". A cell that is set aside has no verdict: "baseline 0/2"."""
    text = f"{asides.get(cell.id, cell.verdict.upper())} {cell.counts.passed}/{cell.counts.audited}"
    if cell.counts.void:
        text += f", {cell.counts.void} void"
    return text if cell.expect_install else f"{text} (control)"
