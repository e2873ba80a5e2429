"""Holds what is known of vehicles at one step, and the rows of the results' tables."""

import math
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from colossumo_ros.core.signals import Light, SignalState

RADAR_RANGE = 250.0
DRIVER_BRAKING = 3.0  # m/s^2, at which a platoon car's driver plans to stop
HARDEST_FOR_RED = 6.0  # m/s^2, the most that a car brakes for a red light


class State(Struct, frozen=True, gc=False):
    """A vehicle's own state, in SI units. x and y are the middle of its front bumper."""

    time: float
    x: float
    y: float
    yaw: float = 0.0
    speed: float = 0.0
    acceleration: float = 0.0
    controller_acceleration: float = 0.0
    length: float = 0.0
    edge: str = ""
    lane: int = -1
    lane_position: float = 0.0
    distance: float = 0.0


def carried_on(state: State, time: float) -> State:
    """Returns the state at a later time, had it gone straight on at its speed."""
    way = state.speed * (time - state.time)
    x, y = state.x + way * math.cos(state.yaw), state.y + way * math.sin(state.yaw)
    along = {"lane_position": state.lane_position + way, "distance": state.distance + way}
    return replace(state, time=time, x=x, y=y, **along)


class Radar(Struct, frozen=True, gc=False):
    """The vehicle ahead: the gap from bumper to bumper, and its speed less ours."""

    gap: float
    relative_speed: float


class Road(Struct, frozen=True, gc=False):
    """What a car knows of its way. Distances are from its front bumper, and None beyond 1 km."""

    speed_limit: float | None = None
    left_lane: int | None = None  # the number of the lane on that side, if a car may use it
    right_lane: int | None = None
    lane_end: float | None = None  # to where it must have changed lane to keep to its route
    route_end: float | None = None
    give_way: float | None = None  # to a near stop line that is not free to cross now
    keep_clear: float | None = None  # to a near junction that a queue would leave it standing in
    stop_light: float | None = None  # to a near yellow or red light that it can still stop for


class Snapshot(Struct, frozen=True, gc=False):
    state: State
    radar: Radar | None = None
    road: Road = Road()
    overridden: bool = False  # someone outside sets its speed, as a driver's foot on a pedal would
    next_edges: tuple[str, ...] = ()  # the next few of its route, only for a car that may platoon
    route: tuple[str, ...] = ()  # from the edge that it is on, or has just left for a junction
    light: Light | None = None
    signal: SignalState | None = None  # the signal that a roadside station controls


class Fleet(Struct, frozen=True):
    """Every vehicle on the road, roadside station and pedestrian, in columns."""

    time: float = 0.0
    id: list[str] = []
    x: list[float] = []
    y: list[float] = []
    yaw: list[float] = []
    speed: list[float] = []
    length: list[float] = []
    width: list[float] = []


class Trip(Struct, frozen=True):
    """One row of trips.csv."""

    vehicle: str
    type: str
    distance: float
    travel_time: float
    time_loss: float
    stops: int
    fuel: float | None  # l
    co2: float | None  # g
    depart: float
    arrived: bool
    length: float
    width: float
    group: str
    entry_delay: float | None  # None: a pedestrian, or it entered in the warm-up


class Age(Struct, frozen=True):
    """One row of ages.csv. An age is None if the controller has not been fed such data."""

    time: float
    vehicle: str
    leader_age: float | None
    front_age: float | None
    leader_peak: float | None
    front_peak: float | None


class Samples(Struct, frozen=True):
    """One step's rows of vehicles.csv, as columns. NaN stands for no vehicle ahead."""

    time: float
    vehicle: Sequence[str]
    x: Sequence[float]
    y: Sequence[float]
    yaw: Sequence[float]
    speed: Sequence[float]
    acceleration: Sequence[float]
    gap: Sequence[float]
    relative_speed: Sequence[float]
    lane: Sequence[int]
    edge: Sequence[str]
    controller: Sequence[str]
    # By row, for a car that has controllers: its gap error, and the ages of its data.
    following: dict[int, tuple[float | None, float | None, float | None]]
