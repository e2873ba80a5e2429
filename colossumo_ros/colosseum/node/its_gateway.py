"""Exchanges a vehicle's ETSI messages with another stack, over UDP."""

import inspect
from collections.abc import Callable, Sequence
from typing import Literal

import msgspec

from colossumo_ros.colosseum.node.udp import UdpRadio
from colossumo_ros.colosseum.protocol.addresses import Address
from colossumo_ros.colosseum.protocol.agent_wire import Transmission
from colossumo_ros.colosseum.protocol.wire import Malformed
from colossumo_ros.core.packets import MAX_CONTENT_BYTES
from colossumo_ros.its import geonetworking, uper, wall_clock
from colossumo_ros.its.errors import BadFrame
from colossumo_ros.its.records import Frame, frame_of, to_payload

_MOST_DRIFT = 1000  # ms between the two clocks, before they are set against each other anew


class GatewaySettings(msgspec.Struct, frozen=True):
    listen: Address
    peers: Sequence[Address] = ()
    framing: Literal["btp", "ethernet"] = "btp"


class ItsGateway:
    """Converts messages both ways, and their times between simulated time and the wall clock."""

    def __init__(self, settings: GatewaySettings, warn: Callable[[str], None]) -> None:
        uper.check_installed("the exchange with another stack")
        uper.load()
        self._settings = settings
        self._ethernet = settings.framing == "ethernet"
        self.udp = UdpRadio(settings.listen, warn, "--its-listen")
        self._offset = 0

    def keep_time(self, simulated: float, wall: float) -> None:
        """Sets the offset between the two clocks, if they have drifted apart.

        It changes as seldom as it can, or each repetition of a DENM would seem an update.
        """
        offset = round((wall - simulated) * 10) * 100
        if abs(offset - self._offset) > _MOST_DRIFT:
            self._offset = offset

    def send(self, sent: Transmission, station: int) -> None:
        if sent.recipient or not self._settings.peers or (frame := frame_of(sent.packet)) is None:
            return
        frame = wall_clock.to_wall(frame, self._offset)
        try:
            if self._ethernet:
                data = geonetworking.to_ethernet(frame, station)
            else:
                data = geonetworking.to_btp(frame)
        except BadFrame:  # an application has made it by hand
            return
        for peer in self._settings.peers:
            self.udp.send(data, peer)

    def read(self, datagram: bytes, station: int, now: float) -> Transmission | None:
        """Decodes the other stack's datagram. Raises Malformed.

        Returns None for one of our own, which a multicast group gives back.
        """
        if self._ethernet and datagram[6:12] == geonetworking.address_of(station):
            return None
        decode = geonetworking.from_ethernet if self._ethernet else geonetworking.from_btp
        try:
            frame = decode(datagram)
        except BadFrame as error:
            raise Malformed(str(error), error.reason) from None
        if frame.message.station == station:
            return None
        # With no area it is not relayed: we could pass on only the fields that we read, unsigned.
        payload = to_payload(Frame(wall_clock.from_wall(frame.message, self._offset)))
        if len(payload) > MAX_CONTENT_BYTES:
            raise Malformed(f"it holds over {MAX_CONTENT_BYTES} bytes of values", "out of range")
        sender, size = f"its:{frame.message.station}", min(len(datagram), MAX_CONTENT_BYTES)
        return Transmission(sender, frame.type, payload.decode(), now, None, None, size=size)


def load_encoder_for(application: type) -> None:
    """Imports pycrate before the run if the class uses `self.its`, so that no message waits."""
    methods = inspect.getmembers(application, inspect.isfunction)
    if any("its" in method.__code__.co_names for _, method in methods):
        uper.load()
