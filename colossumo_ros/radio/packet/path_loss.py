"""The loss of each link at one moment: distance, buildings, vehicles in the way, and shadowing."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from colossumo_ros.core.errors import RunError
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.core.state import Fleet
from colossumo_ros.radio.draws import mixed
from colossumo_ros.radio.layout import Floats, Ints, Layout
from colossumo_ros.radio.models.budget import BEHIND_BUILDINGS, Budget
from colossumo_ros.radio.packet.frames import with_room
from colossumo_ros.radio.packet.tracing import fill_grid, path_losses
from colossumo_ros.radio.surroundings import Surroundings

Found = tuple[Ints, Ints, Floats]  # the end of each source's links; each link's row, and its dB

ODOMETER_INTERVAL = 100  # ms
MOST_LINKS = 30_000_000  # between all radios, listening or not, which is about a gigabyte
_STATION_HEIGHT, _PEDESTRIAN_HEIGHT = 5.0, 1.5  # m, of their antennas, as 3GPP has them
_OFF_THE_WALL = (1.3e-4, 0.7e-4)  # m, so that a station on a wall is on one side of it
_SMALLEST_CELL = 15.0  # m
_NUMBERS = "nearest most_loss shadowing behind_near behind_slope tallest"
_LAW = np.dtype(
    [(name, "f8") for name in _NUMBERS.split()]
    + [("near", "f8", 3), ("slope", "f8", 3), ("is_3gpp", "?")],
    align=True,
)
_ANTENNA = np.dtype(
    [(name, "f8") for name in ("x", "y", "height", "travelled")] + [("key", "u8"), ("body", "i8")]
)


class PathLoss:
    """Lays out the antennas, walls and vehicles as arrays for the loops in `tracing`."""

    def __init__(self, budget: Budget, surroundings: Surroundings, seed: int) -> None:
        self._budget, self._bodies = budget, surroundings.bodies
        self._stations = surroundings.stations
        self._seed = np.uint64(derive_seed(seed, "radio/shadowing"))
        # The record holds three lines. A law with one repeats it, which changes no maximum.
        # Their starts are left out, since WINNER's lines cross within a metre of its breakpoint.
        near, slope, _ = zip(*(budget.lines * 3)[:3], strict=True)
        numbers = budget.nearest, budget.most_loss, budget.shadowing
        self._law = np.array(
            [(*numbers, *BEHIND_BUILDINGS[:2], 0, near, slope, budget.is_3gpp)], _LAW
        )
        walls = np.reshape(surroundings.walls.numbers, (-1, 4))
        self._walls = _grid(np.column_stack([walls, np.zeros((len(walls), 2))]))
        self._room = np.zeros(0, np.int32), np.zeros(0)  # used again, since new memory is slow
        self._no_vehicles = _grid(np.empty((0, 6)))
        # At the latest reading: the radios, where each was, and how far it had come.
        self._odometers: tuple[Layout, Floats] | None = None
        self._scene: tuple[Layout, NDArray[Any], tuple[Any, ...]] | None = None  # see `_lay_out`

    def read_odometers(self, layout: Layout) -> None:
        """Adds up how far each radio has driven, which its shadowing depends on.

        Call it every ODOMETER_INTERVAL.
        """
        travelled = np.zeros(len(layout.x))
        if self._odometers:
            before, ways = self._odometers
            now, then = _shared_rows(layout, before)
            way = np.hypot(layout.x[now] - before.x[then], layout.y[now] - before.y[then])
            travelled[now] = ways[then] + way
        self._odometers, self._scene = (layout, travelled), None

    def of(self, layout: Layout, sources: Ints, powers: Floats | None = None) -> Found:
        """Finds the links from each of these rows to every radio that it could disturb.

        `powers` are their dBm, if not the scenario's. The next call writes over the arrays that it
        returns.
        """
        if not self._scene or self._scene[0] is not layout:
            self._scene = layout, *self._lay_out(layout)
        (_, antennas, vehicles), budget = self._scene, self._budget
        horizons, gains = np.full(len(sources), float(budget.horizon)), np.zeros(len(sources))
        if powers is not None and (gains := powers - budget.power).any():
            horizons = np.array([budget.horizon_at(power) for power in powers.tolist()])
        runs = layout.runs(sources, layout.roster.all, horizons.max(initial=1.0))
        most = int(runs[2].sum())
        check_links(most // 2)  # about that many are within the horizon
        rows, losses = self._room = with_room(self._room[0], most), with_room(self._room[1], most)
        ends = np.zeros(len(sources), int)
        limits = sources, horizons, budget.most_loss + gains
        path_losses(self._law, antennas, limits, runs, self._walls, vehicles, (ends, rows, losses))
        total = ends[-1] if len(ends) else 0
        return ends, rows[:total], losses[:total]

    def _lay_out(self, layout: Layout) -> tuple[NDArray[Any], tuple[Any, ...]]:
        """Returns the antennas, and the grid of the vehicles that can stand between them."""
        antennas = np.zeros(len(layout.x), _ANTENNA)
        antennas["x"], antennas["y"] = layout.x + _OFF_THE_WALL[0], layout.y + _OFF_THE_WALL[1]
        antennas["key"] = mixed(layout.roster.keys ^ self._seed)
        if self._odometers:
            now, then = _shared_rows(layout, self._odometers[0])
            antennas["travelled"][now] = self._odometers[1][then]
        if self._budget.is_3gpp and len(antennas):
            return antennas, self._vehicles(layout.roster.names, antennas)
        return antennas, self._no_vehicles

    def _vehicles(self, radios: list[str], antennas: NDArray[Any]) -> tuple[Any, ...]:
        """Returns the vehicles' grid, and gives each antenna its vehicle's number and height."""
        fleet, heights = self._bodies()
        numbers = {name: number for number, name in enumerate(fleet.id)}
        antennas["body"] = [numbers.get(name, -1) for name in radios]
        roofs = np.append(heights, 0.0)[antennas["body"]]
        others = [_STATION_HEIGHT if n in self._stations else _PEDESTRIAN_HEIGHT for n in radios]
        antennas["height"] = np.where(roofs > 0, roofs, others)
        self._law["tallest"] = max(heights, default=0.0)
        return _grid(_diagonals(fleet, heights))


def check_links(count: int) -> None:
    if count > MOST_LINKS:
        raise RunError(
            f"the packets that wait for the channel would have over {MOST_LINKS} links to radios "
            "in reach; send fewer at once, or take a shorter sumo.step"
        )


def _shared_rows(now: Layout, before: Layout) -> tuple[Ints, Ints]:
    """Returns the rows, in each layout, of the radios that both have."""
    if now.roster is before.roster:
        return now.roster.all, now.roster.all
    names = [name for name in now.roster.names if name in before.roster.row]
    return now.roster.rows(names), before.roster.rows(names)


def _diagonals(fleet: Fleet, heights: Sequence[float]) -> Floats:
    """Makes obstacles of vehicles. A line that crosses a vehicle crosses one of its diagonals."""
    front, heading = np.add(fleet.x, np.multiply(1j, fleet.y)), np.exp(np.multiply(1j, fleet.yaw))
    back, left = front - heading * fleet.length, 0.5j * heading * fleet.width
    start, end = np.append(front + left, front - left), np.append(back - left, back + left)
    tall, owner = np.tile(heights, 2), np.tile(np.arange(len(front)), 2)
    return np.column_stack([start.real, start.imag, end.real, end.imag, tall, owner])[tall > 0]


def _grid(obstacles: Floats) -> tuple[Any, ...]:
    """Sorts obstacles into square cells, in the form that `tracing` describes."""
    if not len(obstacles):
        return (0.0, 0.0, 1e12, 0, 0), np.zeros(1, int), np.empty((0, 6))
    points = obstacles[:, :4].reshape(-1, 2)
    corner = points.min(axis=0) - 1
    width, height = (points.max(axis=0) + 1 - corner).tolist()
    cells = 4 * len(obstacles)
    size = max(_SMALLEST_CELL, math.sqrt(width * height / cells), max(width, height) / cells)
    columns, rows = int(width / size) + 1, int(height / size) + 1
    shape, firsts = (*corner.tolist(), size, columns, rows), np.zeros(columns * rows + 1, int)
    fill_grid(shape, obstacles, firsts, np.empty((0, 6)))
    firsts = firsts.cumsum()
    listed = np.empty((firsts[-1], 6))
    fill_grid(shape, obstacles, firsts, listed)
    return shape, firsts, listed
