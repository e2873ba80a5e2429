"""All that an adapter, such as a ROS node or the relay, may read of a run."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from colossumo_ros.radio.medium import Medium
from colossumo_ros.simulation.barrier import Barrier, Participant
from colossumo_ros.traffic.demand.flows import Flow
from colossumo_ros.traffic.demand.placement import Platoon
from colossumo_ros.traffic.network.buildings import Buildings
from colossumo_ros.traffic.network.route_lines import RouteLines
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.pedestrians import Pedestrian
from colossumo_ros.traffic.world import World


class View:
    """It stays current as the run goes on. Reading it changes no result."""

    def __init__(
        self, world: World, barrier: Barrier, medium: Medium, buildings: Buildings
    ) -> None:
        self._session, vehicles = world.session, world.vehicles
        self.cars: Mapping[str, Car] = vehicles.cars
        self.stations: Mapping[str, tuple[float, float]] = world.stations
        self.servers = medium.servers
        self.pedestrians: Mapping[str, Pedestrian] = world.pedestrians.present
        self.platoons: Sequence[Platoon] = world.platoons
        self.radios: Mapping[str, Participant] = barrier.owners  # each with what runs it
        self.flows: Mapping[str, Flow] = world.flows
        self.signals = world.signals
        self.roads = world.roads
        self.buildings = buildings
        self.route_line = RouteLines(world.session, world.lanes).ahead_of
        self.ahead = vehicles.ahead
        self.positions = world.snapshots.positions
        self.snapshots = world.snapshots.of
        self.last_seen = vehicles.last_seen
        self.hears = medium.hears
        self.copy_of_medium = medium.copy

    @property
    def network_file(self) -> Path:
        return self._session.inputs.network_file
