"""Says where on Earth the network is, in a form that needs no projection library."""

from msgspec import Struct

GRID = (-2, -1, 0, 1, 2)


class Georeference(Struct, frozen=True, omit_defaults=True):
    """The network's projection, sampled on a square of `GRID` by `GRID` points, row by row.

    With no samples, the network's point (0, 0) is at 0° N 0° E.
    """

    x: float = 0.0  # of the centre
    y: float = 0.0
    spacing: float = 1.0  # m between two samples
    samples: tuple[tuple[float, float], ...] = ()  # lon and lat
    problem: str = ""  # why the network's projection cannot be used
