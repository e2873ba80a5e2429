"""Puts an attack between an application and its radio, and tells the run which packets are false.

Nothing in a packet marks it as false. The run knows it by its sender, its type and its time.
"""

import copy
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec
from msgspec.structs import replace

from colossumo_ros.core.beliefs import CLAIM_TYPES, AttackSettings, Lie
from colossumo_ros.core.packets import Link, Listen, Packet, plain_value
from colossumo_ros.vehicle.application import Application
from colossumo_ros.vehicle.attacks import Attack
from colossumo_ros.vehicle.claims import Claim, claim_of, opened, rewritten

_MOST_WAITING = 200  # packets of one type


class Liar:
    def __init__(self, cls: type[Attack], settings: AttackSettings, beside: Application) -> None:
        self._settings, self._context = settings, beside._context
        self._overhears = cls.on_message is not Application.on_message
        self._tuned = False
        # Each type's packets leave a millisecond apart, so that their times tell them apart.
        self._waiting: defaultdict[str, deque[tuple[Packet, bool]]] = defaultdict(deque)
        self._last_sent: dict[str, float] = {}
        self.attack = attack = cls.__new__(cls)
        attack._context, attack.vehicle, attack.v2x = self._context, beside.vehicle, beside.v2x
        attack.parameters = copy.deepcopy(settings.parameters)
        attack.random = self._context.random("attack")
        if settings.size is not None:
            attack.size = settings.size
        cls.__init__(attack)
        attack.on_start()

    def overhear(self, inbox: Iterable[Link]) -> None:
        if not (self._overhears and self._lasts()):
            return
        for link in inbox:
            if link.packet.type in CLAIM_TYPES:
                message = opened(link.packet, self._context.setup.georeference)
                self.attack.on_message(replace(message, received_time=link.received))

    def intercept(self) -> bool:
        """Changes what the car has just put out. Returns whether any packet is still waiting."""
        context, output = self._context, self._context.output
        retuned = output.listens and output.listens[-1].vehicle == context.id
        if self._overhears and (retuned or not self._tuned):
            self._tuned = True
            output.listens += [Listen(context.id, name) for name in CLAIM_TYPES]
        own: list[Packet] = []
        while output.packets and output.packets[-1].sender == context.id:
            own.append(output.packets.pop())
        for packet in reversed(own):
            if packet.type in CLAIM_TYPES and (self._lasts() or self._waiting[packet.type]):
                self._waiting[packet.type] += islice(self._in_place_of(packet), _MOST_WAITING + 1)
                self._release(packet.type)
            else:
                output.packets.append(packet)
        for name in CLAIM_TYPES:
            self._release(name)
        return any(self._waiting.values())

    def _release(self, message_type: str) -> None:
        """Sends the first waiting packet of a type, unless one has gone in this millisecond."""
        context, waiting, now = self._context, self._waiting[message_type], self._context.input.time
        if len(waiting) > _MOST_WAITING:
            raise RuntimeError("an attack can send one message of a type each millisecond")
        if waiting and self._last_sent.get(message_type) != now:
            (packet, false), self._last_sent[message_type] = waiting.popleft(), now
            context.output.packets.append(replace(packet, sent=now))
            if false:
                context.confide(Lie(message_type, now))

    def _in_place_of(self, packet: Packet) -> Iterator[tuple[Packet, bool]]:
        """Yields each packet with whether it is false, which a repeat of the true one is too."""
        place = self._context.setup.georeference
        true = claim_of(opened(packet, place), self._context.setup.clock)
        if not (true and self._lasts()):
            yield packet, False
            return
        told = self.attack.lie(true)
        if not isinstance(told, Claim | Iterable):
            raise TypeError(f"an attack's lie() returns a Claim or several, not {told!r:.100}")
        # A change that the message cannot hold, or that its units round away, is no lie.
        unchanged, told_truth = rewritten(packet, true, place), False
        for claim in [told] if isinstance(told, Claim) else told:
            checked = msgspec.convert(msgspec.to_builtins(claim, enc_hook=plain_value), Claim)
            if (changed := rewritten(packet, checked, place)) != unchanged:
                yield changed, True
            else:
                yield packet, told_truth
                told_truth = True

    def _lasts(self) -> bool:
        return self._settings.lasts_at(self._context.input.time - self._context.setup.clock.begin)
