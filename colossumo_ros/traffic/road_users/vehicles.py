"""Reads the vehicles on the road."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from colossumo_ros.core.state import RADAR_RANGE, EdgeAndLane, Fleet, Radar, Road, Snapshot, State
from colossumo_ros.traffic.network.lanes import Lanes
from colossumo_ros.traffic.network.signal_control import SignalControl
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.carriages import Carriages
from colossumo_ros.traffic.road_users.config_types import config_type
from colossumo_ros.traffic.road_users.navigation import Navigation
from colossumo_ros.traffic.road_users.pedestrians import Pedestrians
from colossumo_ros.traffic.road_users.road_ahead import RoadAhead
from colossumo_ros.traffic.sumo.angles import yaw_of
from colossumo_ros.traffic.sumo.plexe import Plexe
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.sumo.sumo_types import parts_of
from colossumo_ros.traffic.vehicle_types import VehicleType

_SURVEY_INTERVAL = 0.1  # s
_NO_ROAD = Road()
_NO_EDGES: tuple[str, ...] = ()


class Vehicles:
    def __init__(
        self,
        session: Session,
        plexe: Plexe,
        lanes: Lanes,
        stations: dict[str, tuple[float, float]],
        pedestrians: Pedestrians,
    ) -> None:
        self._sumo = session.sumo
        self._calls = session.calls
        self._refusal = session.refusal
        self._plexe = plexe
        self._types = session.types
        self._config_types: dict[str, VehicleType] = {}
        step = session.clock.step_length
        # Every vehicle is read at a rate of its own, so that nothing depends on `sample_rate`.
        self.survey_steps = max(round(_SURVEY_INTERVAL / step), 1)
        # Surveys to average a driver's dawdling over: ten steps, but no more than a second.
        self._dawdle_steps = math.ceil(min(10, 1 / step) / self.survey_steps) + 1 if step < 1 else 0
        self.radar_errors: Callable[[str, float, Radar], Radar] | None = None
        self._plexe_types: dict[str, bool] = {}
        self._fleet = Fleet(-1.0)
        self._survey: tuple[float, dict[str, Snapshot]] = (-1.0, {})
        self._off_road: set[str] = set()
        self._listed: tuple[Sequence[str], Sequence[str]] = ((), ())
        self._navigation = Navigation(session)
        self._carriages = Carriages(session)
        self.stations = stations
        self.pedestrians = pedestrians
        self.signals: dict[str, SignalControl] = {}  # by the station that has each
        self.cars: dict[str, Car] = {}
        self.road_ahead = RoadAhead(session, lanes, self.cars)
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
            self._navigation.forget(name)
        for name in entered:
            self.cars[name] = self._new_car(name)
        self.on_road = sorted(on_road)
        for name in entered:
            car = self.cars[name]
            car.seen = Snapshot(*self._read(name, car, time))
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
        other, gap = self._calls.leader(name, RADAR_RANGE)
        if not other or gap > RADAR_RANGE:
            return None
        car = self.cars[name]
        gap += car.min_gap
        if gap < car.length and other != car.front:
            gap = self._true_gap(name, other, gap)
        return other, gap

    def spine(self, name: str) -> list[complex] | None:
        """Returns points from the front to the tail of a vehicle that is bent, or else None."""
        car = self.cars[name]
        return self._carriages.spine(name, car.length) if car.bends else None

    def survey(self, time: float) -> dict[str, Snapshot]:
        """Every vehicle on the road. Each is remembered as `seen`, so call it at a fixed rate."""
        type_of = self._calls.type
        for name in self.on_road:
            car = self.cars[name]
            if not car.plexe and (kind := type_of(name)) != car.sumo_type:
                self._change_type(name, car, kind)
        self._survey = time, self.sample(time)
        for name, snapshot in self._survey[1].items():
            car = self.cars[name]
            car.seen = snapshot
            if car.dawdling:
                car.recent_speeds.append((time, snapshot.state.speed))
        return self._survey[1]

    def sample(self, time: float) -> dict[str, Snapshot]:
        """Every vehicle on the road, without the parts that only an application needs."""
        if self._survey[0] == time:
            return self._survey[1]
        read, cars = self._read, self.cars
        return {name: Snapshot(*read(name, cars[name], time)) for name in self.on_road}

    def snapshots(
        self, names: Iterable[str], time: float, controllers: bool = True
    ) -> dict[str, Snapshot]:
        """All that these vehicles or stations know. One that has just left is as it last was.

        A controller's command costs more to read than all the rest. Without `controllers`, the
        acceleration stands in for it.
        """
        surveyed = self._survey[1] if self._survey[0] == time else {}
        result = {}
        for name in names:
            car = self.cars.get(name)
            if car is None or name in self._off_road:
                result[name] = self._off_the_road(name, time)
                continue
            # Under a driver the model reports no command at all, and followers would not brake.
            wanted = controllers and car.controller != "driver"
            command = self._plexe.controller_acceleration(name) if wanted else None
            # One that can platoon may have been given its own driver back since the survey.
            if name in surveyed and not car.can_platoon:
                state, radar = surveyed[name].state, surveyed[name].radar
                if command is not None:
                    state = replace(state, controller_acceleration=command)
            else:
                state, radar = self._read(name, car, time, command)
            result[name] = self._as_known(name, car, state, radar)
        return result

    def places(self, names: Iterable[str], time: float) -> dict[str, EdgeAndLane]:
        """The edge and the lane that each one's snapshot would give, for a fifth of its cost."""
        edge_of, lane_of, result = self._calls.edge, self._calls.lane, {}
        for name in names:
            if (car := self.cars.get(name)) and name not in self._off_road:
                result[name] = place = edge_of(name), lane if (lane := lane_of(name)) >= 0 else -1
                # Or the last digits of its road's distances would depend on who asks for states.
                if (car.plexe or car.can_platoon) and not self.road_ahead.has_view(name, place):
                    self.snapshots([name], time, controllers=False)
            else:
                state = self._off_the_road(name, time).state
                result[name] = state.edge, state.lane
        return result

    def read_controllers(self, snapshots: dict[str, Snapshot], names: Iterable[str]) -> None:
        """Completes these vehicles' snapshots, taken at this step without `controllers`."""
        for name in names:
            car = self.cars.get(name)
            if car and car.controller != "driver" and name not in self._off_road:
                command = self._plexe.controller_acceleration(name)
                state = replace(snapshots[name].state, controller_acceleration=command)
                snapshots[name] = replace(snapshots[name], state=state)

    def positions(self, names: Sequence[str]) -> Iterable[tuple[float, float]]:
        """Where each is now. A vehicle that is being teleported is where it was last seen."""
        read = self._calls.position
        walkers = self.pedestrians
        if not (self.stations or self._off_road or walkers.present):
            return map(read, names)
        last = {name: self.cars[name].seen.state for name in self._off_road & self.cars.keys()}
        fixed = self.stations | {name: (state.x, state.y) for name, state in last.items()}
        fixed |= {name: walkers.position(name) for name in walkers.present.keys() & names}
        return [fixed.get(name) or read(name) for name in names]

    def fleet(self, time: float) -> Fleet:
        if self._fleet.time != time:
            calls, names = self._calls, self.on_road
            points = [*map(calls.position, names), *self.stations.values()]
            cars = [self.cars[name] for name in names]
            zeros = [0.0] * len(self.stations)
            self._fleet = Fleet(
                time,
                [*names, *self.stations],
                [point[0] for point in points],
                [point[1] for point in points],
                [*map(yaw_of, map(calls.angle, names)), *zeros],
                [*map(calls.speed, names), *zeros],
                [car.length for car in cars] + zeros,
                [car.width for car in cars] + zeros,
            )
            self.pedestrians.add_to(self._fleet)
        return self._fleet

    def reread_controllers(self) -> None:
        """Asks SUMO for each car's controller, which a script may have changed."""
        for name in self.on_road:
            car = self.cars[name]
            if car.plexe and car.controller not in ("custom", now := self._plexe.controller(name)):
                car.controller = now
                car.update_law()

    def _read(
        self, name: str, car: Car, time: float, command: float | None = None
    ) -> tuple[State, Radar | None]:
        calls = self._calls
        x, y = calls.position(name)
        speed, acceleration = calls.speed(name), calls.acceleration(name)
        if car.recent_speeds and not car.plexe:
            acceleration = _without_dawdling(car, time, speed, acceleration)
        lane, distance = calls.lane(name), calls.distance(name)
        state = State(
            time,
            x,
            y,
            yaw_of(calls.angle(name)),
            speed,
            acceleration,
            acceleration if command is None else command,
            car.length,
            calls.edge(name),
            -1 if lane < 0 else lane,  # a parked car is on no lane
            calls.lane_position(name),
            0.0 if distance < 0 else distance,
        )
        if ahead := self.ahead(name):
            car.ahead, gap = ahead
            return state, Radar(gap, calls.speed(car.ahead) - speed)
        car.ahead = ""
        return state, None

    def _as_known(self, name: str, car: Car, state: State, radar: Radar | None) -> Snapshot:
        """What the vehicle itself knows, with its radar's errors."""
        if radar and self.radar_errors:
            radar = self.radar_errors(name, state.time, radar)
        road, edges = _NO_ROAD, _NO_EDGES
        if state.lane >= 0 and (car.plexe or car.can_platoon):
            road = self.road_ahead.read(name, state, car.controller == "driver")
            edges = self.road_ahead.next_edges(name, state) if car.can_platoon else edges
        elif state.lane >= 0:
            road = self.road_ahead.beside(state)
        route, light = self._navigation.read(name, state)
        return Snapshot(state, radar, road, car.wanted_speed is not None, edges, route, light)

    def _off_the_road(self, name: str, time: float) -> Snapshot:
        if name in self.stations:
            signal = self.signals[name].read() if name in self.signals else None
            return Snapshot(State(time, *self.stations[name]), signal=signal)
        if name in self.pedestrians.present:
            return Snapshot(self.pedestrians.state(name, time))
        if name in self.pedestrians.departed:
            return _moved_on(Snapshot(self.pedestrians.departed[name].seen), time)
        if name not in self.cars:
            return _moved_on(self.departed[name].seen, time)
        last = self.cars[name].seen.state
        kept = {"length": last.length, "distance": last.distance}
        return Snapshot(State(time, last.x, last.y, last.yaw, **kept))  # type: ignore[arg-type]

    def _true_gap(self, name: str, other: str, gap: float) -> float:
        """The gap to a merging car, which SUMO puts on this lane even while it is alongside."""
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
        sumo_type = vehicle.getTypeID(name)
        kind = sumo_type.partition("@")[0]
        car = Car(self._type_of(sumo_type), *self._measures(name), sumo_type=sumo_type)
        self._read_shape(name, car)
        if self._plexe_types.get(kind, True):
            try:
                car.controller, car.plexe = self._plexe.controller(name), True
            except (self._refusal, KeyError):
                self._plexe_types[kind] = False
            else:
                car.speed_factor = vehicle.getSpeedFactor(name)
                car.targets = self._plexe.targets(name, kind)
                car.update_law()
        if not car.plexe and self._dawdle_steps:
            car.dawdling = max(vehicle.getImperfection(name), 0) * vehicle.getAccel(name)
            car.recent_speeds = deque(maxlen=self._dawdle_steps)
        return car

    def _change_type(self, name: str, car: Car, kind: str) -> None:
        """Follows a change that a calibrator, a device or a script has made."""
        car.sumo_type = kind
        if not parts_of(kind):  # our own types of one vehicle differ only in how they drive
            car.type = self._type_of(kind)
            self._read_shape(name, car)
            car.length, car.width, car.height, car.min_gap, car.braking_limit = self._measures(name)

    def _read_shape(self, name: str, car: Car) -> None:
        car.bends = self._carriages.bends(name)
        car.rounded = self._sumo.vehicle.getShapeClass(name).startswith("passenger")

    def _measures(self, name: str) -> tuple[float, float, float, float, float]:
        vehicle = self._sumo.vehicle
        size = vehicle.getLength(name), vehicle.getWidth(name), vehicle.getHeight(name)
        brakes = max(vehicle.getEmergencyDecel(name), vehicle.getDecel(name))
        return *size, vehicle.getMinGap(name), brakes

    def _type_of(self, kind: str) -> VehicleType:
        if ours := parts_of(kind):
            return self._types[ours[1]]
        known = self._config_types.get(kind) or config_type(self._sumo.vehicletype, kind)
        if "@" not in kind:  # else it is one vehicle's own copy
            self._config_types[kind] = known
        return known


def _without_dawdling(car: Car, time: float, speed: float, acceleration: float) -> float:
    """The mean over the last few steps, unless this step's differs by more than dawdling can."""
    # A survey may have been taken at this very step, and every read must give the same.
    recent = car.recent_speeds
    then, before = recent[len(recent) == recent.maxlen and recent[-1][0] < time]
    if then >= time:
        return acceleration
    mean = (speed - before) / (time - then)
    return min(max(mean, acceleration - car.dawdling), acceleration + car.dawdling)


def _moved_on(snapshot: Snapshot, time: float) -> Snapshot:
    """SUMO forgets a vehicle as it leaves, so its last moments are reckoned from its speed."""
    state = snapshot.state
    way = state.speed * (time - state.time)
    x, y = state.x + way * math.cos(state.yaw), state.y + way * math.sin(state.yaw)
    along = {"lane_position": state.lane_position + way, "distance": state.distance + way}
    return Snapshot(replace(state, time=time, x=x, y=y, **along))
