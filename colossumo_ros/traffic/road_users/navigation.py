"""Works out the rest of a vehicle's route, and the next traffic light on it."""

from typing import NamedTuple

from colossumo_ros.core.signals import SIGHT, Light, color_of
from colossumo_ros.core.state import State
from colossumo_ros.traffic.network.lanes import HORIZON
from colossumo_ros.traffic.sumo.session import Session


class _Leg(NamedTuple):
    """All that holds while a vehicle keeps its lane and its route."""

    key: tuple[str, int, str]
    route: tuple[str, ...]
    light: tuple[str, int, float] | None  # the signal, the link, and the odometer at its line


_UNKNOWN = _Leg(("", -1, ""), (), None)


class Navigation:
    def __init__(self, session: Session, legs: dict[str, _Leg]) -> None:
        self._vehicle, lights = session.sumo.vehicle, session.sumo.trafficlight
        self._letters = lights.getRedYellowGreenState
        self._has_lights = bool(lights.getIDList())
        self._legs = legs

    def read(self, name: str, state: State) -> tuple[tuple[str, ...], Light | None]:
        # SUMO gives every new route a new id, whoever chose it.
        key = state.edge, state.lane, self._vehicle.getRouteID(name)
        known_for, route, light = self._legs.get(name, _UNKNOWN)
        if known_for != key or (light and light[2] < state.distance - 1):
            route, light = self._route(name), self._light(name, state)
            self._legs[name] = _Leg(key, route, light)
        if light is None or light[2] - state.distance > HORIZON:
            return route, None
        signal, link, line = light
        # Without rounding, its last digits would depend on when the leg was first read.
        distance = round((line - state.distance) * 1000) / 1000 if line > state.distance else 0.0
        color = color_of(self._letters(signal)[link]) if distance <= SIGHT else None
        return route, Light(signal, link, distance, color)

    def _route(self, name: str) -> tuple[str, ...]:
        """Returns the edges yet to drive, or one lap of a loop that is laid out for the run."""
        rest = self._vehicle.getRoute(name)[self._vehicle.getRouteIndex(name) :]
        lap = rest.index(rest[0], 1) if rest.count(rest[0]) > 1 else 0
        return tuple(rest[:lap] if lap and rest[lap:] == rest[:-lap] else rest)

    def _light(self, name: str, state: State) -> tuple[str, int, float] | None:
        if not (self._has_lights and (lights := self._vehicle.getNextTLS(name))):
            return None
        signal, link, distance, _ = lights[0]
        return signal, link, state.distance + distance
