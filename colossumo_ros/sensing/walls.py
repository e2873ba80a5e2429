"""The walls of buildings, in two dimensions, and which of them stand in the way."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product

Point = tuple[float, float]
Wall = tuple[float, float, float, float]  # from x0, y0 to x1, y1, with the building on its left
# A building's outline, counter-clockwise, and then any courtyards, clockwise. None is closed.
Footprint = list[list[Point]]

_CELL = 50.0  # m
_LONG = 400.0  # m; a longer wall would fill too many cells, so every search tries it


class Walls:
    """`numbers` holds one wall after another, as the step exchange carries them."""

    def __init__(self, numbers: Sequence[float] = ()) -> None:
        self.numbers = numbers

    @classmethod
    def of(cls, footprints: Iterable[Footprint]) -> "Walls":
        return cls([n for footprint in footprints for wall in walls_of(footprint) for n in wall])

    def __bool__(self) -> bool:
        return len(self.numbers) > 0

    def near(self, x: float, y: float, radius: float) -> list[Wall]:
        """Returns every wall within `radius`, and some beyond it."""
        if not self:
            return []
        grid, long = self._grid
        columns, rows = _spanned(x - radius, x + radius), _spanned(y - radius, y + radius)
        if len(columns) * len(rows) > len(grid):
            cells = [cell for cell in grid if cell[0] in columns and cell[1] in rows]
        else:
            cells = list(product(columns, rows))
        return sorted({wall for cell in cells for wall in grid.get(cell, ())}.union(long))

    @cached_property
    def _grid(self) -> tuple[dict[tuple[int, int], list[Wall]], list[Wall]]:
        grid, long, numbers = defaultdict(list), [], iter(self.numbers)
        for x0, y0, x1, y1 in zip(numbers, numbers, numbers, numbers, strict=True):
            if math.hypot(x1 - x0, y1 - y0) > _LONG:
                long.append((x0, y0, x1, y1))
                continue
            for cell in product(_spanned(x0, x1), _spanned(y0, y1)):
                grid[cell].append((x0, y0, x1, y1))
        return dict(grid), long


NO_WALLS = Walls()


def walls_of(footprint: Footprint) -> list[Wall]:
    return [(*ring[i - 1], *end) for ring in footprint for i, end in enumerate(ring)]


def along(start: Point, end: Point, wall: Wall) -> float:
    """Where the line from `start` (0) through `end` (1) crosses the wall, or infinity."""
    (x, y), dx, dy = start, end[0] - start[0], end[1] - start[1]
    x0, y0, x1, y1 = wall
    first, second = dx * (y0 - y) - dy * (x0 - x), dx * (y1 - y) - dy * (x1 - x)
    # A corner that lies on the line counts as on its right, so that its two walls are one crossing.
    if (first > 0) == (second > 0):
        return math.inf
    return ((x0 - x) * (y1 - y0) - (y0 - y) * (x1 - x0)) / (second - first)


def _spanned(first: float, second: float) -> range:
    return range(int(min(first, second) // _CELL), int(max(first, second) // _CELL) + 1)
