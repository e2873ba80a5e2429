"""Cooperative driving on SUMO, ROS 2 and the Colosseum wireless testbed.

The names in `__all__` are the public Python API. The sub-packages are internal.
"""

from colossumo_ros.core.sensor import Detection
from colossumo_ros.core.state import Radar, State
from colossumo_ros.radio.channel import Channel
from colossumo_ros.results.notebook import load_run
from colossumo_ros.vehicle.application import Application
from colossumo_ros.vehicle.controller import Controller
from colossumo_ros.vehicle.host import load_application
from colossumo_ros.vehicle.v2x import V2XMessage

__all__ = [
    "Application",
    "Channel",
    "Controller",
    "Detection",
    "Radar",
    "State",
    "V2XMessage",
    "load_application",
    "load_run",
]
__version__ = "0.1.0"
