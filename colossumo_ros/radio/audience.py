"""Who listens for what. A change costs in proportion to the senders that it names."""

from collections import defaultdict

from colossumo_ros.core.packets import ANY_TYPE, Listen


class Audience:
    """A vehicle's wish for a type overrides its wish for ANY_TYPE. Every answer is sorted."""

    def __init__(self) -> None:
        self._wishes: dict[str, dict[str, frozenset[str] | None]] = {}
        # The vehicles with a wish that names each sender. Under None, those that name nobody.
        self._fans: defaultdict[str | None, set[str]] = defaultdict(set)
        self._known: dict[str | None, dict[str, list[str]]] = {}  # answers, by sender and type

    def listen(self, listen: Listen) -> None:
        wishes = self.remove(listen.vehicle)
        wishes[listen.type] = None if listen.senders is None else frozenset(listen.senders)
        self._wishes[listen.vehicle] = wishes
        for sender in _senders(wishes):
            self._fans[sender].add(listen.vehicle)
            self._known.pop(sender, None)

    def remove(self, vehicle: str) -> dict[str, frozenset[str] | None]:
        """Returns the wishes that the vehicle had."""
        wishes = self._wishes.pop(vehicle, {})
        for sender in _senders(wishes):
            self._known.pop(sender, None)
            self._fans[sender].remove(vehicle)
            if not self._fans[sender]:
                del self._fans[sender]
        return wishes

    def hears(self, receiver: str, sender: str, message_type: str) -> bool:
        wish = self._wish(receiver, message_type)
        return receiver != sender and (wish is None or sender in wish)

    def of(self, sender: str | None, message_type: str) -> list[str]:
        """Those that name this sender for this type or, for None, that take it from anyone."""
        try:
            return self._known[sender][message_type]
        except KeyError:
            if sender not in self._fans:
                return []
        known = self._known.setdefault(sender, {})
        if len(known) > 100:  # an application may make up a new type for each message
            known.clear()
        known[message_type] = sorted(
            fan
            for fan in self._fans[sender]
            for wish in [self._wish(fan, message_type)]
            if (sender is None if wish is None else sender in wish and sender != fan)
        )
        return known[message_type]

    def everyone(self, sender: str, message_type: str) -> list[str]:
        """All that listen for this broadcast, however far away."""
        named = self.of(sender, message_type)
        if None not in self._fans or not (open_to_all := self.of(None, message_type)):
            return named
        return sorted([*named, *[name for name in open_to_all if name != sender]])

    def _wish(self, vehicle: str, message_type: str) -> frozenset[str] | None:
        wishes = self._wishes.get(vehicle, {})
        return wishes.get(message_type, wishes.get(ANY_TYPE, frozenset()))


def _senders(wishes: dict[str, frozenset[str] | None]) -> set[str | None]:
    return {sender for wish in wishes.values() for sender in ([None] if wish is None else wish)}
