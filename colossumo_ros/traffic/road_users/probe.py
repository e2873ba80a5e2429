"""Answers the questions that monitors have beyond a survey. None of them changes anything."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from colossumo_ros.traffic.network.lanes import Lanes
from colossumo_ros.traffic.road_users.carriages import Carriages
from colossumo_ros.traffic.road_users.survey import Survey
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.sumo.angles import yaw_of
from colossumo_ros.traffic.sumo.api import Point, RoadUser
from colossumo_ros.traffic.sumo.session import Session

_STOPPED = 1  # a bit of SUMO's stop state


class User(NamedTuple):
    """A road user by SUMO's id, which a person and a vehicle may have in common."""

    id: str
    walks: bool = False


class Probe:
    def __init__(self, session: Session, vehicles: Vehicles, lanes: Lanes) -> None:
        self._sumo, self._cars, self._lanes = session.sumo, vehicles.cars, lanes
        self._vehicle = vehicle = session.sumo.vehicle
        self._carriages = Carriages(session, lanes)
        self.spines = lru_cache(1)(self._read_spines)  # of the vehicles that can bend, by name
        self.speed, self.odometer = vehicle.getSpeed, vehicle.getDistance
        self.time_loss = vehicle.getTimeLoss  # so far, by SUMO's count
        self.leader = vehicle.getLeader  # Its gap leaves out the follower's `min_gap`.
        self.route_index, self.lights_ahead = vehicle.getRouteIndex, vehicle.getNextTLS
        self.lateral_position = vehicle.getLateralLanePosition
        self.speed_limit = session.sumo.lane.getMaxSpeed
        self.letters = session.sumo.trafficlight.getRedYellowGreenState
        self.collisions = session.sumo.simulation.getCollisions
        self.forced_to_stop = session.sumo.simulation.getEmergencyStoppingVehiclesIDList
        self.people = session.sumo.person.getIDList
        self.walking_speed = session.sumo.person.getMaxSpeed

    def is_at_a_stop(self, name: str) -> bool:
        return bool(self._vehicle.getStopState(name) & _STOPPED)

    def stop_length(self, name: str, time: float) -> float:
        stops = self._vehicle.getStops(name, 1)
        return max((max(stop.duration, stop.until - time) for stop in stops), default=0.0)

    def has_a_junction_ahead(self, name: str) -> bool:
        return bool(self._vehicle.getNextLinks(name))

    def spine(self, name: str) -> list[complex] | None:
        """Returns points from the front to the tail of a vehicle that is bent, or else None."""
        car = self._cars[name]
        return self._carriages.spine(name, car.length) if car.bends else None

    def _read_spines(self, survey: Survey) -> dict[str, list[complex] | None]:
        names = survey.roster.names
        return {names[row]: self.spine(names[row]) for row in survey.roster.bending}

    def walkers(self) -> list[User]:
        """Lists the people on a lane. The others ride in a vehicle, or wait off the road."""
        person = self._sumo.person
        on_foot = (name for name in person.getIDList() if not person.getVehicle(name))
        return [User(name, walks=True) for name in on_foot if person.getLaneID(name)]

    def body(self, user: User) -> Sequence[float]:
        """Returns x, y, yaw, speed, length and width."""
        domain, name = self._domain(user), user.id
        pose = *domain.getPosition(name), yaw_of(domain.getAngle(name))
        return *pose, domain.getSpeed(name), domain.getLength(name), domain.getWidth(name)

    def front(self, user: User) -> Point:
        return self._domain(user).getPosition(user.id)

    def lane(self, user: User) -> str:
        return self._domain(user).getLaneID(user.id)

    def lane_position(self, user: User) -> float:
        return self._domain(user).getLanePosition(user.id)

    def point_on(self, lane: str, position: float) -> Point:
        """Returns the point so far along a lane, or its nearer end."""
        edge, _, index = lane.rpartition("_")
        position = min(max(position, 0), self._lanes.length(lane))
        return self._sumo.simulation.convert2D(edge, position, int(index))

    def _domain(self, user: User) -> RoadUser:
        return self._sumo.person if user.walks else self._vehicle
