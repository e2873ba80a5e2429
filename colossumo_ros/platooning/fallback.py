"""Decides when to stop trusting the link, how to drive meanwhile, and when to trust it again."""

import math
from typing import NamedTuple

from colossumo_ros import Application
from colossumo_ros.core.spacing import STANDSTILL_GAP
from colossumo_ros.platooning.follower import Follower
from colossumo_ros.platooning.guard import SAFE_HEADWAY

_FIRST_PROOF = 3.0  # s without a fault, which prove that the link is good again
_PROOF_LIMITS = 3  # with slow beacons, the proof must still span several
_BACK_OFF, _MOST_RELAPSES = 3, 2  # the factor by which a relapse lengthens the proof, and how often
_LASTING = 30.0  # s. A recovery that ends sooner was a mistake, so the next needs a longer proof.
_IN_REACH = 0.9  # of the radio's range
_LEAST_HEADWAY = 0.8  # s. At less, an emergency stop from motorway speed can end in a collision.
_FADING = 0.1  # m/s^2, at which a top speed is forgotten


class Law(NamedTuple):
    """A controller, with its headway in seconds or its spacing in metres if not the usual one."""

    controller: str
    headway: float | None = None
    spacing: float | None = None


class Fallback:
    """One follower's fallback. A subclass replaces any of `limit`, `fault`, `law` and `proof`."""

    def __init__(self, application: Application, follower: Follower) -> None:
        self.application, self._follower = application, follower
        self._usual_limit = follower.limit
        self.reason: str | None = None  # the latest fault, for as long as the car is in fallback
        self.since = -math.inf  # when it last fell back
        self.relapses = 0  # in a row
        self.front_silence = self.leader_silence = 0.0  # s: the age of its newest data from each
        self.unseen_for = 0.0  # s since the radar lost the front car for no known cause
        self._last_fault = self._recovered = -math.inf
        self._peak = 0.0, application.now  # a recent top speed, and its time

    @property
    def limit(self) -> float:
        """The age, in seconds, beyond which data from a car count as silence."""
        return self._usual_limit

    def fault(self) -> str | None:
        """Returns what is wrong now, if anything. It becomes the `fallback` event's reason."""
        limit = self.limit
        if self.front_silence > limit or self.leader_silence > limit:
            return "silence"
        # A front car that changes lane leaves the radar before its beacon says why, hence the wait.
        if self.unseen_for > limit:
            return "stranger" if self.application.vehicle.radar else "nothing_ahead"
        return None

    def law(self) -> Law:
        """Returns how to follow the front car now, while in fallback."""
        return Law("acc", self._headway_in_range())

    def proof(self) -> float:
        """Returns for how many seconds there must be no fault before the car recovers."""
        first = max(_FIRST_PROOF, _PROOF_LIMITS * self.limit)
        return float(first * _BACK_OFF ** min(self.relapses, _MOST_RELAPSES))

    def update(self, front_silence: float, leader_silence: float, unseen_for: float) -> None:
        """Falls back or recovers, and reports either to the run."""
        self.front_silence, self.leader_silence = front_silence, leader_silence
        self.unseen_for = unseen_for
        # Beacons that are young enough for this fallback must not be dropped as stale.
        self._follower.limit = max(self.limit, self._usual_limit)
        if fault := self.fault():
            now = self._last_fault = self.application.now
            if not self.reason:
                self.since = now
                self.relapses = self.relapses + 1 if now - self._recovered < _LASTING else 0
                self.application.v2x.report("fallback", reason=fault)
            self.reason = fault
        elif self.reason and self.application.now - self._last_fault >= self.proof():
            self.reason, self._recovered = None, self.application.now
            self.application.v2x.report("recovered")

    def _headway_in_range(self) -> float | None:
        """Returns a shorter headway if the usual one would leave the radio's range for good."""
        reach, state = self.application.v2x.reach, self.application.vehicle.state
        # A headway that followed each swing of the speed would amplify the swings.
        speed = max(state.speed, self._peak[0] - _FADING * (state.time - self._peak[1]), 1)
        self._peak = speed, state.time
        front = self._follower.front_beacon(math.inf)
        length = front.get("length", state.length) if front else state.length
        headway = (_IN_REACH * reach - length - STANDSTILL_GAP) / speed
        return math.floor(headway * 20) / 20 if _LEAST_HEADWAY <= headway < SAFE_HEADWAY else None
