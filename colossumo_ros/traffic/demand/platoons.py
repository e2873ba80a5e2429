"""Puts platoons on the road, whole or not at all."""

import contextlib
import math

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.spacing import CRUISE_MARGIN, DEFAULT_HEADWAY, room_to_brake
from colossumo_ros.traffic.demand.placement import Platoon
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.sumo.plexe import Plexe
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.sumo.sumo_types import sumo_type

_LONGEST_WAIT = 60.0  # s, for room on the road
_RETRY = 0.5  # s
_LOOK = 300.0  # m, ahead of a new platoon and behind it
# SUMO's lane-change modes: never by itself; only for the route. `change_lane` ignores other cars.
# With either, a car keeps to the middle of its lane under the sublane model.
KEEP_LANE, _FOR_THE_ROUTE = 1024, 1025
_INTO_SAFE_GAPS = 512  # the bit that makes it wait for room, as a safety check


class PlatoonInserter:
    def __init__(self, session: Session, plexe: Plexe, platoons: list[Platoon]) -> None:
        self._sumo = session.sumo
        self._session = session
        self._plexe = plexe
        clock = session.clock
        # Each waiting platoon, with the step at which it is next tried.
        self.waiting = {p.name: (p, max(clock.steps(p.settings.depart), 1)) for p in platoons}
        self._tried: list[Platoon] = []
        for platoon in platoons:
            self._sumo.route.add(f"colossumo.{platoon.name}", platoon.edges)

    def before_step(self, step: int) -> None:
        self._tried = [platoon for platoon, due in self.waiting.values() if due == step]
        for platoon in self._tried:
            try:
                self._add(platoon)
            except self._session.refusal as error:
                raise InputError(f"platoon {platoon.name} cannot start: {error}") from None

    def after_step(self, step: int) -> list[Platoon]:
        """Returns the platoons that have entered. One that SUMO took only a part of tries again."""
        if not self._tried:
            return []
        clock = self._session.clock
        departed = set(self._sumo.simulation.getDepartedIDList())
        # The scenario may well put one platoon too close to another, to see what they do.
        placed_together = {car for p in self._tried if step == 1 for car in p.cars}
        entered = []
        for platoon in self._tried:
            if departed.issuperset(platoon.cars) and self._has_room(platoon, placed_together):
                entered.append(self.waiting.pop(platoon.name)[0])
                continue
            if step > clock.steps(platoon.settings.depart + _LONGEST_WAIT):
                raise InputError(self.why_waiting(platoon.name))
            for car in platoon.cars:
                with contextlib.suppress(self._session.refusal):  # SUMO may have dropped it
                    self._sumo.vehicle.remove(car)
            self.waiting[platoon.name] = (platoon, step + max(clock.steps(_RETRY), 2))
        return entered

    def why_waiting(self, name: str) -> str:
        platoon = self.waiting[name][0]
        return (
            f"platoon {name} found no room on edge {platoon.edges[0]}: "
            f"other cars are there, or {platoon.speed:g} m/s is too fast for what lies ahead"
        )

    def _has_room(self, platoon: Platoon, placed_together: set[str]) -> bool:
        """Checks the room to brake, since SUMO takes any speed for safe under Plexe's model."""
        vehicle, speed = self._sumo.vehicle, platoon.speed
        for car in platoon.cars:
            ahead, gap = vehicle.getLeader(car, _LOOK) or ("", 0)
            if ahead and ahead not in placed_together and ahead not in platoon.cars:
                needed = room_to_brake(speed, vehicle.getSpeed(ahead))
                if car != platoon.cars[0] or gap + vehicle.getMinGap(car) < needed:
                    return False
        behind, gap = vehicle.getFollower(platoon.cars[-1], _LOOK)
        if not behind or behind in placed_together:
            return True
        return bool(
            gap + vehicle.getMinGap(behind) >= room_to_brake(vehicle.getSpeed(behind), speed)
        )

    def _add(self, whole: Platoon) -> None:
        vehicle, plexe, driven = self._sumo.vehicle, self._plexe, whole.profile == "driver"
        for place, (car, position) in enumerate(zip(whole.cars, whole.positions, strict=True)):
            platoon, leads = whole.of_car(place), not place
            settings, kind = platoon.settings, platoon.type_of(place)
            vehicle.add(
                car,
                f"colossumo.{platoon.name}",
                sumo_type("driver", kind) if leads and driven else _controlled_type(platoon, place),
                departLane=str(platoon.lane),
                departPos=repr(position),
                departSpeed=repr(platoon.speed),
            )
            if leads and driven and settings.speed:
                # First, since it resets the controller.
                vehicle.setMaxSpeed(car, min(settings.speed, kind.max_speed or math.inf))
            if not (leads and driven):
                vehicle.setSpeedMode(car, 0)
                plexe.set_controller(car, "acc" if leads else settings.controller_in_sumo)
            if settings.controller_in_sumo == "custom" and not leads:
                # A testbed node's first command comes late, and ACC would brake until then.
                plexe.fix_acceleration(car, 0.0)
            leaders_mode = _FOR_THE_ROUTE | _INTO_SAFE_GAPS if driven else _FOR_THE_ROUTE
            vehicle.setLaneChangeMode(car, leaders_mode if leads else KEEP_LANE)
            fastest = (settings.speed or 40.0) if driven else platoon.speed
            plexe.set_cruise_speed(car, platoon.speed if leads else fastest + CRUISE_MARGIN)
            tune(plexe, car, platoon, place, leads)


def tune(plexe: Plexe, car: str, platoon: Platoon, place: int, leads: bool) -> None:
    """Gives a car's controllers their gains and targets."""
    settings = platoon.settings
    if settings.controller_in_sumo != "custom":
        plexe.set_gains(car, settings.controller, platoon.gains)
    plexe.set_engine_lag(car, platoon.engine_lag(place))
    plexe.set_spacing(car, settings.spacing)
    for controller, headway in _headways(platoon, leads).items():
        plexe.set_headway(car, headway, [controller])


def note_targets(platoon: Platoon, place: int, car: Car, leads: bool) -> None:
    """Notes on a car what `tune` has told SUMO."""
    settings = platoon.settings
    car.engine_lag = platoon.engine_lag(place)
    car.targets = dict.fromkeys(("path", "flatbed", "custom"), settings.spacing)
    car.targets |= _headways(platoon, leads)
    if settings.controller_in_sumo == "custom":
        car.custom_headway = settings.law[1]


def describe(platoon: Platoon, place: int, car: Car) -> None:
    """Notes on a car that has just entered what SUMO was told of it."""
    settings, driven = platoon.settings, platoon.profile == "driver"
    car.steered, car.speed_factor = True, 1.0
    kind = platoon.type_of(place)
    car.controlled_type = _controlled_type(platoon, place)
    car.driver_type = sumo_type("driver", kind)
    if driven and settings.speed is not None:
        car.top_speed = min(settings.speed, kind.max_speed or math.inf)
    car.route = tuple(platoon.edges)
    note_targets(platoon, place, car, leads=not place)
    if place:
        car.controller = settings.controller_in_sumo
    elif not driven or settings.speed == 0:
        car.cruise_speed = platoon.speed
    car.update_law()


def _controlled_type(platoon: Platoon, place: int) -> str:
    return sumo_type("gentle" if platoon.profile == "driver" else "car", platoon.type_of(place))


def _headways(platoon: Platoon, leads: bool) -> dict[str, float]:
    settings = platoon.settings
    own = settings.controller in DEFAULT_HEADWAY and not leads
    return DEFAULT_HEADWAY | ({settings.controller: settings.law[1]} if own else {})
