"""Chooses what the camera follows."""

from colossumo_ros.core.state import Fleet
from colossumo_ros.ros.viz.camera import Pose
from colossumo_ros.simulation.engine import Engine

_INTO_AN_EDGE = 30.0  # m, so that its start is in view


class Subject:
    """Follows what was asked for, else the scenario's main platoon, a station or a car.

    The camera looks back from ahead, so the first of a platoon brings all its cars into view.
    """

    def __init__(self, simulation: Engine) -> None:
        self.id = ""
        self._simulation = simulation
        self._view = view = simulation.view
        named = [m.platoon or m.vehicle.rpartition(".")[0] for m in simulation.scenario.maneuvers]
        self._platoons = sorted(view.platoons, key=lambda platoon: [platoon.name] != named[:1])
        self._station_yaws: dict[str, float] = {}
        self._pose: Pose | None = None

    def find(self, fleet: Fleet, asked: str) -> Pose:
        rows = {vehicle: row for row, vehicle in enumerate(fleet.id)}
        if asked not in rows and self.is_edge(asked):
            return self._on_edge(asked)
        self.id = asked if asked in rows else self._choice(rows)
        if self.id:
            row = rows[self.id]
            yaw = self._station_yaw(self.id) if self.id in self._view.stations else fleet.yaw[row]
            self._pose = Pose(fleet.x[row], fleet.y[row], yaw)
        elif not self._pose:
            self._pose = self._first_road()
        return self._pose

    def is_edge(self, name: str) -> bool:
        return bool(name) and name in self._view.roads.car_lanes

    def _choice(self, rows: dict[str, int]) -> str:
        view, formations = self._view, self._simulation.log.summary.formations
        for platoon in self._platoons:
            # After a car has left or the platoon has split, the largest part is what matters.
            parts = [formations.get(car, platoon.cars) for car in platoon.cars if car in rows]
            present = [[car for car in part if car in rows] for part in parts]
            if cars := max(present, key=len, default=None):
                return cars[0]
        others = [*view.stations, self.id, *view.radios, *rows]
        return next((vehicle for vehicle in others if vehicle in rows), "")

    def _station_yaw(self, station: str) -> float:
        """Returns the direction of the nearest road that the scenario's own traffic takes."""
        view = self._view
        if station not in self._station_yaws:
            edges = {edge for flow in view.flows.values() for edge in flow.edges}
            edges.update(edge for platoon in view.platoons for edge in platoon.edges)
            point = view.stations[station]
            self._station_yaws[station] = view.roads.yaw_near(point, edges or view.roads.car_lanes)
        return self._station_yaws[station]

    def _first_road(self) -> Pose:
        """Returns where to look while the road is empty."""
        roads = self._view.roads
        for platoon in self._platoons:
            if platoon.positions:  # A script's platoon has none, since the script places its cars.
                return Pose(*roads.pose(f"{platoon.edges[0]}_{platoon.lane}", platoon.positions[0]))
        return self._on_edge(max(roads.car_lanes, key=roads.length))

    def _on_edge(self, edge: str) -> Pose:
        roads = self._view.roads
        position = min(roads.length(edge) / 2, _INTO_AN_EDGE)
        return Pose(*roads.pose(f"{edge}_{roads.car_lanes[edge][0]}", position))


def fleet_to_draw(simulation: Engine) -> Fleet:
    """Returns the fleet, and before the first step the platoons too, where they will enter."""
    fleet, view = simulation.fleet(), simulation.view
    if simulation.step:
        return fleet
    columns = fleet.id, fleet.x, fleet.y, fleet.yaw, fleet.speed, fleet.length, fleet.width
    rows = list(zip(*columns, strict=True))
    for platoon in view.platoons:
        if platoon.settings.depart or not platoon.positions:
            continue
        lane = f"{platoon.edges[0]}_{platoon.lane}"
        for car, position, kind in zip(platoon.cars, platoon.positions, platoon.types, strict=True):
            x, y, yaw = view.roads.pose(lane, position)
            rows.append((car, x, y, yaw, platoon.speed, kind.length, kind.width))
    return Fleet(fleet.time, *map(list, zip(*rows, strict=True)))
