"""Warns others when the car has stopped, and slows down early when it is warned."""

import math
from typing import Any

from colossumo_ros import Application, V2XMessage

INTERVAL = 0.2  # s
STOPPED = 1.0  # m/s
CRAWL = 4.0  # m/s
MARGIN = 25.0  # m before the stopped car, by which to be crawling
GENTLE = 1.0  # m/s^2
MEMORY = 2.0  # s for which a warning counts
VALIDITY, RENEWAL = 10, 2.0  # s, of a DENM


class Hazard(Application):
    def on_start(self) -> None:
        self.warnings: dict[str, V2XMessage] = {}
        self.slowing = False
        self.hardest = 0.0
        self.etsi = self.parameters.get("etsi")
        self.event: Any = None  # its own DENM
        self.announced = 0.0
        self.v2x.listen("denm" if self.etsi else "emergency")
        self.every(INTERVAL, self.drive)

    def on_message(self, message: V2XMessage) -> None:
        match message.content:  # another application's emergency may have another form
            case {"position": {"x": float(), "y": float()}, "heading": float(heading)}:
                if math.isfinite(heading):
                    self.warnings[message.sender_id] = message

    def drive(self) -> None:
        state = self.vehicle.state
        self.hardest = max(self.hardest, -state.acceleration)
        if self.etsi:
            self.announce(state.speed < STOPPED)
        elif state.speed < STOPPED:
            self.v2x.broadcast_emergency("stopped")
        distance = self.distance_to_hazard()
        needed = (state.speed**2 - CRAWL**2) / (2 * max(distance - MARGIN, 1))
        if math.isinf(distance):
            if self.slowing:
                self.vehicle.release()
                self.slowing = False
        elif self.slowing and state.speed <= CRAWL + 0.5:
            self.vehicle.set_cruise_speed(CRAWL)
        elif self.slowing or needed > GENTLE:
            if not self.slowing:
                self.record("warned", distance=round(distance, 1))
            self.slowing = True
            self.vehicle.set_acceleration(-min(needed, 3 * GENTLE))

    def announce(self, stopped: bool) -> None:
        """Sends one DENM for each stop, updates it as the car creeps, and cancels it after."""
        if stopped and not (self.event and self.event.active):
            self.event = self.its.send_denm("stationary_vehicle", validity=VALIDITY)
            self.announced = self.now
        elif stopped and self.now - self.announced >= RENEWAL:
            self.event.update()
            self.announced = self.now
        elif self.event and not stopped:
            self.event.cancel()
            self.event = None

    def hazards(self) -> list[tuple[float, float, float]]:
        """Returns each stopped car's x, y and yaw."""
        if self.etsi:
            stopped = [denm for denm in self.its.denms if denm.cause == "stationary_vehicle"]
            return [(denm.x, denm.y, denm.yaw) for denm in stopped if denm.yaw is not None]
        self.warnings = {
            car: warning
            for car, warning in self.warnings.items()
            if self.now - warning.timestamp < MEMORY
        }
        said = [warning.content for warning in self.warnings.values()]
        return [(each["position"]["x"], each["position"]["y"], each["heading"]) for each in said]

    def distance_to_hazard(self) -> float:
        """Returns the metres to the nearest stopped car that is ahead and faces the same way."""
        state, distances = self.vehicle.state, [math.inf]
        for x, y, yaw in self.hazards():
            dx, dy = x - state.x, y - state.y
            ahead = dx * math.cos(state.yaw) + dy * math.sin(state.yaw) > 0
            if ahead and math.cos(yaw - state.yaw) > 0.5:
                distances.append(math.hypot(dx, dy))
        return min(distances)

    def on_stop(self) -> None:
        if self.vehicle.state.speed < STOPPED:  # a car that has not arrived yet says nothing
            self.metric("hardest_braking", self.hardest)
