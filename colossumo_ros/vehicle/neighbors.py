"""The neighbour table: what other cars last said of themselves, and of what they see."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import msgspec

from colossumo_ros.core.beliefs import LONGEST_MEMORY
from colossumo_ros.core.packets import Packet
from colossumo_ros.core.state import State
from colossumo_ros.its.contents import Cam, standard_content
from colossumo_ros.its.earth import earth_of
from colossumo_ros.sensing.sensor import Detection, newest
from colossumo_ros.vehicle.claims import claim_of, opened
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.messages import LARGEST, Detections, Position
from colossumo_ros.vehicle.radio import CLOCK_ERROR, content_of

_SHORTEST_MEMORY = 1.0  # s
_MEMORY_INTERVALS = 3.5


class Neighbors:
    """Positions and CAMs are kept as they came, and decoded only if the table is read."""

    def __init__(self, context: Context) -> None:
        self._context = context
        interval = context.parameters.get("beacon_interval", 0)
        self._memory = max(_SHORTEST_MEMORY, _MEMORY_INTERVALS * interval)
        # Each packet with when it was heard, by its sender, its type and a CAM's station.
        self._latest: dict[tuple[str, str, int], tuple[Packet, float]] = {}
        # The objects of each sender that shares only those that are due.
        self._objects: dict[str, list[Detection]] = {}
        self._next_purge = 0.0

    def hear(self, packet: Packet, station: int = 0) -> None:
        now, key = self._context.input.time, (packet.sender, packet.type, station)
        if now >= self._next_purge:
            self._purge()
        if key not in self._latest or packet.sent >= self._latest[key][0].sent:
            self._latest[key] = (packet, now)
        if packet.type == "detections" and (said := _detections_in(packet)) and said.partial:
            objects = [*said.detections, *self._objects.get(packet.sender, ())]
            self._objects[packet.sender] = list(newest(objects))

    def table(self) -> dict[str, dict[str, Any]]:
        self._purge()
        own, has_place = self._context.snapshot.state, self._context.kind != "server"
        table: dict[str, dict[str, Any]] = {}
        for name, packet in sorted(self._named(), key=lambda n: (n[0], n[1].sent, n[1].type)):
            said = self._said(packet)
            if said is None:
                continue
            entry = table.setdefault(name, {"shared_detections": []})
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
                objects = self._objects.get(packet.sender, ()) if said.partial else said.detections
                entry["shared_detections"] = list(objects)
        return table

    def road_users(self) -> list[Detection]:
        """Returns the neighbours themselves, which have no size here, and all that they shared."""
        found = [car for entry in self.table().values() for car in entry["shared_detections"]]
        for name, packet in self._named():
            message = opened(packet, self._context.setup.georeference)
            if packet.type == "detections":  # It begins with its sender's position.
                message = msgspec.structs.replace(message, message_type="position")
            if said := claim_of(message, self._context.setup.clock):
                motion = said.x, said.y, said.yaw or 0.0, said.speed
                found.append(Detection(name, said.time, *motion, 0.0, 0.0))
        return found

    def _named(self) -> Iterator[tuple[str, Packet]]:
        """Yields each packet with its neighbour. A sender's further stations are other cars."""
        firsts: dict[tuple[str, str], int] = {}
        for (sender, message_type, station), (packet, _) in sorted(self._latest.items()):
            is_first = firsts.setdefault((sender, message_type), station) == station
            yield sender if is_first else f"{sender}/{station}", packet

    def _said(self, packet: Packet) -> Position | None:
        if packet.type != "cam":
            shares = packet.type == "detections"
            return _detections_in(packet) if shares else content_of(packet, Position)
        cam = standard_content(packet, earth_of(self._context.setup.georeference))
        assert isinstance(cam, Cam)
        motion = cam.yaw or 0.0, cam.speed or 0.0, cam.acceleration or 0.0
        return Position.of(State(cam.time, cam.x, cam.y, *motion))

    def _purge(self) -> None:
        now = self._context.input.time
        self._next_purge = now + self._memory
        self._latest = {
            key: (packet, heard)
            for key, (packet, heard) in self._latest.items()
            if now - heard <= self._kept(packet.sender, packet.type)
        }
        self._objects = {
            sender: [car for car in objects if now - car.time <= LONGEST_MEMORY]
            for sender, objects in self._objects.items()
            if (sender, "detections", 0) in self._latest
        }

    def _kept(self, sender: str, message_type: str) -> float:
        """Returns for how long a packet counts. CAMs and CPMs may come only once a second."""
        seldom = message_type == "cam" or (message_type == "detections" and sender in self._objects)
        return LONGEST_MEMORY if seldom else self._memory


@lru_cache(maxsize=4096)  # A packet has many receivers.
def _detections_in(packet: Packet) -> Detections | None:
    if not (said := content_of(packet, Detections)):
        return None
    possible = [car for car in said.detections if _is_possible(car, packet.sent)]
    return msgspec.structs.replace(said, detections=possible)


def _is_possible(car: Detection, sent: float) -> bool:
    """Refuses wild numbers, and a time in the future, which would outrank the car's own sensor."""
    _, *numbers = msgspec.structs.astuple(car)
    return car.time <= sent + CLOCK_ERROR and all(abs(number) <= LARGEST for number in numbers)
