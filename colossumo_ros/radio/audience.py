"""Who listens for what. A change costs in proportion to the senders that it names."""

from collections import defaultdict

from colossumo_ros.core.packets import Link, Listen, Packet, listens_for, wanted_senders

_ANYONE = (None,)  # the senders under which a filter that names nobody is listed


class Audience:
    """Answers who listens to a sender, always in sorted order."""

    def __init__(self) -> None:
        self._filters: dict[str, dict[str, frozenset[str] | None]] = {}
        # The vehicles with a filter that names each sender. Under None, those that name nobody.
        self._listeners: defaultdict[str | None, set[str]] = defaultdict(set)
        self._known: dict[str | None, dict[str, list[str]]] = {}  # answers, by sender and type

    def listen(self, listen: Listen) -> None:
        filters = self.remove(listen.vehicle)
        filters[listen.type] = None if listen.senders is None else frozenset(listen.senders)
        self._filters[listen.vehicle] = filters
        for sender in _senders(filters):
            self._listeners[sender].add(listen.vehicle)
            self._known.pop(sender, None)

    def remove(self, vehicle: str) -> dict[str, frozenset[str] | None]:
        """Forgets a vehicle, and returns the filters that it had."""
        filters = self._filters.pop(vehicle, {})
        for sender in _senders(filters):
            self._known.pop(sender, None)
            self._listeners[sender].remove(vehicle)
            if not self._listeners[sender]:
                del self._listeners[sender]
        return filters

    def hears(self, receiver: str, sender: str, message_type: str) -> bool:
        listens = self._filters.get(receiver, {})
        return receiver != sender and listens_for(listens, message_type, sender)

    def of(self, sender: str | None, message_type: str) -> list[str]:
        """Lists those that name this sender for this type or, for None, take it from anyone."""
        try:
            return self._known[sender][message_type]
        except KeyError:
            if sender not in self._listeners:
                return []
        known = self._known.setdefault(sender, {})
        if len(known) > 100:  # an application may make up a new type for each message
            known.clear()
        found = known[message_type] = []
        for listener in self._listeners[sender]:
            wanted = wanted_senders(self._filters[listener], message_type)
            if listener != sender and sender in (_ANYONE if wanted is None else wanted):
                found.append(listener)
        found.sort()
        return found

    def addressed(self, packet: Packet) -> list[str]:
        """Lists a unicast's recipient, if it listens."""
        hears = self.hears(packet.recipient, packet.sender, packet.type)
        return [packet.recipient] if hears else []

    def awaits(self, packets: list[Packet]) -> bool:
        """Says whether anyone may be listening for any of these packets."""
        return bool(self._listeners) and any(
            self.addressed(packet)
            if packet.recipient
            else self.of(packet.sender, packet.type) or self.of(None, packet.type)
            for packet in packets
        )

    def links(self, packets: list[Packet], arrival: float) -> list[Link]:
        """Delivers the packets to all that listen for them, however far away."""
        links: list[Link] = []
        if not self._listeners:
            return links
        open_to_all = {kind: self.of(None, kind) for kind in {packet.type for packet in packets}}
        for packet in packets:
            sender, others = packet.sender, open_to_all[packet.type]
            if not others and sender not in self._listeners:
                continue
            receivers = self.addressed(packet) if packet.recipient else self.of(sender, packet.type)
            if others and not packet.recipient:
                receivers = sorted([*receivers, *[name for name in others if name != sender]])
            for name in receivers:
                links.append(Link(packet, name, arrival))
        return links


def _senders(filters: dict[str, frozenset[str] | None]) -> set[str | None]:
    return {name for wanted in filters.values() for name in (_ANYONE if wanted is None else wanted)}
