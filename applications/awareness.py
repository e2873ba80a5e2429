"""Sends the vehicle's state, and never listens or drives."""

from colossumo_ros import Application


class Awareness(Application):
    def on_start(self) -> None:
        self.every(self.parameters["beacon_interval"], self.v2x.update_info)
