"""Notices a platoon that has come apart."""

from collections import Counter

from colossumo_ros.core.events import (
    Event,
    ManeuverAborted,
    ManeuverCompleted,
    ManeuverStarted,
    Separation,
)
from colossumo_ros.core.spacing import DEFAULT_HEADWAY, STANDSTILL_GAP
from colossumo_ros.core.state import Snapshot
from colossumo_ros.monitors.monitor import Monitor, Scene, Survey
from colossumo_ros.traffic.road_users.car import Car

_LASTING = 4.0  # s. Shorter than cacc waits before it takes a lost car off the list.
_FAR = 50.0  # m beyond the gap that ACC, or else its controller, would keep


class Separations(Monitor):
    """A follower is `apart` if it was behind its front car, and has not been for 4 s."""

    def __init__(self, scene: Scene, wrecks: set[str]) -> None:
        super().__init__(scene)
        self._wrecks = wrecks
        self._in_line: dict[str, tuple[str, float]] = {}  # behind which car, and when last
        self._maneuvers: Counter[str] = Counter()  # that each car has begun, and not yet ended
        self.apart: set[str] = set()

    def hear(self, vehicle: str, event: Event) -> None:
        if isinstance(event, ManeuverStarted) and vehicle in self._cars:
            self._maneuvers[vehicle] += 1
        elif isinstance(event, ManeuverCompleted | ManeuverAborted):
            self._maneuvers -= Counter([vehicle])

    def on_survey(self, time: float, survey: Survey) -> None:
        vehicles = self._world.vehicles
        for name in self._in_line.keys() - vehicles.followers.keys():
            del self._in_line[name]  # if it joins the same car again, that is a new start
        for name, car in vehicles.followers.items():
            front, since = self._in_line.get(name, ("", time))
            if name not in survey or car.front not in self._cars or name in self._wrecks:
                continue
            if _is_in_line(car, survey[name]):
                self._in_line[name] = car.front, time
                self.apart.discard(name)
            elif front != car.front or name in self.apart:
                continue
            elif not self._maneuvers.keys().isdisjoint(car.members):
                self._in_line[name] = front, time
            elif time - since >= _LASTING:
                self.apart.add(name)
                self._incident(name, Separation(front))

    def on_leave(self, name: str) -> None:
        self._in_line.pop(name, None)
        self._maneuvers.pop(name, None)
        self.apart.discard(name)


def _is_in_line(car: Car, seen: Snapshot) -> bool:
    if not seen.radar or car.ahead != car.front:
        return False
    if seen.radar.gap < _FAR:
        return True
    (standstill, headway), speed = car.law or (0.0, 0.0), seen.state.speed
    usual = max(standstill + headway * speed, STANDSTILL_GAP + DEFAULT_HEADWAY["acc"] * speed)
    return seen.radar.gap < usual + _FAR
