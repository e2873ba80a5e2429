"""Reads and rewrites what a beacon, a position or a CAM says of its sender's state."""

import math
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec.structs import replace

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.commands import FEED_FIELDS
from colossumo_ros.core.georeference import Georeference
from colossumo_ros.core.packets import Packet
from colossumo_ros.core.state import State
from colossumo_ros.encoding.payloads import decode_payload, encode_json, encode_payload
from colossumo_ros.its import units
from colossumo_ros.its.contents import Cam, standard_content
from colossumo_ros.its.earth import Earth, earth_of
from colossumo_ros.its.records import CamRecord, frame_of, to_payload
from colossumo_ros.vehicle.messages import Number, Position
from colossumo_ros.vehicle.radio import V2XMessage


class Claim(msgspec.Struct, frozen=True, gc=False):
    """What a message says of its sender, in the units of `State`."""

    time: Number
    x: Number
    y: Number
    speed: Number
    acceleration: Number
    controller_acceleration: Number  # only a beacon has one that differs from `acceleration`
    yaw: Number | None = None  # a beacon has none
    station: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] | None = None  # only a CAM has one

    def but(self, **changes: Any) -> "Claim":
        """Returns a copy with these fields changed."""
        return replace(self, **changes)


class Accuracy(NamedTuple):
    """How far an honest claim may be from the truth."""

    position: float  # m: the standard deviation on each axis
    speed: float  # m/s, likewise
    step: float  # s between two of SUMO's states


def claim_of(message: V2XMessage, clock: Clock) -> Claim | None:
    """Returns None for any other type, and for one of these types that has another form."""
    said = message.content
    if isinstance(said, Cam):
        motion = said.speed or 0.0, said.acceleration or 0.0, said.acceleration or 0.0
        return Claim(said.time, said.x, said.y, *motion, said.yaw, said.station)
    try:
        if message.message_type == "beacon" and isinstance(said, dict):
            return msgspec.convert({name: said.get(name) for name in FEED_FIELDS}, Claim)
        if message.message_type == "position":
            return _claim_in(msgspec.convert(said, Position), clock.step_before(message.timestamp))
    except msgspec.ValidationError:
        pass
    return None


def _claim_in(said: Position, time: float) -> Claim:
    speed = said.velocity.x * math.cos(said.heading) + said.velocity.y * math.sin(said.heading)
    motion = speed, said.acceleration, said.acceleration
    return Claim(time, said.position.x, said.position.y, *motion, said.heading)


def opened(packet: Packet, place: Georeference) -> V2XMessage:
    """Returns a packet as a receiver's application would get it."""
    standard = frame_of(packet) and standard_content(packet, earth_of(place))
    content = standard or decode_payload(packet.payload, packet.codec)
    return V2XMessage(packet.sender, packet.type, content, packet.sent, via=packet.via)


def rewritten(packet: Packet, claim: Claim, place: Georeference) -> Packet:
    """Returns the packet with another claim in it, and with its size and all else as they were."""
    if frame := frame_of(packet):
        assert isinstance(frame.message, CamRecord)
        cam = _rewritten_cam(frame.message, claim, earth_of(place))
        return replace(packet, payload=to_payload(replace(frame, message=cam)))
    content = decode_payload(packet.payload, packet.codec)
    if packet.type == "beacon":
        content |= {name: getattr(claim, name) for name in FEED_FIELDS}
    else:
        yaw = content["heading"] if claim.yaw is None else claim.yaw
        state = State(claim.time, claim.x, claim.y, yaw, claim.speed, claim.acceleration)
        content |= msgspec.json.decode(encode_json(Position.of(state)))
    return replace(packet, payload=encode_payload(content)[0])


def _rewritten_cam(cam: CamRecord, claim: Claim, earth: Earth) -> CamRecord:
    lon, lat = earth.lon_lat(claim.x, claim.y)
    cam = replace(
        cam,
        station=cam.station if claim.station is None else claim.station,
        time=units.milliseconds(claim.time) % 2**32,
        lat=units.LATITUDE.count(lat),
        lon=units.LONGITUDE.count(lon),
    )
    if claim.yaw is None and cam.speed == units.SPEED.unavailable:  # a roadside unit has no motion
        return cam
    if claim.yaw is not None:
        cam = replace(cam, heading=units.heading_count(earth.heading(claim.x, claim.y, claim.yaw)))
    acceleration = units.ACCELERATION.count(claim.acceleration)
    return replace(cam, speed=units.SPEED.count(claim.speed), acceleration=acceleration)
