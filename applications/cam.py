"""Sends ETSI's CAMs by the standard's rules, and never listens or drives."""

from colossumo_ros import Application


class CamSender(Application):
    def on_start(self) -> None:
        self.its.start_cams()
