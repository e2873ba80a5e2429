"""A roadside station that gives each car a time to reach a merge, and so sets the order."""

from colossumo_ros import Application, V2XMessage

SLOWEST = 4.0  # m/s, which is less than any car reckons with


class MergeStation(Application):
    def on_start(self) -> None:
        self.slots: dict[str, float] = {}
        self.last_on: dict[str, float] = {}  # each approach's latest slot
        self.v2x.listen("merge_request")

    def on_message(self, message: V2XMessage) -> None:
        match message.content:
            case {"earliest": float(earliest) | int(earliest), "approach": str(approach)}:
                # All later cars queue behind a slot, so one false time would hold them all up.
                way = self.parameters["approaches"].get(approach)
                if way and 0 <= earliest <= self.now + way["length"] / SLOWEST:
                    self.answer(message.sender_id, earliest, approach)

    def answer(self, car: str, earliest: float, approach: str) -> None:
        self.slots = {other: slot for other, slot in self.slots.items() if slot > self.now - 60}
        if car not in self.slots:  # else our answer was lost, and the car is asking again
            self.slots[car] = self.free_slot(earliest, approach)
            self.record("slot", car=car, slot=round(self.slots[car], 2))
        self.v2x.send(car, "merge_slot", {"time": self.slots[car]})

    def free_slot(self, earliest: float, approach: str) -> float:
        """Returns the first time clear of all others. Cars on one approach cannot overtake."""
        headway = float(self.parameters["merge_headway"])
        slot = max(earliest, self.last_on.get(approach, 0))
        for taken in sorted(self.slots.values()):
            if abs(slot - taken) < headway - 1e-6:
                slot = taken + headway
        self.last_on[approach] = slot
        return slot
