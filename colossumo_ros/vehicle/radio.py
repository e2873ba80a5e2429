"""Sending and listening, shared by an application and its V2X manager."""

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any, NamedTuple, TypeVar, cast

import msgspec

from colossumo_ros.core.packets import (
    ANY_TYPE,
    CELLULAR,
    DIRECT,
    MAX_CONTENT_BYTES,
    MOST_PACKETS_A_STEP,
    Codec,
    Link,
    Listen,
    Packet,
    Priority,
    Via,
    check_priority,
    check_radio_control,
    check_type,
    listens_for,
    plain_name,
    wanted_senders,
)
from colossumo_ros.encoding.payloads import decode_payload, encode_payload
from colossumo_ros.encoding.sizes import message_size
from colossumo_ros.its.records import Frame, frame_of
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.emergencies import EmergencyLog

T = TypeVar("T")
Senders = tuple[str, ...] | None  # None: anyone
CLOCK_ERROR = 0.5  # s by which two testbed nodes' clocks may differ
_BEACONS = ("beacon", "position")
_USUAL_PRIORITIES: dict[str, Priority] = {"emergency": "voice", "denm": "video"}


class V2XMessage(msgspec.Struct, frozen=True):
    """A received packet. Both times are on the simulation's clock."""

    sender_id: str
    message_type: str
    content: Any
    timestamp: float
    received_time: float | None = None
    rssi: float | None = None  # dBm; None where the channel has none
    sinr: float | None = None  # dB; likewise
    via: Via = DIRECT  # the link that it came by


class Controls(NamedTuple):
    """What an application asks of the radio for one packet: the last fields of a `Packet`."""

    tx_power: float | None = None
    data_rate: float | None = None
    one_shot: bool = False
    via: Via | None = None  # None: cellular from or to a server, and otherwise direct

    def checked(self, adjustable: tuple[str, ...]) -> "Controls":
        """Returns plain values, which every transport carries alike, or raises ValueError."""
        if self.tx_power is None and self.data_rate is None and isinstance(self.one_shot, bool):
            return self
        check_radio_control(self.tx_power, self.data_rate, adjustable)
        power, rate = (None if value is None else float(value) for value in self[:2])
        return Controls(power, rate, bool(self.one_shot), self.via)


_AS_IN_THE_SCENARIO = Controls()


class Radio:
    """The medium is asked for all that the application or the V2X manager listens for.

    Each gets only its own part.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        # This stands for a standard's compact message, and not for the JSON that we send.
        self.beacon_bytes = int(context.parameters.get("beacon_bytes", 190))
        self._listens: dict[str, Senders] = {}  # the application's
        self._chosen: set[str] = set()  # the types that it has called `listen` for
        self._standard_only: set[str] = set()  # the types that it wants only in ETSI's form
        self._handlers: dict[str, tuple[Senders, Callable[[Packet], None]]] = {}  # the manager's
        self._sending_at = 0.0
        self._sent_this_step = 0
        self.emergencies = EmergencyLog(context)
        self.leads = False  # whether a platoon leader's longer range applies
        self.on_listen: Callable[[], None] = lambda: None
        # Gives the content of one of ETSI's messages, or None if the application is not to get it.
        self.on_standard: Callable[[Packet, Frame], Any] = lambda packet, frame: None

    @property
    def sent_this_step(self) -> int:
        return self._sent_this_step if self._sending_at == self._context.input.time else 0

    def listen(
        self, message_type: str, senders: Iterable[str] | None = None, standard_only: bool = False
    ) -> None:
        message_type = check_type(message_type)
        self.stop_hearing_everything()
        self._listen(message_type, senders)
        self._chosen.add(message_type)
        if standard_only:
            self._standard_only.add(message_type)
        else:
            self._standard_only.discard(message_type)

    def listen_by_default(self, message_type: str, senders: Iterable[str] | None = None) -> None:
        """Listens unless a subclass of a bundled application has made its own choice."""
        if message_type not in self._chosen:
            self._listen(message_type, senders)

    def hear_everything(self) -> None:
        """Listens for every type, until the first `listen`."""
        self._listens[ANY_TYPE] = None
        self._tune(ANY_TYPE)
        self.on_listen()

    def stop_hearing_everything(self) -> None:
        if ANY_TYPE in self._listens:
            del self._listens[ANY_TYPE]
            for name in [ANY_TYPE, *self._handlers]:
                self._tune(name)
            self.on_listen()

    def handle(
        self, message_type: str, senders: Senders, handler: Callable[[Packet], None]
    ) -> None:
        """Registers a handler for a type that the V2X manager consumes itself."""
        if self._handlers.get(message_type) != (senders, handler):
            self._handlers[message_type] = (senders, handler)
            self._tune(message_type)

    def senders(self, message_type: str) -> Senders:
        """From whom the application wants this type."""
        return cast(Senders, wanted_senders(self._listens, message_type))

    def broadcast(
        self,
        message_type: str,
        content: Any,
        size: int | None = None,
        priority: Priority | None = None,
        controls: Controls = _AS_IN_THE_SCENARIO,
    ) -> None:
        self._send("", message_type, content, size, priority, controls)

    def broadcast_json(
        self,
        message_type: str,
        payload: bytes,
        size: int,
        priority: Priority | None = None,
        via: Via | None = None,
    ) -> None:
        """Broadcasts a message that a service has already encoded and checked."""
        priority = priority or _USUAL_PRIORITIES.get(message_type, "best_effort")
        controls = _AS_IN_THE_SCENARIO if via is None else Controls(via=via)
        self._transmit("", message_type, payload, "json", size, priority, controls)

    def send(
        self,
        recipient: str,
        message_type: str,
        content: Any,
        size: int | None = None,
        priority: Priority | None = None,
        controls: Controls = _AS_IN_THE_SCENARIO,
    ) -> None:
        if not recipient or not isinstance(recipient, str):
            raise ValueError(f"a recipient is a vehicle's id, not {recipient!r}")
        self._send(
            plain_name(recipient, "a recipient"), message_type, content, size, priority, controls
        )

    def receive(self, link: Link) -> V2XMessage | None:
        """The message for the application, if it listens for this packet now."""
        packet, received, now = link.packet, link.received, self._context.input.time
        if packet.sent > now + CLOCK_ERROR:
            # A stamp from the future would outrank honest ones, and stay fresh through a silence.
            packet, received = msgspec.structs.replace(packet, sent=now), now
        if packet.type in self._handlers:
            senders, handler = self._handlers[packet.type]
            if senders is None or packet.sender in senders:
                handler(packet)
        if not listens_for(self._listens, packet.type, packet.sender):
            return None
        if (frame := frame_of(packet)) is None:
            if packet.type in self._standard_only:
                return None
            content = decode_payload(packet.payload, packet.codec)
            if packet.type == "emergency":
                self.emergencies.heard(content)
        elif (content := self.on_standard(packet, frame)) is None:
            return None
        how = link.rssi, link.sinr, packet.via
        return V2XMessage(packet.sender, packet.type, content, packet.sent, received, *how)

    def _listen(self, message_type: str, senders: Iterable[str] | None) -> None:
        if isinstance(senders, str):
            senders = [senders]
        if senders is not None:
            senders = tuple(sorted(plain_name(sender, "a sender's id") for sender in senders))
        self._listens[message_type] = senders
        self._tune(message_type)
        self.on_listen()

    def _tune(self, message_type: str) -> None:
        senders = self.senders(message_type)
        if message_type in self._handlers and senders is not None:
            own = self._handlers[message_type][0]
            senders = None if own is None else tuple(sorted({*senders, *own}))
        context = self._context
        context.request(context.output.listens, Listen(context.id, message_type, senders))

    def _send(
        self,
        recipient: str,
        message_type: str,
        content: Any,
        size: int | None,
        priority: Priority | None,
        controls: Controls,
    ) -> None:
        message_type = check_type(message_type)
        if controls is not _AS_IN_THE_SCENARIO:
            controls = controls.checked(self._context.setup.adjustable)
        if priority is None:
            priority = _USUAL_PRIORITIES.get(message_type, "best_effort")
        else:
            priority = check_priority(priority)
        payload, codec = encode_payload(content)
        if len(payload) > MAX_CONTENT_BYTES:
            limit = f"the limit is {MAX_CONTENT_BYTES}"
            raise ValueError(f"the content is {len(payload)} bytes; {limit}")
        if size is None:
            beacon = message_type in _BEACONS
            size = self.beacon_bytes if beacon else message_size(message_type, content)
        elif not (isinstance(size, Integral) and 1 <= size <= MAX_CONTENT_BYTES):
            raise ValueError(f"a size is from 1 to {MAX_CONTENT_BYTES} whole bytes, not {size!r}")
        self._transmit(recipient, message_type, payload, codec, int(size), priority, controls)

    def _transmit(
        self,
        recipient: str,
        message_type: str,
        payload: bytes,
        codec: Codec,
        size: int,
        priority: Priority,
        controls: Controls = _AS_IN_THE_SCENARIO,
    ) -> None:
        context, given = self._context, self._context.input
        if self._sending_at != given.time:
            self._sending_at, self._sent_this_step = given.time, 0
        self._sent_this_step += 1
        if self._sent_this_step > MOST_PACKETS_A_STEP:
            raise RuntimeError(f"a vehicle may send {MOST_PACKETS_A_STEP} packets at once")
        tx_power, data_rate, one_shot, asked = controls
        servers = context.setup.servers
        usual = CELLULAR if context.id in servers or recipient in servers else DIRECT
        packet = Packet(
            context.id,
            message_type,
            payload,
            given.time,
            recipient,
            size,
            self.leads,
            codec,
            priority,
            tx_power,
            data_rate,
            one_shot,
            usual if asked is None else cast(Via, plain_name(asked, "via")),
        )
        if asked is not None or usual == CELLULAR:
            context.setup.check_link(packet)
        context.output.packets.append(packet)


def content_of(packet: Packet, kind: type[T]) -> T | None:
    """Decodes a packet, or gives None if an application has used its type for another form."""
    try:
        content: T = decode_payload(packet.payload, packet.codec, kind)
    except msgspec.DecodeError:
        return None
    return content
