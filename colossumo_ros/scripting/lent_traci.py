"""Lends our SUMO to a script as the global `traci` module, which Plexe's API is tied to.

The module's names are swapped only while the script runs, so neither the simulation nor an
application in this process is affected.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import traci
from traci.domain import DOMAINS
from traci.step import StepManager

from colossumo_ros.traffic.sumo.session import Session

_PREFIX = "carFollowModel."
_SHARED = ("getVersion", "hasGUI", "isLoaded", "FatalTraCIError")
_OURS_ALONE = ("start", "init", "load", "close", "simulationStep", "executeMove")
# Reading one of these keys crashes SUMO if the car is not on a lane.
_CRASH_OFF_THE_ROAD = frozenset(_PREFIX + key for key in ("cclc", "ccdte", "ccdfb"))
_WHOLE_NUMBERS = frozenset({"laneIndex", "index", "speedMode", "laneChangeMode", "signals"})


class LentTraci:
    """Points the `traci` module at our SUMO inside `with`.

    `on_set(vehicle, key, value)` is called for each key that the script sets on Plexe's model.
    """

    def __init__(self, session: Session, on_set: Callable[[str, str, str], None]) -> None:
        sumo, self._refusal = session.library, session.refusal
        self._on_set = on_set
        # libsumo's own list of listeners would outlive the run.
        self.listeners = StepManager()
        self._lent: dict[str, Any] = {
            **{d._name: _Domain(getattr(sumo, d._name), d) for d in DOMAINS},
            **{name: getattr(sumo, name) for name in _SHARED if hasattr(sumo, name)},
            "TraCIException": session.refusal,
            **{name: partial(_refuse, name) for name in _OURS_ALONE},
            "addStepListener": self.listeners.addStepListener,
            "removeStepListener": self.listeners.removeStepListener,
        }
        self._own = {name: getattr(traci, name) for name in self._lent}
        self._vehicle = sumo.vehicle
        self._lent["vehicle"].setParameter = self._set_parameter
        self._lent["vehicle"].getParameter = self._get_parameter
        self._lent["simulation"].saveState = session.save_state

    def __enter__(self) -> Any:
        vars(traci).update(self._lent)
        return traci

    def __exit__(self, *_: object) -> None:
        vars(traci).update(self._own)

    # The arguments have traci's names, for scripts that pass them by keyword.
    def _set_parameter(self, objectID: str, key: str, value: object) -> None:
        self._vehicle.setParameter(str(objectID), key, str(value))
        if key.startswith(_PREFIX):
            self._on_set(str(objectID), key.removeprefix(_PREFIX), str(value))

    def _get_parameter(self, objectID: str, key: str) -> Any:
        if key in _CRASH_OFF_THE_ROAD and not self._vehicle.getLaneID(objectID):
            raise self._refusal(f"{key} cannot be read before {objectID} is on a lane")
        return self._vehicle.getParameter(str(objectID), key)


class _Domain:
    """A libsumo domain that converts its arguments as traci's does. ColosSUMO's colours need it."""

    def __init__(self, domain: Any, model: Any) -> None:
        self._domain = domain
        self._model = model

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._domain, name)
        model = getattr(self._model, name, None)
        if inspect.ismethod(model) and not name.startswith(("get", "subscribe")):
            found = partial(_call, found, inspect.signature(model))
        setattr(self, name, found)
        return found


def _call(function: Any, signature: inspect.Signature, /, *values: Any, **named: Any) -> Any:
    bound = signature.bind(*values, **named)
    bound.arguments.update({name: _plain(name, value) for name, value in bound.arguments.items()})
    return function(*bound.args, **bound.kwargs)


def _plain(name: str, value: Any) -> Any:
    if name == "color":
        return tuple(map(int, value))
    if name in _WHOLE_NUMBERS:
        return int(value)
    if name.endswith("ID") and value is not None:
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else value  # numpy's numbers and arrays


def _refuse(name: str, *_: object, **__: object) -> NoReturn:
    raise RuntimeError(f"a script cannot call traci.{name}: the run starts, steps and ends SUMO")
