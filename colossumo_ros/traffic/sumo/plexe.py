"""A typed binding to the Plexe platooning model that ships inside SUMO.

SUMO takes these values as text, accepts unknown keys, and reads what it cannot parse as 0. So this
is the only place that spells a key, and its callers pass only numbers that have been checked.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from colossumo_ros.core.commands import PLEXE_CONTROLLERS
from colossumo_ros.traffic.sumo.calls import VehicleCalls
from colossumo_ros.traffic.sumo.sumo_types import parts_of

_CONTROLLERS = {name: number for number, name in PLEXE_CONTROLLERS.items()}
_NAMES = PLEXE_CONTROLLERS | {"3": "faked"}
# A custom controller sends accelerations. Until the first one, the car is on ACC.
_CONTROLLERS["custom"] = _CONTROLLERS["acc"]
# The key of each controller's spacing or headway.
TARGET_KEYS = {"acc": "ccaht", "path": "ccsp", "ploeg": "ccph", "flatbed": "ccfd"}
_GAIN_KEYS = {
    "path": {"xi": "ccxi", "omega_n": "ccon", "c1": "ccc1"},
    "ploeg": {"kp": "ccpkp", "kd": "ccpkd"},
    "flatbed": {"ka": "ccfka", "kv": "ccfkv", "kp": "ccfkp", "h": "ccfh"},
}
# SUMO can be asked for two targets. For the others: the vehicle type's attribute, and its default.
_READABLE = ("acc", "path")
_UNREADABLE = {"ploeg": ("ploegH", 0.5), "flatbed": ("flatbedD", 5.0)}
_NO_LIMIT = 1e6


class Plexe:
    """Sets and reads the model's keys, and remembers them: a change of type makes SUMO forget."""

    def __init__(self, calls: VehicleCalls, type_files: Sequence[Path]) -> None:
        self._files = type_files
        self._tell = calls.set_parameter
        self._get = calls.parameter
        self._told: defaultdict[str, dict[str, str]] = defaultdict(dict)

    def note(self, car: str, key: str, value: str) -> None:
        """Remembers a key that a script has set itself."""
        self._told[car][f"carFollowModel.{key}"] = value

    def restore(self, car: str) -> None:
        for key, value in self._told[car].items():
            self._tell(car, key, value)

    def forget(self, car: str) -> None:
        self._told.pop(car, None)

    def targets(self, car: str, kind: str) -> dict[str, float]:
        """Each controller's spacing or headway, in a car of this type that has just entered."""
        if parts_of(kind):
            return {}  # its platoon's settings say
        found = {name: self._get(car, f"carFollowModel.{TARGET_KEYS[name]}") for name in _READABLE}
        for name, (attribute, default) in _UNREADABLE.items():
            usual = str(getattr(self._types.get(kind), attribute, None) or default)
            found[name] = self._told[car].get(f"carFollowModel.{TARGET_KEYS[name]}", usual)
        return {name: float(value) for name, value in found.items()}

    def set_controller(self, car: str, controller: str) -> None:
        self._set(car, "carFollowModel.ccac", _CONTROLLERS[controller])

    def controller(self, car: str) -> str:
        """The active controller. SUMO raises for a vehicle that does not use this model."""
        return _NAMES[self._get(car, "carFollowModel.ccac")]

    def set_gains(self, car: str, controller: str, gains: Mapping[str, float]) -> None:
        for name, value in gains.items() if controller in _GAIN_KEYS else ():
            self._set_number(car, _GAIN_KEYS[controller][name], value)

    def set_engine_lag(self, car: str, lag: float) -> None:
        self._set_number(car, "cctau", lag)

    def set_cruise_speed(self, car: str, speed: float) -> None:
        self._set_number(car, "ccds", speed)

    def cruise_speed(self, car: str) -> float:
        return float(self._told[car]["carFollowModel.ccds"])

    def set_spacing(self, car: str, spacing: float) -> None:
        self._set_number(car, "ccsp", spacing)
        self._set_number(car, "ccfd", spacing)

    def set_headway(self, car: str, headway: float, controllers: Sequence[str]) -> None:
        for controller in controllers:
            self._set_number(car, TARGET_KEYS[controller], headway)

    def fix_acceleration(self, car: str, acceleration: float | None) -> None:
        """Overrides any controller but `driver`, through the engine's lag. None ends it."""
        value = "0:0" if acceleration is None else f"1:{acceleration!r}"
        self._set(car, "carFollowModel.ccfa", value)

    def limit_acceleration(self, car: str, most: float | None) -> None:
        """Caps what any controller commands. None ends it."""
        self._set_number(car, "ccumax", _NO_LIMIT if most is None else most)

    def limit_braking(self, car: str, most: float | None) -> None:
        """As `limit_acceleration`, for a deceleration."""
        self._set_number(car, "ccumin", -(_NO_LIMIT if most is None else most))

    def feed_leader(self, car: str, data: Sequence[float]) -> None:
        self._set(car, "carFollowModel.cclsa", _feed(data))

    def feed_front(self, car: str, data: Sequence[float]) -> None:
        self._set(car, "carFollowModel.ccpsa", _feed(data))

    def acc_acceleration(self, car: str) -> float:
        """What ACC would command, behind a vehicle."""
        return float(self._get(car, "carFollowModel.ccacc"))

    def controller_acceleration(self, car: str) -> float:
        return float(self._get(car, "carFollowModel.ccsa").split(":", 3)[2])

    @cached_property
    def _types(self) -> dict[str, Any]:
        from sumolib.xml import parse

        return {kind.id: kind for file in self._files for kind in parse(str(file), "vType")}

    def _set(self, car: str, key: str, value: str) -> None:
        self._tell(car, key, value)
        self._told[car][key] = value

    def _set_number(self, car: str, key: str, value: float) -> None:
        self._set(car, f"carFollowModel.{key}", repr(float(value)))


def _feed(data: Sequence[float]) -> str:
    """Leaves out the place and heading, which SUMO is slow to parse and no controller reads."""
    v, a, u, _, _, t = data
    return f"{v:.6f}:{a:.6f}:0:0:{t:.3f}:{u:.6f}"
