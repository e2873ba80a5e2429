"""Keeps a leader from braking harder than its platoon can."""

from typing import Any

from colossumo_ros import Application
from colossumo_ros.platooning.follower import Follower
from colossumo_ros.platooning.settings import Settings

_MARGIN = 0.9  # the weakest needs some braking to spare, since it hears of it late
_ANY_BRAKES = 1000.0  # m/s^2


class BrakingAgreement:
    """Limits the leader's braking to the weakest brakes that its followers' status reports.

    Where no status flows by itself, the leader's beacons ask for it from the cars that matter.
    """

    def __init__(self, application: Application, settings: Settings, follower: Follower) -> None:
        self._vehicle, self._v2x, self._follower = application.vehicle, application.v2x, follower
        self._agrees, self._own = settings.braking_agreement, settings.deceleration
        self._on_request = not application.v2x.update_frequency
        self._limit: float | None = None

    def add_to(self, beacon: dict[str, Any]) -> None:
        """Adds a leader's request. While a limit holds all are asked, in case it is false."""
        if self._agrees and self._on_request and self._v2x.platoon_role == "leader":
            beacon["wants_brakes_below"] = _ANY_BRAKES if self._limit else self._own

    def tick(self) -> None:
        beacon = self._follower.leader_beacon() if self._on_request else None
        if beacon and self._own < beacon.get("wants_brakes_below", 0):
            self._v2x.update_platoon_coordination()
        weakest = self._v2x.weakest_brakes if self._agrees else None
        limit = _MARGIN * weakest if weakest and weakest < self._own else None
        if limit != self._limit:
            self._limit = limit
            self._vehicle.set_braking_limit(limit)
