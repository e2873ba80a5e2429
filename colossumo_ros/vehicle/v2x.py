"""`self.v2x`: an application's radio."""

from collections.abc import Iterable
from typing import Any

import msgspec

from colossumo_ros.core.packets import ANY_TYPE, MAX_CONTENT_BYTES, Link, Listen, Packet, to_json
from colossumo_ros.vehicle.context import Context

_MOST_PACKETS_A_STEP = 1000
_STATE_TYPES = ("beacon", "position")


class V2XMessage(msgspec.Struct, frozen=True):
    """A received packet. Both times are on the simulation's clock."""

    sender_id: str
    message_type: str
    content: Any
    timestamp: float
    received_time: float | None = None


class V2XManager:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._beacon_bytes = int(context.parameters.get("beacon_bytes", 190))
        self._hears_everything = False
        self._step = 0
        self._sent_this_step = 0

    def listen(self, message_type: str, senders: Iterable[str] | None = None) -> None:
        """Has `on_message` called for this type, from anyone or from these senders.

        A later call for the same type replaces this one, so `senders=[]` stops the listening.
        """
        _check_type(message_type)
        if self._hears_everything:
            self._hears_everything = False
            self._listen(ANY_TYPE, ())
        if isinstance(senders, str):
            senders = [senders]
        self._listen(message_type, None if senders is None else tuple(sorted(senders)))

    def broadcast(self, message_type: str, content: Any) -> None:
        """Sends JSON-like content to whoever can hear it."""
        self._send("", message_type, content)

    def send(self, recipient: str, message_type: str, content: Any) -> None:
        """Sends JSON-like content to one vehicle or station. It is not repeated if it is lost."""
        if not recipient or not isinstance(recipient, str):
            raise ValueError(f"a recipient is a vehicle's id, not {recipient!r}")
        self._send(recipient, message_type, content)

    def _hear_everything(self) -> None:
        self._hears_everything = True
        self._listen(ANY_TYPE, None)

    def _listen(self, message_type: str, senders: tuple[str, ...] | None) -> None:
        self._context.output.listens.append(Listen(self._context.id, message_type, senders))

    def _send(self, recipient: str, message_type: str, content: Any) -> None:
        _check_type(message_type)
        context = self._context
        text = to_json(content)
        size = len(text.encode())
        if size > MAX_CONTENT_BYTES:
            raise ValueError(f"the content is {size} bytes; the limit is {MAX_CONTENT_BYTES}")
        if self._step != context.input.step:
            self._step, self._sent_this_step = context.input.step, 0
        self._sent_this_step += 1
        if self._sent_this_step > _MOST_PACKETS_A_STEP:
            raise RuntimeError(f"a vehicle may send {_MOST_PACKETS_A_STEP} packets in one step")
        if message_type in _STATE_TYPES:
            size = self._beacon_bytes
        packet = Packet(context.id, message_type, text, context.input.time, recipient, size)
        context.output.packets.append(packet)

    def _receive(self, link: Link) -> V2XMessage | None:
        """The message for the application, unless the packet was for this manager alone."""
        packet = link.packet
        content = msgspec.json.decode(packet.content)
        return V2XMessage(packet.sender, packet.type, content, packet.sent, link.received)


def _check_type(message_type: str) -> None:
    if not isinstance(message_type, str) or not 0 < len(message_type) <= 100:
        raise ValueError(f"a message type is a text of 1 to 100 characters, not {message_type!r}")
