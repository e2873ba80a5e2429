"""Works out each packet's fate from what its sender and its receivers report."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from colossumo_ros.colosseum.protocol.agent_wire import Listens, Transmission, is_listened_for
from colossumo_ros.core.packets import Link, Packet

LOST_AFTER = 3.0  # s with no word of a reception
# A packet that was on the air as its receiver stopped listening, or left, was not lost.
_ON_THE_AIR = 0.5  # s

_Key = tuple[str, int | None, float]  # a packet's sender, serial and time of sending


class PacketFates:
    """Matches transmissions with receptions, which are reported in any order.

    Times are on the simulation's clock.
    """

    def __init__(self, servers: Collection[str] = ()) -> None:
        self._servers = servers
        # Each packet, with those that heard it, and why nobody will if its sender knows.
        self._open: dict[_Key, tuple[Packet, set[str], str]] = {}
        self._unconfirmed: set[_Key] = set()  # heard, but not yet reported by the sender
        self._listens: defaultdict[str, list[tuple[float, Listens]]] = defaultdict(list)
        self._settled = -1e9  # packets sent before this have had their fate

    def listening(self, vehicle: str, since: float, listens: Listens) -> None:
        history = self._listens[vehicle]
        if not history or history[-1][1] != listens:
            history.append((since, listens))

    def sent(self, transmission: Transmission, cause: str = "") -> None:
        """Notes a transmission. `cause` is given if the sender knows that nobody will hear it."""
        key = transmission.sender, transmission.serial, transmission.sent
        if key in self._unconfirmed:
            # A receiver's report has opened it. If it is settled, opening it again would lose it.
            self._unconfirmed.remove(key)
        else:
            self._open.setdefault(key, (transmission.packet, set(), cause))

    def heard(self, transmission: Transmission, receiver: str) -> bool:
        """Notes a reception. Returns False for a second copy, or one already counted as lost."""
        key = transmission.sender, transmission.serial, transmission.sent
        if key not in self._open:
            if transmission.sent < self._settled:
                return False
            self._open[key] = transmission.packet, set(), ""
            self._unconfirmed.add(key)
        _, receivers, _ = self._open[key]
        new = receiver not in receivers
        receivers.add(receiver)
        return new

    def losses(self, sent_before: float) -> Iterator[Link]:
        """Settles the packets sent before this time, and yields a Link for each that was missed."""
        self._settled = sent_before
        for key in [key for key in self._open if key[2] < sent_before]:
            packet, receivers, cause = self._open.pop(key)
            for vehicle in sorted(self._listens.keys() - receivers):
                if self._was_listening(vehicle, packet):
                    yield Link(packet, vehicle, None, cause or "loss", on_air=not cause)
        for vehicle, history in list(self._listens.items()):
            while len(history) > 1 and history[1][0] < sent_before:
                del history[0]
            if len(history) == 1 and not history[0][1]:
                del self._listens[vehicle]

    def _was_listening(self, vehicle: str, packet: Packet) -> bool:
        history = self._listens[vehicle]
        at_sending = [listens for since, listens in history if since <= packet.sent][-1:]
        soon_after = [
            listens for since, listens in history if 0 < since - packet.sent < _ON_THE_AIR
        ]
        return bool(at_sending) and all(
            is_listened_for(packet, vehicle, listens, vehicle in self._servers)
            for listens in at_sending + soon_after
        )
