"""Reads the buildings of an OpenStreetMap file, in degrees of longitude and latitude."""

import tempfile
from pathlib import Path
from xml.parsers import expat

import msgspec

from colossumo_ros.core.hashing import sha256_of
from colossumo_ros.core.walls import Point
from colossumo_ros.traffic.networks import cache_folder, open_unpacked

Ring = tuple[bool, list[Point]]  # whether it is a courtyard, and its corners
OPEN_SIDED = ("no", "roof", "carport", "bridge")  # values of `building` that mean no walls
_ROLES = (None, "", "outer", "inner")


def osm_buildings(file: Path) -> list[list[Ring]]:
    """Returns each building's rings, through the cache, since a city takes seconds to read."""
    kept = cache_folder() / f"{sha256_of(file)[:32]}-buildings1.json"
    if not kept.exists():
        with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
            made = Path(scratch, kept.name)
            made.write_bytes(msgspec.json.encode(_Map(file).buildings()))
            made.replace(kept)
    return msgspec.json.decode(kept.read_bytes(), type=list[list[Ring]])


class _Element:
    def __init__(self) -> None:
        self.tags: dict[str, str] = {}
        self.nodes: list[str] = []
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
        self._open = _Element()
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
            # An editor keeps what its user has deleted in the file.
            if values.get("action") == "delete" or values.get("visible") == "false":
                return
            if tag != "node":
                (self._ways if tag == "way" else self._relations)[values["id"]] = self._open
            elif "lon" in values:
                self._nodes[values["id"]] = float(values["lon"]), float(values["lat"])
        elif tag == "tag":
            self._open.tags[values["k"]] = values.get("v", "")
        elif tag == "nd" and "ref" in values:
            self._open.nodes.append(values["ref"])
        elif tag == "member" and values.get("type") == "way" and values.get("role") in _ROLES:
            self._open.members.append((values["ref"], values.get("role") == "inner"))

    def _rings(self, members: list[tuple[str, bool]], inner: bool) -> list[Ring]:
        """Joins ways end to end. One that the map's edge has cut keeps the corners that it has."""
        ways = [self._ways[n].nodes for n, role in members if role == inner and n in self._ways]
        ways, rings = [way for way in ways if way], []
        while ways:
            ring = ways.pop(0)
            while ring[0] != ring[-1] and (
                onward := next((way for way in ways if ring[-1] in (way[0], way[-1])), None)
            ):
                ways.remove(onward)
                ring = ring + (onward if onward[0] == ring[-1] else onward[::-1])[1:]
            if len(corners := [self._nodes[node] for node in ring if node in self._nodes]) > 2:
                rings.append((inner, corners))
        return rings
