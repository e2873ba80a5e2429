"""A roadside station that tells cars when each light of a fixed-time signal will be green."""

from colossumo_ros import Application


class GlosaStation(Application):
    def on_start(self) -> None:
        if self.parameters.get("etsi"):
            self.its.start_spatems()
        else:
            self.every(1, self.announce)

    def announce(self) -> None:
        signal = self.signal
        ways = signal.approaches if signal.fixed_time else ()
        greens = {str(way.link): signal.greens(way.link) for way in ways}
        size = 48 + sum(2 + 8 * len(times) for times in greens.values())  # headers and an id first
        self.v2x.broadcast("signal_timing", {"signal": signal.id, "greens": greens}, size)
