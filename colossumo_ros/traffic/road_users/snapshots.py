"""Tells each vehicle, station and pedestrian what it knows of itself and of the road."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec.structs import replace

from colossumo_ros.core.state import Fleet, Radar, Road, Snapshot, State, carried_on
from colossumo_ros.traffic.network.signal_control import SignalControl
from colossumo_ros.traffic.road_users.navigation import Navigation
from colossumo_ros.traffic.road_users.pedestrians import Pedestrians
from colossumo_ros.traffic.road_users.road_ahead import RoadAhead
from colossumo_ros.traffic.road_users.survey import Survey
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.sumo.api import Point
from colossumo_ros.traffic.sumo.session import Session

RadarErrors = Callable[[str, float, Radar], Radar]  # takes the vehicle, the time and the truth

_NO_ROAD = Road()


class Snapshots:
    """`signals` has each signal by the station that controls it."""

    def __init__(
        self,
        session: Session,
        vehicles: Vehicles,
        road_ahead: RoadAhead,
        pedestrians: Pedestrians,
        stations: Mapping[str, Point],
        signals: Mapping[str, SignalControl],
    ) -> None:
        self._position = session.sumo.vehicle.getPosition
        self._vehicles, self._road_ahead, self._pedestrians = vehicles, road_ahead, pedestrians
        self._stations, self._signals = stations, signals
        self._navigation = Navigation(session, vehicles.table())
        self._fleet = Fleet(-1.0)
        self.radar_errors: RadarErrors | None = None
        self.servers: Sequence[str] = ()  # They have no place, so their states give only the time.

    def of(self, names: Iterable[str], time: float) -> dict[str, Snapshot]:
        """Returns all that each of these knows. One that has just left is as it last was."""
        names, on_road = list(names), self._vehicles.roster.rows
        driving = [name for name in names if name in on_road]
        found = self._on_the_road(driving, self._vehicles.read(time, driving)) if driving else {}
        if len(driving) == len(names):
            return found
        return {name: found.get(name) or self._off_the_road(name, time) for name in names}

    def positions(self, names: Sequence[str]) -> Iterable[Point]:
        """Returns where each is now. A vehicle that is being teleported is where it last was."""
        on_road, read = self._vehicles.roster.rows, self._position
        return [read(name) if name in on_road else self._other_position(name) for name in names]

    def fleet(self, time: float) -> Fleet:
        if self._fleet.time != time:
            vehicles, roster, stations = self._vehicles, self._vehicles.roster, self._stations
            (x, y, yaw), zeros = vehicles.poses(time), [0.0] * len(stations)
            self._fleet = Fleet(
                time,
                [*roster.names, *stations],
                [*x, *(point[0] for point in stations.values())],
                [*y, *(point[1] for point in stations.values())],
                [*yaw, *zeros],
                [*vehicles.speeds(time), *zeros],
                roster.lengths + zeros,
                roster.widths + zeros,
            )
            self._pedestrians.add_to(self._fleet)
        return self._fleet

    def _on_the_road(self, names: list[str], survey: Survey) -> dict[str, Snapshot]:
        rows, controls, lane_ids = survey.roster.rows, survey.roster.controls, survey.lane_id
        states, radars, errors = survey.states, survey.radars, self.radar_errors
        road_ahead, navigate, found = self._road_ahead, self._navigation.read, {}
        for name in names:
            row = rows[name]
            state, radar, control = states[row], radars[row], controls[row]
            driven = control.controller == "driver"
            # Under a driver the model reports no command at all, and followers would not brake.
            if not driven:
                state = replace(state, controller_acceleration=control.model.command())
            if radar and errors:
                radar = errors(name, survey.time, radar)
            if not lane_ids[row]:
                road = _NO_ROAD
            elif control.plexe or control.can_platoon:
                road = road_ahead.read(name, state, driven)
            else:
                road = road_ahead.beside(lane_ids[row], survey.roster.cars[row].type.vehicle_class)
            edges = (
                road_ahead.next_edges(name, state) if control.can_platoon and lane_ids[row] else ()
            )
            route, light = navigate(name, state)
            overridden = control.wanted_speed is not None
            found[name] = Snapshot(state, radar, road, overridden, edges, route, light)
        return found

    def _off_the_road(self, name: str, time: float) -> Snapshot:
        walkers = self._pedestrians
        if name in self._stations:
            signal = self._signals[name].read() if name in self._signals else None
            return Snapshot(State(time, *self._stations[name]), signal=signal)
        if name in self.servers:
            return Snapshot(State(time, 0.0, 0.0))
        if name in walkers.present:
            return Snapshot(walkers.state(name, time))
        # SUMO forgets a road user as it leaves, so its last moments are reckoned from its speed.
        if name in walkers.departed:
            return Snapshot(carried_on(walkers.departed[name].seen, time))
        last = self._vehicles.last_seen(name).state
        if name not in self._vehicles.cars:
            return Snapshot(carried_on(last, time))
        kept = State(time, last.x, last.y, last.yaw, length=last.length, distance=last.distance)
        return Snapshot(kept)

    def _other_position(self, name: str) -> Point:
        if name in self._stations:
            return self._stations[name]
        if name in self._pedestrians.present:
            return self._pedestrians.position(name)
        last = self._vehicles.last_seen(name).state
        return last.x, last.y
