"""Tells the user of what was asked for and accepted, but has not happened."""

from collections.abc import Callable, Iterable
from functools import cache

from colossumo_ros.controllers.catalogue import load_controller
from colossumo_ros.core.commands import Command
from colossumo_ros.traffic.demand.placement import Platoon
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.control import Control
from colossumo_ros.traffic.road_users.survey import Survey

_PATIENCE = 3.0  # s for a lane change
_A_MOMENT = 1.0  # s, within which nothing need have happened yet
_USE_BOTH = ("path", "flatbed", "consensus")  # the leader's data, as well as the front car's


class LateLaneChanges:
    """Finds each `change_lane` that has not brought its car to the lane in good time."""

    def __init__(self, reject: Callable[[str, str, str], None]) -> None:
        self._reject = reject  # takes the vehicle, the command's name and the reason
        self._waiting: dict[str, tuple[int, float | None]] = {}  # the lane; and since when

    def note(self, command: Command, time: float) -> None:
        name = command.vehicle
        if command.name == "release":
            self._waiting.pop(name, None)
        elif command.name == "change_lane":
            (lane,) = command.arguments
            if name not in self._waiting or self._waiting[name][0] != lane:
                self._waiting[name] = lane, time

    def check(self, survey: Survey, last: bool = False) -> None:
        """Reports each request once. Pass `last` as the run ends."""
        time = survey.time
        for name, (lane, since) in list(self._waiting.items()):
            row = survey.roster.rows.get(name)
            gone, arrived = row is None, row is not None and survey.lane[row] == lane
            if gone or arrived:
                del self._waiting[name]
            if since is None or arrived:
                continue
            if time - since >= (_A_MOMENT if last or gone else _PATIENCE) - 1e-6:
                if not gone:
                    self._waiting[name] = lane, None
                reason = (
                    f"change_lane: {name} has not reached lane {lane} in {time - since:.1f} s, and "
                    "keeps trying; its safety checks find no room, or it may not use that lane"
                )
                self._reject(name, "change_lane", reason)


class UnfedFollowers:
    """Finds the followers whose controller needs beacons, and never gets any."""

    def __init__(self, platoons: Iterable[Platoon]) -> None:
        # The followers that have not been fed yet, each with its settings.
        self._unfed = {
            name: platoon.settings.of_car(place)
            for platoon in platoons
            for place, name in enumerate(platoon.cars)
            if place
        }
        self._since: dict[str, float] = {}  # when each began to need data
        self._starved: set[str] = set()
        self._load = cache(load_controller)

    def check(self, cars: dict[str, Car], time: float) -> None:
        for name in [name for name in self._unfed if name in cars]:
            control = cars[name].control
            needs_leader = control.controller in _USE_BOTH
            lacks = control.front_fed is None or (needs_leader and control.leader_fed is None)
            if control.fed_by_script or not lacks:
                del self._unfed[name]
            elif not self._needs_data(name, control):
                self._since.pop(name, None)
            elif time - self._since.setdefault(name, time) >= _A_MOMENT:
                self._starved.add(name)

    def warnings(self) -> list[str]:
        names = [name for name in self._unfed if name in self._starved]
        if not names:
            return []
        others = f", like that of {len(names) - 1} more," if len(names) > 1 else ""
        return [
            f"the controller of {names[0]}{others} needs beacons and was never fed any, so the car "
            "did not follow. Either none arrived, or its application does not feed them: subclass "
            "cacc, call feed_leader and feed_front, or set the platoon's controller to acc"
        ]

    def _needs_data(self, name: str, control: Control) -> bool:
        if control.law is None:  # A driver has it, or its speed is set in another way.
            return False
        if control.controller == "custom":
            return self._load(self._unfed[name].controller).needs_beacons
        return control.controller != "acc"
