"""Finds bodies that touch: on a lane or in a junction, vehicles or people.

SUMO's own check misses junctions, counts a gap under `minGap`, and acts on what it finds.
"""

import math
from itertools import product
from typing import Any

from colossumo_ros.core.events import BackgroundCollision, Collision
from colossumo_ros.monitors.bodies import Body, may_touch, near_pairs, overlap, pieces_of
from colossumo_ros.monitors.monitor import Monitor, Scene, Survey
from colossumo_ros.traffic.network.lanes import edge_of
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.sumo.angles import yaw_of

_FINE = 0.1  # s. In a longer step, two that cross could pass right through each other.
_STRAIGHT, _CROSSING = 0.1, 0.5  # rad
_ASIDE = 0.1  # m, by which a straight path may have shifted
User = tuple[str, bool]  # an id, and whether it is a person's: a vehicle may have the same


class Collisions(Monitor):
    """Each survey finds the pairs that could touch before the next, and each step checks those."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._sumo = self._world.session.sumo
        self._person = self._sumo.person
        self._watched: list[tuple[User, User]] = []
        self._met: dict[User, set[User]] = {}
        self._before: dict[User, tuple[float, ...]] = {}  # each one's body at the survey before
        self.wrecks: set[str] = set()  # the vehicles that have been in a collision

    def on_step(self, time: float) -> None:
        for found in self._sumo.simulation.getCollisions():
            self._verify(found, time)
        for one, other in self._watched if self._world.survey is None else ():
            if touching := self._touching(one, self._pieces(one), other, self._pieces(other)):
                self._touch(one, touching[0], other, touching[1])

    def on_survey(self, time: float, survey: Survey) -> None:
        users, rows = self._everyone(survey)
        watched = set()
        for i, j in near_pairs(rows, self._interval) if len(rows) > 1 else ():
            (one, first), (other, second) = sorted((users[k], Body(*rows[k])) for k in (i, j))
            if (
                one == other
                or (one[1] and other[1])
                or not may_touch(first, second, self._interval)
            ):
                continue
            moments = [0.0, *self._moments_between(one, first, other, second)]
            if any(
                self._touching(one, [first.earlier(ago)], other, [second.earlier(ago)])
                for ago in moments
            ):
                self._touch(one, first, other, second)
            elif self._world.survey_steps > 1:
                watched.add((one, other))
        self._watched = sorted(watched)
        if self._step_length > _FINE:
            self._before = dict(zip(users, rows, strict=True))

    def on_leave(self, name: str) -> None:
        self.wrecks.discard(name)
        for other in self._met.pop((name, False), ()):
            self._met[other].remove((name, False))
            if not self._met[other]:
                del self._met[other]

    def _everyone(self, survey: Survey) -> tuple[list[User], list[tuple[float, ...]]]:
        users: list[User] = []
        rows: list[tuple[float, ...]] = []
        for name, snapshot in survey.items():
            if (state := snapshot.state).lane >= 0:  # else it is parked beside the road
                car = self._cars[name]
                row = state.x, state.y, state.yaw, state.speed, state.length, car.width
                if car.bends:
                    pieces = pieces_of(Body(*row), self._world.vehicles.spine(name))
                    users += [(name, False)] * len(pieces)
                    rows += pieces
                else:
                    users.append((name, False))
                    rows.append(row)
        for name in self._person.getIDList():
            # One with no lane rides in a vehicle, or waits for one off the road.
            if self._person.getLaneID(name) and not self._person.getVehicle(name):
                users.append((name, True))
                rows.append(_read(self._person, name))
        return users, rows

    def _body(self, user: User) -> Body | None:
        """Reads a road user's body, or None if it is no longer on the road."""
        name, walks = user
        if walks:
            return _read(self._person, name) if name in self._person.getIDList() else None
        on_road = name in self._cars and self._vehicle.getLaneID(name)
        return _read(self._vehicle, name) if on_road else None

    def _pieces(self, user: User) -> list[Body]:
        if (body := self._body(user)) is None:
            return []
        return [body] if user[1] else pieces_of(body, self._world.vehicles.spine(user[0]))

    def _touching(
        self, one: User, firsts: list[Body], other: User, seconds: list[Body]
    ) -> tuple[Body, Body] | None:
        """Returns the first two pieces of these road users that touch."""
        if not (firsts and seconds):
            return None  # One has left, or is a platoon's car that found no room to enter.
        cars = [None if walks else self._car(name) for name, walks in (one, other)]
        # A corner that another vehicle would clear still hits a person, or a cyclist.
        motorised = all(car and car.type.vehicle_class != "bicycle" for car in cars)
        rounded, other_rounded = (bool(motorised and car and car.rounded) for car in cars)
        for first, second in product(firsts, seconds):
            if may_touch(first, second) and overlap(
                first.outline(rounded), second.outline(other_rounded)
            ):
                return first, second
        return None

    def _car(self, name: str) -> Car:
        return self._cars.get(name) or self._world.vehicles.departed[name]

    def _moments_between(self, one: User, first: Body, other: User, second: Body) -> list[float]:
        """Returns the seconds ago at which two on straight, crossing paths may have met unseen."""
        if not (self._came_straight(one, first) and self._came_straight(other, second)):
            return []
        if abs(math.sin(first.yaw - second.yaw)) <= math.sin(_CROSSING):
            return []
        return [part * _FINE for part in range(1, round(self._step_length / _FINE))]

    def _came_straight(self, user: User, body: Body) -> bool:
        if user not in self._before:
            return False
        x, y, yaw, *_ = self._before[user]
        aside = (y - body.y) * math.cos(body.yaw) - (x - body.x) * math.sin(body.yaw)
        return abs(math.remainder(yaw - body.yaw, math.tau)) < _STRAIGHT and abs(aside) < _ASIDE

    def _verify(self, found: Any, time: float) -> None:
        """Checks a collision that SUMO reports, after which it may have removed either party."""
        walks = found.victim not in self._cars and found.victim in self._person.getIDList()
        one, other = (found.collider, False), (found.victim, walks)
        if other in self._met.get(one, ()):
            return
        firsts = self._where_it_was(one, time, found.colliderSpeed)
        seconds = self._where_it_was(other, time, found.victimSpeed)
        if found.type == "collision":
            firsts = self._before_lane_change(found.collider, firsts, found.lane)
            seconds = self._before_lane_change(found.victim, seconds, found.lane)
        if found.collider in self._world.teleported or found.collider not in self._cars:
            edge, _, index = found.lane.rpartition("_")
            position = min(max(found.pos, 0), self._world.lanes.length(found.lane))
            x, y = self._sumo.simulation.convert2D(edge, position, int(index))
            firsts = [first._replace(x=x, y=y) for first in firsts]
        if touching := self._touching(one, firsts, other, seconds):
            self._note(one, touching[0], other, touching[1])

    def _before_lane_change(self, name: str, pieces: list[Body], lane: str) -> list[Body]:
        """Puts a vehicle back on `lane`, which it may have leapt from later in the same step."""
        vehicle, (edge, _, index) = self._vehicle, lane.rpartition("_")
        if name not in self._cars or name in self._world.teleported:
            return pieces
        now = vehicle.getLaneID(name)
        if now == lane or edge_of(now) != edge or vehicle.getLateralLanePosition(name):
            return pieces
        position = min(vehicle.getLanePosition(name), self._world.lanes.length(lane))
        x, y = self._sumo.simulation.convert2D(edge, position, int(index))
        now_x, now_y = vehicle.getPosition(name)
        return [piece._replace(x=piece.x + x - now_x, y=piece.y + y - now_y) for piece in pieces]

    def _where_it_was(self, user: User, time: float, speed: float) -> list[Body]:
        name, walks = user
        if walks or (name in self._cars and name not in self._world.teleported):
            return [piece._replace(speed=speed) for piece in self._pieces(user)]
        car = self._cars.get(name) or self._world.vehicles.departed.get(name)
        if car is None:
            return []
        state = car.seen.state
        body = Body(state.x, state.y, state.yaw, speed, car.length, car.width)
        return [body.earlier(state.time - time)]

    def _touch(self, one: User, first: Body, other: User, second: Body) -> None:
        if (one[1] and not second.speed) or (other[1] and not first.speed):
            return  # SUMO's pedestrians brush past a standing vehicle
        if other not in self._met.get(one, ()) and self._share_the_road(one, other):
            if self._front_to(one, second) > self._front_to(other, first):
                one, first, other, second = other, second, one, first  # its front made the contact
            if one[1]:
                one, first, other, second = other, second, one, first
            self._note(one, first, other, second)

    def _front_to(self, user: User, body: Body) -> float:
        name, walks = user
        return body.distance_to(*(self._person if walks else self._vehicle).getPosition(name))

    def _share_the_road(self, one: User, other: User) -> bool:
        """False where the map only makes it seem so: at a bridge, a kerb or a lane drawn short."""
        lanes, places = self._world.lanes, []
        if one[1] or other[1]:
            (person, _), (vehicle, _) = (one, other) if one[1] else (other, one)
            # SUMO's turns cut across the very corner on which its pedestrians wait.
            if lanes.keeps_apart(self._person.getLaneID(person), self._vehicle.getLaneID(vehicle)):
                return False
        for name, walks in (one, other):
            domain = self._person if walks else self._vehicle
            # Under JuPedSim, a person's road stays the edge that it came from.
            places.append((edge_of(domain.getLaneID(name)), domain.getLanePosition(name)))
        (edge, position), (other_edge, other_position) = places
        if edge == other_edge and not (one[1] or other[1]):
            lengths = self._cars[one[0]].length, self._cars[other[0]].length
            same_lane = len({self._vehicle.getLaneID(name) for name, _ in (one, other)}) == 1
            return not same_lane or -lengths[1] <= position - other_position <= lengths[0]
        if not edge.startswith(":") and {*lanes.ends_of(edge)} == {*lanes.ends_of(other_edge)}:
            return True
        return bool(lanes.junctions_near(*places[0]) & lanes.junctions_near(*places[1]))

    def _note(self, one: User, first: Body, other: User, second: Body) -> None:
        self._met.setdefault(one, set()).add(other)
        self._met.setdefault(other, set()).add(one)
        self.wrecks.update(name for name, walks in (one, other) if not walks)
        name_of = self._world.pedestrians.name_of
        name, victim = (name_of(name) if walks else name for name, walks in (one, other))
        closing = round(math.dist(first.velocity, second.velocity), 3)
        self._incident(name, Collision(other[0], closing), victim)
        if self._is_left_to_the_config(one) and self._is_left_to_the_config(other):
            self._incident(name, BackgroundCollision(other[0], closing), victim)
        for party in (name, victim):
            self._tally.of(party).note("min_time_to_collision", 0.0)

    def _is_left_to_the_config(self, user: User) -> bool:
        (name, walks), world = user, self._world
        if walks:
            return world.pedestrians.is_left_to_the_config(name)
        return not (world.script or self._car(name).steered or world.entries.is_ours(name))


def _read(domain: Any, name: str) -> Body:
    (x, y), yaw = domain.getPosition(name), yaw_of(domain.getAngle(name))
    return Body(x, y, yaw, domain.getSpeed(name), domain.getLength(name), domain.getWidth(name))
