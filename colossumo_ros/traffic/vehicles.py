"""Reads the vehicles on the road."""

import math
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from colossumo_ros.core.state import RADAR_RANGE, Fleet, Radar, Road, Snapshot, State
from colossumo_ros.traffic.car import Car
from colossumo_ros.traffic.plexe import Plexe
from colossumo_ros.traffic.road_ahead import RoadAhead
from colossumo_ros.traffic.session import Session

_RADIANS = math.pi / 180
_NO_ROAD = Road()


class Vehicles:
    def __init__(
        self,
        session: Session,
        plexe: Plexe,
        road_ahead: RoadAhead,
        stations: dict[str, tuple[float, float]],
    ) -> None:
        self._sumo = session.sumo
        self._refusal = session.refusal
        self._plexe = plexe
        self._plexe_types: dict[str, bool] = {}
        self._fleet = Fleet(-1.0)
        self._survey: tuple[float, dict[str, Snapshot]] = (-1.0, {})
        self._off_road: set[str] = set()
        self._listed: tuple[Sequence[str], Sequence[str]] = ((), ())
        self.road_ahead = road_ahead
        self.stations = stations
        self.cars: dict[str, Car] = {}
        self.departed: dict[str, Car] = {}  # those that were the latest to leave
        self.followers: dict[str, Car] = {}  # those on the road that have a car to follow
        self.on_road: list[str] = []  # sorted; without those that are being teleported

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
        self.departed = {name: self.cars.pop(name) for name in left}
        for name in left:
            self.followers.pop(name, None)
            self.road_ahead.forget(name)
        for name in entered:
            self.cars[name] = self._new_car(name)
        self.on_road = sorted(on_road)
        for name, snapshot in self._read(entered, time).items():
            self.cars[name].seen = snapshot
        return entered, left

    def set_front(self, name: str, front: str) -> None:
        """Notes which car this one follows. Empty: none."""
        car = self.cars[name]
        car.front = front
        if front:
            self.followers[name] = car
        else:
            self.followers.pop(name, None)

    def ahead(self, name: str) -> tuple[str, float] | None:
        """The vehicle ahead within the radar's range, and the gap from bumper to bumper."""
        found = self._sumo.vehicle.getLeader(name, RADAR_RANGE)
        if not found or not found[0] or found[1] > RADAR_RANGE:
            return None
        gap = found[1] + self.cars[name].min_gap
        if gap < self.cars[name].length and found[0] != self.cars[name].front:
            gap = self._true_gap(name, found[0], gap)
        return found[0], gap

    def survey(self, time: float) -> dict[str, Snapshot]:
        """Every vehicle on the road. Each is remembered as `seen`, so call it at a fixed rate."""
        self._survey = time, self.sample(time)
        for name, snapshot in self._survey[1].items():
            self.cars[name].seen = snapshot
        return self._survey[1]

    def sample(self, time: float) -> dict[str, Snapshot]:
        """Every vehicle on the road, without the parts that only an application needs."""
        return self._survey[1] if self._survey[0] == time else self._read(self.on_road, time)

    def snapshots(self, names: Iterable[str], time: float) -> dict[str, Snapshot]:
        """All that these vehicles or stations know. One that has just left is as it last was."""
        return self._read(names, time, whole=True)

    def positions(self, names: Sequence[str]) -> Iterable[tuple[float, float]]:
        """A vehicle that is being teleported is where it was last seen."""
        read = self._sumo.vehicle.getPosition
        if not (self.stations or self._off_road):
            return map(read, names)
        last = {name: self.cars[name].seen.state for name in self._off_road & self.cars.keys()}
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
                [*map(yaw_of, map(vehicle.getAngle, names)), *zeros],
                [*map(vehicle.getSpeed, names), *zeros],
                [car.length for car in cars] + zeros,
                [car.width for car in cars] + zeros,
            )
        return self._fleet

    def reread_controllers(self) -> None:
        """Call after a script has run, since it may have changed any."""
        for name in self.on_road:
            car = self.cars[name]
            if car.plexe and car.controller not in ("custom", now := self._plexe.controller(name)):
                car.controller = now
                car.update_law()

    def _read(self, names: Iterable[str], time: float, whole: bool = False) -> dict[str, Snapshot]:
        vehicle = self._sumo.vehicle
        result = {}
        for name in names:
            car = self.cars.get(name)
            if car is None or name in self._off_road:
                result[name] = self._off_the_road(name, time)
                continue
            x, y = vehicle.getPosition(name)
            speed = vehicle.getSpeed(name)
            acceleration = commanded = vehicle.getAcceleration(name)
            driven = car.controller == "driver"
            # Under a driver the model reports no command at all, and followers would not brake.
            if whole and not driven:
                commanded = self._plexe.controller_acceleration(name)
            state = State(
                time,
                x,
                y,
                yaw_of(vehicle.getAngle(name)),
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
            if not whole or state.lane < 0:
                road = _NO_ROAD
            elif car.plexe:
                road = self.road_ahead.read(name, state, driven)
            else:
                road = self.road_ahead.beside(state)
            result[name] = Snapshot(state, radar, road, car.wanted_speed is not None)
        return result

    def _off_the_road(self, name: str, time: float) -> Snapshot:
        if name in self.stations:
            return Snapshot(State(time, *self.stations[name]))
        if name not in self.cars:
            return _moved_on(self.departed[name].seen, time)
        last = self.cars[name].seen.state
        kept = {"length": last.length, "distance": last.distance}
        return Snapshot(State(time, last.x, last.y, last.yaw, **kept))  # type: ignore[arg-type]

    def _true_gap(self, name: str, other: str, gap: float) -> float:
        """SUMO puts a car that is about to merge on this one's lane, even while it is alongside."""
        vehicle = self._sumo.vehicle
        lane = vehicle.getLaneID(other)
        if not lane.startswith(":") or lane == vehicle.getLaneID(name):
            return gap
        (x, y), (own_x, own_y) = vehicle.getPosition(other), vehicle.getPosition(name)
        yaw, dx, dy = yaw_of(vehicle.getAngle(other)), own_x - x, own_y - y
        behind = -dx * math.cos(yaw) - dy * math.sin(yaw) - vehicle.getLength(other)
        aside = abs(dy * math.cos(yaw) - dx * math.sin(yaw))
        widths = (vehicle.getWidth(other) + vehicle.getWidth(name)) / 2
        return float(max(gap, math.hypot(max(behind, 0), max(aside - widths, 0))))

    def _new_car(self, name: str) -> Car:
        vehicle = self._sumo.vehicle
        size = vehicle.getLength(name), vehicle.getWidth(name), vehicle.getHeight(name)
        brakes = max(vehicle.getEmergencyDecel(name), vehicle.getDecel(name))
        car = Car(*size, vehicle.getMinGap(name), brakes)
        kind = vehicle.getTypeID(name).partition("@")[0]
        if self._plexe_types.get(kind, True):
            try:
                car.controller, car.plexe = self._plexe.controller(name), True
            except (self._refusal, KeyError):
                self._plexe_types[kind] = False
            else:
                car.speed_factor = vehicle.getSpeedFactor(name)
                car.targets = self._plexe.targets(name, kind)
                car.update_law()
        return car


def yaw_of(angle: float) -> float:
    """From SUMO's degrees clockwise from north, to radians counter-clockwise from east."""
    return (90 - angle if angle < 270 else 450 - angle) * _RADIANS


def _moved_on(snapshot: Snapshot, time: float) -> Snapshot:
    """SUMO forgets a vehicle as it leaves, so its last moments are reckoned from its speed."""
    state = snapshot.state
    way = state.speed * (time - state.time)
    x, y = state.x + way * math.cos(state.yaw), state.y + way * math.sin(state.yaw)
    along = {"lane_position": state.lane_position + way, "distance": state.distance + way}
    return Snapshot(replace(state, time=time, x=x, y=y, **along))
