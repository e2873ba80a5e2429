"""Reinforcement learning in a platoon. The two environments need the `learning` extra."""

import importlib
from typing import TYPE_CHECKING

from colossumo_ros.learning.observation import observe
from colossumo_ros.learning.reward import Outcome, keep_the_gap

if TYPE_CHECKING:
    from colossumo_ros.learning.envs import PlatoonEnv
    from colossumo_ros.learning.pettingzoo_env import parallel_env

__all__ = ["Outcome", "PlatoonEnv", "keep_the_gap", "observe", "parallel_env"]

# Imported on first use, so that a trained Controller can have `observe` on a testbed node.
_MODULES = {"PlatoonEnv": "envs", "parallel_env": "pettingzoo_env"}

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
