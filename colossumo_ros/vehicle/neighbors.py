"""The neighbour table: what other cars last said of themselves, and of what they see."""

import math
from typing import Any

import msgspec

from colossumo_ros.core.packets import Packet
from colossumo_ros.core.state import State
from colossumo_ros.its.contents import Cam, standard_content
from colossumo_ros.its.earth import earth_of
from colossumo_ros.sensing.sensor import Detection
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.messages import LARGEST, Detections, Position
from colossumo_ros.vehicle.radio import CLOCK_ERROR, content_of

_SHORTEST_MEMORY = 1.0  # s
_MEMORY_INTERVALS = 3.5
_CAM_MEMORY = _MEMORY_INTERVALS * 1.0  # s, since a car at rest sends one a second


class Neighbors:
    """Packets are kept as they came, and decoded only if the table is read."""

    def __init__(self, context: Context) -> None:
        self._context = context
        interval = context.parameters.get("beacon_interval", 0)
        self._memory = max(_SHORTEST_MEMORY, _MEMORY_INTERVALS * interval)
        self._latest: dict[tuple[str, str], tuple[Packet, float]] = {}  # with when it was heard
        self._next_purge = 0.0

    def hear(self, packet: Packet) -> None:
        now, key = self._context.input.time, (packet.sender, packet.type)
        if now >= self._next_purge:
            self._purge()
        if key not in self._latest or packet.sent >= self._latest[key][0].sent:
            self._latest[key] = (packet, now)

    def table(self) -> dict[str, dict[str, Any]]:
        self._purge()
        own, has_place = self._context.snapshot.state, self._context.kind != "server"
        table: dict[str, dict[str, Any]] = {}
        packets = [packet for packet, _ in self._latest.values()]
        for packet in sorted(packets, key=lambda packet: (packet.sender, packet.sent, packet.type)):
            said = self._said(packet)
            if said is None:
                continue
            entry = table.setdefault(packet.sender, {"shared_detections": []})
            distance = math.hypot(said.position.x - own.x, said.position.y - own.y)
            entry.update(
                distance=distance if has_place else None,
                position=msgspec.structs.asdict(said.position),
                velocity=msgspec.structs.asdict(said.velocity),
                heading=said.heading,
                acceleration=said.acceleration,
                last_update=packet.sent,
            )
            if isinstance(said, Detections):
                entry["shared_detections"] = [
                    car for car in said.detections if _is_possible(car, packet.sent)
                ]
        return table

    def _said(self, packet: Packet) -> Position | None:
        if packet.type != "cam":
            return content_of(packet, Detections if packet.type == "detections" else Position)
        cam = standard_content(packet, earth_of(self._context.setup.georeference))
        assert isinstance(cam, Cam)
        motion = cam.yaw or 0.0, cam.speed or 0.0, cam.acceleration or 0.0
        return Position.of(State(cam.time, cam.x, cam.y, *motion))

    def _purge(self) -> None:
        now = self._context.input.time
        self._next_purge = now + self._memory
        self._latest = {
            key: entry
            for key, entry in self._latest.items()
            if now - entry[1] <= (_CAM_MEMORY if key[1] == "cam" else self._memory)
        }


def _is_possible(car: Detection, sent: float) -> bool:
    """Refuses wild numbers, and a time in the future, which would outrank the car's own sensor."""
    _, *numbers = msgspec.structs.astuple(car)
    return car.time <= sent + CLOCK_ERROR and all(abs(number) <= LARGEST for number in numbers)
