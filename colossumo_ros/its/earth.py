"""Converts between the network's x and y and places on Earth, with no projection library."""

import cmath
import math
from collections.abc import Sequence
from functools import lru_cache

from colossumo_ros.core.georeference import Georeference

_RADIUS, _ECCENTRICITY_SQUARED = 6_378_137.0, 0.00669437999014  # WGS 84
_TRUSTED = 40  # spacings from the centre. Further out, a polynomial is worse than a straight line.


def metres_per_degree(lat: float) -> tuple[float, float]:
    """Returns the metres in a degree of longitude, and in one of latitude."""
    lat = math.radians(lat)
    flatness = 1 - _ECCENTRICITY_SQUARED * math.sin(lat) ** 2
    normal = math.radians(_RADIUS) / math.sqrt(flatness)
    return normal * math.cos(lat), normal * (1 - _ECCENTRICITY_SQUARED) / flatness


def around_zero(degrees: float) -> float:
    return math.remainder(degrees, 360)


class Earth:
    """Interpolates the samples. A place is held as the complex number lon + i lat."""

    def __init__(self, reference: Georeference) -> None:
        if reference.problem:
            raise ValueError(f"ETSI messages need places on Earth, but {reference.problem}")
        self._x, self._y, self._spacing = reference.x, reference.y, reference.spacing
        self._rows: list[Sequence[complex]] = []
        east, north = metres_per_degree(0)
        self._centre, self._along_x, self._along_y = 0j, complex(1 / east), 1j / north
        if samples := reference.samples:
            middle = samples[12][0]
            places = [complex(middle + around_zero(lon - middle), lat) for lon, lat in samples]
            rows = [_quartic(*places[start : start + 5]) for start in range(0, 25, 5)]
            self._rows = terms = [_quartic(*column) for column in zip(*rows, strict=True)]
            self._centre, self._along_x, self._along_y = terms[4][4], terms[3][4], terms[4][3]

    def lon_lat(self, x: float, y: float) -> tuple[float, float]:
        place = self._place((x - self._x) / self._spacing, (y - self._y) / self._spacing)
        return around_zero(place.real), place.imag

    def point(self, lon: float, lat: float) -> tuple[float, float]:
        """Returns a place's x and y, which are only rough far outside the network."""
        goal = complex(self._centre.real + around_zero(lon - self._centre.real), lat)
        point = self._undo(goal - self._centre)
        if self._rows and abs(point) < _TRUSTED:
            for _ in range(12):
                point += (change := self._undo(goal - self._place(point.real, point.imag)))
                if abs(change) * self._spacing < 1e-3:
                    break
        return self._x + point.real * self._spacing, self._y + point.imag * self._spacing

    def heading(self, x: float, y: float, yaw: float) -> float:
        """Returns degrees clockwise from true north, to which the y axis need not point."""
        return (90 - math.degrees(yaw + self._convergence(x, y))) % 360

    def yaw(self, x: float, y: float, heading: float) -> float:
        return math.remainder(math.radians(90 - heading) - self._convergence(x, y), math.tau)

    def _convergence(self, x: float, y: float) -> float:
        """Returns the angle from true east to the x axis. Road maps' projections keep angles."""
        if not self._rows:
            return 0.0
        u, v = (x - self._x) / self._spacing, (y - self._y) / self._spacing
        here = self._place(u, v)
        way, (east, north) = self._place(u + 1e-3, v) - here, metres_per_degree(here.imag)
        return cmath.phase(complex(way.real * east, way.imag * north))

    def _place(self, u: float, v: float) -> complex:
        if not self._rows or abs(u) + abs(v) > 2 * _TRUSTED:
            return self._centre + self._along_x * u + self._along_y * v
        place = 0j
        for a, b, c, d, e in self._rows:
            place = place * u + (((a * v + b) * v + c) * v + d) * v + e
        return place

    def _undo(self, way: complex) -> complex:
        """Converts a change of lon and lat to a step on the grid, by the scale at the centre."""
        a, b = self._along_x, self._along_y
        u, v = (way.conjugate() * b).imag, (a.conjugate() * way).imag
        return complex(u, v) / (a.conjugate() * b).imag


earth_of = lru_cache(maxsize=4)(Earth)


def _quartic(a: complex, b: complex, c: complex, d: complex, e: complex) -> Sequence[complex]:
    """Fits a polynomial to these values on `GRID`, and returns its highest power first."""
    a, b, d, e = a - c, b - c, d - c, e - c
    return (
        (a - 4 * b - 4 * d + e) / 24,
        (2 * b - a - 2 * d + e) / 12,
        (16 * b - a + 16 * d - e) / 24,
        (a - 8 * b + 8 * d - e) / 12,
        c,
    )
