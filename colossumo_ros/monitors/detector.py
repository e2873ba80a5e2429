"""Counts the vehicles that pass a place, in all its lanes."""

from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.traffic.road_users.survey import Survey

_FASTEST = 2.0  # times the speed limit
_AT_THE_START = 0.2  # m. SUMO puts a vehicle's tail a little way into its first lane.


class Detector(Monitor):
    """Counts a vehicle as its front passes, or as it enters the road with its tail not yet past."""

    @staticmethod
    def is_needed(scene: Scene) -> bool:
        return bool(scene.scenario.detector)

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        settings = scene.scenario.detector
        assert settings
        roads, edge = self._world.roads, str(settings.edge)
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
        self._on_edge: dict[str, bool] = {}  # whether each had passed, at the last survey

    def on_survey(self, time: float, survey: Survey) -> None:
        before, self._on_edge = self._on_edge, {}
        roster = survey.roster
        for row in [row for row, edge in enumerate(survey.edge) if edge == self._edge]:
            name, position = roster.names[row], survey.lane_position[row]
            self._on_edge[name] = passed = position >= self._position
            first_tail = position - survey.distance[row] - roster.cars[row].length
            entered_beyond = first_tail > max(self._position, _AT_THE_START)
            # A platoon that enters whole may reach beyond the detector at once.
            entered_beyond = entered_beyond and not self._world.entries.used_the_entry(name)
            if not before.pop(name, entered_beyond) and passed:
                self._tally.passes(name, time)
        for name, passed in before.items():
            if self._near_end and not passed:  # It has left the edge, so it passed in between.
                self._tally.passes(name, time)
