"""A reservation's nodes, and which vehicle has which."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from colossumo_ros.colosseum.protocol.addresses import parse_address
from colossumo_ros.colosseum.protocol.wire import NodeId
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import Arrival
from colossumo_ros.core.settings import Section
from colossumo_ros.scenario.validation import validated

MOST_NODES = 1000


class Node(Section, frozen=True):
    """One entry of a nodes file."""

    id: NodeId
    address: str | None = None
    vehicle: str | int | None = None
    agent: bool = True  # false for one that takes no vehicle, such as a base station

    def __post_init__(self) -> None:
        if self.address is not None:
            parse_address(self.address)
        if self.vehicle is not None and not self.agent:
            raise ValueError("a node with no agent cannot have a vehicle")


def numbered_nodes(count: int) -> list[Node]:
    if not 1 <= count <= MOST_NODES:
        raise InputError(f"there may be 1 to {MOST_NODES} nodes, not {count}")
    return [Node(id=number) for number in range(count)]


def load_nodes(count_or_file: str) -> list[Node]:
    """Returns the nodes that take vehicles, from a count or a nodes file."""
    if not (nodes := [node for node in load_all_nodes(count_or_file) if node.agent]):
        raise InputError(f"{count_or_file}: no node has an agent")
    return nodes


def load_all_nodes(count_or_file: str) -> list[Node]:
    """Returns every node, even those with no agent, from a count or a nodes file."""
    if count_or_file.lstrip("-").isdecimal():
        return numbered_nodes(int(count_or_file))
    # Imported here, because the doctor also runs on nodes, which have no YAML library.
    from colossumo_ros.scenario.yaml_text import parse_yaml, read_limited

    data = parse_yaml(read_limited(Path(count_or_file)), count_or_file)
    if not isinstance(data, list) or not 1 <= len(data) <= MOST_NODES:
        raise InputError(
            f"{count_or_file} must list 1 to {MOST_NODES} nodes, "
            "each on a line such as: - {id: 7, address: 10.0.0.7}"
        )
    nodes = validated(data, list[Node], count_or_file)
    for key in ("id", "address", "vehicle"):
        values = Counter(str(value) for node in nodes if (value := getattr(node, key)) is not None)
        for value, count in values.items():
            if count > 1:
                raise InputError(f"{count_or_file}: {count} nodes have the {key} {value}")
    return nodes


class Allocation(Struct, frozen=True):
    """One node, given to one vehicle until it leaves."""

    node: Node
    arrival: Arrival
    number: int  # counts the run's allocations


class Pool:
    """Gives each vehicle the node that is kept for it, or else the first free one in the list.

    `essential` vehicles have one kept from the start, so that other traffic cannot crowd them out.
    """

    def __init__(self, nodes: Sequence[Node], essential: Sequence[str]) -> None:
        self.nodes = nodes
        self.kept = {str(node.vehicle): node for node in nodes if node.vehicle is not None}
        self.allocations: dict[str, Allocation] = {}
        self.on_node: dict[str, Allocation] = {}  # by the node's id, as text
        self.waiting: dict[str, Arrival] = {}  # in order of arrival
        self.waited = 0  # vehicles that found no node free
        self.unserved = 0  # those of them that left without one
        self._allocated = 0
        free = self._free()
        unpinned = [vehicle for vehicle in essential if vehicle not in self.kept]
        if len(unpinned) > len(free):
            others = len(self.kept.keys() - set(essential))
            raise InputError(
                f"platoons, stations and servers need {len(essential)} nodes, and --nodes gives "
                f"{len(nodes)}"
                + (f", of which {others} are pinned to other vehicles" if others else "")
            )
        self.kept.update(zip(unpinned, free, strict=False))

    def change(
        self, arrivals: Sequence[Arrival], departures: Sequence[str]
    ) -> tuple[list[Allocation], list[Allocation]]:
        """Returns the allocations that were taken, and those that were given up."""
        given_up = [self.allocations.pop(name) for name in departures if name in self.allocations]
        self.unserved += sum(self.waiting.pop(name, None) is not None for name in departures)
        for allocation in given_up:
            del self.on_node[str(allocation.node.id)]
        taken = []
        for arrival in arrivals:
            if node := self.kept.pop(arrival.vehicle, None):
                taken.append(self._allocate(node, arrival))
            else:
                self.waiting[arrival.vehicle] = arrival
        for node, vehicle in zip(self._free(), list(self.waiting), strict=False):
            taken.append(self._allocate(node, self.waiting.pop(vehicle)))
        self.waited += sum(arrival.vehicle in self.waiting for arrival in arrivals)
        return sorted(taken, key=lambda allocation: allocation.node.id), given_up

    def _free(self) -> list[Node]:
        kept = set(self.kept.values())
        return [n for n in self.nodes if n not in kept and str(n.id) not in self.on_node]

    def _allocate(self, node: Node, arrival: Arrival) -> Allocation:
        self._allocated += 1
        allocation = Allocation(node, arrival, self._allocated)
        self.allocations[arrival.vehicle] = self.on_node[str(node.id)] = allocation
        return allocation
