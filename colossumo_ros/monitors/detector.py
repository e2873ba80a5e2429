"""Counts the vehicles that pass a place, in all its lanes."""

from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.core.events import Report
from colossumo_ros.monitors.monitor import Monitor, Survey
from colossumo_ros.results.summary import Summary
from colossumo_ros.traffic.settings import DetectorSettings
from colossumo_ros.traffic.world import World

_FASTEST = 2.0  # times the speed limit


class Detector(Monitor):
    """A vehicle counts as its front bumper passes, and not if it enters the road further on."""

    def __init__(self, world: World, report: Report, settings: DetectorSettings) -> None:
        super().__init__(world, report)
        roads, edge = world.roads, str(settings.edge)
        if edge not in roads.car_lanes:
            raise InputError(
                f"detector: no edge '{edge}' is for cars; {suggestion(edge, roads.car_lanes)}"
            )
        length = roads.length(edge)
        self._edge = edge
        self._position = length / 2 if settings.position is None else settings.position
        if self._position > length:
            raise InputError(f"detector: edge {edge} is only {length:g} m long")
        limit = max(roads.speed_limit(edge, lane) for lane in roads.car_lanes[edge])
        stride = _FASTEST * limit * self._interval
        self._near_end = length - self._position < stride
        if length < stride:
            raise InputError(
                f"detector: edge {edge} is only {length:g} m long, and a vehicle could pass it "
                "unseen; choose a longer one, or a shorter sumo.step"
            )
        self._on_edge: dict[str, bool] = {}  # at the last survey, with whether each had passed
        self._surveys = self._count = 0

    def restart(self) -> None:
        self._surveys = self._count = 0

    def on_survey(self, time: float, survey: Survey) -> None:
        before, self._on_edge = self._on_edge, {}
        for name, snapshot in survey.items():
            if (state := snapshot.state).edge == self._edge:
                beyond = state.lane_position - self._position
                self._on_edge[name] = passed = beyond >= 0
                had_passed = before.pop(name, beyond >= state.distance)
                self._count += passed and not had_passed
        if self._near_end:  # those that have gone from the edge went by in between
            self._count += list(before.values()).count(False)
        self._surveys += 1

    def fill(self, summary: Summary) -> None:
        seconds = self._surveys * self._interval
        summary.throughput = round(self._count * 3600 / seconds, 6) if seconds else None
