"""A roadside station that warns a car of a cyclist or a pedestrian about to cross its way."""

import math

from colossumo_ros import Application, Detection

BEFORE, AFTER = 2.5, 1.0  # s that a car must leave, to pass ahead of someone or behind
ACCELERATION, TOP_SPEED = 2.5, 14.0  # m/s^2 and m/s; a car that has slowed may speed up again


class WarningStation(Application):
    def on_start(self) -> None:
        self.every(0.1, self.look)

    def look(self) -> None:
        seen = self.vehicle.detections
        for car in [each for each in seen if each.kind == "vehicle"]:
            for other in [each for each in seen if each.kind != "vehicle" and each.speed > 0.5]:
                self.check(car, other)

    def check(self, car: Detection, other: Detection) -> None:
        """Warns the car if it would reach the other's path at about the same time."""
        across = math.sin(other.yaw - car.yaw)
        if abs(across) < 0.5:
            return
        # How far each has to go to where their straight paths cross.
        dx, dy = other.x - car.x, other.y - car.y
        cars_way = (dx * math.sin(other.yaw) - dy * math.cos(other.yaw)) / across
        others_way = (dx * math.sin(car.yaw) - dy * math.cos(car.yaw)) / across
        comes, gone = others_way / other.speed, (others_way + other.length + 2) / other.speed
        if cars_way <= 0 or gone <= 0:
            return
        speed_there = min(math.sqrt(car.speed**2 + 2 * ACCELERATION * cars_way), TOP_SPEED)
        arrives = cars_way / max(car.speed, (car.speed + speed_there) / 2)
        if comes - BEFORE < arrives < gone + AFTER:
            x, y = car.x + cars_way * math.cos(car.yaw), car.y + cars_way * math.sin(car.yaw)
            warning = {"x": x, "y": y, "until": self.now + gone + AFTER}
            self.v2x.send(car.id, "crossing_warning", warning)
