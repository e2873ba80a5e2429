"""Puts platoons on the road, whole or not at all."""

import contextlib

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.spacing import DEFAULT_HEADWAY
from colossumo_ros.traffic.placement import Platoon
from colossumo_ros.traffic.plexe import Plexe
from colossumo_ros.traffic.session import Session
from colossumo_ros.traffic.vehicle_types import CAR_TYPE, DRIVER_TYPE

_LONGEST_WAIT = 60.0  # s, for room on the road
_RETRY = 0.5  # s
_CRUISE_MARGIN = 20.0  # m/s above the leader, so that a follower's cruise control never binds
# A driver brakes and speeds up without lag, and PATH's usual gains are too soft to follow that.
_GAINS_BEHIND_A_DRIVER = {"xi": 2.0, "omega_n": 1.0}
# SUMO's lane-change modes: never by itself; only for the route, and into a safe gap.
_KEEP_LANE, _FOR_THE_ROUTE = 0, 513


class PlatoonInserter:
    def __init__(self, session: Session, platoons: list[Platoon]) -> None:
        self._sumo = session.sumo
        self._session = session
        self._plexe = Plexe(session.sumo)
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
        """The platoons that have entered. One that SUMO took only a part of is tried again."""
        if not self._tried:
            return []
        clock = self._session.clock
        departed = set(self._sumo.simulation.getDepartedIDList())
        entered = []
        for platoon in self._tried:
            if departed.issuperset(platoon.cars):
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

    def _add(self, platoon: Platoon) -> None:
        vehicle, plexe, settings = self._sumo.vehicle, self._plexe, platoon.settings
        driven = platoon.profile == "driver"
        gains = {} if settings.controller_in_sumo == "custom" else settings.gains
        if driven and settings.controller == "path":
            gains = _GAINS_BEHIND_A_DRIVER | gains
        for car, position in zip(platoon.cars, platoon.positions, strict=True):
            leads = car == platoon.cars[0]
            vehicle.add(
                car,
                f"colossumo.{platoon.name}",
                DRIVER_TYPE if leads and driven else CAR_TYPE,
                departLane=str(platoon.lane),
                departPos=repr(position),
                departSpeed=repr(platoon.speed),
            )
            if leads and driven and settings.speed:
                vehicle.setMaxSpeed(car, settings.speed)  # first: it resets the controller
            if not (leads and driven):
                vehicle.setSpeedMode(car, 0)
                plexe.set_controller(car, "acc" if leads else settings.controller_in_sumo)
            if settings.controller == "consensus" and not leads:
                plexe.join_consensus(car, platoon.cars.index(car), settings.size, platoon.speed)
            vehicle.setLaneChangeMode(car, _FOR_THE_ROUTE if leads else _KEEP_LANE)
            fastest = platoon.speed if settings.speed or not driven else 40.0
            plexe.set_cruise_speed(car, platoon.speed if leads else fastest + _CRUISE_MARGIN)
            plexe.set_gains(car, settings.controller, gains)
            plexe.set_engine_lag(car, settings.engine_lag)
            plexe.set_spacing(car, settings.spacing)
            for controller, usual in DEFAULT_HEADWAY.items():
                follows_with_it = controller == settings.controller and not leads
                plexe.set_headway(car, settings.law[1] if follows_with_it else usual, [controller])
