"""Keeps track of which vehicles are on the road, and surveys them."""

import math
from collections.abc import Sequence
from typing import Any

from colossumo_ros.core.state import Snapshot
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.car_reader import CarReader
from colossumo_ros.traffic.road_users.control import Control
from colossumo_ros.traffic.road_users.dawdling import Dawdling
from colossumo_ros.traffic.road_users.survey import Roster, Survey
from colossumo_ros.traffic.road_users.surveyor import Surveyor
from colossumo_ros.traffic.sumo.networks import has_heights
from colossumo_ros.traffic.sumo.plexe import Plexe, TypeFiles
from colossumo_ros.traffic.sumo.session import Session

_SURVEY_INTERVAL = 0.1  # s


class Vehicles:
    def __init__(self, session: Session) -> None:
        self._vehicle = session.sumo.vehicle
        # Surveys have a rate of their own, so that no figure depends on `sample_rate`.
        self.survey_steps = max(round(_SURVEY_INTERVAL / session.clock.step_length), 1)
        self._dawdling = Dawdling(session.clock.step_length, self.survey_steps)
        self._reader, self._surveyor = CarReader(session), Surveyor(session, self._dawdling)
        self._type_files = TypeFiles(session.inputs)
        self.hilly = has_heights(session.inputs.network_file)
        self._listed: tuple[Sequence[str], Sequence[str]] = ((), ())
        self._expected: dict[str, Control] = {}  # of vehicles that have yet to enter
        self._tables: list[dict[str, Any]] = []
        self._seen_in: dict[Car, Survey] = {}  # of those that the latest survey does not have
        self.cars: dict[str, Car] = {}
        self.departed: dict[str, Car] = {}  # those that were the latest to leave
        self.followers: dict[str, Control] = self.table()  # those that have a car to follow
        self.roster = Roster([], [])  # without those that are being teleported
        self._survey = self._latest = self._surveyor.survey(-1.0, self.roster)

    def table(self) -> dict[str, Any]:
        """Returns a new dictionary, from which each vehicle is removed as it leaves."""
        self._tables.append({})
        return self._tables[-1]

    def control_of(self, name: str) -> Control:
        """Returns a vehicle's control, which may be set up before the vehicle enters."""
        if name in self.cars:
            return self.cars[name].control
        if name not in self._expected:
            model = Plexe(name, self._vehicle, self._type_files)
            self._expected[name] = Control(name, self._vehicle, model)
        return self._expected[name]

    def refresh(self, time: float) -> tuple[list[str], list[str]]:
        """Returns the vehicles that have entered, and those that have left, since the last call."""
        listed = self._vehicle.getIDList(), self._vehicle.getTeleportingIDList()
        if listed == self._listed:
            return [], []
        self._listed, cars = listed, self.cars
        on_road = set(listed[0]).difference(listed[1])
        entered = sorted(on_road - cars.keys())
        left = sorted((cars.keys() - on_road).difference(listed[1]))
        for car in self.departed.values():
            del self._seen_in[car]
        for name in self.roster.rows.keys() - on_road:
            self._seen_in.setdefault(cars[name], self._survey)
        self.departed = {name: cars.pop(name) for name in left}
        for table in self._tables:
            for name in left:
                table.pop(name, None)
        for name in entered:
            cars[name] = self._reader.read(name, self.control_of(name))
            del self._expected[name]
        self.roster = self._roster_of(sorted(on_road))
        if entered:
            first = self._surveyor.survey(time, self._roster_of(entered))
            self._seen_in |= dict.fromkeys(first.roster.cars, first)
        return entered, left

    def survey(self, time: float) -> Survey:
        """Reads every vehicle on the road. Call it at a fixed rate."""
        roster = self.roster
        kinds = list(map(self._vehicle.getTypeID, roster.names))
        if kinds != roster.sumo_types:
            for name, car, kind in zip(roster.names, roster.cars, kinds, strict=True):
                if kind != car.sumo_type:
                    self._reader.follow_type(name, car, kind)
            self.roster = roster = self._roster_of(roster.names)
        self._survey = self._latest = survey = self._surveyor.survey(time, roster)
        self._dawdling.remember(survey)
        if self.hilly:
            for name, car in zip(roster.names, roster.cars, strict=True):
                car.slope = math.sin(math.radians(self._vehicle.getSlope(name)))
        if self._seen_in:
            for car in self._seen_in.keys() & roster.cars:
                del self._seen_in[car]
        return survey

    def read(self, time: float, names: list[str] | None = None) -> Survey:
        """Returns this step's rows for at least these vehicles, or for all."""
        if self._latest.time == time:
            return self._latest
        if names is not None and len(names) < len(self.roster.names):
            return self._surveyor.survey(time, self._roster_of(names))
        self._latest = self._surveyor.survey(time, self.roster)
        return self._latest

    def speeds(self, time: float) -> Sequence[float]:
        if self._latest.time == time:
            return self._latest.speed
        return list(map(self._vehicle.getSpeed, self.roster.names))

    def poses(self, time: float) -> tuple[Sequence[float], Sequence[float], Sequence[float]]:
        if self._latest.time == time:
            return self._latest.x, self._latest.y, self._latest.yaw
        return self._surveyor.poses(self.roster.names)

    def last_seen(self, name: str) -> Snapshot:
        """Returns a vehicle's state and radar at its latest survey, or else as it entered."""
        survey = self._seen_in.get(self.cars.get(name) or self.departed[name], self._survey)
        row = survey.roster.rows[name]
        return Snapshot(survey.states[row], survey.radars[row])

    def ahead(self, name: str) -> tuple[str, float] | None:
        """Returns the vehicle ahead within the radar's range, and the gap to its bumper."""
        (other,), (gap,), _ = self._surveyor.radars(self._roster_of([name]), [0.0])
        return (other, gap) if other else None

    def follow(self, name: str, members: tuple[str, ...], front: str) -> None:
        """Notes a car's platoon, and the car that it follows, which is empty if there is none."""
        control = self.cars[name].control
        control.follow(members, front)
        if front:
            self.followers[name] = control
        else:
            self.followers.pop(name, None)

    def _roster_of(self, names: list[str]) -> Roster:
        return Roster(names, list(map(self.cars.__getitem__, names)))
