"""Finds a controller by its name in a scenario, and checks the gains that it is given."""

import math
from collections.abc import Mapping

from colossumo_ros.code.plugins import load_class
from colossumo_ros.controllers.consensus import Consensus
from colossumo_ros.controllers.controller import Controller
from colossumo_ros.controllers.laws import Acc, Flatbed, Path, Ploeg
from colossumo_ros.core.errors import InputError, suggestion

LAWS: dict[str, type[Controller]] = {
    "acc": Acc,
    "path": Path,
    "ploeg": Ploeg,
    "flatbed": Flatbed,
    "consensus": Consensus,
}
# PATH takes the root of xi squared less 1. Below that, SUMO would give full throttle.
_RANGES = {"xi": (1, 100), "c1": (0, 1)}
_USUAL_RANGE = (0, 100)
# A driver brakes and speeds up without lag, and the usual gains are too soft to follow that.
_BEHIND_A_DRIVER = {"path": {"xi": 2.0, "omega_n": 1.0}, "ploeg": {"kp": 1.0, "kd": 2.0}}


def load_controller(name: str) -> type[Controller]:
    return LAWS.get(name) or load_class(name, Controller)


def law_of(cls: type[Controller]) -> str | None:
    """Names the bundled law that a class is, or inherits from."""
    return next((name for name, law in LAWS.items() if issubclass(cls, law)), None)


def gains_behind_a_driver(cls: type[Controller]) -> dict[str, float]:
    """Returns a law's stiffer gains, but none for which a subclass has a default of its own."""
    law = law_of(cls) or ""
    stiff = _BEHIND_A_DRIVER.get(law, {})
    # An inherited gain is the law's very object. One that a subclass wrote is not, even if equal.
    return {name: stiff[name] for name in stiff if cls.gains.get(name) is LAWS[law].gains[name]}


def checked_gains(cls: type[Controller], gains: Mapping[str, float]) -> dict[str, float]:
    """Lays these gains over the class's own. A bundled law's must be within their ranges."""
    law = law_of(cls)
    for name, value in gains.items():
        if name not in cls.gains:
            title = law if cls in LAWS.values() else cls.__name__
            raise InputError(f"{title} has no gain '{name}'; {suggestion(name, cls.gains)}")
        low, high = _RANGES.get(name, _USUAL_RANGE)
        if law and name in LAWS[law].gains and not low <= value <= high:
            raise InputError(f"the gain {name} must be from {low} to {high}, not {value}")
        if not math.isfinite(value):
            raise InputError(f"the gain {name} must be a finite number")
    return {**cls.gains, **gains}
