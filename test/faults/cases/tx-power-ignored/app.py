from colossumo_ros import Application


class Quiet(Application):
    def on_start(self):
        self.v2x.tx_power = (
            0  # the scenario's key, as one would guess it; 152 m is out of reach at 0 dBm
        )
        self.v2x.listen("position")
        self.every(0.1, self.v2x.update_info)
