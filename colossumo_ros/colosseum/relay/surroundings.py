"""The part of the fleet, and the walls, that each node's sensor could see."""

from collections.abc import Sequence

import numpy as np

from colossumo_ros.core.state import Fleet, State
from colossumo_ros.sensing.sensor import LONGEST_VEHICLE
from colossumo_ros.sensing.walls import Walls


def surroundings(fleet: Fleet, vehicles: Sequence[str], reach: float) -> dict[str, Fleet]:
    """Returns, for each vehicle, itself and those near it. One that is off the road gets none."""
    row_of = {name: row for row, name in enumerate(fleet.id)}
    points = np.asarray(fleet.x) + 1j * np.asarray(fleet.y)
    # A point is a front bumper, but the sensor measures from a car's middle to another's corner.
    limits = reach + np.asarray(fleet.length) + max([*fleet.length, *fleet.width], default=0)
    table = np.array([getattr(fleet, name) for name in Fleet.__struct_fields__[2:]]).round(3)
    found = dict.fromkeys(vehicles, Fleet(fleet.time))
    for vehicle in row_of.keys() & found.keys():
        (rows,) = (np.abs(points - points[row_of[vehicle]]) <= limits).nonzero()
        names = [fleet.id[row] for row in rows.tolist()]
        found[vehicle] = Fleet(fleet.time, names, *table[:, rows].tolist())
    return found


def walls_around(walls: Walls, state: State, reach: float) -> list[float]:
    """Returns the walls that could hide part of a vehicle whose nearest corner is in `reach`."""
    near = walls.near(state.x, state.y, reach + state.length + LONGEST_VEHICLE)
    return [number for wall in near for number in wall]
