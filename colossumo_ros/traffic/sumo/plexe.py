"""A typed binding to the Plexe platooning model that ships inside SUMO.

SUMO takes these values as text, accepts unknown keys, and reads what it cannot parse as 0. So this
is the only place that spells a key, and its callers pass only numbers that have been checked.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from colossumo_ros.core.commands import PLEXE_CONTROLLERS
from colossumo_ros.traffic.sumo.api import Vehicle
from colossumo_ros.traffic.sumo.inputs import SumoInputs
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
_FLATBED_ATTRIBUTES = {"ka": "flatbedKa", "kv": "flatbedKv", "kp": "flatbedKp", "h": "flatbedH"}
_NO_LIMIT = 1e6


class TypeFiles:
    """Reads what SUMO cannot be asked about a vehicle type from the files that define it."""

    def __init__(self, inputs: SumoInputs) -> None:
        self._files = inputs.files_of("route-files") + inputs.additional_files

    def attribute(self, kind: str, name: str) -> str | None:
        return getattr(self._types.get(kind), name, None)

    @cached_property
    def _types(self) -> dict[str, Any]:
        from sumolib.xml import parse

        return {kind.id: kind for file in self._files for kind in parse(str(file), "vType")}


class Plexe:
    """Sets and reads one car's keys, and remembers them: a change of type makes SUMO forget."""

    def __init__(self, car: str, vehicle: Vehicle, types: TypeFiles) -> None:
        self._car, self._types = car, types
        self._tell, self._ask = vehicle.setParameter, vehicle.getParameter
        self._told: dict[str, str] = {}
        self._kind = ""  # its type, if that is not one of ours

    def note(self, key: str, value: str) -> None:
        """Remembers a key that a script has set itself."""
        self._told[key] = value

    def restore(self) -> None:
        for key, value in self._told.items():
            self._set(key, value)

    def forget(self) -> None:
        self._told.clear()

    def targets(self, kind: str) -> dict[str, float]:
        """Returns each controller's spacing or headway, in a car of this type that just entered."""
        if parts_of(kind):
            return {}  # Its platoon's settings have them.
        self._kind = kind
        found = {name: self._get(TARGET_KEYS[name]) for name in _READABLE}
        for name, (attribute, default) in _UNREADABLE.items():
            usual = self._types.attribute(kind, attribute) or str(default)
            found[name] = self._told.get(TARGET_KEYS[name], usual)
        return {name: number_of(value) for name, value in found.items()}

    def set_controller(self, controller: str) -> None:
        self._set("ccac", _CONTROLLERS[controller])

    def controller(self) -> str:
        """Returns the active controller. SUMO raises for a vehicle that does not use this model."""
        return _NAMES[self._get("ccac")]

    def set_gains(self, controller: str, gains: Mapping[str, float]) -> None:
        if keys := _GAIN_KEYS.get(controller):
            for name, value in gains.items():
                self._set_number(keys[name], value)

    def take_over_flatbed(self) -> dict[str, float]:
        """Returns the gains that its type or its keys give flatbed, for the law to run elsewhere.

        SUMO's own `h` then only lessens the gap that others leave the car, so it becomes 0.
        """
        self._tell(self._car, "carFollowModel.ccfh", "0")
        given = {
            name: self._told.get(key)
            or (self._kind and self._types.attribute(self._kind, _FLATBED_ATTRIBUTES[name]))
            for name, key in _GAIN_KEYS["flatbed"].items()
        }
        return {name: number_of(text) for name, text in given.items() if text}

    def auto_feed(self) -> list[str]:
        """Returns the leader and the front car, if a script has SUMO feed their true data."""
        on, *cars = self._told.get("ccaf", "0").split(":")
        return cars if on == "1" else []

    def fed_speeds(self, time: float) -> list[float]:
        """Returns the speeds that it has been fed, the leader's first, as SUMO would use them."""
        speeds = []
        for feed in filter(None, map(self._told.get, ("cclsa", "ccpsa"))):
            speed, acceleration, _, _, measured, *_ = map(number_of, f"{feed}::::".split(":"))
            predicts = self._told.get("ccup") == "1"
            speeds.append(speed + acceleration * (time - measured) if predicts else speed)
        return speeds

    def set_engine_lag(self, lag: float) -> None:
        self._set_number("cctau", lag)

    def set_cruise_speed(self, speed: float) -> None:
        self._set_number("ccds", speed)

    def cruise_speed(self) -> float:
        return float(self._told["ccds"])

    def set_spacing(self, spacing: float) -> None:
        self._set_number("ccsp", spacing)
        self._set_number("ccfd", spacing)

    def set_headway(self, headway: float, controller: str) -> None:
        self._set_number(TARGET_KEYS[controller], headway)

    def fix_acceleration(self, acceleration: float | None) -> None:
        """Overrides any controller but `driver`, through the engine's lag. None ends it."""
        self._set("ccfa", "0:0" if acceleration is None else f"1:{acceleration!r}")

    def limit_acceleration(self, most: float | None) -> None:
        """Caps what any controller commands. None ends it."""
        self._set_number("ccumax", _NO_LIMIT if most is None else most)

    def limit_braking(self, most: float | None) -> None:
        """Does as `limit_acceleration`, for a deceleration."""
        self._set_number("ccumin", -(_NO_LIMIT if most is None else most))

    def feed_leader(self, data: Sequence[float]) -> None:
        self._set("cclsa", _feed(data))

    def feed_front(self, data: Sequence[float]) -> None:
        self._set("ccpsa", _feed(data))

    def acc_acceleration(self) -> float:
        """Returns what ACC would command, behind a vehicle."""
        return float(self._get("ccacc"))

    def command(self) -> float:
        """Returns the acceleration that the controller asked for in the latest step."""
        return float(self._get("ccsa").split(":", 3)[2])

    def _get(self, key: str) -> str:
        return self._ask(self._car, f"carFollowModel.{key}")

    def _set(self, key: str, value: str) -> None:
        self._tell(self._car, f"carFollowModel.{key}", value)
        self._told[key] = value

    def _set_number(self, key: str, value: float) -> None:
        self._set(key, repr(float(value)))


def number_of(text: str) -> float:
    """Reads a number as SUMO does, which takes any other text for 0."""
    try:
        return float(text)
    except ValueError:
        return 0.0


def _feed(data: Sequence[float]) -> str:
    """Leaves out the place and heading, which SUMO is slow to parse and no controller reads."""
    v, a, u, _, _, t = data
    return f"{v:.6f}:{a:.6f}:0:0:{t:.3f}:{u:.6f}"
