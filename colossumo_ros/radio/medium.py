"""Carries packets from their senders to the vehicles that listen for them."""

import random
from collections import defaultdict

from colossumo_ros.core.exchange import Setup
from colossumo_ros.core.packets import ANY_TYPE, Link, Listen, Packet
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.core.state import Fleet


class Medium:
    def __init__(self, setup: Setup) -> None:
        self._clock = setup.clock
        self._loss = setup.v2x.message_loss_rate
        self._random = random.Random(derive_seed(setup.seed, "radio"))
        self._listens: dict[str, dict[str, tuple[str, ...] | None]] = {}
        self._audiences: dict[tuple[str, str], list[str]] = {}
        self._in_flight: defaultdict[int, list[Link]] = defaultdict(list)

    def add(self, vehicle: str) -> None:
        self._listens[vehicle] = {}

    def remove(self, vehicle: str) -> None:
        del self._listens[vehicle]
        self._audiences.clear()

    def listen(self, listen: Listen) -> None:
        self._listens[listen.vehicle][listen.type] = listen.senders
        self._audiences.clear()

    def send(self, step: int, packets: list[Packet], fleet: Fleet) -> None:
        """Takes the packets sent at `step`, ordered by sender."""
        arrival = self._clock.time(step + 1)
        links = self._in_flight[step + 1]
        for packet in packets:
            for receiver in self._audience(packet.sender, packet.type):
                if packet.recipient in ("", receiver):
                    lost = self._loss and self._random.random() < self._loss
                    fate = (None, "loss") if lost else (arrival, "delivered")
                    links.append(Link(packet, receiver, *fate))

    def settle(self, step: int) -> list[Link]:
        """The links, delivered or lost, whose fate is decided at `step`."""
        return [
            link
            if link.receiver in self._listens
            else Link(link.packet, link.receiver, None, "left")
            for link in self._in_flight.pop(step, ())
        ]

    def _audience(self, sender: str, message_type: str) -> list[str]:
        audience = self._audiences.get((sender, message_type))
        if audience is None:
            audience = self._audiences[sender, message_type] = sorted(
                receiver
                for receiver, listens in self._listens.items()
                for senders in [listens.get(message_type, listens.get(ANY_TYPE, ()))]
                if receiver != sender and (senders is None or sender in senders)
            )
        return audience
