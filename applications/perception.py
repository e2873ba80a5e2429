"""Shares what its sensor sees, and stops for a standing car that it sees or is told of.

The first car of a platoon plays the careless driver: it keeps its speed, and swerves at the last.
"""

from colossumo_ros import Application

STANDING = 1.0  # m/s
HALF_LANE = 1.6  # m
SWERVE_AT = 15.0  # m
MARGIN = 5.0  # m
LAG = 0.5  # s, for the brakes to bite
HARDEST = 8.0  # m/s^2
MEMORY = 1.0  # s for which the car goes on braking once the obstacle has gone


class Perception(Application):
    def on_start(self) -> None:
        self.careless = self.parameters.get("platoon_formation", [""])[0] == self.vehicle.id
        self.braking = False
        self.last_seen = 0.0
        if self.careless:
            self.vehicle.set_safety_checks(False)
        if "platoon" in self.parameters:
            self.vehicle.set_acceleration(0)  # or its radar, which sees much farther, would brake
        self.v2x.start_sharing()
        self.every(0.1, self.look)

    def look(self) -> None:
        seen = self.vehicle.detections
        state = self.vehicle.state
        obstacles = [
            (ahead - car.length, car.id)
            for car in self.v2x.fuse_detections(seen, [] if self.careless else None)
            for ahead, left in [car.seen_from(state)]
            if car.speed < STANDING and ahead > 0 and abs(left) < HALF_LANE
        ]
        if not obstacles:
            if self.braking and self.now - self.last_seen > MEMORY:
                self.braking = False
                self.vehicle.release()
            return
        self.last_seen = self.now
        gap, obstacle = min(obstacles)
        if self.careless:
            if gap < SWERVE_AT:
                self.vehicle.change_lane(state.lane + 1)
            return
        if not self.braking:
            self.braking = True
            in_sight = any(car.id == obstacle for car in seen)
            self.record("obstacle", id=obstacle, gap=round(gap, 1), in_sight=in_sight)
            self.metric("warning_distance", gap)
        room = max(gap - MARGIN - LAG * state.speed, 0.1)
        self.vehicle.set_acceleration(-min(max(state.speed**2 / (2 * room), 1), HARDEST))
