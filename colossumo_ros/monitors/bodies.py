"""Finds which road users' bodies touch, or soon may."""

import cmath
import math
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from colossumo_ros.traffic.road_users.survey import Survey

_SWERVE = 0.5  # m that a corner can stray from a straight line between two surveys
_DIAGONAL = 1.5  # of a square, by its side, rounded up
_FEW = 16  # bodies, for which a loop over all pairs is quicker than setting up arrays
# Outlines, in shares of the length ahead of the middle, and of the width to the left of it.
# A car's corners are cut off as SUMO cuts them, and its junctions are drawn for such cars.
_BOX = ((0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5), (0.5, -0.5))
_CAR = ((0.5, 0.3), (0.4, 0.5), (-0.4, 0.5), (-0.5, 0.3))
_CAR_OUTLINE = (*_CAR, *((-along, -aside) for along, aside in _CAR))


class Body(NamedTuple):
    """A rectangle on the move. `x` and `y` are the middle of its front."""

    x: float
    y: float
    yaw: float
    speed: float
    length: float
    width: float

    @property
    def velocity(self) -> tuple[float, float]:
        return self.speed * math.cos(self.yaw), self.speed * math.sin(self.yaw)

    def distance_to(self, x: float, y: float) -> float:
        """Returns the distance from a point to the nearest part of the body."""
        cos, sin, dx, dy = math.cos(self.yaw), math.sin(self.yaw), x - self.x, y - self.y
        along = abs(dx * cos + dy * sin + self.length / 2) - self.length / 2
        return math.hypot(max(along, 0), max(abs(dy * cos - dx * sin) - self.width / 2, 0))

    def outline(self, rounded: bool) -> list[complex]:
        heading = cmath.rect(1, self.yaw)
        return [
            complex(self.x, self.y) + heading * complex((a - 0.5) * self.length, b * self.width)
            for a, b in (_CAR_OUTLINE if rounded else _BOX)
        ]

    def earlier(self, seconds: float) -> "Body":
        """Returns where it was, had it come straight and at this speed."""
        vx, vy = self.velocity
        return Body(self.x - vx * seconds, self.y - vy * seconds, *self[2:])


def body_of(survey: Survey, row: int) -> Body:
    car = survey.roster.cars[row]
    return Body(
        survey.x[row], survey.y[row], survey.yaw[row], survey.speed[row], car.length, car.width
    )


def pieces_of(body: Body, spine: Sequence[complex] | None) -> list[Body]:
    """Returns a body that bends as a chain of short ones, from the front, or else just itself."""
    if spine is None:
        return [body]
    longest = body.length / (len(spine) - 1)  # Lanes that do not meet would stretch a piece.
    pieces = []
    for front, back in pairwise(spine):
        yaw, length = cmath.phase(front - back), min(abs(front - back), longest)
        pieces.append(Body(front.real, front.imag, yaw, body.speed, length, body.width))
    return pieces


def may_touch(one: Body, other: Body, seconds: float = 0.0) -> bool:
    """Says whether they touch now or, going on as they are, may do so within so many seconds.

    Two rectangles are apart if, and only if, they are apart along one of their four edges.
    """
    c1, s1, c2, s2 = math.cos(one.yaw), math.sin(one.yaw), math.cos(other.yaw), math.sin(other.yaw)
    dx = other.x - c2 * other.length / 2 - one.x + c1 * one.length / 2
    dy = other.y - s2 * other.length / 2 - one.y + s1 * one.length / 2
    vx, vy = other.speed * c2 - one.speed * c1, other.speed * s2 - one.speed * s1
    for x, y in ((c1, s1), (-s1, c1), (c2, s2), (-s2, c2)):
        extent = one.length * abs(c1 * x + s1 * y) + one.width * abs(c1 * y - s1 * x)
        extent += other.length * abs(c2 * x + s2 * y) + other.width * abs(c2 * y - s2 * x)
        reach = abs(vx * x + vy * y) * seconds + _SWERVE if seconds else 0.0
        if abs(dx * x + dy * y) - extent / 2 > reach:
            return False
    return True


def overlap(one: list[complex], other: list[complex]) -> bool:
    """Says whether two convex outlines, each counter-clockwise, have a point in common."""
    return not any(
        all(((point - start) * (end - start).conjugate()).imag < 0 for point in points)
        for corners, points in ((one, other), (other, one))
        for start, end in pairwise([*corners, corners[0]])
    )


def time_between(one: Body, other: Body, lag: float, span: float) -> float:
    """Returns the least time between their covering one spot, or infinity if there is none.

    `other` was seen `lag` seconds before `one`, and each had come straight for `span` seconds.
    """
    c1, s1, c2, s2 = math.cos(one.yaw), math.sin(one.yaw), math.cos(other.yaw), math.sin(other.yaw)
    dx = other.x - c2 * other.length / 2 - one.x + c1 * one.length / 2
    dy = other.y - s2 * other.length / 2 - one.y + s1 * one.length / 2
    # A point of this square is a moment for each body. It is cut down to where the two overlap.
    corners = [(0.0, 0.0), (-span, 0.0), (-span, -span), (0.0, -span)]
    for x, y in ((c1, s1), (-s1, c1), (c2, s2), (-s2, c2)):
        extent = one.length * abs(c1 * x + s1 * y) + one.width * abs(c1 * y - s1 * x)
        extent += other.length * abs(c2 * x + s2 * y) + other.width * abs(c2 * y - s2 * x)
        v1, v2 = one.speed * (c1 * x + s1 * y), other.speed * (c2 * x + s2 * y)
        for side in (1, -1):
            room = [extent / 2 - side * (dx * x + dy * y + v2 * u - v1 * t) for t, u in corners]
            if not (corners := _clipped(corners, room)):
                return math.inf
    lags = [lag + t - u for t, u in corners]
    return max(min(lags), -max(lags), 0.0)


def _clipped(corners: list[tuple[float, float]], room: list[float]) -> list[tuple[float, float]]:
    """Returns the part of a polygon where a linear function, given at its corners, is positive."""
    kept = []
    for place, ((x, y), here) in enumerate(zip(corners, room, strict=True)):
        (x0, y0), before = corners[place - 1], room[place - 1]
        if (here >= 0) != (before >= 0):
            share = here / (here - before)
            kept.append((x + (x0 - x) * share, y + (y0 - y) * share))
        if here >= 0:
            kept.append((x, y))
    return kept


def near_pairs(bodies: Sequence[Sequence[float]], seconds: float) -> list[tuple[int, int]]:
    """Returns all pairs for which `may_touch` can hold, and few others.

    `bodies` has a column for each field of `Body`, and a pair is two rows.
    """
    if len(bodies[0]) <= _FEW and _all_far_apart(bodies, seconds):
        return []
    x, y, yaw, speed, length, width = np.array(bodies)
    heading, half_length, half_width = np.exp(1j * yaw), length / 2, width / 2
    centre = x + 1j * y - heading * half_length
    radius = np.hypot(half_length, half_width) + _SWERVE + speed * seconds
    # Sorted along the longer side of the map, a body's neighbours follow it in the order.
    along, other_way = centre.real, centre.imag
    if x.max() - x.min() <= y.max() - y.min():
        along, other_way = other_way, along
    order, places, reach = along.argsort(kind="stable"), np.arange(len(x)), radius + radius.max()
    ends = along[order].searchsorted((along + reach)[order], "right")
    counts = ends - places - 1
    first = places.repeat(counts)
    second = np.arange(len(first)) + (ends - counts.cumsum()).repeat(counts)
    one, other = order[first], order[second]
    close = np.abs(other_way[one] - other_way[other]) <= reach[one]
    one, other = one[close], other[close]
    # Each pair is tested along the first body's own two edges, which settles it for cars in lanes.
    unturn = heading[one].conj()
    offset, turn = (centre[other] - centre[one]) * unturn, heading[other] * unturn
    straight, across = np.abs(turn.real), np.abs(turn.imag)
    long, wide, move = half_length[other], half_width[other], speed[other] * seconds
    ahead = half_length[one] + long * straight + wide * across
    ahead += np.abs(move * turn.real - speed[one] * seconds)
    aside = half_width[one] + (long + move) * across + wide * straight
    near = np.maximum(np.abs(offset.real) - ahead, np.abs(offset.imag) - aside) <= _SWERVE
    return list(zip(one[near].tolist(), other[near].tolist(), strict=True))


def _all_far_apart(bodies: Sequence[Sequence[float]], seconds: float) -> bool:
    """Takes each body for a circle, with room for the corners of the box that `may_touch` tests."""
    circles = []
    for x, y, yaw, speed, length, width in zip(*bodies, strict=True):
        heading = cmath.rect(1, yaw)
        radius = math.hypot(length, width) / 2
        circles.append((complex(x, y) - heading * length / 2, heading * speed * seconds, radius))
    return all(
        abs(here - there) > radius + _DIAGONAL * (other_radius + _SWERVE + abs(move - other_move))
        for (here, move, radius), (there, other_move, other_radius) in combinations(circles, 2)
    )
