"""Carries out `try_lane_change`: one move to the next lane, only if it leaves room to brake."""

from collections.abc import Collection, Iterator

from colossumo_ros.core.spacing import room_to_brake
from colossumo_ros.traffic.network.lanes import Lanes, edge_of
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.sumo.session import Session

# SUMO's lane-change modes. Its usual check allows no platoon's gaps, and its sublane model would
# hold a car halfway for them under any check at all.
_UNLESS_OVERLAPPING, _UNCHECKED = 256, 0
_LEFT, _RIGHT, _AHEAD = 0, 1, 2  # the bits of getNeighbors
_STAY, _STAY_MARGIN = 8.0, 50.0  # s and m, for which the new lane must go on


class LaneChanges:
    def __init__(self, session: Session, vehicles: Vehicles, lanes: Lanes) -> None:
        self._vehicle = session.sumo.vehicle
        self._cars = vehicles.cars
        self._lanes = lanes
        self._step_length = session.clock.step_length
        self._width = session.sumo.lane.getWidth
        self._sublanes = float(session.sumo.simulation.getOption("lateral-resolution")) > 0
        duration = float(session.sumo.simulation.getOption("lanechange.duration"))
        self.gradual = self._sublanes or duration > 0
        self.pending: dict[str, tuple[str, int]] = vehicles.table()  # the new lane, and own mode

    def request(self, name: str, index: int, mates: Collection[str]) -> None:
        vehicle = self._vehicle
        edge, own = vehicle.getRoadID(name), vehicle.getLaneIndex(name)
        lanes = self._lanes.for_class(self._cars[name].type.vehicle_class)
        if name in self.pending or own < 0 or index not in lanes.beside(edge, own):
            return
        lane = f"{edge}_{index}"
        if self._leads_on(name, lane, lanes) and all(
            gap >= room_to_brake(rear, front, other in mates)
            for other, gap, rear, front in self._neighbours(name, lane, index < own)
        ):
            self.pending[name] = lane, vehicle.getLaneChangeMode(name)
            vehicle.setLaneChangeMode(name, _UNCHECKED if self._sublanes else _UNLESS_OVERLAPPING)
            if self._sublanes:
                way = (index - own) * (self._width(lane) + self._width(f"{edge}_{own}")) / 2
                vehicle.changeSublane(name, way - vehicle.getLateralLanePosition(name))
            else:
                vehicle.changeLane(name, index, self._step_length)

    def finish(self) -> None:
        """Restores each car's own lane-change mode once it has moved. Call it after each step."""
        vehicle = self._vehicle
        for name, (lane, mode) in list(self.pending.items()):
            edge, _, index = lane.rpartition("_")
            if self._sublanes:
                if not vehicle.getLateralSpeed(name):
                    del self.pending[name]
                    vehicle.changeSublane(name, 0)
                    vehicle.setLaneChangeMode(name, mode)
            elif vehicle.getLateralSpeed(name) and vehicle.getRoadID(name) == edge:
                # A config may have SUMO move cars sideways over several steps.
                vehicle.changeLane(name, int(index), self._step_length)
            else:
                del self.pending[name]
                vehicle.changeLane(name, max(vehicle.getLaneIndex(name), 0), 0)
                vehicle.setLaneChangeMode(name, mode)

    def _leads_on(self, name: str, lane: str, lanes: Lanes) -> bool:
        vehicle = self._vehicle
        position, speed = vehicle.getLanePosition(name), vehicle.getSpeed(name)
        if position + 2 * speed * self._step_length > lanes.length(lane):
            return False  # On the next edge that number may be another lane.
        if self._merges(lane) and position + room_to_brake(speed, 0) > lanes.length(lane):
            return False  # It is too late to agree with those in the other lane on who goes first.
        route = vehicle.getRoute(name), vehicle.getRouteIndex(name)
        if route[1] and position < self._cars[name].length:
            return False  # Its rear would swing across the junction that it is leaving.
        end, own_end = lanes.end(lane, *route), lanes.end(vehicle.getLaneID(name), *route)
        needed = position + _STAY * speed + _STAY_MARGIN
        return end is None or end > needed or (own_end is not None and end >= own_end)

    def _merges(self, lane: str) -> bool:
        """Says whether this lane and another of its edge become one at the junction."""
        lanes = self._lanes
        others = [other for other in lanes.of_edge(edge_of(lane)) if other != lane]
        taken = {link.to for other in others for link in lanes.links(other)}
        return any(link.to in taken for link in lanes.links(lane))

    def _neighbours(
        self, name: str, lane: str, outwards: bool
    ) -> Iterator[tuple[str, float, float, float]]:
        """Yields each car next to the new place: its id, the gap, the rear and the front speed."""
        vehicle, cars = self._vehicle, self._cars
        speed, position = vehicle.getSpeed(name), vehicle.getLanePosition(name)
        side = _RIGHT if outwards else _LEFT
        for other, gap in vehicle.getNeighbors(name, side | _AHEAD):
            yield other, gap + cars[name].control.min_gap, speed, vehicle.getSpeed(other)
        for other, gap in vehicle.getNeighbors(name, side):
            yield other, gap + vehicle.getMinGap(other), vehicle.getSpeed(other), speed
        # SUMO does not show those yet that are to enter the lane in this very step.
        for other in [other for other, (new, _) in self.pending.items() if new == lane]:
            ahead, its_speed = vehicle.getLanePosition(other) - position, vehicle.getSpeed(other)
            if ahead > 0:
                yield other, ahead - cars[other].length, speed, its_speed
            else:
                yield other, -ahead - cars[name].length, its_speed, speed
