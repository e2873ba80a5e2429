"""Decides when to stop trusting the link, and when to trust it again."""

import math

from colossumo_ros import Application
from colossumo_ros.core import events
from colossumo_ros.platooning.reporting import report

_FIRST_PROOF = 3.0  # s without a fault, which prove that the link is good again
_PROOF_LIMITS = 3  # with slow beacons, the proof must still span several
_BACK_OFF, _MOST_BACK_OFF = 3, 9  # the factor by which each relapse lengthens the proof, and in all
_LASTING = 30.0  # s. A recovery that ends sooner was a mistake, so the next needs a longer proof.


class Fallback:
    def __init__(self, application: Application, limit: float) -> None:
        self._application = application
        self._proof = max(_FIRST_PROOF, _PROOF_LIMITS * limit)
        self._back_off = 1
        self._last_fault = self._recovered = -math.inf
        self.active = False

    def update(self, fault: str | None) -> None:
        now = self._application.now
        if fault:
            self._last_fault = now
        if fault and not self.active:
            relapse = now - self._recovered < _LASTING
            self._back_off = min(self._back_off * _BACK_OFF, _MOST_BACK_OFF) if relapse else 1
            self.active = True
            report(self._application, events.Fallback(fault))
        elif self.active and now - self._last_fault >= self._proof * self._back_off:
            self.active, self._recovered = False, now
            report(self._application, events.Recovery())
