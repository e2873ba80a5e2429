"""Makes a platoon of the cars that a script adds, and keeps track of what it tells their model."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from colossumo_ros.core.commands import checked_command
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.events import ControllerSwitch, Report
from colossumo_ros.core.spacing import CRUISE_MARGIN, DEFAULT_HEADWAY
from colossumo_ros.scripting.formation import Formation, read_as
from colossumo_ros.traffic.demand.placement import Platoon
from colossumo_ros.traffic.road_users.control import Control
from colossumo_ros.traffic.settings import PlatoonSettings
from colossumo_ros.traffic.sumo.plexe import TARGET_KEYS
from colossumo_ros.traffic.world import World

_HOLD = 10.0  # s at each of the leader's two speeds
_NEED_DATA = ("path", "ploeg", "flatbed", "consensus")
_SERVED_BY_CACC = ("acc", "path", "ploeg", "flatbed")
# Keys of Plexe's model that give a controller other cars' data. Of the other keys here, ccaf is
# auto-feed, ccac the active controller and ccds the cruise speed.
_FEEDS = frozenset({"cclsa", "ccpsa", "ccvd", "cclfd", "ccffd"})


class ScriptedCars:
    """Keeps the run's record of each car in step with what the script does to it.

    `application` is what the cars of `platoon_formation` run, or empty for nothing. `report` and
    `warn` are not called before the first step.
    """

    def __init__(
        self,
        world: World,
        parameters: Mapping[str, Any],
        application: str,
        report: Report,
        warn: Callable[[str, str], None],
    ) -> None:
        self._world = world
        self._cars, self._control = world.vehicles.cars, world.vehicles.control_of
        self._vehicle = world.session.sumo.vehicle
        self._report = report
        self._warn = warn
        self._bypasses: dict[str, str] = {}  # each way round the radio, with its first car
        self._formation = formation = read_as(Formation, parameters)
        self._members = members = formation.cars or []
        self._cacc = application == "cacc"
        self._own = {car: platoon for platoon in world.platoons for car in platoon.cars}
        self._check_formation()
        if members:
            name = members[0].rpartition(".")[0] or members[0]
            settings = PlatoonSettings(size=len(members), application=application)
            self._platoon = Platoon(name, settings, members, [], 0, [], 0.0, "constant")
            world.platoons.append(self._platoon)
        self._fronts = {car: front for p in world.platoons for front, car in pairwise(p.cars)}
        self._changed: set[str] = set()  # the cars whose controller the script has just set
        self._controllers: dict[str, str] = {}
        self._absent = set(members)
        self._unfed: dict[str, Control] = {}  # the cars whose controllers need data
        self._speeds = [formation.max_speed, formation.min_speed]
        self._next_speed: int | None = None  # a step

    def note(self, car: str, key: str, value: str) -> None:
        """Notes a key of Plexe's model that the script has set, for `review` to act on."""
        self._control(car).note_key(key, value)
        if key in _FEEDS or (key == "ccaf" and value.startswith("1")):
            self._control(car).fed_by_script = True
            how = "turns on auto-feed for" if key == "ccaf" else "itself feeds the controller of"
            self._bypasses.setdefault(how, car)
        elif key in ("ccac", "ccds", *TARGET_KEYS.values()):
            self._changed.add(car)

    def review(self, step: int, entered: list[str], left: list[str]) -> None:
        """Acts on the script's step, once the world knows which cars entered and left."""
        for car in left:
            self._check_was_fed(car)
            self._controllers.pop(car, None)
        for how in list(self._bypasses):
            car = self._bypasses.pop(how)
            self._warn(f"the script {how} {car}, so the radio has no effect on its driving", how)
        for car in entered:
            self._controllers[car] = self._control(car).controller
            if car not in self._own:
                self._set_up(car, step)
        for car in sorted(self._changed & self._cars.keys()):  # the others are waiting to enter
            self._changed.remove(car)
            self._follow_controller(car)
        if step == self._next_speed and self._members[0] in self._cars:
            self._cruise(self._members[0], self._speeds[0])
            self._speeds.reverse()
            self._next_speed = step + self._world.clock.steps(_HOLD)

    def platoon_of(self, car: str) -> Platoon | None:
        """Returns a member's formation, with the settings that the script gave that car."""
        if car not in self._members:
            return None
        # A leader's own controller says nothing of the platoon's.
        on_road = [member for member in self._members[1:] if member in self._cars]
        model = on_road[0] if car == self._members[0] and on_road else car
        controller = self._controllers[model]
        settings = self._platoon.settings
        if controller in TARGET_KEYS:
            spacing, headway = self._control(model).laws[controller]
            target = {"headway": headway} if controller in DEFAULT_HEADWAY else {"spacing": spacing}
            settings = replace(settings, controller=controller, **target)
        profile = "constant" if self._next_speed is None else "square"
        return replace(
            self._platoon, settings=settings, speed=self._usual_speed(car), profile=profile
        )

    def finish(self) -> None:
        for car in sorted(self._unfed):
            self._check_was_fed(car)
        if self._absent:
            names = ", ".join(sorted(self._absent))
            self._warn(f"platoon_formation names cars that never entered: {names}", "")

    def _check_formation(self) -> None:
        formation = self._formation
        if clash := sorted(self._own.keys() & self._members):
            raise InputError(
                f"platoon_formation is for a script's cars, and {clash[0]} is under `platoons`"
            )
        if self._cacc and not self._members:
            raise InputError("cacc needs platoon_formation, the script's cars from front to back")
        if self._cacc and (formation.min_speed is None) != (formation.max_speed is None):
            raise InputError("give both min_speed and max_speed, or neither")

    def _set_up(self, car: str, step: int) -> None:
        member, controller = car in self._members, self._control(car).controller
        if not self._control(car).plexe:
            if member:
                raise InputError(
                    f'{car} is in platoon_formation, so its type needs carFollowModel="CC"'
                )
            return
        self._changed.add(car)
        self._control(car).steer()
        if member:
            self._absent.discard(car)
            self._world.set_formation(car, tuple(self._members))
            self._check_order(car)
        if not self._cacc:
            return
        if car == self._members[0] and self._formation.max_speed is not None:
            self._next_speed = step
        if car in self._fronts and controller not in _SERVED_BY_CACC:
            raise InputError(
                f"{car} enters with the controller '{controller}', and cacc needs the script to "
                f"give a follower one of: {', '.join(_SERVED_BY_CACC)}"
            )
        if car in self._fronts:
            self._cruise(car, min(self._usual_speed(car) + CRUISE_MARGIN, 150))
        if not member and controller in _NEED_DATA and not self._control(car).fed_by_script:
            raise InputError(
                f"{car} enters with the controller '{controller}' but is not in "
                "platoon_formation, so no beacon would reach it"
            )

    def _usual_speed(self, car: str) -> float:
        low, high = self._formation.min_speed, self._formation.max_speed
        if low is not None and high is not None:
            return (low + high) / 2
        leader = self._members[0] if self._members[0] in self._cars else car
        return float(self._vehicle.getParameter(leader, "carFollowModel.ccds"))

    def _cruise(self, car: str, speed: float | None) -> None:
        self._world.apply(checked_command(car, "set_cruise_speed", [speed]))

    def _check_order(self, car: str) -> None:
        ahead, front = self._world.vehicles.ahead(car), self._fronts.get(car)
        if ahead and ahead[0] in self._members and ahead[0] != front:
            text = f"platoon_formation is not the order on the road: {car} is behind {ahead[0]}"
            self._warn(text, "order")

    def _follow_controller(self, car: str) -> None:
        control, before = self._control(car), self._controllers[car]
        if control.controller != before:
            self._report(car, ControllerSwitch(before, control.controller))
            self._controllers[car] = control.controller
        needs_data = control.controller in _NEED_DATA
        if needs_data:
            self._unfed[car] = control
        if not control.members:  # It follows whatever its controller has on the radar.
            ahead = needs_data and self._world.vehicles.ahead(car)
            self._world.vehicles.follow(car, (), ahead[0] if ahead else "")

    def _check_was_fed(self, car: str) -> None:
        control = self._unfed.pop(car, None)
        if control and control.front_fed is None and not control.fed_by_script:
            text = f"{car} had a cooperative controller, but never any data about the car in front"
            self._warn(text, "unfed")
