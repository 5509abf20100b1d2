"""Finds the cells of a page that form a grid, which is read row by row."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise
from statistics import median

from linetrail.events import Cell
from linetrail.text.layout import Area, Box, X, Y, box_around, gap, without
from linetrail.text.paragraphs import LIST_MARKER
from linetrail.text.poses import SIZE_RATIO, Pose
from linetrail.text.scripts import is_right_to_left

LEVEL = 0.4  # thicknesses between the middles of one row's cells
ROW_GAP = 3.0  # thicknesses between a table's rows, at the most
CELL_GAP = 8.0  # thicknesses between the cells of a lone row, at the most
SHORT = 8.0  # thicknesses: the length of a name or a number, and not of a line of prose
WRAPPED = 0.3  # the share of a column's rows that go on from the row above, in prose

Grid = list[list[Cell]]


def with_tables(areas: list[Area]) -> list[Area]:
    """The areas, with the cells of each grid moved to an area of its own."""
    level = [c for area in areas if not area.is_column for c in area.cells]
    grids: list[Grid] = []
    for row in _rows_of([cell for cell in level if Pose.of(cell.polygon).tilt < 0.5]):
        if not grids or not _lines_up(grids[-1][-1], row):
            grids.append([])
        grids[-1].append(row)
    tables = [table for grid in grids if (table := _table(grid))]
    return without(areas, (cell for table in tables for cell in table.cells)) + tables


def _height(cell: Cell) -> float:
    return cell.box[3] - cell.box[1]


def _middle(cell: Cell) -> float:
    return (cell.box[1] + cell.box[3]) / 2


def _rows_of(cells: list[Cell]) -> Grid:
    """The rows that have several cells, from the top."""
    rows: Grid = []
    for cell in sorted(cells, key=_middle):
        row = next((row for row in rows[-2:] if all(_is_beside(cell, c) for c in row)), [])
        if not row:
            rows.append(row)
        row.append(cell)
    return [sorted(row, key=lambda cell: cell.box[0]) for row in rows if len(row) > 1]


def _is_beside(a: Cell, b: Cell) -> bool:
    low, high = sorted((_height(a), _height(b)))
    is_level = abs(_middle(a) - _middle(b)) < LEVEL * high and high < SIZE_RATIO * low
    return is_level and gap(a.box, b.box, X) > -low


def _lines_up(above: list[Cell], row: list[Cell]) -> bool:
    """Whether two or more of its cells lie under those above, and none lies under two."""
    overlaps = [[gap(a.box, b.box, X) < 0 for a in above] for b in row]
    counts = [*map(sum, overlaps), *map(sum, zip(*overlaps, strict=True))]
    is_close = gap(above[0].box, row[0].box, Y) < ROW_GAP * _height(row[0])
    return is_close and max(counts) == 1 and sum(map(sum, overlaps)) >= 2


def _table(grid: Grid) -> Area | None:
    spans: list[Box] = []
    for box in sorted(cell.box for row in grid for cell in row):
        spans.append(box_around([spans.pop(), box]) if spans and box[0] < spans[-1][2] else box)
    columns = [[[c for c in row if gap(c.box, span, X) < 0] for row in grid] for span in spans]
    columns = [column for column in columns if 2 * sum(map(bool, column)) >= len(grid)]
    cells = [[cell for entry in column for cell in entry] for column in columns]
    if not _is_table(cells, len(grid)):
        return None
    area = Area.around([cell for column in cells for cell in column])
    if is_right_to_left("".join(cell.text for cell in area.cells)):
        columns.reverse()
    texts = [[" ".join(cell.text for cell in entry) for entry in column] for column in columns]
    return replace(area, table=tuple(zip(*texts, strict=True)))


def _is_table(columns: list[list[Cell]], rows: int) -> bool:
    """Columns of prose line up too, and so do a list's markers and its items."""
    if len(columns) < 2 or (len(columns) == 2 and LIST_MARKER.match(f"{columns[0][0].text} ")):
        return False
    short = [median((c.box[2] - c.box[0]) / _height(c) for c in cs) < SHORT for cs in columns]
    if rows == 1:
        pairs = pairwise(column[0] for column in columns)
        is_close = all(gap(a.box, b.box, X) < CELL_GAP * _height(a) for a, b in pairs)
        return len(columns) > 2 and all(short) and is_close
    has_numbers = any(all(any(map(str.isdigit, c.text)) for c in cs[1:]) for cs in columns)
    is_prose = any(sum(c.text[0].islower() for c in cs[1:]) > WRAPPED * rows for cs in columns)
    return any(short) and (has_numbers or (not is_prose and max(rows, len(columns)) > 2))
