"""Controllers that are written in Python."""

import math
from collections.abc import Mapping
from random import Random
from typing import Any

from colossumo_ros.code.plugins import load_class
from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.core.state import Radar, State


class Controller:
    """Turns what a follower knows into an acceleration, which goes through the engine's lag.

    `gains` holds the defaults, and the scenario may change any of them.
    """

    gains: Mapping[str, float] = {}
    spacing: float  # m
    headway: float  # s
    decision_interval: float | None = None  # s for which each acceleration holds; None: one step
    needs_beacons: bool = True  # False: it is called from the start, and never falls back
    step: float  # s between calls
    id: str  # the vehicle's
    parameters: dict[str, Any]  # as its application has them
    random: Random  # a stream of its own, from the run's seed

    def acceleration(
        self, state: State, radar: Radar | None, leader: Mapping[str, Any], front: Mapping[str, Any]
    ) -> float:
        """Called at every step, once the car has been fed the leader's and the front car's data."""
        raise NotImplementedError(f"{type(self).__name__} must define acceleration()")


def load_controller(name: str) -> type[Controller]:
    return load_class(name, Controller)


def checked_gains(cls: type[Controller], gains: Mapping[str, float]) -> dict[str, float]:
    for name, value in gains.items():
        if name not in cls.gains:
            raise InputError(f"{cls.__name__} has no gain '{name}'; {suggestion(name, cls.gains)}")
        if not math.isfinite(value):
            raise InputError(f"the gain {name} must be a finite number")
    return {**cls.gains, **gains}
