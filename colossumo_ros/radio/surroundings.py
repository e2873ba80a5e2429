"""What can stand between two radios, or drown them out."""

from collections.abc import Callable, Collection, Mapping, Sequence

from msgspec import Struct

from colossumo_ros.core.radio_settings import Jammer
from colossumo_ros.core.state import Fleet
from colossumo_ros.sensing.walls import NO_WALLS, Walls


class Surroundings(Struct, frozen=True):
    """The walls, the vehicles and the jammers of a run.

    `bodies` returns all that is on the road now, and each one's height. That is 0 for a station
    or a pedestrian, since neither blocks a signal.
    """

    walls: Walls = NO_WALLS
    bodies: Callable[[], tuple[Fleet, Sequence[float]]] = lambda: (Fleet(), [])
    stations: Collection[str] = ()
    jammers: Mapping[str, Jammer] = {}  # whose positions are {x, y}
