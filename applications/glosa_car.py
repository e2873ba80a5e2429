"""Slows down early, so as to reach the next light on green and not have to stop."""

import contextlib

import msgspec

from colossumo_ros import Application, V2XMessage

SLOWEST = 4.0  # m/s
AFTER_START = 4.0  # s into the green, since a driver brakes for a red light that is near
BEFORE_END = 1.0  # s
Greens = dict[str, list[tuple[float, float]]]  # for each link, when they start and end


class GlosaCar(Application):
    """Advises only a cruise speed. SUMO's driver still obeys the light."""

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

    def advice(self) -> float | None:
        """Returns the speed that meets the first green within reach, or None if the limit does."""
        light, limit = self.vehicle.signal, self.vehicle.road.speed_limit
        if light is None or not limit:
            return None
        earliest = self.now + light.distance / limit
        told = self.greens.get(light.id, {}).get(str(light.link), ())
        for start, end in self.its.greens() if self.etsi else told:
            if start < end and earliest < end - BEFORE_END:
                if start <= self.now or earliest >= start + AFTER_START:
                    return None
                return max(light.distance / (start + AFTER_START - self.now), SLOWEST)
        return None
