"""Lets nodes that are outside the lock-step send and listen as a vehicle."""

from collections import defaultdict
from collections.abc import Set
from typing import Any

from msgspec.structs import replace

from colossumo_ros.core.events import OutsidePackets
from colossumo_ros.core.exchange import StepOutput
from colossumo_ros.core.packets import ANY_TYPE, MOST_PACKETS_A_STEP, Link, Listen, Packet
from colossumo_ros.radio.medium import Medium
from colossumo_ros.ros.bridge.diagnostics import OK, WARN, Status
from colossumo_ros.ros.lockstep.conversions import packets_from
from colossumo_ros.ros.lockstep.inspection import check_packets
from colossumo_ros.simulation.engine import Engine


class Postbox:
    """Holds packets until a step has ended, since they may come in the middle of one."""

    def __init__(self, simulation: Engine) -> None:
        self.waiting: defaultdict[str, list[Packet]] = defaultdict(list)
        self._simulation = simulation
        self._sent = self._dropped = 0
        self._last_drop = ""

    def take(self, vehicle: str, message: Any) -> None:
        try:
            self.waiting[vehicle] += self._checked(vehicle, message)
        except ValueError as error:
            self._drop(vehicle, str(error))

    def send(self) -> None:
        simulation = self._simulation
        packets = []
        for vehicle, waiting in sorted(self.waiting.items()):
            if waiting and vehicle not in simulation.view.radios:
                self._drop(vehicle, "it has left, or has no radio")
            elif waiting:
                packets += [replace(packet, sent=simulation.time) for packet in waiting]
                simulation.log.outside(vehicle, OutsidePackets(len(waiting)))
        self.waiting.clear()
        self._sent += len(packets)
        simulation.take(StepOutput(simulation.step, packets=packets))

    def status(self) -> Status:
        figures = {"packets_sent": self._sent, "messages_dropped": self._dropped}
        return (WARN, self._last_drop, figures) if self._dropped else (OK, "no drops", figures)

    def _checked(self, vehicle: str, message: Any) -> list[Packet]:
        if any(sender != vehicle for sender in message.sender):
            raise ValueError("its sender is another vehicle")
        if len(self.waiting[vehicle]) + len(message.type) > MOST_PACKETS_A_STEP:
            raise ValueError(f"a vehicle may send {MOST_PACKETS_A_STEP} packets in one step")
        message.sender = message.sender or [vehicle] * len(message.type)
        packets = packets_from(message, 0.0)
        check_packets(packets, self._simulation.setup)
        return packets

    def _drop(self, vehicle: str, why: str) -> None:
        self._dropped += 1
        self._last_drop = f"a message on the v2x/tx of {vehicle} was dropped: {why}"
        self._simulation.log.warn(f"{self._last_drop} (/diagnostics counts any others)", "v2x/tx")


class Overhearing:
    """Carries to some vehicles the packets that their applications do not listen for.

    It has a copy of the channel, so that listening changes no result.
    """

    def __init__(self, simulation: Engine) -> None:
        self._simulation = simulation
        self._medium: Medium | None = None
        self._radios: set[str] = set()
        self._listeners: set[str] = set()

    def listen_for(self, vehicles: Set[str]) -> None:
        simulation = self._simulation
        if not vehicles:
            self._medium = simulation.on_send = None
            self._radios, self._listeners = set(), set()
            return
        if not self._medium:
            self._medium = simulation.view.copy_of_medium()
            simulation.on_send = self._send
        self._follow_radios(self._medium)
        listeners = self._radios & vehicles
        for vehicle in (listeners ^ self._listeners) & self._radios:
            self._medium.listen(Listen(vehicle, ANY_TYPE, None if vehicle in listeners else ()))
        self._listeners = listeners

    def settle(self) -> list[Link]:
        if not self._medium:
            return []
        self._follow_radios(self._medium)
        hears = self._simulation.view.hears
        return [
            link
            for link in self._medium.settle(self._simulation.step * self._simulation.clock.step_ms)
            if not hears(link.receiver, link.packet.sender, link.packet.type)
        ]

    def _send(self, moment: int, packets: list[Packet]) -> None:
        if self._medium:
            self._follow_radios(self._medium)
            self._medium.send(moment, packets)

    def _follow_radios(self, medium: Medium) -> None:
        radios = self._simulation.view.radios.keys()
        if radios != self._radios:
            for vehicle in self._radios - radios:
                medium.remove(vehicle)
            for vehicle in radios - self._radios:
                medium.add(vehicle)
            self._radios = set(radios)
