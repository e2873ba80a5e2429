"""Platooning as a library: the `cacc` application, and the pieces of it that can be replaced.

It is written as any application is, and reaches into nothing private.
"""

from colossumo_ros.platooning.cacc import Cacc
from colossumo_ros.platooning.fallback import Fallback, Law
from colossumo_ros.platooning.forms import Beacon
from colossumo_ros.platooning.goals import DropBack, GetBehind, PullOut, Signal
from colossumo_ros.platooning.kinds import Join, LaneChange, Leave, Split
from colossumo_ros.platooning.maneuver import ASK, Maneuver, Phase
from colossumo_ros.platooning.settings import Settings

__all__ = [
    "ASK",
    "Beacon",
    "Cacc",
    "DropBack",
    "Fallback",
    "GetBehind",
    "Join",
    "LaneChange",
    "Law",
    "Leave",
    "Maneuver",
    "Phase",
    "PullOut",
    "Settings",
    "Signal",
    "Split",
]
