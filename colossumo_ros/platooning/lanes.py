"""A car's own lane changes: after the car in front, out of a platoon, and out of the way."""

import math
from collections.abc import Callable
from typing import Any

from colossumo_ros import Application
from colossumo_ros.platooning.forms import Beacon
from colossumo_ros.platooning.goals import Side

_RETRY = 0.2  # s between two tries
_LOOK_DELAY = 0.02  # s, for SUMO to make the move


class Lanes:
    """Changes lane, and calls `look_again` after each move, as the radar then shows another."""

    def __init__(self, application: Application, look_again: Callable[[], None]) -> None:
        self._application, self._vehicle = application, application.vehicle
        self._look_again = look_again
        self._asked = self._plan_seen = self._looked = -math.inf
        self._last: tuple[str, int] = ("", -1)  # the edge and lane, while it pulls out
        self.exit: int | None = None  # the step in lane number by which it pulls out

    def keep_with(self, mate: Beacon | None, plan: dict[str, Any], lanes: int) -> None:
        """Follows the front car into its lane, since the radar sees only one lane."""
        if plan.get("maneuver_type") == "lane_change":
            self._plan_seen = now = self._application.now
            start = plan.get("execution_time")
            due = isinstance(start, int | float) and now >= start
            if due and self._vehicle.state.lane != plan.get("lane"):
                self._look_soon()
        elif mate and mate["time"] > self._plan_seen:
            self.step(lanes)

    def pull_out(self, side: Side | None) -> bool:
        """Moves to that side or, by default, outwards if it can. True once it has."""
        state, road = self._vehicle.state, self._vehicle.road
        if self.exit is None:
            self._last = "", -1
        elif self._last == (state.edge, state.lane - self.exit):
            return True
        lane = self._any_other() if side is None else getattr(road, f"{side}_lane")
        if lane is not None:
            self.exit, self._last = lane - state.lane, (state.edge, state.lane)
            self.step(self.exit)
        return False

    def make_way(self) -> None:
        if (lane := self._any_other()) is not None:
            self.step(lane - self._vehicle.state.lane)

    def step(self, lanes: int, mates: tuple[str, ...] = ()) -> None:
        """Moves one lane towards a number that is so much higher, once there is room."""
        now, vehicle = self._application.now, self._vehicle
        lane = vehicle.state.lane + (1 if lanes > 0 else -1)
        if lanes and lane >= 0 and now - self._asked > _RETRY - 1e-6:
            self._asked = now
            vehicle.try_lane_change(lane, [*self._application.v2x.formation, *mates])
            self._look_soon()

    def _any_other(self) -> int | None:
        road = self._vehicle.road
        return min((n for n in (road.left_lane, road.right_lane) if n is not None), default=None)

    def _look_soon(self) -> None:
        if (now := self._application.now) > self._looked + _LOOK_DELAY - 1e-6:
            self._looked = now
            self._application.after(_LOOK_DELAY, self._look_again)
