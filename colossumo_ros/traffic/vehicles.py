"""Reads the vehicles on the road."""

import math
from collections.abc import Iterable, Sequence

from colossumo_ros.core.state import RADAR_RANGE, Fleet, Radar, Snapshot, State
from colossumo_ros.traffic.plexe import Plexe
from colossumo_ros.traffic.session import Session

_RADIANS = math.pi / 180


class Car:
    """What we keep about a vehicle, to spare SUMO the question or because it cannot be asked."""

    __slots__ = (
        "consensus_place",
        "controller",
        "front_fed",
        "held",
        "leader_fed",
        "length",
        "min_gap",
        "plexe",
        "snapshot",
        "width",
    )

    def __init__(self, length: float, width: float, min_gap: float, controller: str | None) -> None:
        self.length, self.width, self.min_gap = length, width, min_gap
        self.plexe = controller is not None
        self.controller = controller or "driver"
        self.consensus_place = 0  # 0: it cannot use that controller
        self.held = False  # a script has fixed its acceleration, which outlasts a cruise speed
        self.leader_fed: float | None = None  # when the data that it was last fed was measured
        self.front_fed: float | None = None
        self.snapshot = Snapshot(State(0.0, 0.0, 0.0))


class Vehicles:
    def __init__(self, session: Session, stations: dict[str, tuple[float, float]]) -> None:
        self._sumo = session.sumo
        self._refusal = session.refusal
        self._plexe = Plexe(session.sumo)
        self._plexe_types: dict[str, bool] = {}
        self._fleet = Fleet(-1.0)
        self.stations = stations
        self.cars: dict[str, Car] = {}
        self.on_road: list[str] = []  # sorted; without those that are being teleported
        self._off_road: set[str] = set()
        self._listed: tuple[Sequence[str], Sequence[str]] = ((), ())
        self.controllers_in_doubt = False  # a script has run since they were read

    def refresh(self, time: float) -> tuple[list[str], list[str]]:
        """Returns the vehicles that have entered, and those that have left, since the last call."""
        vehicle = self._sumo.vehicle
        listed = vehicle.getIDList(), vehicle.getTeleportingIDList()
        if listed == self._listed:
            return [], []
        self._listed, self._off_road = listed, set(listed[1])
        on_road = set(listed[0]) - self._off_road
        entered = sorted(on_road - self.cars.keys())
        left = sorted(self.cars.keys() - on_road - self._off_road)
        for name in left:
            del self.cars[name]
        for name in entered:
            size = vehicle.getLength(name), vehicle.getWidth(name), vehicle.getMinGap(name)
            self.cars[name] = Car(*size, self._controller_of(name))
        self.on_road = sorted(on_road)
        self.snapshots(entered, time, with_command=False)
        return entered, left

    def ahead(self, name: str) -> tuple[str, float] | None:
        """The vehicle ahead within the radar's range, and the gap from bumper to bumper."""
        found = self._sumo.vehicle.getLeader(name, RADAR_RANGE)
        if not found or not found[0] or found[1] > RADAR_RANGE:
            return None
        return found[0], found[1] + self.cars[name].min_gap

    def snapshots(
        self, names: Iterable[str], time: float, with_command: bool = True
    ) -> dict[str, Snapshot]:
        """Reading the controller's command costs more than all the rest, so it can be left out."""
        self.settle_controllers()
        vehicle = self._sumo.vehicle
        result = {}
        for name in names:
            car = self.cars.get(name)
            if car is None:
                result[name] = Snapshot(State(time, *self.stations[name]))
                continue
            if name in self._off_road:
                last = car.snapshot.state
                result[name] = Snapshot(State(time, last.x, last.y, last.yaw, length=car.length))
                continue
            x, y = vehicle.getPosition(name)
            speed = vehicle.getSpeed(name)
            acceleration = commanded = vehicle.getAcceleration(name)
            # Under a driver the model reports no command at all, and followers would not brake.
            if with_command and car.controller != "driver":
                commanded = self._plexe.controller_acceleration(name)
            state = State(
                time,
                x,
                y,
                _yaw(vehicle.getAngle(name)),
                speed,
                acceleration,
                commanded,
                car.length,
                vehicle.getRoadID(name),
                max(vehicle.getLaneIndex(name), -1),  # a parked car is on no lane
                vehicle.getLanePosition(name),
                max(vehicle.getDistance(name), 0.0),
            )
            ahead = self.ahead(name)
            radar = Radar(ahead[1], vehicle.getSpeed(ahead[0]) - speed) if ahead else None
            result[name] = car.snapshot = Snapshot(state, radar)
        return result

    def positions(self, names: Sequence[str]) -> Iterable[tuple[float, float]]:
        """A vehicle that is being teleported is where it was last seen."""
        read = self._sumo.vehicle.getPosition
        if not (self.stations or self._off_road):
            return map(read, names)
        last = {name: self.cars[name].snapshot.state for name in self._off_road & self.cars.keys()}
        fixed = self.stations | {name: (state.x, state.y) for name, state in last.items()}
        return [fixed.get(name) or read(name) for name in names]

    def fleet(self, time: float) -> Fleet:
        if self._fleet.time != time:
            vehicle, names = self._sumo.vehicle, self.on_road
            points = [*map(vehicle.getPosition, names), *self.stations.values()]
            cars = [self.cars[name] for name in names]
            zeros = [0.0] * len(self.stations)
            self._fleet = Fleet(
                time,
                [*names, *self.stations],
                [point[0] for point in points],
                [point[1] for point in points],
                [*map(_yaw, map(vehicle.getAngle, names)), *zeros],
                [*map(vehicle.getSpeed, names), *zeros],
                [car.length for car in cars] + zeros,
                [car.width for car in cars] + zeros,
            )
        return self._fleet

    def settle_controllers(self) -> None:
        """Call before reading a car's `controller`. Asking SUMO at every step would be slow."""
        if not self.controllers_in_doubt:
            return
        self.controllers_in_doubt = False
        for name in self.on_road:
            if self.cars[name].plexe and self.cars[name].controller != "custom":
                self.cars[name].controller = self._plexe.controller(name)

    def _controller_of(self, name: str) -> str | None:
        kind = self._sumo.vehicle.getTypeID(name).partition("@")[0]
        if self._plexe_types.get(kind, True):
            try:
                return self._plexe.controller(name)
            except (self._refusal, KeyError):
                self._plexe_types[kind] = False
        return None


def _yaw(angle: float) -> float:
    """From SUMO's degrees clockwise from north, to radians counter-clockwise from east."""
    return (90 - angle if angle < 270 else 450 - angle) * _RADIANS
