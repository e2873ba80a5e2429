"""`self.vehicle`: an application's own car."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from colossumo_ros.core.commands import FEED_FIELDS, FEEDS, check_kind, checked_command
from colossumo_ros.core.settings import RadarSettings, SensorSettings
from colossumo_ros.core.signals import Light
from colossumo_ros.core.spacing import room_to_brake
from colossumo_ros.core.state import Radar, Road, State
from colossumo_ros.sensing.sensor import LANE_WIDTH, Detection, detect
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.messages import Side
from colossumo_ros.vehicle.sealed import Sealed

_feed_values = itemgetter(*FEED_FIELDS)


class Vehicle(Sealed):
    """Reads come from this step's snapshot. Commands take effect before the next step.

    A value out of range raises ValueError at once, and so does a platoon car's command on another
    vehicle.
    """

    def __init__(self, context: Context) -> None:
        self._context = context

    @property
    def id(self) -> str:
        return self._context.id

    @property
    def state(self) -> State:
        return self._context.state

    @property
    def radar(self) -> Radar | None:
        """The vehicle ahead on this car's way, within 250 m."""
        return self._context.snapshot.radar

    @property
    def road(self) -> Road:
        """The limit, the lanes on each side, and where this car may have to stop."""
        return self._context.snapshot.road

    @property
    def route(self) -> tuple[str, ...]:
        """The edges that it has yet to drive, from this one on. Of a loop, one lap."""
        return self._context.snapshot.route

    @property
    def signal(self) -> Light | None:
        """The next traffic light on its route, within 1 km. Its colour shows from 100 m."""
        return self._context.snapshot.light

    @property
    def detections(self) -> list[Detection]:
        """The road users that this car's sensor sees, nearest first."""
        context, setup = self._context, self._context.setup
        return detect(context.input.fleet, context.id, setup.sensor, setup.seed, context.walls())

    @property
    def next_edges(self) -> tuple[str, ...]:
        """The edges that it will reach soon, if it may form platoons as it drives."""
        return self._context.snapshot.next_edges

    @property
    def overridden(self) -> bool:
        """Whether someone outside sets its speed, as a driver's foot on a pedal would."""
        return self._context.snapshot.overridden

    @property
    def radar_settings(self) -> RadarSettings:
        return self._context.setup.radar

    @property
    def sensor_settings(self) -> SensorSettings:
        return self._context.setup.sensor

    def lane_is_clear(self, side: Side, mates: Collection[str] = ()) -> bool:
        """Whether the sensor shows a lane on that side, with room to brake. `mates` need less."""
        if side not in ("left", "right"):
            raise ValueError(f"a side is 'left' or 'right', not {side!r}")
        if getattr(self.road, f"{side}_lane") is None:
            return False
        state, lane = self.state, LANE_WIDTH if side == "left" else -LANE_WIDTH
        for car in self.detections:
            ahead, left = car.seen_from(state)
            half = 0.5 if car.kind == "pedestrian" else 0.75  # a pavement may be beside the lane
            if abs(left - lane) > half * LANE_WIDTH or math.cos(car.yaw - state.yaw) < 0:
                continue
            gap = ahead - car.length if ahead > 0 else -ahead - state.length
            rear, front = (state.speed, car.speed) if ahead > 0 else (car.speed, state.speed)
            if gap < room_to_brake(rear, front, car.id in mates):
                return False
        return True

    def set_cruise_speed(self, speed: float) -> None:
        """Drives at this speed where the traffic allows."""
        self._command("set_cruise_speed", (speed,))
        self._context.cruise_speed = float(speed)

    def set_acceleration(self, acceleration: float) -> None:
        """Holds this acceleration until `release` or `set_cruise_speed`."""
        self._command("set_acceleration", (acceleration,))
        self._context.cruise_speed = None

    def release(self) -> None:
        """Hands speed and lane back to the car's controller or driver."""
        self._command("release", ())

    def change_lane(self, lane: int) -> None:
        """Moves to this lane, 0 being the outermost, and keeps it until `release`."""
        self._command("change_lane", (lane,))

    def try_lane_change(self, lane: int, mates: Iterable[str] = ()) -> None:
        """Moves to this neighbouring lane in the next step, if that leaves everyone room to brake.

        Otherwise nothing happens. `mates` may be as close as in a platoon.
        """
        self._command("try_lane_change", (lane, list(mates)))

    def set_route(self, edges: Sequence[str]) -> None:
        """Drives from here through these edges, by the fastest way between them."""
        self._command("set_route", edges)

    def set_safety_checks(self, enabled: bool) -> None:
        """Whether SUMO keeps the car from unsafe speeds and lane changes."""
        self._command("set_safety_checks", (enabled,))

    def set_controller(self, controller: str) -> None:
        """Platoon cars: `driver`, `acc`, `path`, `ploeg`, `flatbed`, `consensus` or `custom`.

        `custom` is the platoon's controller in Python, which also goes by its name in the scenario.
        """
        self._command("set_controller", (controller,))
        if controller == "driver":
            self._context.cruise_speed = None

    def set_spacing(self, spacing: float | None = None, headway: float | None = None) -> None:
        """Platoon cars: the gap in m for `path` and `flatbed`, or in s for `acc` and `ploeg`."""
        self._command("set_spacing", (spacing, headway))

    def set_braking_limit(self, deceleration: float | None) -> None:
        """Platoon cars: the hardest that a controller or `set_acceleration` may brake, in m/s^2.

        A descent takes as much off this limit as it does off the brakes.
        """
        self._command("set_braking_limit", (deceleration,))

    def feed_leader(self, data: Mapping[str, Any]) -> None:
        """Platoon cars: gives the controller the leader's data, as in a beacon's content.

        It needs `speed`, `acceleration`, `controller_acceleration`, `x`, `y` and `time`.
        """
        self._command("feed_leader", _feed_values(data))

    def feed_front(self, data: Mapping[str, Any]) -> None:
        """Platoon cars: as `feed_leader`, for the car in front."""
        self._command("feed_front", _feed_values(data))

    @property
    def reads_mates(self) -> bool:
        """Whether the car's controller wants every platoon mate's beacons, through `feed_mate`."""
        return False

    def feed_mate(self, sender: str, data: Mapping[str, Any]) -> None:
        """Gives a controller that `reads_mates` the content of a platoon mate's beacon."""

    def take_commands(self) -> dict[str, tuple[Any, ...]]:
        """Returns each command's last arguments since the previous call, oldest first.

        A base class learns from it what its subclass has asked of the car. `cacc` does.
        """
        asked, self._context.asked = self._context.asked, {}
        return asked

    def _note_formation(self, members: Sequence[str]) -> None:
        """Takes the cars of this one's platoon, leader first, whenever they may have changed."""

    def _command(self, name: str, arguments: Sequence[Any]) -> None:
        context = self._context
        command = checked_command(context.id, name, arguments)
        check_kind(command, context.kind)  # here too, so that the traceback shows the caller
        context.command(command)
        if name not in FEEDS:
            values, earlier = command.arguments, context.asked.pop(name, None)
            if earlier and name == "set_spacing":  # each may leave out one of its two values
                values = tuple(new or old for new, old in zip(values, earlier, strict=True))
            context.asked[name] = values
