"""Watches the driving for what a run must report: gaps, collisions, teleports and red lights."""

import math
from collections.abc import Callable
from typing import Any

from colossumo_ros.core.state import RADAR_RANGE, Sample
from colossumo_ros.traffic.placement import Platoon
from colossumo_ros.traffic.session import Session
from colossumo_ros.traffic.vehicles import Vehicles

Report = Callable[[str, str, dict[str, Any]], None]  # vehicle, event, details


class Watch:
    def __init__(self, session: Session, vehicles: Vehicles, report: Report) -> None:
        self._sumo = session.sumo
        self._vehicles = vehicles
        self._report = report
        self._has_signals = bool(session.sumo.trafficlight.getIDCount())
        # Each follower's predecessor (empty once it leads), its spacing law, and its type's minGap.
        self._followers: dict[str, tuple[str, float, float, float]] = {}
        self._platoon_cars: dict[str, tuple[str, int, str] | None] = {}  # with the next signal
        self._laws: dict[str, tuple[float, float]] = {}  # of leaders too, which may come to follow
        self._astray: set[str] = set()  # followers that have some other car ahead at this step
        self._crashed: set[frozenset[str]] = set()
        self._wrecked: list[str] = []  # the cars that ran into another at this step
        self.min_gap = math.inf
        self.max_gap_error = -math.inf

    def add(self, platoon: Platoon) -> None:
        self._platoon_cars |= dict.fromkeys(platoon.cars)
        self._laws |= dict.fromkeys(platoon.cars, platoon.settings.law)
        for front, car in zip(platoon.cars, platoon.cars[1:], strict=False):
            self.add_follower(car, front, platoon.settings.law)

    def add_follower(self, car: str, front: str, law: tuple[float, float]) -> None:
        self._laws[car] = law
        self._followers[car] = (front, *law, self._vehicles.cars[car].min_gap)

    def change_formation(self, car: str, members: list[str]) -> None:
        """From now on, the car's gap error is to the predecessor that it believes it has."""
        if car in self._laws and car in members:
            place = members.index(car)
            if place or car in self._followers:
                self.add_follower(car, members[place - 1] if place else "", self._laws[car])

    def drop_follower(self, car: str) -> None:
        self._followers.pop(car, None)

    def remove(self, car: str) -> None:
        self.drop_follower(car)
        self._platoon_cars.pop(car, None)
        self._laws.pop(car, None)

    def measure_gaps(self) -> None:
        """Call at every step: the smallest gap may last for only one."""
        leader_of, speed_of = self._sumo.vehicle.getLeader, self._sumo.vehicle.getSpeed
        smallest, worst = self.min_gap, self.max_gap_error
        self._astray.clear()
        for car, (front, standstill, headway, min_gap) in self._followers.items():
            found = leader_of(car, RADAR_RANGE)
            if not found or not found[0]:
                continue
            gap = found[1] + min_gap  # SUMO leaves it out; only a script's cars have one
            if gap < smallest:
                smallest = gap
            if found[0] == front:
                error = abs(gap - standstill - (headway and headway * speed_of(car)))
                if error > worst:
                    worst = error
            else:
                self._astray.add(car)
        self.min_gap, self.max_gap_error = smallest, worst
        # Such a car may drive on through the other, and its gap would fall without limit.
        while self._wrecked:
            self.drop_follower(car := self._wrecked.pop())
            self._laws.pop(car, None)

    def note_collisions(self, collisions: Any) -> None:
        for collision in collisions:
            # Cars that stay overlapped are reported again at every step.
            pair = frozenset((collision.collider, collision.victim))
            if pair not in self._crashed:
                self._crashed.add(pair)
                self._wrecked.append(collision.collider)
                closing = round(collision.colliderSpeed - collision.victimSpeed, 3)
                details = {"with": collision.victim, "closing_speed": closing}
                self._report(collision.collider, "collision", details)

    def samples(self, time: float) -> list[Sample]:
        vehicles = self._vehicles
        snapshots = vehicles.snapshots(vehicles.on_road, time, with_command=False)
        samples = []
        for name, snapshot in snapshots.items():
            car, error = vehicles.cars[name], None
            if (
                snapshot.radar
                and (follower := self._followers.get(name))
                and name not in self._astray
            ):
                error = snapshot.radar.gap - follower[1] - follower[2] * snapshot.state.speed
            leader_age = None if car.leader_fed is None else time - car.leader_fed
            front_age = None if car.front_fed is None else time - car.front_fed
            samples.append(Sample(name, snapshot, car.controller, error, leader_age, front_age))
        if self._has_signals:
            self._note_red_crossings()
        return samples

    def _note_red_crossings(self) -> None:
        for car, before in self._platoon_cars.items():
            ahead = self._sumo.vehicle.getNextTLS(car)
            near = ahead and ahead[0][2] < 20
            now = self._platoon_cars[car] = (
                (ahead[0][0], ahead[0][1], ahead[0][3]) if near else None
            )
            # A change of lane gives another link of the same signal, so look for the junction too.
            passed = before and (not now or now[0] != before[0] or now[1] != before[1])
            if before and passed and before[2] in "ru" and self._is_past(car, before[0], now):
                self._report(car, "red_crossing", {"signal": before[0]})

    def _is_past(self, car: str, signal: str, now: tuple[str, int, str] | None) -> bool:
        return not now or now[0] != signal or self._sumo.vehicle.getRoadID(car).startswith(":")
