"""Cooperative adaptive cruise control: sends beacons, and feeds the controller from others'."""

from colossumo_ros import Application, V2XMessage


class Cacc(Application):
    def on_start(self) -> None:
        formation = self.parameters["platoon_formation"]
        place = formation.index(self.vehicle.id)
        self.leader = formation[0] if place else None
        self.front = formation[place - 1] if place else None
        self.sequence = 0
        self.v2x.listen("beacon", {formation[0], formation[place - 1]} if place else [])
        self.every(self.parameters["beacon_interval"], self.send_beacon)

    def send_beacon(self) -> None:
        state = self.v2x.reported_state()
        beacon = {
            "speed": state.speed,
            "acceleration": state.acceleration,
            "controller_acceleration": state.controller_acceleration,
            "x": state.x,
            "y": state.y,
            "time": state.time,
            "seqn": self.sequence,
            "edge": state.edge,
            "lane": state.lane,
        }
        self.v2x.broadcast("beacon", beacon)
        self.sequence += 1

    def on_message(self, message: V2XMessage) -> None:
        beacon = message.content
        if message.sender_id == self.leader:
            self.vehicle.feed_leader(beacon)
        if message.sender_id == self.front:
            self.vehicle.feed_front(beacon)
            # Radar sees one lane, so a follower that keeps its own would lose the car in front.
            state = self.vehicle.state
            same_road = beacon.get("edge") == state.edge and not state.edge.startswith(":")
            if same_road and beacon["lane"] != state.lane:
                self.vehicle.change_lane(beacon["lane"])
