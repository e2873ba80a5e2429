"""Brakes for ACC while the gap is shorter than ACC expects.

ACC takes ten seconds to make up two thirds of a gap that is too short, and until then it would run
into a car that brakes to a stop, however gently. That is just how things stand after a fallback.
"""

import math

from colossumo_ros import Radar, RadarSettings, State
from colossumo_ros.core.spacing import DEFAULT_HEADWAY, STANDSTILL_GAP
from colossumo_ros.platooning.sight import gap_jump

SAFE_HEADWAY = DEFAULT_HEADWAY["acc"]
_ACC_GAIN = 0.1  # 1/s: SUMO's, on the error of the gap
_MARGIN = 1.5  # m
_URGENCY = 4  # how far to overshoot a wanted deceleration, to beat the engine's lag
HARDEST = 8.0  # m/s^2
_NOTABLE = 0.2  # m/s^2, below which braking is ignored
_TOLERABLE = 0.5  # m/s^2 of noise in the front car's braking
_EMERGENCY = 6.0  # m/s^2
_CLOSE, _SLOW = 15.0, 5.0  # m and m/s, of a car whose rear may stay in the way as it turns off
_CLEARING = 4.0  # s that such a car may need to get clear


def safe_gap(speed: float) -> float:
    return STANDSTILL_GAP + SAFE_HEADWAY * speed


class Guard:
    def __init__(self, noise: RadarSettings) -> None:
        self._jump = gap_jump(noise)
        self._baseline = noise.speed_noise / _TOLERABLE  # s over which to compare speeds
        self._front_speed = (0.0, 0.0)  # the speed, and when it was measured
        self._last: tuple[State, Radar] | None = None
        self._front_braking = 0.0
        self.wary_until = -math.inf  # because the radar has lost a close and slow car

    def observe(self, state: State, radar: Radar | None) -> None:
        """Estimates from the radar alone how hard the car ahead is braking. Call it often."""
        last, self._last = self._last, (state, radar) if radar else None
        speed = state.speed + radar.relative_speed if radar else 0.0
        before, then = self._front_speed
        if not last or not radar or abs(radar.gap - last[1].gap) > self._jump:
            self._front_braking, self._front_speed = 0.0, (speed, state.time)
            if last and last[1].gap < _CLOSE and before < _SLOW:
                self.wary_until = state.time + _CLEARING
        elif (elapsed := state.time - then) > self._baseline:
            self._front_braking = max((before - speed) / elapsed, 0)
            self._front_speed = speed, state.time

    def emergency(self) -> bool:
        """Says whether only hard braking would keep the margin."""
        last = self._last
        return last is not None and self._needed(last[0].speed, last[1]) > _EMERGENCY

    def too_close(self, headway: float) -> bool:
        return self._last is not None and self._last[1].gap < headway * self._last[0].speed

    def acceleration(self, headway: float, wanted: float | None = None) -> float | None:
        """Returns what to command in place of ACC, or None if ACC brakes hard enough.

        `wanted` is braking for some other cause. It is used only where it is the hardest.
        """
        if self._last is None:
            return wanted
        state, radar = self._last
        shortfall = STANDSTILL_GAP + headway * state.speed - radar.gap
        by_acc = (_ACC_GAIN * shortfall - radar.relative_speed) / headway
        needed = self._needed(state.speed, radar) if self.too_close(headway) else 0.0
        if needed > max(by_acc, _NOTABLE):
            urgent = min(needed + _URGENCY * max(needed + state.acceleration, 0), HARDEST)
            return min(-urgent, wanted or 0.0)
        return wanted if wanted is not None and -wanted > by_acc else None

    def _needed(self, speed: float, radar: Radar) -> float:
        """Returns the steady braking that keeps the margin, if the car ahead goes on as it does."""
        room, closing = max(radar.gap - _MARGIN, 0.1), max(-radar.relative_speed, 0)
        front_speed, braking = speed + radar.relative_speed, self._front_braking
        if braking < _NOTABLE or 2 * room * braking < closing * front_speed:
            return braking + closing**2 / (2 * room)  # they are closest while both still move
        return speed**2 / (2 * room + front_speed**2 / braking)
