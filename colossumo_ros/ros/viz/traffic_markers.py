"""Draws what moves: cars, their labels, roadside stations and radio links."""

import heapq
import math
from collections.abc import Iterable
from typing import Any

from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker

from colossumo_ros.core.packets import Link
from colossumo_ros.core.state import Fleet
from colossumo_ros.ros.frames import place
from colossumo_ros.ros.viz.markers import WHITE, Slots, colour, marker, with_points
from colossumo_ros.simulation.engine import Engine

# Okabe and Ito's colours, which people with colour blindness can tell apart.
_PLATOONS = [colour(c) for c in (0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0x56B4E9, 0xD55E00)]
_EQUIPPED, _UNEQUIPPED, _STATION = colour(0xE8E8E8), colour(0x8A8D91), colour(0xF0E442)
_CONTROLLERS = {
    "driver": WHITE,
    "acc": colour(0xFFD600),
    "path": colour(0x00E676),
    "ploeg": colour(0x00E5FF),
    "flatbed": colour(0xE040FB),
}
_OTHER_CONTROLLER = colour(0xFF6D00)
_DELIVERED, _LOST = colour(0x2ECC40), colour(0xFF3B30)

_CAR_HEIGHT, _MAST_HEIGHT = 1.5, 6.0  # m
_MOST_LABELS, _MOST_LINKS = 48, 200  # the nearest; more cannot be read, and slow rviz down
_LINK_SECONDS = 0.25
_ARC = [(share / 4, math.sin(math.pi * share / 4)) for share in (0, 1, 1, 2, 2, 3, 3, 4)]


class TrafficMarkers:
    def __init__(self, simulation: Engine) -> None:
        self._simulation = simulation
        self._vehicles = simulation.view
        platoons = simulation.view.platoons
        self._leaders = {car: platoon.cars[0] for platoon in platoons for car in platoon.cars}
        self._paints = {p.cars[0]: _PLATOONS[n % len(_PLATOONS)] for n, p in enumerate(platoons)}
        self._links: dict[tuple[str, str], tuple[float, bool]] = {}  # when, and whether delivered
        self._cars = Slots(_car)
        self._labels = Slots(_label)
        self._stations = [
            _station(number, *point)
            for number, point in enumerate(self._vehicles.stations.values())
        ]
        self._lamps = marker("controllers", 0, Marker.SPHERE_LIST, (0.9, 0.9, 0.9))
        self._delivered = marker("delivered", 0, Marker.LINE_LIST, (0.08, 0.0, 0.0), _DELIVERED)
        self._lost = marker("lost", 0, Marker.LINE_LIST, (0.16, 0.0, 0.0), _LOST)

    def note(self, links: Iterable[Link]) -> None:
        time = self._simulation.time
        for link in links:
            self._links[link.packet.sender, link.receiver] = time, link.received is not None

    def draw(self, fleet: Fleet, focus: int | None) -> list[Any]:
        """Labels and links are drawn around the vehicle in the row `focus`."""
        # The middle of each, where the fleet has its front.
        middles = [
            complex(x - length / 2 * math.cos(yaw), y - length / 2 * math.sin(yaw))
            for x, y, yaw, length in zip(fleet.x, fleet.y, fleet.yaw, fleet.length, strict=True)
        ]
        centre = 0 if focus is None else middles[focus]
        near = heapq.nsmallest(
            _MOST_LABELS, range(len(middles)), key=lambda row: abs(middles[row] - centre)
        )
        self._draw_cars(fleet, middles)
        self._draw_labels(fleet, middles, near)
        self._draw_links({fleet.id[row]: (middles[row], _height(fleet, row)) for row in near})
        lists = [self._lamps, self._delivered, self._lost]
        return [*self._cars.markers, *self._labels.markers, *self._stations, *lists]

    def _draw_cars(self, fleet: Fleet, middles: list[complex]) -> None:
        cars = self._vehicles.cars
        rows = [row for row, vehicle in enumerate(fleet.id) if vehicle in cars]
        lamps, lights = [], []
        for row, box in zip(rows, self._cars.take(len(rows)), strict=True):
            vehicle, middle, pose = fleet.id[row], middles[row], box.pose
            place(pose.position, pose.orientation, middle.real, middle.imag, fleet.yaw[row])
            box.scale.x, box.scale.y = fleet.length[row], fleet.width[row]
            box.color = self._paint(vehicle)
            if cars[vehicle].plexe:
                lamps.append(Point(x=middle.real, y=middle.imag, z=_CAR_HEIGHT))
                lights.append(_CONTROLLERS.get(cars[vehicle].controller, _OTHER_CONTROLLER))
        with_points(self._lamps, lamps).colors = lights

    def _paint(self, vehicle: str) -> Any:
        """A platoon's colour is its leader's, and a car's own view says who that is."""
        members = self._simulation.log.summary.formations.get(vehicle)
        leader = members[0] if members else self._leaders.get(vehicle)
        if leader is None:
            return _EQUIPPED if vehicle in self._simulation.view.radios else _UNEQUIPPED
        if leader not in self._paints:
            self._paints[leader] = _PLATOONS[len(self._paints) % len(_PLATOONS)]
        return self._paints[leader]

    def _draw_labels(self, fleet: Fleet, middles: list[complex], rows: list[int]) -> None:
        for row, label in zip(rows, self._labels.take(len(rows)), strict=True):
            position = label.pose.position
            position.x, position.y = middles[row].real, middles[row].imag
            position.z = _height(fleet, row) + 2.2
            label.text = self._text(fleet.id[row], fleet.speed[row])

    def _text(self, vehicle: str, speed: float) -> str:
        # rviz2 draws a space very wide, and its font has little more than ASCII.
        lines = [vehicle.encode("ascii", "replace").decode()]
        if car := self._vehicles.cars.get(vehicle):
            lines[0] += f":{car.controller}" * car.plexe
            lines.append(f"{speed:.1f}m/s")
            if ahead := self._vehicles.ahead(vehicle):
                lines.append(f"{ahead[1]:.1f}m")
        return "\n".join(lines)

    def _draw_links(self, aerials: dict[str, tuple[complex, float]]) -> None:
        since = self._simulation.time - _LINK_SECONDS
        self._links = {ends: link for ends, link in self._links.items() if link[0] >= since}
        shown = [ends for ends in self._links if ends[0] in aerials and ends[1] in aerials]
        arcs: dict[bool, list[Any]] = {True: [], False: []}
        for sender, receiver in shown[:_MOST_LINKS]:
            arcs[self._links[sender, receiver][1]] += _arc(*aerials[sender], *aerials[receiver])
        with_points(self._delivered, arcs[True])
        with_points(self._lost, arcs[False])


def _height(fleet: Fleet, row: int) -> float:
    return _CAR_HEIGHT if fleet.length[row] else _MAST_HEIGHT


def _arc(start: complex, start_z: float, end: complex, end_z: float) -> list[Any]:
    """It bows to its left, so that links along one lane, and the two ways of one, stay apart."""
    along = end - start
    bow = along * 1j * min(0.12, 12 / (abs(along) or 1))
    spots = [(start + along * share + bow * rise, share) for share, rise in _ARC]
    return [Point(x=p.real, y=p.imag, z=start_z + (end_z - start_z) * share) for p, share in spots]


def _car(number: int) -> Any:
    box = marker("cars", number, Marker.CUBE, (1.0, 1.0, _CAR_HEIGHT))
    box.pose.position.z = _CAR_HEIGHT / 2
    return box


def _label(number: int) -> Any:
    return marker("labels", number, Marker.TEXT_VIEW_FACING, (0.0, 0.0, 0.9))


def _station(number: int, x: float, y: float) -> Any:
    mast = marker("stations", number, Marker.CYLINDER, (0.6, 0.6, _MAST_HEIGHT), _STATION)
    place(mast.pose.position, mast.pose.orientation, x, y, 0.0)
    mast.pose.position.z = _MAST_HEIGHT / 2
    return mast
