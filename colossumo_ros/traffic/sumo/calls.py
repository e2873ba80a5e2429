"""The few SUMO functions that a run calls for every vehicle, bound as directly as they can be."""

import sys
from collections.abc import Callable
from typing import Any

_NO_LEADER = ("", -1.0)


class VehicleCalls:
    """Skips libsumo's Python wrappers, which add a quarter to a getter's cost."""

    def __init__(self, sumo: Any) -> None:
        compiled = sys.modules["libsumo._libsumo"] if sumo is sys.modules.get("libsumo") else None

        def bound(name: str) -> Any:
            return getattr(compiled, f"vehicle_{name}") if compiled else getattr(sumo.vehicle, name)

        self.position: Callable[[str], tuple[float, float]] = bound("getPosition")
        self.speed: Callable[[str], float] = bound("getSpeed")
        self.acceleration: Callable[[str], float] = bound("getAcceleration")
        self.angle: Callable[[str], float] = bound("getAngle")
        self.edge: Callable[[str], str] = bound("getRoadID")
        self.lane: Callable[[str], int] = bound("getLaneIndex")
        self.lane_position: Callable[[str], float] = bound("getLanePosition")
        self.distance: Callable[[str], float] = bound("getDistance")
        self.type: Callable[[str], str] = bound("getTypeID")
        self.route_id: Callable[[str], str] = bound("getRouteID")
        self.parameter: Callable[[str, str], str] = bound("getParameter")
        self.set_parameter: Callable[[str, str, str], None] = bound("setParameter")
        # The vehicle ahead, or "" if there is none, and the gap less the follower's minGap.
        self.leader: Callable[[str, float], tuple[str, float]] = bound("getLeader")
        if not compiled:
            self.leader = lambda name, reach: sumo.vehicle.getLeader(name, reach) or _NO_LEADER
