"""Converts the network's x and y to a projected system, and to longitude and latitude."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.core.settings import Place
from colossumo_ros.traffic.sumo.networks import open_unpacked

Columns = tuple[list[float], list[float]]


class Projection:
    def __init__(self, definition: str, offset: tuple[float, float] = (0.0, 0.0)) -> None:
        import pyproj

        try:
            self._system = system = pyproj.CRS(definition)
            # Without always_xy, EPSG:4326 gives the latitude first.
            self._transformer = pyproj.Transformer.from_crs(system, "EPSG:4326", always_xy=True)
        except pyproj.exceptions.ProjError as error:
            raise InputError(f"cannot use the network's projection: {error}") from None
        self._definition, self._offset = definition, offset

    @cached_property
    def crs(self) -> str:
        """A code such as EPSG:32632, or else a PROJ string. The search for a code is slow."""
        # PROJ's best match may have another datum, 100 m away, or give the northing first.
        code = self._system.to_epsg()
        return f"EPSG:{code}" if code and self._system.equals(code) else self._definition

    def projected(self, xs: Sequence[float], ys: Sequence[float]) -> Columns:
        """Returns metres east and north in `crs`."""
        east, north = self._offset
        return [x - east for x in xs], [y - north for y in ys]

    def lon_lat(self, xs: Sequence[float], ys: Sequence[float]) -> Columns:
        """Returns degrees on WGS 84."""
        lons, lats = self._transformer.transform(*self.projected(xs, ys))
        if math.inf in lons:  # how pyproj reports a failure
            raise RunError(f"a vehicle is outside the network's projection, {self.crs}")
        return lons, lats

    def point(self, place: Place) -> tuple[float, float]:
        """Returns the network's x and y of a {lon, lat} place."""
        x, y = self._transformer.transform(place.lon, place.lat, direction="INVERSE")
        return x + self._offset[0], y + self._offset[1]

    def points(self, places: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
        """Returns the network's x and y for each pair of lon and lat."""
        if not places:
            return []
        lons, lats = zip(*places, strict=True)
        xs, ys = self._transformer.transform(lons, lats, direction="INVERSE")
        return [(x + self._offset[0], y + self._offset[1]) for x, y in zip(xs, ys, strict=True)]


def projection_around(origin: Place) -> Projection:
    """Makes a projection for a network that has none, and whose point (0, 0) is at `origin`."""
    return Projection(f"+proj=aeqd +lat_0={origin.lat} +lon_0={origin.lon} +datum=WGS84")


def projection_of(network: Path, origin: Place | None) -> Projection | None:
    """Returns the network's own projection, or one around `sumo.origin`, or else None."""
    location = _location(network)
    definition = location.get("projParameter", "!")
    # SUMO's marks for no projection, and for a rough one that PROJ does not know.
    if definition not in ("!", "-"):
        if origin:
            raise InputError("sumo.origin is for a network with no projection; this one has one")
        east, north = location.get("netOffset", "0,0").split(",")[:2]
        return Projection(definition, (float(east), float(north)))
    return projection_around(origin) if origin else None


def _location(network: Path) -> dict[str, str]:
    with open_unpacked(network) as stream:
        for _, element in ElementTree.iterparse(stream, ["start"]):
            if element.tag in ("location", "edge"):  # the location comes first, or not at all
                return dict(element.attrib)
    return {}
