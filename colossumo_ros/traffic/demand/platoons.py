"""Puts platoons on the road, whole or not at all."""

import contextlib
import math

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.spacing import CRUISE_MARGIN, DEFAULT_HEADWAY, room_to_brake
from colossumo_ros.traffic.demand.placement import Platoon
from colossumo_ros.traffic.road_users.control import Control
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.sumo.sumo_types import sumo_type

_LONGEST_WAIT = 60.0  # s, for room on the road
_RETRY = 0.5  # s
_USUAL_TOP_SPEED = 40.0  # m/s
_LOOK = 300.0  # m, ahead of a new platoon and behind it
# SUMO's lane-change modes: never by itself; only for the route. `change_lane` ignores other cars.
# With either, a car keeps to the middle of its lane under the sublane model.
KEEP_LANE, _FOR_THE_ROUTE = 1024, 1025
_INTO_SAFE_GAPS = 512  # the bit that makes it wait for room, as a safety check


class PlatoonInserter:
    def __init__(self, session: Session, vehicles: Vehicles, platoons: list[Platoon]) -> None:
        self._sumo = session.sumo
        self._session = session
        self._vehicles = vehicles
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
            ahead, gap = vehicle.getLeader(car, _LOOK)
            if ahead and ahead not in placed_together and ahead not in platoon.cars:
                needed = room_to_brake(speed, vehicle.getSpeed(ahead))
                if car != platoon.cars[0] or gap + vehicle.getMinGap(car) < needed:
                    return False
        behind, gap = vehicle.getFollower(platoon.cars[-1], _LOOK)
        if not behind or behind in placed_together:
            return True
        needed = room_to_brake(vehicle.getSpeed(behind), speed)
        return bool(gap + vehicle.getMinGap(behind) >= needed)

    def _add(self, whole: Platoon) -> None:
        vehicle, behind_a_driver = self._sumo.vehicle, whole.profile == "driver"
        for place, (car, position) in enumerate(zip(whole.cars, whole.positions, strict=True)):
            platoon, leads = whole.of_car(place), not place
            settings, kind = platoon.settings, platoon.type_of(place)
            driven = leads and behind_a_driver
            driven_type = sumo_type("driver", kind)
            controlled_type = sumo_type("gentle" if behind_a_driver else "car", kind)
            vehicle.add(
                car,
                f"colossumo.{platoon.name}",
                driven_type if driven else controlled_type,
                departLane=str(platoon.lane),
                departPos=repr(position),
                departSpeed=repr(platoon.speed),
            )
            top_speed = None
            if behind_a_driver and settings.speed is not None:
                top_speed = min(settings.speed, kind.max_speed or math.inf)
            if driven and top_speed:
                vehicle.setMaxSpeed(car, top_speed)  # This resets the model, so it comes first.
            control = self._vehicles.control_of(car)
            control.start_in_platoon((driven_type, controlled_type), platoon.edges, top_speed)
            if not driven:
                vehicle.setSpeedMode(car, 0)
                control.set_controller("acc" if leads else settings.controller_in_sumo)
            if control.controller == "custom":
                # A testbed node's first command comes late, and ACC would brake until then.
                control.model.fix_acceleration(0.0)
            leaders_mode = _FOR_THE_ROUTE | _INTO_SAFE_GAPS if driven else _FOR_THE_ROUTE
            vehicle.setLaneChangeMode(car, leaders_mode if leads else KEEP_LANE)
            fastest = (settings.speed or _USUAL_TOP_SPEED) if behind_a_driver else platoon.speed
            if driven and settings.speed != 0:  # Its driver chooses the speed.
                control.model.set_cruise_speed(platoon.speed)
            else:
                control.set_cruise_speed(platoon.speed if leads else fastest + CRUISE_MARGIN)
            tune(control, platoon, place, leads)


def tune(control: Control, platoon: Platoon, place: int, leads: bool) -> None:
    """Gives a car's controllers their gains and targets."""
    settings, controller = platoon.settings, platoon.settings.controller_in_sumo
    headways = dict(DEFAULT_HEADWAY)
    if controller == "custom" or (controller in headways and not leads):
        headways[controller] = settings.law[1]
    control.set_gains(controller, platoon.gains)
    control.tune(platoon.engine_lag(place), settings.spacing, headways)
