"""Scores the messages that applications flag against those that attacks have made false."""

import math
from collections import Counter, OrderedDict
from dataclasses import dataclass, field
from pathlib import PurePath

from colossumo_ros.core.beliefs import CLAIM_TYPES, LATEST_FLAG, Flag, Lie
from colossumo_ros.core.events import Attacker
from colossumo_ros.core.exchange import Arrival
from colossumo_ros.core.packets import Link
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.results.figure import Figure

PRECISION = Figure("detection_precision", "Detection precision", "", "mean", "share", False)
RECALL = Figure("detection_recall", "Detection recall", "", "mean", "share", False)
_OPEN_FOR = 2 * LATEST_FLAG + 10  # s: a packet's longest delay, the latest flag, and a margin


@dataclass(slots=True)
class _Message:
    """Testbed nodes report a message's lie, its receptions and its flags in any order."""

    attack: str = ""  # empty if it is true
    receivers: set[str] = field(default_factory=set)
    flaggers: set[str] = field(default_factory=set)


class Detection(Monitor):
    """Counts a message once for each honest receiver, and leaves out what attackers hear."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._attacks = scene.scenario.attacks
        self._attackers: dict[str, str] = {}  # with the name of each one's attack
        self._applications: dict[str, str] = {}  # of the honest, if there are attacks
        self._have_lied: set[str] = set()  # the attacks
        self._open: OrderedDict[tuple[float, str, str], _Message] = OrderedDict()
        self._log.confided(Lie, self._note_lie)
        self._log.confided(Flag, self._note_flag)
        if self._attacks:
            self._log.on_links = self._note_links
        self.restart()

    def restart(self) -> None:
        # These are by the receiver's application and the attack.
        self._received: Counter[tuple[str, str]] = Counter()
        self._flagged: Counter[tuple[str, str]] = Counter()

    def on_radio(self, arrival: Arrival) -> None:
        if attack := arrival.setup.attack:
            name = next(name for name, each in self._attacks.items() if each is attack)
            self._attackers[arrival.vehicle] = name
            self._log.event(arrival.vehicle, Attacker(name))
        elif self._attacks:
            self._applications[arrival.vehicle] = PurePath(arrival.application).name

    def _note_lie(self, sender: str, lie: Lie) -> None:
        if attack := self._attackers.get(sender):
            self._message(lie.sent, sender, lie.type).attack = attack
            self._have_lied.add(attack)
            self._log.recorder.row("lies", (lie.sent, sender, lie.type, attack))

    def _note_flag(self, receiver: str, flag: Flag) -> None:
        flaggers = self._message(flag.sent, flag.sender, flag.type).flaggers
        if receiver not in flaggers:
            flaggers.add(receiver)
            row = flag.sent, flag.sender, receiver, flag.type, self._log.time
            self._log.recorder.row("flags", row)

    def _note_links(self, links: list[Link]) -> None:
        for link in links:
            packet = link.packet
            suspect = packet.sender in self._attackers and packet.type in CLAIM_TYPES
            if suspect and link.received is not None:
                self._message(packet.sent, packet.sender, packet.type).receivers.add(link.receiver)

    def _message(self, sent: float, sender: str, message_type: str) -> _Message:
        if (key := (sent, sender, message_type)) not in self._open:
            self._settle(self._log.time - _OPEN_FOR)
            self._open[key] = _Message()
        return self._open[key]

    def _settle(self, sent_before: float) -> None:
        while self._open and next(iter(self._open))[0] < sent_before:
            (sent, _, _), message = self._open.popitem(last=False)
            if sent <= self._tally.messages.since:
                continue
            for receiver in message.flaggers.union(message.receivers if message.attack else ()):
                if receiver not in self._attackers:
                    key = self._applications.get(receiver, ""), message.attack
                    self._received[key] += 1
                    if receiver in message.flaggers:
                        self._flagged[key] += 1

    def fill(self) -> None:
        self._settle(math.inf)
        # An application that runs no detector would only dilute the recall of one that does.
        detectors = {application for application, _ in self._flagged}
        rows = []
        for (application, attack), received in sorted(self._received.items()):
            found, false_alarms = self._flagged[application, attack], self._flagged[application, ""]
            self._add("", PRECISION, found if attack else 0, found)
            if not attack:
                continue
            if application in detectors or not detectors:
                self._add("", RECALL, found, received)
            precision = round(found / (found + false_alarms), 6) if found + false_alarms else None
            scores = received, found, false_alarms, precision, round(found / received, 6)
            rows.append((attack, PurePath(self._attacks[attack].kind).name, application, *scores))
        if self._attacks:
            self._log.recorder.totals("detection", sorted(rows, key=lambda row: row[:3]))

    def on_finish(self, step: int) -> None:
        for name, attack in self._attacks.items():
            begun = attack.start < step * self._step_length
            if absent := [car for car in attack.vehicles if car not in self._attackers]:
                self._log.warn(f"attacks.{name} names '{absent[0]}', but no such car had a radio")
            elif begun and name not in self._have_lied and 0 not in (attack.size, attack.share):
                self._log.warn(
                    f"attacks.{name} made no message false. It changes only the beacons, "
                    "positions and CAMs that our own hosts and node agents send"
                )
