"""Asks a roadside station when to reach a merge, and sets its speed to be there then."""

from colossumo_ros import Application, V2XMessage

MERGE_LENGTH = 200.0  # m of acceleration lane
SLOWEST = 5.0  # m/s while waiting for a slot
LONGEST_WAIT = 600.0  # s; a later slot is false, so the car goes on asking
COMFORT = 2.0  # m/s^2


class MergingCar(Application):
    """Leaves the car to SUMO's driver until it has a slot, and again after the merge."""

    def on_start(self) -> None:
        state = self.vehicle.state
        self.approach = state.edge
        way = self.parameters["approaches"][state.edge]
        self.merge_at = state.distance - state.lane_position + way["length"]  # on the odometer
        self.merge_speed = self.parameters["merge_speed"]
        self.on_ramp = way["ramp"]
        self.slot: float | None = None
        if not self.on_ramp:  # as if the other lanes were full
            self.vehicle.change_lane(state.lane)
        self.v2x.listen("merge_slot")
        self.asking = self.every(self.parameters["request_interval"], self.ask)
        self.driving = self.every(0.5, self.approach_merge)
        self.hardest = 0.0
        self.every(0.5, self.note_braking)

    @property
    def remaining(self) -> float:
        return float(self.merge_at - self.vehicle.state.distance)

    def note_braking(self) -> None:
        self.hardest = max(self.hardest, -self.vehicle.state.acceleration)
        self.metric("hardest_braking", self.hardest)

    def ask(self) -> None:
        # A cautious driver will not speed up, so promise no more than the present speed.
        speed = max(self.vehicle.state.speed, SLOWEST)
        earliest = self.now + self.remaining / min(speed, (speed + self.merge_speed) / 2)
        request = {"approach": self.approach, "earliest": earliest}
        self.v2x.broadcast("merge_request", request, size=52)  # headers, an id and a number

    def on_message(self, message: V2XMessage) -> None:
        match message.content:
            case {"time": float(slot) | int(slot)} if 0 <= slot < self.now + LONGEST_WAIT:
                self.slot = slot
                self.asking.cancel()

    def approach_merge(self) -> None:
        speed = self.vehicle.state.speed
        if self.remaining <= 0:
            self.reach_merge()
        elif self.slot is not None and (left := self.slot - self.now) > 1.5:
            # The smoothest way to be there at that time and at the merge speed.
            wanted = 6 * self.remaining / left**2 - (4 * speed + 2 * self.merge_speed) / left
            self.vehicle.set_acceleration(min(max(wanted, -COMFORT, SLOWEST - speed), COMFORT))
        elif self.slot is not None:
            self.vehicle.set_acceleration(min(max(self.merge_speed - speed, -COMFORT), COMFORT))

    def reach_merge(self) -> None:
        state = self.vehicle.state
        self.asking.cancel()
        self.driving.cancel()
        self.metric("had_slot", self.slot is not None)
        if self.slot is not None:
            arrival = self.now + self.remaining / max(state.speed, 1)
            self.metric("slot_error", abs(arrival - self.slot))
        self.vehicle.release()
        if not self.on_ramp:
            self.vehicle.change_lane(state.lane)
            self.after(MERGE_LENGTH / self.merge_speed, self.vehicle.release)
