"""The impairments that still apply on a testbed node, whose radio is real."""

from collections import OrderedDict

import msgspec

from colossumo_ros.core.cellular_settings import DELAY_KEYS, CellularSettings
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import Setup
from colossumo_ros.core.packets import DIRECT, Link, Packet, Via
from colossumo_ros.core.radio_settings import Outage, V2XSettings
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.radio.impairments.loss import Loss

# Every other key of `v2x` is only for a simulated radio.
_ON_REAL_RADIOS = {"message_loss_rate", "loss_until", "burst_length", "time_delay", "outages"}
_ON_REAL_RADIOS |= {"loc_noise", "yaw_noise", "speed_noise", "platoon", "signature_overhead"}
_MOST_STREAMS = 100_000  # whose packets are counted; the one that is longest silent gives way


def check_for_real_radios(settings: V2XSettings, cellular: CellularSettings | None = None) -> None:
    """Raises InputError for the settings that only a simulated radio can honour."""
    given, usual = msgspec.structs.asdict(settings), msgspec.structs.asdict(V2XSettings())
    changed = [key for key in given if given[key] != usual[key]]
    refused = [f"v2x.{key}" for key in changed if key not in _ON_REAL_RADIOS]
    if settings.platoon.leader_range is not None:
        refused.append("v2x.platoon.leader_range")
    if refused:
        raise InputError(
            f"on testbed nodes the radio is real, so leave out {', '.join(refused)}; "
            "loss, bursts, delay, noise and outages can still be added to it"
        )
    if cellular and (refused := cellular.changed(*DELAY_KEYS, "trace")):
        raise InputError(
            f"on testbed nodes the network is real, so leave out {', '.join(refused)}; "
            "loss and outages can still be added to it"
        )


class NodeImpairments:
    """Adds loss, bursts, delay and outages to a vehicle's link. `x` and `y` are where it is now."""

    def __init__(self, setup: Setup, vehicle: str, via: Via = DIRECT) -> None:
        self._vehicle = vehicle
        self._begin = setup.clock.begin
        self._settings, stream = setup.v2x, "radio"
        if via != DIRECT:
            cellular, stream = setup.cellular or CellularSettings(), via
            outages = cellular.outages
            if vehicle in setup.servers:  # No area holds a server.
                outages = tuple(outage for outage in outages if not outage.position)
            self._settings = V2XSettings(message_loss_rate=cellular.loss, outages=outages)
        self._loss = Loss(self._settings)
        self._seed = derive_seed(setup.seed, f"{stream}/{vehicle}")
        self._counts: OrderedDict[tuple[str, str, str], int] = OrderedDict()

    def may_send(self, packet: Packet, x: float, y: float) -> bool:
        """Returns False inside an outage's area, which only the sender can know.

        Receivers apply the other outages, so that they can log the cause.
        """
        return not any(
            outage.position and outage.covers(self._vehicle, x, y)
            for outage in self._outages(packet)
        )

    def receive(self, packet: Packet, now: float, x: float, y: float) -> Link:
        """Decides the fate of a packet that the radio delivered at `now`.

        The caller holds the packet until the link's `received`.
        """
        lost = self._loss.strikes(packet, self._vehicle, self._draw(packet))
        for outage in self._outages(packet):
            sender_is_out = not outage.position and outage.covers(packet.sender, x, y)
            if sender_is_out or outage.covers(self._vehicle, x, y):
                return Link(packet, self._vehicle, None, "outage")
        if lost and self._settings.loses_at(packet.sent - self._begin):
            return Link(packet, self._vehicle, None, "loss")
        return Link(packet, self._vehicle, now + self._settings.delay)

    def _draw(self, packet: Packet) -> float:
        """Draws a uniform number by the packet's count, since its time varies from run to run."""
        stream = packet.sender, packet.type, packet.recipient
        count = self._counts[stream] = self._counts.pop(stream, 0) + 1
        if len(self._counts) > _MOST_STREAMS:
            self._counts.popitem(last=False)
        return (derive_seed(self._seed, "\0".join([*stream, str(count)])) >> 11) * 2.0**-53

    def _outages(self, packet: Packet) -> list[Outage]:
        return [o for o in self._settings.outages if o.lasts_at(packet.sent - self._begin)]
