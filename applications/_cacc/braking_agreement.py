"""Keeps a leader from braking harder than its platoon can."""

from colossumo_ros import Application

_MARGIN = 0.9  # the weakest needs some braking to spare, since it hears of it late


class BrakingAgreement:
    """Limits the leader's braking to the weakest brakes that its followers' status reports."""

    def __init__(self, application: Application) -> None:
        self._vehicle, self._platoon = application.vehicle, application.v2x._platoon
        self._agrees = application.parameters.get("braking_agreement", True)
        self._limit: float | None = None

    def tick(self) -> None:
        platoon = self._platoon
        if not self._agrees or not (platoon.statuses or self._limit):
            return
        weakest = min((status.brakes for status, _ in platoon.statuses.values()), default=None)
        limit = _MARGIN * weakest if weakest and weakest < platoon.deceleration else None
        if limit != self._limit:
            self._limit = limit
            self._vehicle.set_braking_limit(limit)
