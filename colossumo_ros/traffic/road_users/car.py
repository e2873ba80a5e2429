"""What is kept about one vehicle, to spare SUMO the question or because it cannot be asked."""

from collections import deque
from dataclasses import dataclass, field

from colossumo_ros.core.spacing import DEFAULT_HEADWAY, spacing_law
from colossumo_ros.core.state import Snapshot, State
from colossumo_ros.traffic.vehicle_types import VehicleType

_AT_REST = 0.1  # m/s


@dataclass(slots=True, eq=False)
class Car:
    type: VehicleType
    length: float
    width: float
    height: float
    min_gap: float
    braking_limit: float  # m/s^2
    plexe: bool = False  # whether it has Plexe's model, and so can have a controller
    can_platoon: bool = False  # a flow's or a config's vehicle that gets that model at need
    sumo_type: str = ""  # as it was last read, if it has no Plexe model
    bends: bool = False  # it has carriages, or a trailer
    rounded: bool = False  # it has the shape of a car, whose corners are cut off
    dawdling: float = 0.0  # m/s^2 that its own driver may lose by chance in any one step
    recent_speeds: deque[tuple[float, float]] = field(default_factory=deque)  # with their times
    ahead: str = ""  # the vehicle on its radar, when it was last read
    has_radio: bool = False
    controller: str = "driver"
    engine_lag: float = 0.5  # s, under a controller; this is SUMO's default
    speed_factor: float = 1.0  # its driver's, which a controller overwrites
    seen: Snapshot = field(default_factory=lambda: Snapshot(State(0.0, 0.0, 0.0)))  # at a survey
    # How it has been steered.
    steered: bool = False  # by anything but SUMO's own driver
    cruise_speed: float | None = None
    fixed_acceleration: float | None = None
    wanted_speed: float | None = None  # from outside, and in place of all that it is commanded
    held: bool = False  # a script has fixed its acceleration, which outlasts a cruise speed
    leader_fed: float | None = None  # when the data that it was last fed was measured
    front_fed: float | None = None
    # Each controller's spacing in metres, or its headway in seconds.
    targets: dict[str, float] = field(default_factory=dict)
    custom_headway: float = 0.0
    law: tuple[float, float] | None = None  # (d, h) such that it aims for a gap of d + h v
    # Its place in a platoon, by its own view.
    members: tuple[str, ...] = ()
    front: str = ""
    route: tuple[str, ...] = ()  # the edges that a platoon car was given
    # For the cars under the scenario's `platoons`, and others while they are in a platoon.
    controlled_type: str = ""  # its SUMO type while a controller has it
    driver_type: str = ""  # and while a driver has
    top_speed: float | None = None  # of its driver

    @property
    def told_to_stand(self) -> bool:
        if self.wanted_speed is not None:
            return self.wanted_speed < _AT_REST
        if self.fixed_acceleration is not None:
            return self.fixed_acceleration <= 0
        return self.cruise_speed is not None and self.cruise_speed < _AT_REST

    def update_law(self) -> None:
        """Call after a change to the controller, its target or the fixed acceleration."""
        controller = self.controller
        overridden = self.fixed_acceleration is not None and controller != "custom"
        overridden |= self.wanted_speed is not None
        if overridden or (controller not in self.targets and controller != "consensus"):
            self.law = None
            return
        target = self.targets.get(controller, 0.0)
        headway = target if controller in DEFAULT_HEADWAY else self.custom_headway
        standstill, headway = spacing_law(controller, target, headway)
        # The controller's radar leaves out the type's minGap, so the car keeps that much more.
        self.law = standstill + self.min_gap, headway
