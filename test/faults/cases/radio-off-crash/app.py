from colossumo_ros import load_application


class RadioOnly(load_application("blind_corner_car")):
    def seen_crossing(self):
        return []
