"""Slows down early, so as to reach the next light on green and not have to stop."""

import contextlib
import math

import msgspec

from colossumo_ros import Application, V2XMessage

SLOWEST = 4.0  # m/s
BRAKING = 3.0  # m/s^2, at which a driver plans to stop for a red light
HASTE = 1.3  # times the limit, at which a driver may go
YELLOW = 3.0  # s after a green in which a driver may still cross
Greens = dict[str, list[tuple[float, float]]]  # for each link, when they start and end


class GlosaCar(Application):
    """Advises only a cruise speed. SUMO's driver still obeys the light.

    It gives no advice where traffic decides the timing. A car that hangs back there reaches the
    detector late, and the green may end in the gap before it.
    """

    def on_start(self) -> None:
        self.greens: dict[str, Greens] = {}  # by signal
        self.advised = False
        self.etsi = self.parameters.get("etsi")
        self.v2x.listen("spatem" if self.etsi else "signal_timing")
        self.every(0.5, self.drive)

    def on_message(self, message: V2XMessage) -> None:
        match message.content:
            case {"signal": str(signal), "greens": dict(greens)}:
                with contextlib.suppress(msgspec.ValidationError):
                    self.greens[signal] = msgspec.convert(greens, Greens)

    def drive(self) -> None:
        if speed := self.advice():
            self.vehicle.set_cruise_speed(speed)
        elif self.advised:
            self.vehicle.release()
        self.advised = bool(speed)

    def greens_of(self, signal: str, link: int) -> list[tuple[float, float]]:
        if not self.etsi:
            return self.greens.get(signal, {}).get(str(link), [])
        timing = self.its.timing()
        return self.its.greens() if timing and timing.fixed_time else []

    def advice(self) -> float | None:
        """Returns the speed that meets the first green within reach, or None if the limit does."""
        light, limit = self.vehicle.signal, self.vehicle.road.speed_limit
        if light is None or not limit:
            return None
        # To give up a green that the driver would have made costs a whole red.
        earliest = self.now + light.distance / max(HASTE * limit, self.vehicle.state.speed)
        for start, end in self.greens_of(light.id, light.link):
            if start <= end and earliest < end + YELLOW:
                if start <= self.now:
                    return None
                # At this speed, the light turns green just as the driver would brake for it.
                lag = BRAKING * (start - self.now)
                speed = math.sqrt(lag * lag + 2 * BRAKING * light.distance) - lag
                return max(speed, SLOWEST) if speed < limit else None
        return None
