from colossumo_ros import Application


class Red(Application):
    def on_start(self):
        self.vehicle.set_safety_checks(False)
        self.vehicle.set_cruise_speed(13)
        self.last = None
        self.every(0.1, self.look)

    def look(self):
        s = self.vehicle.signal
        if self.last and not s and self.last.color == "red":
            self.record("ran_red")
        self.last = s
