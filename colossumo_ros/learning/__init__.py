"""Reinforcement learning for vehicles and signals. The environments need the `learning` extra."""

import importlib
from typing import TYPE_CHECKING

from colossumo_ros.learning.observation import observe, observe_signal, observe_vehicle
from colossumo_ros.learning.policies import SignalPolicy, VehiclePolicy
from colossumo_ros.learning.reward import Outcome, keep_the_gap, keep_the_limit, save_time

if TYPE_CHECKING:
    from colossumo_ros.learning.envs import PlatoonEnv, SignalEnv, VehicleEnv
    from colossumo_ros.learning.pettingzoo_env import parallel_env

__all__ = [
    "Outcome",
    "PlatoonEnv",
    "SignalEnv",
    "SignalPolicy",
    "VehicleEnv",
    "VehiclePolicy",
    "keep_the_gap",
    "keep_the_limit",
    "observe",
    "observe_signal",
    "observe_vehicle",
    "parallel_env",
    "save_time",
]

# Imported on first use, so that a trained policy needs no learning library on a testbed node.
_MODULES = dict.fromkeys(("PlatoonEnv", "SignalEnv", "VehicleEnv"), "envs")
_MODULES["parallel_env"] = "pettingzoo_env"

if not TYPE_CHECKING:  # or mypy would accept any name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
        except ModuleNotFoundError as error:
            if error.name in ("gymnasium", "pettingzoo"):
                error.msg += (
                    "; run `pip install gymnasium pettingzoo`, "
                    "with `./colossumo exec` before it in a checkout"
                )
            raise
