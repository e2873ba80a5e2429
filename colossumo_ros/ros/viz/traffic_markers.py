"""Draws what moves: cars, people, their labels, roadside stations and radio links."""

import heapq
import math
from collections.abc import Iterable
from typing import Any

from visualization_msgs.msg import Marker

from colossumo_ros.core.packets import DIRECT, Link
from colossumo_ros.core.state import Fleet
from colossumo_ros.ros.viz import palette
from colossumo_ros.ros.viz.camera import Camera, Pose
from colossumo_ros.ros.viz.car_markers import Body, CarMarkers
from colossumo_ros.ros.viz.jammer_markers import JammerMarkers
from colossumo_ros.ros.viz.labels import Label, Labels
from colossumo_ros.ros.viz.legend import Legend
from colossumo_ros.ros.viz.markers import WHITE, Xyz, as_points, marker, put, with_points
from colossumo_ros.ros.viz.people_markers import HEIGHT, PeopleMarkers
from colossumo_ros.sensing.sensor import kind_by_size
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.traffic.road_users.car import Car

_MAST_HEIGHT = 6.0  # m
_NEAREST, _MOST_LINKS = 48, 200  # more cannot be made out, and slow rviz down
_MOST_PLATOONS_NAMED = 4
_BRAKING, _AT_REST = -0.7, 0.1  # m/s^2, from which real brake lights come on; m/s
_LINK_SECONDS = 0.25
_ARC = [(share / 4, math.sin(math.pi * share / 4)) for share in (0, 1, 1, 2, 2, 3, 3, 4)]


class TrafficMarkers:
    def __init__(self, simulation: Engine, tf: bool) -> None:
        self._simulation = simulation
        self._view = view = simulation.view
        self._leaders = {car: platoon.cars[0] for platoon in view.platoons for car in platoon.cars}
        self._heights = {
            car: p.type_of(n).height for p in view.platoons for n, car in enumerate(p.cars)
        }
        self._paints: dict[str, Any] = {}
        for platoon in view.platoons:
            self._paint_of(platoon.cars[0])
        self._links: dict[tuple[str, str], tuple[float, bool]] = {}  # when, and whether delivered
        self._cars, self._labels, self._legend = CarMarkers(), Labels(), Legend(tf)
        self._people, self._jammers = PeopleMarkers(), JammerMarkers(simulation)
        self._stations = [_station(n, *point) for n, point in enumerate(view.stations.values())]
        lines = Marker.LINE_LIST
        self._delivered = marker("delivered", 0, lines, (0.06, 0.0, 0.0), palette.DELIVERED)
        self._lost = marker("lost", 0, lines, (0.1, 0.0, 0.0), palette.LOST)

    def note(self, links: Iterable[Link]) -> None:
        time = self._simulation.time
        for link in links:
            if link.packet.via == DIRECT:
                self._links[link.packet.sender, link.receiver] = time, link.received is not None

    def draw(self, fleet: Fleet, focus: Pose, title: str) -> list[Any]:
        """Draws the fleet, with details, labels and links around `focus`."""
        stations, centre = self._view.stations, complex(focus.x, focus.y)
        rows = {name: row for row, name in enumerate(fleet.id) if name not in stations}
        bodies = {name: self._body(fleet, row) for name, row in rows.items()}
        near = heapq.nsmallest(_NEAREST, bodies, key=lambda name: abs(bodies[name].front - centre))
        tops = {name: (x, y, _MAST_HEIGHT) for name, (x, y) in stations.items()}
        jammers, labels = self._jammers.draw(fleet.time)
        labels += [Label([name], top, 0.3) for name, top in tops.items()]
        any_radio = any(map(self._has_radio, near))
        others = []  # with no label, but not to be covered by one
        for name in near:
            body = bodies[name]
            middle = body.at(body.length / 2)
            tops[name] = middle.real, middle.imag, body.height
            if self._has_radio(name) or not any_radio:
                lines = self._lines(name, fleet.speed[rows[name]])
                labels.append(Label(lines, tops[name], body.length / 3))
            else:
                others.append(Label([], tops[name], body.length / 3))
        self._draw_links(tops)
        legend = self._legend.draw(title, self._entries(near))
        cars = {name: body for name, body in bodies.items() if _kind(body) == "vehicle"}
        return [
            *self._cars.draw(cars, set(near)),
            *self._people.draw([body for name, body in bodies.items() if name not in cars]),
            *self._labels.draw(labels + others, Camera(focus), self._legend.box),
            *legend,
            *self._stations,
            *jammers,
            self._delivered,
            self._lost,
        ]

    def _body(self, fleet: Fleet, row: int) -> Body:
        name, front = fleet.id[row], complex(fleet.x[row], fleet.y[row])
        plan = front, fleet.yaw[row], fleet.length[row], fleet.width[row]
        if name in self._view.pedestrians:
            return Body(*plan, HEIGHT, self._paint(name)[1])
        if not (car := self._view.cars.get(name)):  # it has yet to enter
            return Body(*plan, self._heights[name], self._paint(name)[1])
        slowing = self._view.last_seen(name).state.acceleration < _BRAKING
        braking = slowing or fleet.speed[row] < _AT_REST
        lamp = _lamp(car.control.controller) if car.control.plexe else None
        return Body(*plan, car.height, self._paint(name)[1], braking, lamp)

    def _paint(self, vehicle: str) -> tuple[str, Any]:
        """Returns a vehicle's legend entry and colour, by its own view of who leads it."""
        if vehicle in self._view.pedestrians:
            return "pedestrian", palette.PEDESTRIAN
        if (car := self._view.cars.get(vehicle)) and _kind(car) == "cyclist":
            return "cyclist", palette.CYCLIST
        members = self._simulation.log.summary.formations.get(vehicle)
        alone = members and len(members) == 1 and vehicle not in self._leaders
        if not alone and (leader := members[0] if members else self._leaders.get(vehicle)):
            return f"platoon of {leader}", self._paint_of(leader)
        if self._has_radio(vehicle):
            return "car with a radio", palette.EQUIPPED
        return "car with no radio", palette.UNEQUIPPED

    def _has_radio(self, vehicle: str) -> bool:
        user = self._view.cars.get(vehicle) or self._view.pedestrians.get(vehicle)
        return vehicle in self._leaders or bool(user and user.has_radio)

    def _paint_of(self, leader: str) -> Any:
        next_colour = palette.PLATOONS[len(self._paints) % len(palette.PLATOONS)]
        return self._paints.setdefault(leader, next_colour)

    def _lines(self, vehicle: str, speed: float) -> list[str]:
        lines = [f"{vehicle}  {speed:.1f} m/s"]
        car = self._view.cars.get(vehicle)
        if car and car.control.front and (ahead := self._view.ahead(vehicle)):
            lines.append(f"gap {ahead[1]:.1f} m")
        return lines

    def _entries(self, near: list[str]) -> list[tuple[str, Any]]:
        cars = [self._view.cars[name] for name in near if name in self._view.cars]
        paints = dict(map(self._paint, near))
        named = sorted([*paints][:_MOST_PLATOONS_NAMED], reverse=True)
        controllers = sorted({car.control.controller for car in cars if car.control.plexe})
        return [
            *((meaning, paints[meaning]) for meaning in named),
            *([("roadside station", palette.STATION)] if self._stations else []),
            *((f"roof lamp: {name}", _lamp(name)) for name in controllers),
            ("rear lights: braking", palette.BRAKE_LIGHT),
            ("arc: packet delivered", palette.DELIVERED),
            ("arc: packet lost", palette.LOST),
            *([("cellular: not drawn", WHITE)] if self._view.servers else []),
        ]

    def _draw_links(self, aerials: dict[str, Xyz]) -> None:
        since = self._simulation.time - _LINK_SECONDS
        self._links = {ends: link for ends, link in self._links.items() if link[0] >= since}
        shown = [ends for ends in self._links if ends[0] in aerials and ends[1] in aerials]
        delivered, lost = [], []
        for sender, receiver in shown[:_MOST_LINKS]:
            if self._links[sender, receiver][1]:
                delivered += _arc(aerials[sender], aerials[receiver])
            else:
                lost += _arc(aerials[sender], aerials[receiver])
        with_points(self._delivered, delivered)
        with_points(self._lost, lost)


def _kind(user: Body | Car) -> str:
    return kind_by_size(user.length, user.width)


def _lamp(controller: str) -> Any:
    return palette.CONTROLLERS.get(controller, palette.OTHER_CONTROLLER)


def _arc(sender: Xyz, receiver: Xyz) -> list[Any]:
    """Draws a link that bows sideways, so that links along one lane stay apart."""
    start, along = complex(*sender[:2]), complex(*receiver[:2]) - complex(*sender[:2])
    bow = along * 1j * min(0.12, 12 / (abs(along) or 1))
    spots = [(start + along * share + bow * rise, share) for share, rise in _ARC]
    climb = receiver[2] - sender[2]
    return as_points((p.real, p.imag, sender[2] + climb * share) for p, share in spots)


def _station(number: int, x: float, y: float) -> Any:
    mast = marker("stations", number, Marker.CYLINDER, (0.6, 0.6, _MAST_HEIGHT), palette.STATION)
    return put(mast, complex(x, y), _MAST_HEIGHT / 2, 0.0)
