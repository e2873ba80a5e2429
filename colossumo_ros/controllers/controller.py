"""The base of every control law in Python."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from random import Random
from typing import Any

from colossumo_ros.core.state import Radar, State

Beacon = Mapping[str, Any]
LONGEST_PAUSE = 0.5  # s between calls, after which something else must have driven the car


class Controller:
    """Turns what a follower knows into an acceleration, which goes through the engine's lag.

    `gains` holds the defaults, and the scenario may change any of them.
    """

    gains: Mapping[str, float] = {}
    spacing: float  # m
    headway: float  # s
    decision_interval: float | None = None  # s for which each acceleration holds; None: one step
    needs_beacons: bool = True  # False: it is called from the start, and never falls back
    needs_leader: bool = True  # False: the front car's beacons are enough
    reads_mates: bool = False  # True: the car listens to its whole platoon, for `beacons`
    step: float  # s between calls
    id: str  # the vehicle's
    ahead: Sequence[str]  # the ids of the mates ahead, from the leader to the car in front
    parameters: dict[str, Any]  # as its application has them
    random: Random  # a stream of its own, from the run's seed

    @cached_property  # unlike a property, it lets an instance be given a value
    def beacons(self) -> Mapping[str, Beacon]:
        """The latest beacon of each platoon mate that has been heard, by id."""
        raise AttributeError(
            f"{type(self).__name__} has self.beacons only if its class sets reads_mates = True"
        )

    def acceleration(
        self, state: State, radar: Radar | None, leader: Beacon, front: Beacon
    ) -> float:
        """Returns the command. It is called at every step, once the car has the data it needs."""
        raise NotImplementedError(f"{type(self).__name__} must define acceleration()")


def is_fed(controller: Controller, leader: Beacon | None, front: Beacon | None) -> bool:
    """Says whether a controller can be called with these data. Until then its command is 0."""
    if not controller.needs_beacons:
        return True
    return front is not None and (leader is not None or not controller.needs_leader)
