"""Keeps a leader from braking harder than its platoon can."""

from typing import Any

from colossumo_ros import Application
from colossumo_ros.platooning.follower import Follower

_MARGIN = 0.9  # the weakest needs some braking to spare, since it hears of it late
_ANY_BRAKES = 1000.0  # m/s^2


class BrakingAgreement:
    """Limits the leader's braking to the weakest brakes that its followers' status reports.

    Where no status flows by itself, the leader's beacons ask for it from the cars that matter.
    """

    def __init__(self, application: Application, follower: Follower) -> None:
        self._vehicle, self._platoon = application.vehicle, application.v2x._platoon
        self._follower = follower
        self._agrees = application.parameters.get("braking_agreement", True)
        self._on_request = not application.v2x.update_frequency
        self._limit: float | None = None

    def signals(self) -> dict[str, Any]:
        """Returns fields for the beacon. While a limit holds all are asked, in case it is false."""
        if not (self._agrees and self._on_request and self._platoon.leads):
            return {}
        return {"wants_brakes_below": _ANY_BRAKES if self._limit else self._platoon.deceleration}

    def tick(self) -> None:
        platoon = self._platoon
        beacon = self._follower.leader_beacon() if self._on_request else None
        if beacon and platoon.deceleration < beacon.get("wants_brakes_below", 0):
            platoon.update()
        if not self._agrees or not (platoon.statuses or self._limit):
            return
        weakest = min((status.brakes for status, _ in platoon.statuses.values()), default=None)
        limit = _MARGIN * weakest if weakest and weakest < platoon.deceleration else None
        if limit != self._limit:
            self._limit = limit
            self._vehicle.set_braking_limit(limit)
