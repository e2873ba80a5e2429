"""Follows in a platoon on standard CAMs alone, with no fallback and no manoeuvres."""

from colossumo_ros import Application, V2XMessage

FASTEST = 150.0  # m/s, the most that a controller may be fed


class CamPlatoon(Application):
    def on_start(self) -> None:
        formation: list[str] = self.parameters.get("platoon_formation", [])
        if self.vehicle.id not in formation:
            raise ValueError(f"cam_platoon cannot drive {self.vehicle.id}, which is in no platoon")
        ahead = formation[: formation.index(self.vehicle.id)]
        self.leader, self.front = (ahead[0], ahead[-1]) if ahead else ("", "")
        self.newest: dict[str, float] = {}
        self.its.start_cams()
        self.its.listen("cam", {self.leader, self.front} if ahead else [])

    def on_message(self, message: V2XMessage) -> None:
        cam, sender = message.content, message.sender_id
        if message.message_type != "cam" or cam.speed is None or cam.acceleration is None:
            return
        # A time in the future would shut out the honest CAMs that follow.
        time = min(cam.time, message.timestamp)
        if time <= self.newest.get(sender, -1) or abs(cam.speed) > FASTEST:
            return
        self.newest[sender] = time
        data = {"time": time, "x": cam.x, "y": cam.y, "speed": cam.speed}
        # A CAM has no commanded acceleration, so the measured one stands in for it.
        data |= dict.fromkeys(["acceleration", "controller_acceleration"], cam.acceleration)
        if sender == self.leader:
            self.vehicle.feed_leader(data)
        if sender == self.front:
            self.vehicle.feed_front(data)
