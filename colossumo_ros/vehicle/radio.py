"""Sending and listening, shared by an application and its V2X manager."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import msgspec

from colossumo_ros.core.contents import decode_content, encode_content
from colossumo_ros.core.packets import (
    ANY_TYPE,
    MAX_CONTENT_BYTES,
    MOST_PACKETS_A_STEP,
    Link,
    Listen,
    Packet,
    check_type,
    plain_name,
)
from colossumo_ros.vehicle.context import Context

T = TypeVar("T")
Senders = tuple[str, ...] | None  # None: anyone

_STATE_TYPES = ("beacon", "position")


class V2XMessage(msgspec.Struct, frozen=True):
    """A received packet. Both times are on the simulation's clock."""

    sender_id: str
    message_type: str
    content: Any
    timestamp: float
    received_time: float | None = None


class Radio:
    """The medium is asked for all that either listens for, and each gets only its own part."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._beacon_bytes = int(context.parameters.get("beacon_bytes", 190))
        self._wanted: dict[str, Senders] = {}  # by the application
        self._handlers: dict[str, tuple[Senders, Callable[[Packet], None]]] = {}  # the manager's
        self._hears_everything = False
        self._leads = False
        self._step = 0
        self._sent_this_step = 0

    def listen(self, message_type: str, senders: Iterable[str] | None = None) -> None:
        """Has `on_message` called for this type, from anyone or from these senders.

        A later call for the same type replaces this one, so `senders=[]` stops the listening,
        even for packets that are on their way.
        """
        message_type = check_type(message_type)
        if isinstance(senders, str):
            senders = [senders]
        if senders is not None:
            senders = tuple(sorted(plain_name(sender, "a sender's id") for sender in senders))
        if self._hears_everything:
            self._hears_everything = False
            for name in [ANY_TYPE, *self._handlers]:
                self._tune(name)
        self._wanted[message_type] = senders
        self._tune(message_type)

    def broadcast(self, message_type: str, content: Any) -> None:
        """Sends JSON-like content to whoever can hear it."""
        self._send("", message_type, content)

    def send(self, recipient: str, message_type: str, content: Any) -> None:
        """Sends JSON-like content to one vehicle or station. It is not repeated if it is lost."""
        if not recipient or not isinstance(recipient, str):
            raise ValueError(f"a recipient is a vehicle's id, not {recipient!r}")
        self._send(plain_name(recipient, "a recipient"), message_type, content)

    def _hear_everything(self) -> None:
        self._hears_everything = True
        self._tune(ANY_TYPE)

    def _handle(
        self, message_type: str, senders: Senders, handler: Callable[[Packet], None]
    ) -> None:
        """The manager's `listen`."""
        if self._handlers.get(message_type) != (senders, handler):
            self._handlers[message_type] = (senders, handler)
            self._tune(message_type)

    def _senders(self, message_type: str) -> Senders:
        """From whom the application wants this type."""
        return None if self._hears_everything else self._wanted.get(message_type, ())

    def _tune(self, message_type: str) -> None:
        senders = self._senders(message_type)
        if message_type in self._handlers and senders is not None:
            own = self._handlers[message_type][0]
            senders = None if own is None else tuple(sorted({*senders, *own}))
        context = self._context
        context.request(context.output.listens, Listen(context.id, message_type, senders))

    def _send(self, recipient: str, message_type: str, content: Any) -> None:
        message_type = check_type(message_type)
        context = self._context
        text = encode_content(content)
        size = len(text.encode())
        if size > MAX_CONTENT_BYTES:
            raise ValueError(f"the content is {size} bytes; the limit is {MAX_CONTENT_BYTES}")
        if self._step != context.input.step:
            self._step, self._sent_this_step = context.input.step, 0
        self._sent_this_step += 1
        if self._sent_this_step > MOST_PACKETS_A_STEP:
            raise RuntimeError(f"a vehicle may send {MOST_PACKETS_A_STEP} packets in one step")
        if message_type in _STATE_TYPES:
            size = self._beacon_bytes
        context.output.packets.append(
            Packet(context.id, message_type, text, context.input.time, recipient, size, self._leads)
        )

    def _receive(self, link: Link) -> V2XMessage | None:
        """The message for the application, if it listens for this packet now."""
        packet = link.packet
        if packet.type in self._handlers:
            senders, handler = self._handlers[packet.type]
            if senders is None or packet.sender in senders:
                handler(packet)
        senders = self._senders(packet.type)
        if senders is not None and packet.sender not in senders:
            return None
        content = decode_content(packet.content)
        return V2XMessage(packet.sender, packet.type, content, packet.sent, link.received)


def content_of(packet: Packet, kind: type[T]) -> T | None:
    """None if it has another form: applications may use our message types for their own ends."""
    try:
        content: T = decode_content(packet.content, kind)
    except msgspec.DecodeError:
        return None
    return content
