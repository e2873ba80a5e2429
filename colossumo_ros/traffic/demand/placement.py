"""Decides where each platoon starts, and which way it goes."""

import math

from msgspec import Struct
from msgspec.structs import replace

from colossumo_ros.controllers.catalogue import gains_behind_a_driver
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.state import DRIVER_BRAKING
from colossumo_ros.traffic.demand.speed_trace import SpeedTrace, read_speed_trace
from colossumo_ros.traffic.network.lanes import Lanes
from colossumo_ros.traffic.network.roads import Roads
from colossumo_ros.traffic.settings import LeaderSettings, PlatoonSettings
from colossumo_ros.traffic.vehicle_types import CAR, VehicleType, VehicleTypes

_BETWEEN_COPIES = 3.0  # s, so that a leader's own ACC does not slow it for the platoon ahead
_MOST_LAPS = 10_000


class Platoon(Struct, frozen=True):
    """One platoon, ready to be put on the road."""

    name: str
    settings: PlatoonSettings
    cars: list[str]
    edges: list[str]
    lane: int
    positions: list[float]
    speed: float  # at the start
    profile: str
    trace: SpeedTrace | None = None
    types: list[VehicleType] = []  # each car's; a script's cars have none

    def type_of(self, place: int) -> VehicleType:
        return self.types[place] if self.types else CAR

    def engine_lag(self, place: int) -> float:
        own = self.settings.engine_lag
        return self.type_of(place).engine_lag if own is None else own

    @property
    def gains(self) -> dict[str, float]:
        if self.profile != "driver":
            return self.settings.gains
        return gains_behind_a_driver(self.settings.controller_class) | self.settings.gains

    def of_car(self, place: int) -> "Platoon":
        """Returns the platoon with this car's own settings in place of the common ones."""
        return replace(self, settings=self.settings.of_car(place).with_inherited_spacing())


def offsets(settings: PlatoonSettings, types: list[VehicleType], speed: float) -> list[float]:
    """Returns how far each car's front is behind the leader's, at the target gaps."""

    def pitch(length: float, law: tuple[float, float]) -> float:
        return length + law[0] + law[1] * speed

    usual, extra, found = pitch(types[0].length, settings.law), 0.0, [0.0]
    for place in range(1, settings.size):
        extra += pitch(types[place - 1].length, settings.of_car(place).law) - usual
        found.append(usual * place + extra)
    return found


def car_names(name: str, settings: PlatoonSettings) -> dict[str, list[str]]:
    """Returns each copy's name, with its cars, leader first."""
    names = [name, *(f"{name}{copy}" for copy in range(2, settings.copies + 1))]
    return {name: [f"{name}.{place}" for place in range(settings.size)] for name in names}


def place(
    name: str,
    settings: PlatoonSettings,
    roads: Roads,
    lanes: Lanes,
    known_types: VehicleTypes,
    duration: float,
    warnings: list[str],
) -> list[Platoon]:
    """Finds a platoon's route, and lines each copy up on the first edge that may hold it."""
    if settings.loop and not settings.route:
        raise InputError("a loop needs a route")
    types = [known_types[settings.of_car(car).type] for car in range(settings.size)]
    roads = roads.for_types(types)
    lanes = lanes.for_class(roads.vehicle_class)
    way = roads.way(settings.route, settings.loop) if settings.route else roads.long_way()
    edges = way.edges
    trace = _trace(settings.leader, duration)
    warnings += trace.warnings if trace else []
    if trace and settings.speed is None:
        settings = replace(settings, speed=trace.speeds[0])
    if settings.loop:
        fastest = max([settings.speed or 20, *(trace.speeds if trace else ())])
        lap = sum(map(roads.length, edges[1:]))
        laps = math.ceil(duration * (fastest + settings.leader.amplitude + 20) / lap)
        edges = edges + edges[1:] * min(laps, _MOST_LAPS)
    demand = lanes.demand(edges[: len(way.edges) + 1], settings.speed or 0)
    profile = settings.leader.profile or (
        "driver" if settings.speed is None or demand else "constant"
    )

    free_to_move = settings.position is None and (way.start is not None or not settings.route)
    errors = []
    for skipped in range(len(way.edges) if free_to_move else 1):
        position = way.start if settings.position is None and not skipped else settings.position
        try:
            platoons = _line_up(name, settings, types, roads, edges[skipped:], position, profile)
        except _TooLong as error:
            errors.append(error)
            continue
        if skipped and settings.route:
            warnings.append(
                f"platoon {name} starts on edge {edges[skipped]}, the first that is long enough"
            )
        first = platoons[0]
        limit = roads.speed_limit(first.edges[0], first.lane)
        if demand and not settings.leader.profile and (settings.speed or 0) > limit + 0.1:
            warnings.append(
                f"platoon {name} has a driver, because {demand[1]}, so it keeps to the limit of "
                f"{limit:g} m/s; set leader.profile to constant to ignore the road"
            )
        if profile == "driver":
            platoons = [_slow_enough(platoon, roads, lanes) for platoon in platoons]
        return [replace(platoon, trace=trace) for platoon in platoons]
    raise errors[0]


def _slow_enough(platoon: Platoon, roads: Roads, lanes: Lanes) -> Platoon:
    """Lowers the starting speed, since SUMO admits a driver only if it could stop in time."""
    demand = lanes.demand(platoon.edges, platoon.speed)
    if not demand:
        return platoon
    room = sum(map(roads.length, platoon.edges[: demand[0] + 1])) - platoon.positions[0]
    # From this speed the driver stops within the room, after a second to react.
    speed = math.sqrt(DRIVER_BRAKING**2 + 2 * DRIVER_BRAKING * max(room - 1, 0)) - DRIVER_BRAKING
    return replace(platoon, speed=min(platoon.speed, speed))


def _trace(leader: LeaderSettings, duration: float) -> SpeedTrace | None:
    keys = leader.time_column, leader.speed_column, leader.speed_unit
    trace = read_speed_trace(leader.file, *keys) if leader.file else None
    if trace and trace.times[0] >= duration:
        raise InputError(
            f"{leader.file} begins at {trace.times[0]:g} s, after the run's end; "
            "its times count from the start of the run"
        )
    return trace


class _TooLong(InputError):
    pass


def _line_up(
    name: str,
    settings: PlatoonSettings,
    types: list[VehicleType],
    roads: Roads,
    edges: list[str],
    position: float | None,
    profile: str,
) -> list[Platoon]:
    edge, road = edges[0], roads.length(edges[0])
    lanes = roads.car_lanes[edge]
    if settings.lane is not None and settings.lane not in lanes:
        raise InputError(f"edge {edge} has no lane {settings.lane} for {roads.user}, only {lanes}")
    first_lane = lanes.index(settings.lane) if settings.lane is not None else 0
    limit = roads.speed_limit(edge, lanes[first_lane])
    top_speed = min(limit, types[0].max_speed or limit)
    if profile == "driver":
        speed = min(settings.speed or 0.0, top_speed)
    else:
        speed = top_speed if settings.speed is None else settings.speed
    behind = offsets(settings, types, speed)
    length = behind[-1] + types[-1].length
    stride = length + 20 + _BETWEEN_COPIES * speed
    needed = length + stride * ((settings.copies - 1) // len(lanes))
    if needed > road:
        copies = f" in each of {settings.copies} copies" if settings.copies > 1 else ""
        raise _TooLong(
            f"the platoon is too long for its road: {settings.size} cars{copies} "
            f"need {needed:.0f} m, and edge {edge} is {road:.0f} m long"
        )
    if settings.position is not None and not needed <= settings.position <= road:
        raise InputError(
            f"position is where the leader stands on edge {edge}, so for this platoon "
            f"it must be from {needed:.0f} to {road:.0f} m"
        )
    front = max(position or 0.0, min(needed + 0.5, road))
    return [
        Platoon(
            name=copy_name,
            settings=settings,
            cars=cars,
            edges=edges,
            lane=lanes[(first_lane + copy) % len(lanes)],
            positions=[front - stride * (copy // len(lanes)) - offset for offset in behind],
            speed=speed,
            profile=profile,
            types=types,
        )
        for copy, (copy_name, cars) in enumerate(car_names(name, settings).items())
    ]
