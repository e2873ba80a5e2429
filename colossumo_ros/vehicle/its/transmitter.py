"""What ETSI's services share: the station's own place in the standard's units, and sending."""

import math
from collections.abc import Callable

from msgspec.structs import replace

from colossumo_ros.core.packets import MOST_PACKETS_A_STEP, Priority
from colossumo_ros.core.state import State
from colossumo_ros.its import sizes, units
from colossumo_ros.its.earth import earth_of
from colossumo_ros.its.records import Frame, Relay, Source, to_payload
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.radio import Radio

_CERTIFICATE_INTERVAL = 1.0  # s, as in ETSI TS 103 097


class Transmitter:
    def __init__(self, context: Context, radio: Radio, reported: Callable[[], State]) -> None:
        self.context = context
        self.station = context.setup.station
        self.earth = earth_of(context.setup.georeference)
        self.reported_state = reported
        self._radio = radio
        self._signed = context.setup.v2x.signature_overhead
        self._certified: dict[str, float] = {}  # when each type last carried the certificate

    @property
    def has_room(self) -> bool:
        """False once half of a step's packets have gone, so that relaying never uses them up."""
        return self._radio.sent_this_step < MOST_PACKETS_A_STEP // 2

    def position(self, x: float, y: float) -> tuple[int, int]:
        """Converts a point of the network to latitude and longitude, in the standard's units."""
        lon, lat = self.earth.lon_lat(x, y)
        return units.LATITUDE.count(lat), units.LONGITUDE.count(lon)

    def heading(self, state: State) -> int:
        return units.heading_count(self.earth.heading(state.x, state.y, state.yaw))

    def source(self, state: State) -> Source:
        time, speed = units.milliseconds(state.time) % 2**32, units.SPEED.count(state.speed)
        place = self.position(state.x, state.y)
        return Source(self.station.type, time, *place, speed, self.heading(state))

    def relay(self, frame: Frame) -> None:
        """Passes on another's geo-broadcast, which gives way to all first-hand messages."""
        state = self.reported_state()
        relay = Relay(*self.position(state.x, state.y))
        self.send(frame.type, replace(frame, relay=relay), "background")

    def send(self, message_type: str, frame: Frame, priority: Priority | None = None) -> int:
        """Broadcasts a frame, and returns its size on the air in bytes."""
        size = sizes.packet_size(frame)
        if self._signed:
            size += self._signature(message_type)
        self._radio.broadcast_json(message_type, to_payload(frame), size, priority)
        return size

    def _signature(self, message_type: str) -> int:
        """Returns the bytes that a signature adds, with the certificate if that is due."""
        now = self.context.input.time
        since = now - self._certified.get(message_type, -math.inf)
        if message_type != "denm" and since < _CERTIFICATE_INTERVAL - 1e-6:
            return sizes.WITH_DIGEST
        self._certified[message_type] = now
        return sizes.WITH_CERTIFICATE
