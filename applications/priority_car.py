"""An ambulance that asks each signal on its way for green."""

from colossumo_ros import Application

NOTICE = 20.0  # s before it could reach the light


class Ambulance(Application):
    def on_start(self) -> None:
        self.started = self.now
        self.every(0.5, self.ask)

    def ask(self) -> None:
        light, limit = self.vehicle.signal, self.vehicle.road.speed_limit
        if light and limit and light.distance / limit < NOTICE:
            request = {"signal": light.id, "link": light.link, "seconds": light.distance / limit}
            self.v2x.broadcast("green_request", request, size=56)  # headers, an id, two numbers

    def on_stop(self) -> None:
        if not self.vehicle.route:  # else the run has ended with it still on its way
            self.metric("ambulance_time", self.now - self.started)
