import helper

from colossumo_ros import Application


class App(Application):
    def on_start(self):
        self.vehicle.set_cruise_speed(helper.SPEED)
        self.metric("speed_used", helper.SPEED)
