"""Stops short of where someone will cross, whether it is warned or sees that for itself."""

import math

from colossumo_ros import Application, V2XMessage

MARGIN = 3.0  # m
LONGEST = 20.0  # s for which one warning may hold the car, in case it is false
NEAR = 6.0  # m from the car's path
GENTLE, HARDEST = 2.0, 4.5  # m/s^2; SUMO's safety checks allow this car no more


class CarefulCar(Application):
    def on_start(self) -> None:
        self.crossings: list[tuple[float, float]] = []  # each one's odometer reading and end time
        self.braking = False
        self.v2x.listen("crossing_warning")
        self.every(0.1, self.drive)

    def on_message(self, message: V2XMessage) -> None:
        match message.content:
            case {"x": float(x), "y": float(y), "until": float(until)}:
                state = self.vehicle.state
                place = state.distance + math.dist((x, y), (state.x, state.y))
                self.crossings.append((place, min(until, self.now + LONGEST)))

    def drive(self) -> None:
        state = self.vehicle.state
        self.crossings = [(place, until) for place, until in self.crossings if until > self.now]
        ahead = [place - state.distance for place, _ in self.crossings] + self.seen_crossing()
        room = min((way for way in ahead if way > 0), default=math.inf) - MARGIN
        needed = state.speed**2 / (2 * room) if room > 0 else HARDEST
        if needed > GENTLE or (self.braking and room < math.inf):
            self.braking = True
            self.vehicle.set_acceleration(-min(max(needed, 0.1), HARDEST))
        elif self.braking:
            self.braking = False
            self.vehicle.release()

    def seen_crossing(self) -> list[float]:
        """Returns the metres to each road user in sight who is in the car's path or nearing it."""
        state, found = self.vehicle.state, []
        cos, sin = math.cos(state.yaw), math.sin(state.yaw)
        for other in self.vehicle.detections:
            dx, dy = other.x - state.x, other.y - state.y
            left, leftwards = dy * cos - dx * sin, math.sin(other.yaw - state.yaw)
            if abs(leftwards) > 0.5 and -NEAR < left * math.copysign(1, leftwards) < MARGIN:
                found.append(dx * cos + dy * sin)
        return found
