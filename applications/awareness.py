"""Sends the vehicle's state, and never listens or drives."""

from colossumo_ros import Application


class Awareness(Application):
    def on_start(self) -> None:
        self.every(self.parameters["beacon_interval"], self.send_state)

    def send_state(self) -> None:
        state = self.vehicle.state
        self.v2x.broadcast("position", {"x": state.x, "y": state.y, "speed": state.speed})
