"""Reads the buildings of an OpenStreetMap file, in degrees of longitude and latitude."""

from pathlib import Path
from xml.parsers import expat

import msgspec

from colossumo_ros.sensing.walls import Point
from colossumo_ros.system.cache import cached
from colossumo_ros.system.hashing import sha256_of
from colossumo_ros.system.whole_files import write_whole
from colossumo_ros.traffic.sumo.networks import open_unpacked

Ring = tuple[bool, list[Point]]  # whether it is a courtyard, and its corners
OPEN_SIDED = ("no", "roof", "carport", "bridge")  # values of `building` that mean no walls
_ROLES = (None, "", "outer", "inner")


def osm_buildings(file: Path) -> list[list[Ring]]:
    """Returns each building's rings, through the cache, since a city takes seconds to read."""
    kept = cached(f"{sha256_of(file)[:32]}-buildings2.json")
    if not kept.exists():
        write_whole(kept, msgspec.json.encode(_Map(file).buildings()))
    return msgspec.json.decode(kept.read_bytes(), type=list[list[Ring]])


class _Element:
    def __init__(self) -> None:
        self.tags: dict[str, str] = {}
        self.nodes: list[str | Point] = []  # ids, or places where the way itself gives them
        self.members: list[tuple[str, bool]] = []  # ways, and whether each is an inner one

    @property
    def has_walls(self) -> bool:
        tags = self.tags
        below = tags.get("location") == "underground" or tags.get("layer", "").startswith("-")
        return tags.get("building", "no") not in OPEN_SIDED and not below


class _Map:
    def __init__(self, file: Path) -> None:
        self._nodes: dict[str, Point] = {}
        self._ways: dict[str, _Element] = {}
        self._relations: dict[str, _Element] = {}
        self._member_lines: dict[str, list[str | Point]] = {}  # ways spelt out in a relation
        self._open = _Element()
        self._line = self._open.nodes  # which the next <nd> adds to
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        with open_unpacked(file) as stream:
            parser.ParseFile(stream)

    def buildings(self) -> list[list[Ring]]:
        relations = [each for each in self._relations.values() if each.has_walls]
        parts = {way for relation in relations for way, inner in relation.members if not inner}
        members = [relation.members for relation in relations]
        members += [
            [(n, False)] for n, way in self._ways.items() if way.has_walls and n not in parts
        ]
        found = [self._rings(ways, False) + self._rings(ways, True) for ways in members]
        return [rings for rings in found if rings and not rings[0][0]]

    def _start(self, tag: str, values: dict[str, str]) -> None:
        if tag in ("node", "way", "relation"):
            self._open = _Element()
            self._line = self._open.nodes
            # An editor keeps what its user has deleted in the file.
            if values.get("action") == "delete" or values.get("visible") == "false":
                return
            if tag != "node":
                (self._ways if tag == "way" else self._relations)[values["id"]] = self._open
            elif "lon" in values:
                self._nodes[values["id"]] = float(values["lon"]), float(values["lat"])
        elif tag == "tag":
            self._open.tags[values["k"]] = values.get("v", "")
        elif tag == "nd" and "lon" in values:  # as Overpass writes them for `out geom`
            self._line.append((float(values["lon"]), float(values["lat"])))
        elif tag == "nd" and "ref" in values:
            self._line.append(values["ref"])
        elif tag == "member":
            self._line = []
            if values.get("type") == "way" and values.get("role") in _ROLES:
                self._open.members.append((values["ref"], values.get("role") == "inner"))
                self._member_lines[values["ref"]] = self._line

    def _corners(self, way: str) -> list[str | Point]:
        """Returns a way's places, with the id of each node that the file does not have."""
        nodes = self._ways[way].nodes if way in self._ways else self._member_lines.get(way, [])
        return [self._nodes.get(node, node) if isinstance(node, str) else node for node in nodes]

    def _rings(self, members: list[tuple[str, bool]], inner: bool) -> list[Ring]:
        """Joins ways end to end. A ring that the map's border cuts keeps the corners inside it."""
        ways = [self._corners(way) for way, role in members if role == inner]
        ways, rings = [way for way in ways if way], []
        while ways:
            ring = ways.pop(0)
            while ring[0] != ring[-1] and (
                onward := next((way for way in ways if ring[-1] in (way[0], way[-1])), None)
            ):
                ways.remove(onward)
                ring = ring + (onward if onward[0] == ring[-1] else onward[::-1])[1:]
            if len(corners := [node for node in ring if not isinstance(node, str)]) > 2:
                rings.append((inner, corners))
        return rings
