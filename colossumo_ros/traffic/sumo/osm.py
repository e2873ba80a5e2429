"""Prepares an OpenStreetMap file for netconvert, and adds what netconvert leaves out."""

import io
import re
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.parsers import expat

_ORDER = {"node": 1, "way": 2, "relation": 3}
_LEFT_OUT = -1
_METRES = re.compile(r"-?\d+(\.\d*)?( ?m)?")
_HEAVY_GOODS = {"truck", "trailer"}  # SUMO's classes


class Map(NamedTuple):
    """A map as netconvert can read it, with the flags for that."""

    content: bytes
    flags: tuple[str, ...] = ()
    closed_to_trucks: frozenset[str] = frozenset()  # the ids of ways


def prepared(osm: bytes) -> Map:
    nodes, with_height, crossings, roads, closed = set(), set(), set(), [], set()
    for _, element in ElementTree.iterparse(io.BytesIO(osm)):
        if element.tag in _ORDER:
            tags = {tag.get("k"): tag.get("v", "") for tag in element.iter("tag")}
            if element.tag == "node":
                nodes.add(name := element.get("id", ""))
                if _METRES.fullmatch(tags.get("ele", "")):
                    with_height.add(name)
                if "crossing" in tags.get("highway", ""):
                    crossings.add(name)
            elif "highway" in tags and element.get("action") != "delete":
                roads.append({node.get("ref", "") for node in element.iter("nd")})
                if tags.get("hgv") == "no":
                    closed.add(element.get("id", ""))
            element.clear()
    on_roads = {node for road in roads if len(present := road & nodes) > 1 for node in present}
    flags = ["--osm.sidewalks", "--osm.crossings", "--crossings.guess"]
    # netconvert puts a node with no height at sea level, and any map may have a few with one.
    if len(lacking := on_roads - with_height) < len(on_roads) / 2:
        if lacking:
            raise ValueError(
                f"most nodes of its roads have a height, but not node {min(lacking)} "
                f"({len(lacking)} in all); give each the tag `ele` in metres, such as 512.3"
            )
        flags.append("--osm.elevation")
    # netconvert crashes on a crossing that is on no road, as in a map that was cut or filtered.
    return Map(_nodes_first(osm, leave_out=crossings - on_roads), tuple(flags), frozenset(closed))


def ban_trucks(network: Path, ways: Container[str]) -> None:
    """Closes the lanes of these ways to trucks. netconvert names an edge after its way."""
    tree = ElementTree.parse(network)
    for edge in tree.iterfind("edge"):
        way = edge.get("id", "").partition("#")[0]
        if way not in ways and way.removeprefix("-") not in ways:
            continue
        for lane in edge.iterfind("lane"):
            if allowed := lane.get("allow"):
                lane.set("allow", " ".join(sorted({*allowed.split()} - _HEAVY_GOODS)))
            else:
                banned = {*lane.get("disallow", "").split()} | _HEAVY_GOODS
                lane.set("disallow", " ".join(sorted(banned)))
    tree.write(network, encoding="utf-8")


def _nodes_first(osm: bytes, leave_out: Container[str]) -> bytes:
    """Sorts a map into nodes, ways and relations. netconvert misses what is in another order."""
    parser = expat.ParserCreate()
    cuts = [(0, 0)]  # each piece's place in the order, and its first byte

    def start(tag: str, attributes: dict[str, str]) -> None:
        unwanted = tag == "node" and attributes.get("id", "") in leave_out
        if tag in _ORDER and (place := _LEFT_OUT if unwanted else _ORDER[tag]) != cuts[-1][0]:
            cuts.append((place, parser.CurrentByteIndex))

    def end(tag: str) -> None:
        if tag == "osm":
            cuts.append((len(_ORDER) + 1, parser.CurrentByteIndex))

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.ParseFile(io.BytesIO(osm))
    pieces = sorted(zip(cuts, [first for _, first in cuts[1:]] + [len(osm)], strict=True))
    return b"".join(osm[first:last] for (place, first), last in pieces if place != _LEFT_OUT)
