"""A simple sensor: range, field of view, and occlusion by other vehicles."""

import math
from collections.abc import Iterable
from random import Random

from msgspec import Struct
from msgspec.structs import replace

from colossumo_ros.core.settings import RadarSettings, SensorSettings, derive_seed
from colossumo_ros.core.state import Fleet, Radar, State

LANE_WIDTH = 3.2  # SUMO's usual one
_LONGEST_VEHICLE = 30.0
_Arc = tuple[float, float]  # of bearings, within -pi to pi


class Detection(Struct, frozen=True, gc=False):
    """A vehicle that a sensor saw. x and y are the middle of its front bumper."""

    id: str
    time: float
    x: float
    y: float
    yaw: float
    speed: float
    length: float
    width: float

    def seen_from(self, state: State) -> tuple[float, float]:
        """How far its front bumper is ahead of that car's, and how far to the left."""
        # Along the mean of the two headings, so that a bend does not look like another lane.
        yaw = state.yaw + math.remainder(self.yaw - state.yaw, math.tau) / 2
        dx, dy, cos, sin = self.x - state.x, self.y - state.y, math.cos(yaw), math.sin(yaw)
        return dx * cos + dy * sin, dy * cos - dx * sin


def detect(fleet: Fleet, observer: str, sensor: SensorSettings, seed: int = 1) -> list[Detection]:
    """The vehicles of which any part is in sight from the observer's middle, nearest first."""
    if observer not in fleet.id:  # it is being teleported
        return []
    own = fleet.id.index(observer)
    yaw, half = fleet.yaw[own], fleet.length[own] / 2
    x, y = fleet.x[own] - half * math.cos(yaw), fleet.y[own] - half * math.sin(yaw)
    reach = sensor.range + _LONGEST_VEHICLE
    in_range = []
    for i, (other_x, other_y) in enumerate(zip(fleet.x, fleet.y, strict=True)):
        if abs(other_x - x) < reach and abs(other_y - y) < reach and i != own and fleet.length[i]:
            pose = other_x, other_y, fleet.yaw[i], fleet.speed[i], fleet.length[i], fleet.width[i]
            car = Detection(fleet.id[i], fleet.time, *pose)
            distance, arcs = _outline(car, x, y, yaw)
            if distance <= sensor.range:
                in_range.append((distance, car.id, car, arcs))
    # A roadside station has no length and no heading, so it looks all round.
    edge = min(sensor.field_of_view / 2, math.pi) if half else math.pi
    open_arcs, seen = [(-edge, edge)], []
    for _, _, car, arcs in sorted(in_range, key=lambda entry: entry[:2]):
        before = open_arcs
        for arc in arcs:
            open_arcs = _without(open_arcs, arc)
        if open_arcs != before:
            seen.append(car)
    errs = sensor.position_noise or sensor.speed_noise or sensor.miss_rate
    return _with_errors(seen, observer, sensor, seed) if errs else seen


def noisy_radar(settings: RadarSettings, seed: int, car: str, time: float, true: Radar) -> Radar:
    """The errors depend on the car and the time alone, so every read in a step gives the same."""
    gauss = Random(derive_seed(seed, f"radar/{car}/{time:.3f}")).gauss
    return Radar(
        true.gap + gauss(0, settings.gap_noise),
        true.relative_speed + gauss(0, settings.speed_noise),
    )


def _with_errors(
    seen: list[Detection], observer: str, sensor: SensorSettings, seed: int
) -> list[Detection]:
    """As `noisy_radar`. A vehicle that is missed still hides those behind it."""
    found = []
    for car in seen:
        random = Random(derive_seed(seed, f"sensor/{observer}/{car.id}/{car.time:.3f}"))
        if random.random() >= sensor.miss_rate:
            x, y = (random.gauss(true, sensor.position_noise) for true in (car.x, car.y))
            found.append(replace(car, x=x, y=y, speed=random.gauss(car.speed, sensor.speed_noise)))
    return found


def fuse(detections: Iterable[Detection], time: float) -> list[Detection]:
    """Each vehicle once: its newest detection, moved on to `time` at its speed."""
    newest: dict[str, Detection] = {}
    for car in detections:
        if car.id not in newest or car.time > newest[car.id].time:
            newest[car.id] = car
    return [_moved_on(car, time) for car in newest.values()]


def _moved_on(car: Detection, time: float) -> Detection:
    way = car.speed * (time - car.time)
    x, y = car.x + way * math.cos(car.yaw), car.y + way * math.sin(car.yaw)
    return replace(car, time=time, x=x, y=y)


def _outline(car: Detection, x: float, y: float, yaw: float) -> tuple[float, list[_Arc]]:
    """The distance to the car's nearest corner, and the bearings that it covers."""
    cos, sin = math.cos(car.yaw), math.sin(car.yaw)
    corners = [
        (car.x - x - back * cos - left * sin, car.y - y - back * sin + left * cos)
        for back in (0, car.length)
        for left in (-car.width / 2, car.width / 2)
    ]
    bearings = [math.atan2(dy, dx) - yaw for dx, dy in corners]
    first = math.remainder(bearings[0], math.tau)
    spread = [first + math.remainder(bearing - first, math.tau) for bearing in bearings]
    low, high = min(spread), max(spread)
    # Straight behind, the arc wraps round.
    arcs = [(low + turn, high + turn) for turn in (-math.tau, 0, math.tau)]
    return min(math.hypot(*corner) for corner in corners), arcs


def _without(arcs: list[_Arc], cut: _Arc) -> list[_Arc]:
    pieces = [
        piece
        for low, high in arcs
        for piece in ((low, min(high, cut[0])), (max(low, cut[1]), high))
    ]
    return [(low, high) for low, high in pieces if low < high]
