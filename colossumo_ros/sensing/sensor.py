"""A simple sensor: range, field of view, and occlusion by other vehicles and by walls."""

import math
from collections.abc import Iterable
from random import Random
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from colossumo_ros.core.settings import RadarSettings, SensorSettings, derive_seed
from colossumo_ros.core.state import Fleet, Radar, State
from colossumo_ros.sensing.walls import NO_WALLS, Point, Walls, along

LANE_WIDTH = 3.2  # SUMO's usual one
LONGEST_VEHICLE = 30.0
_LONGEST_PEDESTRIAN, _LONGEST_BICYCLE, _WIDEST_BICYCLE = 1.25, 2.15, 1.0  # m
_SEAM = 1e-9  # rad by which walls overlap, so that rounding opens no gap at a corner
_Arc = tuple[float, float]  # of bearings, within -pi to pi


def kind_by_size(length: float, width: float) -> Literal["vehicle", "cyclist", "pedestrian"]:
    if length > _LONGEST_BICYCLE or width >= _WIDEST_BICYCLE:
        return "vehicle"
    return "cyclist" if length > _LONGEST_PEDESTRIAN else "pedestrian"


class Detection(Struct, frozen=True, gc=False):
    """A road user that a sensor saw. x and y are the middle of its front."""

    id: str
    time: float
    x: float
    y: float
    yaw: float
    speed: float
    length: float
    width: float

    @property
    def kind(self) -> Literal["vehicle", "cyclist", "pedestrian"]:
        """The sensor tells by the size, so a moped may pass for a cyclist."""
        return kind_by_size(self.length, self.width)

    @property
    def measured(self) -> float:
        """When a sensor saw it. For a fused object, that may be earlier than `time`."""
        return self.time

    def seen_from(self, state: State) -> tuple[float, float]:
        """How far its front bumper is ahead of that car's, and how far to the left."""
        # Along the mean of the two headings, so that a bend does not look like another lane.
        yaw = state.yaw + math.remainder(self.yaw - state.yaw, math.tau) / 2
        dx, dy, cos, sin = self.x - state.x, self.y - state.y, math.cos(yaw), math.sin(yaw)
        return dx * cos + dy * sin, dy * cos - dx * sin


class _Predicted(Detection, frozen=True):
    measured: float


def detect(
    fleet: Fleet, observer: str, sensor: SensorSettings, seed: int = 1, walls: Walls = NO_WALLS
) -> list[Detection]:
    """The vehicles of which any part is in sight from the observer's middle, nearest first."""
    if observer not in fleet.id:  # it is being teleported
        return []
    own = fleet.id.index(observer)
    yaw, half = fleet.yaw[own], fleet.length[own] / 2
    x, y = fleet.x[own] - half * math.cos(yaw), fleet.y[own] - half * math.sin(yaw)
    reach = sensor.range + LONGEST_VEHICLE
    in_range = []
    for i, (other_x, other_y) in enumerate(zip(fleet.x, fleet.y, strict=True)):
        if abs(other_x - x) < reach and abs(other_y - y) < reach and i != own and fleet.length[i]:
            pose = other_x, other_y, fleet.yaw[i], fleet.speed[i], fleet.length[i], fleet.width[i]
            car = Detection(fleet.id[i], fleet.time, *pose)
            corners = _corners(car, x, y)
            distance = min(math.hypot(*corner) for corner in corners)
            if distance <= sensor.range:
                in_range.append((distance, car.id, car, corners))
    # A roadside station has no length and no heading, so it looks all round.
    edge = min(sensor.field_of_view / 2, math.pi) if half else math.pi
    open_arcs, seen = [(-edge, edge)], []
    shadows = _Shadows(walls, x, y, yaw, reach) if walls and in_range else None
    for _, _, car, corners in sorted(in_range, key=lambda entry: entry[:2]):
        arcs, before = _bearings(corners, yaw), open_arcs
        for arc in arcs:
            open_arcs = _without(open_arcs, arc)
        if open_arcs != before and not (shadows and shadows.hide(corners, arcs, before)):
            seen.append(car)
    errs = sensor.position_noise or sensor.speed_noise or sensor.miss_rate
    return _with_errors(seen, observer, sensor, seed) if errs else seen


def noisy_radar(settings: RadarSettings, seed: int, car: str, time: float, true: Radar) -> Radar:
    """Adds errors that depend on the car and the time alone, so reads in one step agree."""
    gauss = Random(derive_seed(seed, f"radar/{car}/{time:.3f}")).gauss
    return Radar(
        true.gap + gauss(0, settings.gap_noise),
        true.relative_speed + gauss(0, settings.speed_noise),
    )


def _with_errors(
    seen: list[Detection], observer: str, sensor: SensorSettings, seed: int
) -> list[Detection]:
    """Adds noise and misses, as repeatably as `noisy_radar`. A missed car still hides others."""
    found = []
    for car in seen:
        random = Random(derive_seed(seed, f"sensor/{observer}/{car.id}/{car.time:.3f}"))
        if random.random() >= sensor.miss_rate:
            x, y = (random.gauss(true, sensor.position_noise) for true in (car.x, car.y))
            found.append(replace(car, x=x, y=y, speed=random.gauss(car.speed, sensor.speed_noise)))
    return found


def fuse(detections: Iterable[Detection], time: float) -> list[Detection]:
    """Each vehicle once: its newest detection, moved on to `time` at its speed."""
    return [moved_on(car, time) for car in newest(detections)]


def newest(detections: Iterable[Detection]) -> Iterable[Detection]:
    """Returns each road user's latest measurement, or the first of several that are as recent."""
    found: dict[str, Detection] = {}
    for car in detections:
        if car.id not in found or car.measured > found[car.id].measured:
            found[car.id] = car
    return found.values()


def moved_on(car: Detection, time: float) -> Detection:
    way = car.speed * (time - car.time)
    x, y = car.x + way * math.cos(car.yaw), car.y + way * math.sin(car.yaw)
    fields = car.id, time, x, y, car.yaw, car.speed, car.length, car.width
    return Detection(*fields) if time == car.measured else _Predicted(*fields, car.measured)


def _corners(car: Detection, x: float, y: float) -> list[Point]:
    cos, sin = math.cos(car.yaw), math.sin(car.yaw)
    return [
        (car.x - x - back * cos - left * sin, car.y - y - back * sin + left * cos)
        for back in (0, car.length)
        for left in (-car.width / 2, car.width / 2)
    ]


def _bearings(corners: list[Point], yaw: float) -> list[_Arc]:
    """Returns the bearings that a shape with these corners covers."""
    bearings = [math.atan2(dy, dx) - yaw for dx, dy in corners]
    first = math.remainder(bearings[0], math.tau)
    spread = [first + math.remainder(bearing - first, math.tau) for bearing in bearings]
    low, high = min(spread), max(spread)
    # Straight behind, the arc wraps round.
    return [(low + turn, high + turn) for turn in (-math.tau, 0, math.tau)]


class _Shadows:
    """The walls round a sensor, from its own place, with the bearings that each covers."""

    def __init__(self, walls: Walls, x: float, y: float, yaw: float, reach: float) -> None:
        self._yaw = yaw
        near = [(x0 - x, y0 - y, x1 - x, y1 - y) for x0, y0, x1, y1 in walls.near(x, y, reach)]
        self._walls = [
            (low - _SEAM, high + _SEAM, wall)
            for wall in near
            for low, high in _bearings([wall[:2], wall[2:]], yaw)
            if low <= math.pi and high >= -math.pi
        ]

    def hide(self, corners: list[Point], arcs: list[_Arc], open_arcs: list[_Arc]) -> bool:
        """Whether walls stand before all of a car that shows in `open_arcs`."""
        a, b, c, d = corners
        showing = [(max(p[0], q[0]), min(p[1], q[1])) for p in arcs for q in open_arcs]
        for arc in [(low, high) for low, high in showing if low < high]:
            left = [arc]
            for low, high, wall in self._walls:
                if low < arc[1] and high > arc[0]:
                    bearing = self._yaw + (max(low, arc[0]) + min(high, arc[1])) / 2
                    ray = (0.0, 0.0), (math.cos(bearing), math.sin(bearing))
                    # A ray that meets a rectangle meets one of its diagonals.
                    if along(*ray, wall) < min(along(*ray, (*a, *d)), along(*ray, (*b, *c))):
                        left = _without(left, (low, high))
            if left:
                return False
        return True


def _without(arcs: list[_Arc], cut: _Arc) -> list[_Arc]:
    pieces = [
        piece
        for low, high in arcs
        for piece in ((low, min(high, cut[0])), (max(low, cut[1]), high))
    ]
    return [(low, high) for low, high in pieces if low < high]
