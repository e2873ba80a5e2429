"""Cooperative driving on SUMO, ROS 2 and the Colosseum wireless testbed.

The names in `__all__` are the public Python API, with those of `learning` and `platooning`.
The rest is internal.
"""

import importlib

from colossumo_ros.core.version import VERSION

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from colossumo_ros.api.running import run
    from colossumo_ros.api.simulation import Simulation
    from colossumo_ros.api.sweeping import load_sweep, sweep
    from colossumo_ros.controllers.controller import Controller
    from colossumo_ros.core.errors import InputError, RunError
    from colossumo_ros.core.settings import RadarSettings
    from colossumo_ros.core.state import Radar, Road, State
    from colossumo_ros.radio.channel import Channel
    from colossumo_ros.results.notebook import load_run
    from colossumo_ros.sensing.sensor import Detection
    from colossumo_ros.vehicle.application import Application
    from colossumo_ros.vehicle.attacks import Attack
    from colossumo_ros.vehicle.claims import Claim
    from colossumo_ros.vehicle.host import load_application
    from colossumo_ros.vehicle.v2x import V2XMessage
    from colossumo_ros.vehicle.vehicle import Vehicle

__all__ = [
    "Application",
    "Attack",
    "Channel",
    "Claim",
    "Controller",
    "Detection",
    "InputError",
    "Radar",
    "RadarSettings",
    "Road",
    "RunError",
    "Simulation",
    "State",
    "V2XMessage",
    "Vehicle",
    "load_application",
    "load_run",
    "load_sweep",
    "run",
    "sweep",
]
__version__ = VERSION

# Each name is imported on first use. Every command imports this file before it can handle Ctrl-C.
_MODULES = {
    "Application": "vehicle.application",
    "Attack": "vehicle.attacks",
    "Channel": "radio.channel",
    "Claim": "vehicle.claims",
    "Controller": "controllers.controller",
    "Detection": "sensing.sensor",
    "InputError": "core.errors",
    "Radar": "core.state",
    "RadarSettings": "core.settings",
    "Road": "core.state",
    "RunError": "core.errors",
    "Simulation": "api.simulation",
    "State": "core.state",
    "V2XMessage": "vehicle.v2x",
    "Vehicle": "vehicle.vehicle",
    "load_application": "vehicle.host",
    "load_run": "results.notebook",
    "load_sweep": "api.sweeping",
    "run": "api.running",
    "sweep": "api.sweeping",
}

if not TYPE_CHECKING:  # or mypy would accept any name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
