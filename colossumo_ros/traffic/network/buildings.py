"""Finds a scenario's buildings: in an OpenStreetMap file, a polygon file or the config."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from xml.etree import ElementTree

from colossumo_ros.core.errors import InputError, naming
from colossumo_ros.sensing.walls import Footprint, Point, Walls, along, walls_of
from colossumo_ros.traffic.network.osm_buildings import OPEN_SIDED, Ring, osm_buildings
from colossumo_ros.traffic.network.projection import projection_of
from colossumo_ros.traffic.sumo.installation import existing
from colossumo_ros.traffic.sumo.networks import UNREADABLE, open_unpacked, root_element
from colossumo_ros.traffic.sumo.options import TRUE
from colossumo_ros.traffic.sumo.session import Session

_NEAR = 2000.0  # m from the roads, beyond which a building is left out


class Buildings:
    """Loads the footprints. `source` is a file, False for none, or True for the map's own."""

    def __init__(self, session: Session, source: str | bool) -> None:
        self._session = session
        with naming("buildings"):
            if isinstance(source, str):
                found = self._named(source)
            else:
                found = self._own() if source else []
        shapes = [[_oriented(*ring) for ring in rings] for rings in found]
        self.footprints: list[Footprint] = [
            [ring for ring in rings if ring] for rings in shapes if self._is_near(rings[0])
        ]
        if isinstance(source, str) and not self.footprints:
            raise InputError(
                f"buildings: none of those in {source} is near the roads; "
                "give polyconvert the network with --net-file, so that the two share coordinates"
            )
        self.walls = Walls.of(self.footprints)

    def warnings(self, stations: Mapping[str, Point]) -> Iterator[str]:
        for name, point in stations.items():
            if any(_covers(footprint, point) for footprint in self.footprints):
                yield f"roadside.{name} is inside a building, whose walls block its sensor"

    def _own(self) -> list[list[Ring]]:
        """Returns the config's polygons or else the map's buildings, as they may be the same."""
        polygon, source = self._session.sumo.polygon, self._session.inputs.source
        names = [name for name in polygon.getIDList() if _is_building(polygon.getType(name))]
        if names or not source or root_element(source) != "osm":
            return [[(False, list(polygon.getShape(name)))] for name in names]
        return self._in_file(source)

    def _named(self, name: str) -> list[list[Ring]]:
        if found := self._in_file(existing(name)):
            return found
        raise InputError(
            f"{name} has none: no way with the tag `building`, and no <poly> whose type is "
            "`building` or left out"
        )

    def _in_file(self, file: Path) -> list[list[Ring]]:
        try:
            if root_element(file) == "osm":
                return self._projected(osm_buildings(file))
            with open_unpacked(file) as stream:
                polygons = list(ElementTree.parse(stream).iter("poly"))
            plain: list[list[Ring]] = []
            in_degrees: list[list[Ring]] = []
            for each in polygons:
                if _is_building(each.get("type") or "building"):
                    found = in_degrees if each.get("geo", "").lower() in TRUE else plain
                    found.append([(False, _corners(each))])
            return plain + self._projected(in_degrees)
        except KeyError as error:
            raise InputError(f"cannot read {file}: an element has no {error}") from None
        except UNREADABLE as error:
            raise InputError(
                f"cannot read {file} as SUMO's polygons or OpenStreetMap's XML: {error}"
            ) from None

    def _projected(self, buildings: list[list[Ring]]) -> list[list[Ring]]:
        if not buildings:
            return []
        projection = projection_of(self._session.inputs.network_file, self._session.origin)
        if not projection:
            raise InputError(
                "they are in degrees, and the network has no projection; set sumo.origin"
            )
        return [[(inner, projection.points(ring)) for inner, ring in rings] for rings in buildings]

    def _is_near(self, ring: list[Point]) -> bool:
        (west, south), (east, north) = self._session.sumo.simulation.getNetBoundary()
        return bool(ring) and all(
            west - _NEAR < x < east + _NEAR and south - _NEAR < y < north + _NEAR for x, y in ring
        )


def _is_building(kind: str) -> bool:
    """Recognises polyconvert's types: `building`, or one such as `building.school`."""
    key, _, value = kind.lower().partition(".")
    return key == "building" and value not in OPEN_SIDED


def _corners(polygon: ElementTree.Element) -> list[Point]:
    try:
        pairs = [text.split(",")[:2] for text in polygon.attrib["shape"].split()]
        return [(float(x), float(y)) for x, y in pairs]
    except ValueError:
        raise ValueError(f"the shape of '{polygon.get('id')}' is not x,y x,y ...") from None


def _oriented(inner: bool, corners: list[Point]) -> list[Point]:
    """Rounds a ring to cm, and turns it to have the building on its left. A line gives []."""
    ring = [(round(x, 2), round(y, 2)) for x, y in corners]
    ring = [point for point, after in zip(ring, ring[1:] + ring[:1], strict=True) if point != after]
    area = sum((ring[i - 1][0] - x) * (ring[i - 1][1] + y) for i, (x, y) in enumerate(ring))
    if len(ring) < 3:
        return []
    return ring if (area < 0) == inner else ring[::-1]


def _covers(footprint: Footprint, point: Point) -> bool:
    """Says whether a point is inside: a ray from it then crosses an odd number of walls."""
    east = point[0] + 1, point[1]
    crossed = [wall for wall in walls_of(footprint) if 0 < along(point, east, wall) < math.inf]
    return len(crossed) % 2 == 1
