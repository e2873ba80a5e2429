"""Which vehicle is on which node of an RF scenario, and when."""

import math
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from colossumo_ros.colosseum.relay.nodes import Node
from colossumo_ros.colosseum.relay.preflight import pool_for
from colossumo_ros.core.clock import Clock
from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.core.exchange import Arrival, Setup
from colossumo_ros.results.reading import RunResults
from colossumo_ros.scenario.schema import Scenario

MOST_NODES = 52  # that Colosseum's own tools have been tried with


class Turn(Struct):
    """One vehicle's time on one node, in ms since the run began."""

    row: int
    vehicle: str
    start: int
    end: float = math.inf


class Numbering(Struct, frozen=True):
    rows: int
    turns: list[Turn]  # in order of their starts

    def rows_at(self, time: int) -> dict[str, int]:
        return {turn.vehicle: turn.row for turn in self.turns if turn.start <= time < turn.end}

    def vehicles(self) -> list[list[str]]:
        """Returns, for each row, the vehicles that have it one after another."""
        return [[t.vehicle for t in self.turns if t.row == row] for row in range(self.rows)]


def as_chosen(results: RunResults, vehicles: Sequence[str]) -> Numbering:
    """Gives each of these vehicles a row of its own."""
    known, chosen = _radios(results), list(dict.fromkeys(vehicles))
    for name in chosen:
        if name not in known:
            raise InputError(f"no vehicle '{name}' had a radio; {suggestion(name, known)}")
    return Numbering(len(chosen), [Turn(row, name, 0) for row, name in enumerate(chosen)])


def as_in_a_kit(results: RunResults, scenario: Scenario, nodes: Sequence[Node]) -> Numbering:
    """Gives each node a row, and replays the run's comings and goings through the relay's pool."""
    # A kit has no external applications, so every radio takes a node, as in a test.
    pool = pool_for(scenario, [node for node in nodes if node.agent], test=True)
    rows, setup = {node.id: row for row, node in enumerate(nodes)}, Setup(Clock(step_ms=1))
    turns: dict[int, Turn] = {}  # by the number of the allocation
    for time, (entered, left) in sorted(_changes(results).items()):
        arrivals = [Arrival(name, "vehicle", "", "", setup) for name in sorted(entered)]
        taken, given_up = pool.change(arrivals, left)
        for each in given_up:
            turns[each.number].end = time
        for each in taken:
            turns[each.number] = Turn(rows[each.node.id], each.arrival.vehicle, time)
    return Numbering(len(nodes), list(turns.values()))


def as_in_a_plain_kit(results: RunResults, scenario: Scenario) -> Numbering:
    """Numbers as a nodes file would that has just enough nodes, and pins no vehicle."""
    plenty = [Node(id=number) for number in range(len(_radios(results)) + _kept(scenario))]
    turns = as_in_a_kit(results, scenario, plenty).turns
    rows = max((turn.row + 1 for turn in turns), default=0)
    if scenario.servers:  # They take nodes too, which have no path to any other.
        rows = max(rows, _kept(scenario) + len(scenario.roadside))
    if rows > MOST_NODES:
        raise InputError(
            f"the run had {rows} radios at once, and Colosseum's scenarios have been tried with "
            f"{MOST_NODES} nodes; give --nodes, or choose some with --vehicles"
        )
    return Numbering(rows, turns)


def _kept(scenario: Scenario) -> int:
    """Counts the platoon cars and servers, for which nodes are kept though no radio may come."""
    cars = sum(platoon.size * platoon.copies for platoon in scenario.platoons.values())
    return cars + len(scenario.servers)


def _radios(results: RunResults) -> set[str]:
    if not (results.folder / "equipment.csv").exists():
        raise InputError(
            f"{results.folder} has no equipment.csv, which says who had a radio; "
            f"`colossumo run {results.folder / 'run.json'}` repeats the run with one"
        )
    table = results.equipment
    return set(table["vehicle"][table["radio"] > 0])


def _changes(results: RunResults) -> dict[int, tuple[list[str], list[str]]]:
    """Returns the radios that came, and those that went, by the ms of their step."""
    changes: dict[int, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    table = results.radios
    for time, name, on in zip(table["time"], table["vehicle"], table["on"], strict=True):
        came, went = changes[round((time - results.run["begin"]) * 1000)]
        (came if on else went).append(name)
    return changes
