"""Finds points on a lane's centre line. A point is the complex number x + iy."""

import bisect
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import NamedTuple

from colossumo_ros.traffic.sumo.api import Point


class CentreLine(NamedTuple):
    corners: list[complex]
    positions: list[float]  # of each corner, in metres along the lane

    def piece_at(self, position: float) -> int:
        """Returns the index of the corner that ends the straight piece at this position."""
        return min(max(bisect.bisect(self.positions, position), 1), len(self.corners) - 1)

    def point(self, position: float, aside: float = 0.0) -> complex:
        """Returns the point `aside` metres left of the line, which goes on straight at its ends."""
        end = self.piece_at(position)
        chord, start = self.corners[end] - self.corners[end - 1], self.positions[end - 1]
        share = (position - start) / (self.positions[end] - start)
        return self.corners[end - 1] + chord * (share + 1j * aside / abs(chord))


def centre_line(shape: Iterable[Point], length: float) -> CentreLine | None:
    """Makes a lane's line, or returns None if its shape is a single point."""
    corners = list(dict.fromkeys(complex(*point) for point in shape))
    if len(corners) < 2:
        return None
    along = list(accumulate((abs(b - a) for a, b in pairwise(corners)), initial=0.0))
    # SUMO counts positions by a lane's length, which need not be the length of its shape.
    scale = length / along[-1]
    return CentreLine(corners, [metres * scale for metres in along])
