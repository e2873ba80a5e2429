"""Control laws in Python. The five bundled ones are public, to subclass."""

from colossumo_ros.controllers.consensus import Consensus
from colossumo_ros.controllers.laws import Acc, Flatbed, Path, Ploeg

__all__ = ["Acc", "Consensus", "Flatbed", "Path", "Ploeg"]
