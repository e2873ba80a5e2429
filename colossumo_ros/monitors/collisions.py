"""Finds bodies that touch: on a lane or in a junction, vehicles or people.

SUMO's own check misses junctions, counts a gap under `minGap`, and acts on what it finds.
"""

import math
from collections.abc import Sequence
from itertools import product

from colossumo_ros.core.events import BackgroundCollision, Collision
from colossumo_ros.monitors.bodies import Body, body_of, may_touch, near_pairs, overlap, pieces_of
from colossumo_ros.monitors.gaps import TIME_TO_COLLISION
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.traffic.network.lanes import edge_of
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.probe import User
from colossumo_ros.traffic.road_users.survey import Survey
from colossumo_ros.traffic.sumo import api

_FINE = 0.1  # s. In a longer step, two that cross could pass right through each other.
_STRAIGHT = 0.1  # rad, by which a straight path may have turned
_CROSSING = 0.5  # rad, the least angle between two paths that cross
_ASIDE = 0.1  # m, by which a straight path may have shifted


class Collisions(Monitor):
    """Each survey finds the pairs that could touch before the next, and each step checks those."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._watched: list[tuple[User, User]] = []  # pairs that may touch before the next survey
        self._met: dict[User, set[User]] = {}
        self._before: dict[User, Body] = {}  # at the survey before, if steps are long

    def on_step(self, time: float) -> None:
        for found in self._probe.collisions():
            self._verify(found, time)
        if self._world.survey is not None:
            return  # The survey checks every pair.
        for one, other in self._watched:
            if touching := self._touching(one, self._pieces(one), other, self._pieces(other)):
                self._touch(one, touching[0], other, touching[1])

    def on_survey(self, time: float, survey: Survey) -> None:
        sources, bodies = self._everyone(survey)
        watched = set()
        for pair in near_pairs(bodies, self._interval):
            (one, first), (other, second) = sorted(
                (_user(survey, sources[place]), Body(*[column[place] for column in bodies]))
                for place in pair
            )
            if (
                one == other
                or (one.walks and other.walks)
                or not may_touch(first, second, self._interval)
            ):
                continue
            moments = [0.0, *self._moments_between(one, first, other, second)]
            if any(
                self._touching(one, [first.earlier(ago)], other, [second.earlier(ago)])
                for ago in moments
            ):
                self._touch(one, first, other, second)
            elif self._vehicles.survey_steps > 1:
                watched.add((one, other))
        self._watched = sorted(watched)
        if self._step_length > _FINE:
            users = (_user(survey, source) for source in sources)
            self._before = dict(zip(users, map(Body, *bodies), strict=True))

    def on_leave(self, name: str) -> None:
        self._scene.wrecks.discard(name)
        for other in self._met.pop(User(name), ()):
            self._met[other].remove(User(name))
            if not self._met[other]:
                del self._met[other]

    def _everyone(self, survey: Survey) -> tuple[list[int | User], list[list[float]]]:
        """Returns the row or the person of each body on the road, and the bodies as columns."""
        roster = survey.roster
        whole = survey.x, survey.y, survey.yaw, survey.speed, roster.lengths, roster.widths
        bodies = list(map(list, whole))
        sources: list[int | User] = list(range(len(roster.names)))
        pieces: list[tuple[int | User, Sequence[float]]] = []
        # One that is parked beside the road is left out, and one that bends comes in pieces.
        odd = sorted({*roster.bending, *survey.parked})
        for row in reversed(odd):
            del sources[row]
            for column in bodies:
                del column[row]
        for row in odd:
            if survey.lane_id[row]:
                spine = self._probe.spines(survey)[roster.names[row]]
                pieces += [(row, piece) for piece in pieces_of(body_of(survey, row), spine)]
        pieces += [(walker, self._probe.body(walker)) for walker in self._probe.walkers()]
        for source, piece in pieces:
            sources.append(source)
            for values, value in zip(bodies, piece, strict=True):
                values.append(value)
        return sources, bodies

    def _pieces(self, user: User) -> list[Body]:
        """Reads a road user's body, which has no pieces if it is no longer on the road."""
        probe = self._probe
        if user.walks:
            return [Body(*probe.body(user))] if user.id in probe.people() else []
        if user.id not in self._cars or not probe.lane(user):
            return []
        return pieces_of(Body(*probe.body(user)), probe.spine(user.id))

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
        return self._cars.get(name) or self._vehicles.departed[name]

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

    def _verify(self, found: api.Collision, time: float) -> None:
        """Checks a collision that SUMO reports, after which it may have removed either party."""
        walks = found.victim not in self._cars and found.victim in self._probe.people()
        one, other = User(found.collider), User(found.victim, walks)
        if other in self._met.get(one, ()):
            return
        firsts = self._where_it_was(one, time, found.colliderSpeed)
        seconds = self._where_it_was(other, time, found.victimSpeed)
        if found.type == "collision":
            firsts = self._before_lane_change(found.collider, firsts, found.lane)
            seconds = self._before_lane_change(found.victim, seconds, found.lane)
        if found.collider in self._world.teleported or found.collider not in self._cars:
            x, y = self._probe.point_on(found.lane, found.pos)
            firsts = [first._replace(x=x, y=y) for first in firsts]
        if touching := self._touching(one, firsts, other, seconds):
            self._note(one, touching[0], other, touching[1])

    def _before_lane_change(self, name: str, pieces: list[Body], lane: str) -> list[Body]:
        """Puts a vehicle back on `lane`, which it may have leapt from later in the same step."""
        probe, user = self._probe, User(name)
        if name not in self._cars or name in self._world.teleported:
            return pieces
        now = probe.lane(user)
        if now == lane or edge_of(now) != edge_of(lane) or probe.lateral_position(name):
            return pieces
        (x, y), (now_x, now_y) = probe.point_on(lane, probe.lane_position(user)), probe.front(user)
        return [piece._replace(x=piece.x + x - now_x, y=piece.y + y - now_y) for piece in pieces]

    def _where_it_was(self, user: User, time: float, speed: float) -> list[Body]:
        name, walks = user
        if walks or (name in self._cars and name not in self._world.teleported):
            return [piece._replace(speed=speed) for piece in self._pieces(user)]
        car = self._cars.get(name) or self._vehicles.departed.get(name)
        if car is None:
            return []
        state = self._vehicles.last_seen(name).state
        body = Body(state.x, state.y, state.yaw, speed, car.length, car.width)
        return [body.earlier(state.time - time)]

    def _touch(self, one: User, first: Body, other: User, second: Body) -> None:
        if (one.walks and not second.speed) or (other.walks and not first.speed):
            return  # SUMO's pedestrians brush past a standing vehicle.
        if other not in self._met.get(one, ()) and self._share_the_road(one, other):
            if self._made_the_contact(other, second, one, first):
                one, first, other, second = other, second, one, first
            self._note(one, first, other, second)

    def _made_the_contact(self, user: User, own: Body, other: User, others: Body) -> bool:
        """Says whether this is the only vehicle of the two, or the one whose front is nearer."""
        if user.walks or other.walks:
            return other.walks
        front = self._probe.front
        return others.distance_to(*front(user)) < own.distance_to(*front(other))

    def _share_the_road(self, one: User, other: User) -> bool:
        """Rules out what only looks like a contact: at a bridge, a kerb or a lane drawn short."""
        lanes, probe = self._world.lanes, self._probe
        lane, other_lane = probe.lane(one), probe.lane(other)
        position, other_position = probe.lane_position(one), probe.lane_position(other)
        edge, other_edge = edge_of(lane), edge_of(other_lane)
        if one.walks or other.walks:
            # SUMO's turns cut across the very corner on which its pedestrians wait.
            if lanes.keeps_apart(*((lane, other_lane) if one.walks else (other_lane, lane))):
                return False
        elif edge == other_edge:
            length, other_length = self._cars[one.id].length, self._cars[other.id].length
            return lane != other_lane or -other_length <= position - other_position <= length
        if not edge.startswith(":") and {*lanes.ends_of(edge)} == {*lanes.ends_of(other_edge)}:
            return True
        near = lanes.junctions_near(edge, position)
        return not near.isdisjoint(lanes.junctions_near(other_edge, other_position))

    def _note(self, one: User, first: Body, other: User, second: Body) -> None:
        self._met.setdefault(one, set()).add(other)
        self._met.setdefault(other, set()).add(one)
        self._scene.wrecks.update(name for name, walks in (one, other) if not walks)
        name_of = self._world.pedestrians.name_of
        name, victim = (name_of(name) if walks else name for name, walks in (one, other))
        closing = round(math.dist(first.velocity, second.velocity), 3)
        self._incident(name, Collision(other.id, closing), victim)
        if self._is_left_to_the_config(one) and self._is_left_to_the_config(other):
            self._incident(name, BackgroundCollision(other.id, closing), victim)
        for party in (name, victim):
            self._add(party, TIME_TO_COLLISION, 0.0)

    def _is_left_to_the_config(self, user: User) -> bool:
        (name, walks), world = user, self._world
        if walks:
            return world.pedestrians.is_left_to_the_config(name)
        return not (world.script or self._car(name).control.steered or world.entries.is_ours(name))


def _user(survey: Survey, source: int | User) -> User:
    return source if isinstance(source, User) else User(survey.roster.names[source])
