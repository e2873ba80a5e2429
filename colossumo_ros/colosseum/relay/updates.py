"""What the testbed is told after each step, in one of three dialects."""

from collections.abc import Iterator, Sequence

import msgspec

from colossumo_ros.colosseum.protocol import wire
from colossumo_ros.colosseum.protocol.code_names import wire_name
from colossumo_ros.colosseum.relay.nodes import Allocation
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.state import Fleet
from colossumo_ros.traffic.network.projection import Projection


def new_vehicle(allocation: Allocation, remote: bool) -> wire.NewVehicle:
    arrival = allocation.arrival
    code = (wire_name(arrival.application), arrival.parameters) if remote else (None, None)
    return wire.NewVehicle(arrival.vehicle, allocation.node.id, *code)


def delete_vehicle(allocation: Allocation) -> wire.DeleteVehicle:
    return wire.DeleteVehicle(allocation.arrival.vehicle, allocation.node.id)


class Updates:
    def __init__(self, dialect: wire.Dialect, projection: Projection | None) -> None:
        if dialect == "latlng" and not projection:
            raise InputError(
                "the network has no projection, so --dialect latlng needs sumo.origin, "
                "such as --set 'sumo.origin={lon: -71.09, lat: 42.34}'"
            )
        self._dialect = dialect
        self._projection = None if dialect == "envelope" else projection

    def payloads(
        self, news: Sequence[wire.Content], allocations: dict[str, Allocation], fleet: Fleet | None
    ) -> Iterator[tuple[str, bytes]]:
        """Yields topics and payloads for the news and, given a fleet, for the nodes' positions."""
        places = _places(allocations, fleet) if fleet else {}
        nodes = sorted(places)
        xs, ys = [places[node][0] for node in nodes], [places[node][1] for node in nodes]
        projection = self._projection
        if projection and self._dialect == "latlng":
            yield wire.UPDATES, wire.encode_update(news, self._dialect)
            for node, lon, lat in zip(nodes, *projection.lon_lat(xs, ys), strict=True):
                move = wire.NodeMove(node, [node], wire.LatLng(lat, lon))
                yield wire.SIGNALS, msgspec.json.encode(move)
            return
        if projection:
            xs, ys = projection.projected(xs, ys)
        crs = projection.crs if projection else ""
        positions = [wire.Position(*row, crs) for row in zip(nodes, xs, ys, strict=True)]
        yield wire.UPDATES, wire.encode_update([*news, *positions], self._dialect)


def _places(allocations: dict[str, Allocation], fleet: Fleet) -> dict[int, tuple[float, float]]:
    # A vehicle that is being teleported is nowhere, so its node stays where it was.
    rows = zip(fleet.id, fleet.x, fleet.y, strict=True)
    return {allocations[name].node.id: (x, y) for name, x, y in rows if name in allocations}
