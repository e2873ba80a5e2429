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
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.traffic.road_users.control import Control
from colossumo_ros.traffic.road_users.survey import Survey

_LASTING = 4.0  # s. This is less than cacc waits before it drops a lost car from its platoon.
_FAR = 50.0  # m beyond the gap that ACC, or else its controller, would keep


class Separations(Monitor):
    """Takes a follower for `apart` if it has been in line, and then out of it for 4 s."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._wrecks, self._apart = scene.wrecks, scene.apart
        self._in_line: dict[str, tuple[str, float]] = {}  # each one's front car, and when last seen
        self._maneuvers: Counter[str] = Counter()  # that each car has begun, and not yet ended

    def hear(self, vehicle: str, event: Event) -> None:
        if isinstance(event, ManeuverStarted) and vehicle in self._cars:
            self._maneuvers[vehicle] += 1
        elif isinstance(event, ManeuverCompleted | ManeuverAborted):
            self._maneuvers -= Counter([vehicle])

    def on_survey(self, time: float, survey: Survey) -> None:
        vehicles, rows = self._vehicles, survey.roster.rows
        for name in self._in_line.keys() - vehicles.followers.keys():
            del self._in_line[name]  # If it joins the same car again, that is a new start.
        for name, control in vehicles.followers.items():
            front, since = self._in_line.get(name, ("", time))
            if name not in rows or control.front not in self._cars or name in self._wrecks:
                continue
            if _is_in_line(control, survey, rows[name]):
                self._in_line[name] = control.front, time
                self._apart.discard(name)
            elif not front or name in self._apart:
                continue
            elif front != control.front or not self._maneuvers.keys().isdisjoint(control.members):
                self._in_line[name] = control.front, time
            elif time - since >= _LASTING:
                self._apart.add(name)
                self._incident(name, Separation(front))

    def on_leave(self, name: str) -> None:
        self._in_line.pop(name, None)
        self._maneuvers.pop(name, None)
        self._apart.discard(name)


def _is_in_line(control: Control, survey: Survey, row: int) -> bool:
    if survey.ahead[row] != control.front:
        return False
    if survey.gap[row] < _FAR:
        return True
    (standstill, headway), speed = control.law or (0.0, 0.0), survey.speed[row]
    usual = max(standstill + headway * speed, STANDSTILL_GAP + DEFAULT_HEADWAY["acc"] * speed)
    return survey.gap[row] < usual + _FAR
