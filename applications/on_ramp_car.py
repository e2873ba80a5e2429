"""Asks a roadside station when to reach a merge, and sets its speed to be there then."""

from colossumo_ros import Application, V2XMessage

SLOWEST = 8.0  # m/s while waiting for a slot
MERGE_LENGTH = 200.0  # m of acceleration lane


class MergingCar(Application):
    def on_start(self) -> None:
        state = self.vehicle.state
        self.approach = state.edge
        way = self.parameters["approaches"][state.edge]
        self.merge_at = state.distance - state.lane_position + way["length"]  # on the odometer
        self.cruise = way["speed"]
        self.slot: float | None = None
        self.slowest = float("inf")
        if way["keep_lane"]:  # as if the other lanes were full
            self.vehicle.change_lane(state.lane)
        self.v2x.listen("merge_slot")
        self.asking = self.every(self.parameters["request_interval"], self.ask)
        self.driving = self.every(0.5, self.approach_merge)

    @property
    def remaining(self) -> float:
        return float(self.merge_at - self.vehicle.state.distance)

    def ask(self) -> None:
        earliest = self.now + self.remaining / self.cruise
        self.v2x.broadcast("merge_request", {"approach": self.approach, "earliest": earliest})

    def on_message(self, message: V2XMessage) -> None:
        self.slot = message.content["time"]
        self.asking.cancel()

    def approach_merge(self) -> None:
        if self.remaining <= 0:
            self.asking.cancel()
            self.driving.cancel()
            self.metric("had_slot", self.slot is not None)
            self.vehicle.set_cruise_speed(self.parameters["merge_speed"])
            self.driving = self.every(0.5, self.merge)
        elif self.slot is None or self.slot <= self.now:
            self.vehicle.set_cruise_speed(self.cruise)
        else:
            on_time = self.remaining / (self.slot - self.now)
            self.vehicle.set_cruise_speed(min(max(on_time, SLOWEST), self.cruise * 1.1))

    def merge(self) -> None:
        self.slowest = min(self.slowest, self.vehicle.state.speed)
        if self.remaining < -MERGE_LENGTH:
            self.driving.cancel()
            self.metric("slowest_speed", self.slowest)
            self.vehicle.release()
