"""Sends CAMs, and shares what its sensor sees. It never drives."""

from colossumo_ros import Application


class Sharing(Application):
    def on_start(self) -> None:
        self.its.start_cams()
        self.v2x.start_sharing()
