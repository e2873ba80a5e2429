"""What a car tells others of itself and of what it sees, and what it has heard of them."""

import math
from collections.abc import Iterable
from functools import cached_property
from random import Random
from typing import Any

import msgspec

from colossumo_ros.core.packets import Packet, Via
from colossumo_ros.core.state import State
from colossumo_ros.encoding.payloads import encode_json
from colossumo_ros.encoding.sizes import detections_size, message_size
from colossumo_ros.its.records import CamRecord, frame_of
from colossumo_ros.sensing.sensor import LANE_WIDTH, Detection, fuse, moved_on
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.messages import Detections, Position, Vector
from colossumo_ros.vehicle.neighbors import Neighbors
from colossumo_ros.vehicle.radio import Controls, Radio

_INTENTION_HORIZON = 3.0  # s
_SIDESTEPS = {"lane_change_left": LANE_WIDTH, "lane_change_right": -LANE_WIDTH}


class Awareness:
    def __init__(self, context: Context, radio: Radio) -> None:
        self._context, self._radio = context, radio
        v2x = context.setup.v2x
        self._noisy = bool(v2x.loc_noise or v2x.yaw_noise or v2x.velocity_noise)
        self._hearing = self._hears_everyone = False
        radio.on_listen = self._follow_listening

    def reported_state(self) -> State:
        state = self._context.state
        if not self._noisy:
            return state
        gauss, v2x = self._noise.gauss, self._context.setup.v2x
        return msgspec.structs.replace(
            state,
            x=gauss(state.x, v2x.loc_noise),
            y=gauss(state.y, v2x.loc_noise),
            yaw=gauss(state.yaw, v2x.yaw_noise),
            speed=gauss(state.speed, v2x.velocity_noise),
        )

    def send_position(self, via: Via | None) -> None:
        payload = encode_json(Position.of(self.reported_state()))
        self._radio.broadcast_json("position", payload, self._radio.beacon_bytes, via=via)

    def send_intention(
        self, intention: str, target: tuple[float, float] | None, confidence: float
    ) -> None:
        if not 0 <= confidence <= 1:
            raise ValueError(f"a confidence is from 0 to 1, not {confidence}")
        if target is None:
            state = self.reported_state()
            ahead, left = state.speed * _INTENTION_HORIZON, _SIDESTEPS.get(intention, 0.0)
            cos, sin = math.cos(state.yaw), math.sin(state.yaw)
            target = state.x + ahead * cos - left * sin, state.y + ahead * sin + left * cos
        place = Vector(*map(float, target))
        content = {"intention": intention, "target_location": place, "confidence": confidence}
        self._radio.broadcast("intention", content)

    def send_emergency(self, emergency: str, details: dict[str, Any], via: Via | None) -> None:
        has_place = self._context.kind != "server"
        where = msgspec.structs.asdict(Position.of(self.reported_state())) if has_place else {}
        content = {"emergency": emergency, **where, **details}
        # On the air, what is wrong would be a number, as a DENM's cause is.
        size = message_size("emergency", content | {"emergency": 0})
        self._radio.broadcast("emergency", content, size, None, Controls(via=via))
        self._radio.emergencies.sent(emergency)

    def send_detections(
        self, detections: Iterable[Detection], partial: bool = False, extra_bytes: int = 0
    ) -> int:
        """Broadcasts them, and returns the message's size on the air."""
        shared = list(detections)
        if not all(isinstance(detection, Detection) for detection in shared):
            raise TypeError("detections are Detection objects, as in self.vehicle.detections")
        reported, true = self.reported_state(), self._context.state
        where = msgspec.structs.astuple(Position.of(reported))
        # A fused object goes as it was measured, or it would pass for news.
        shared = [car if type(car) is Detection else moved_on(car, car.measured) for car in shared]
        if partial and self._noisy:  # A CPM gives its objects' places from its sender's own.
            dx, dy = reported.x - true.x, reported.y - true.y
            shared = [msgspec.structs.replace(car, x=car.x + dx, y=car.y + dy) for car in shared]
        content = Detections(*where, shared, partial)  # type: ignore[call-arg]
        size = detections_size(len(shared)) + extra_bytes
        self._radio.broadcast("detections", content, size)
        return size

    def hear_cam(self, packet: Packet) -> None:
        if frame := frame_of(packet):
            assert isinstance(frame.message, CamRecord)
            self._neighbors.hear(packet, frame.message.station)

    def hear_everyone(self) -> None:
        """Fills the table of neighbours from now on, whatever the application listens for."""
        self._hears_everyone = True
        self._radio.handle("cam", None, self.hear_cam)
        self._follow_listening()

    def told_of(self) -> list[Detection]:
        return self._neighbors.road_users()

    def neighbors(self) -> dict[str, dict[str, Any]]:
        deaf = all(self._radio.senders(kind) == () for kind in ("position", "detections", "cam"))
        if deaf and not self._hears_everyone:
            raise RuntimeError(
                "neighbours are known from their `position` messages, and this application does "
                'not listen for them; call self.v2x.listen("position") in on_start'
            )
        return self._neighbors.table()

    def fused(
        self, local: Iterable[Detection], shared: Iterable[Detection] | None
    ) -> list[Detection]:
        if shared is None:
            shared = [car for row in self.neighbors().values() for car in row["shared_detections"]]
        others = [car for car in [*local, *shared] if car.id != self._context.id]
        return fuse(others, self._context.snapshot.state.time)

    # Built when first used, so that a car pays for neither if it does without.

    @cached_property
    def _neighbors(self) -> Neighbors:
        return Neighbors(self._context)

    @cached_property
    def _noise(self) -> Random:
        return self._context.random("noise")

    def _follow_listening(self) -> None:
        # Detections come with positions, or `shared_detections` would be empty for no clear cause.
        radio = self._radio
        positions, detections = radio.senders("position"), radio.senders("detections")
        if self._hears_everyone:
            positions = None
        self._hearing = self._hearing or positions != () or detections != ()
        if self._hearing:
            either = None if positions is None or detections is None else positions + detections
            radio.handle("position", positions, self._neighbors.hear)
            radio.handle("detections", either, self._neighbors.hear)
