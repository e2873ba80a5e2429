"""IEEE 802.11p. Its analytical model is after Sepulcre et al., doi:10.1109/TVT.2021.3124708."""

import math

import numpy as np
from msgspec.structs import replace

from colossumo_ros.core.radio_settings import Airtime
from colossumo_ros.radio.layout import Floats
from colossumo_ros.radio.models.budget import Budget, winner_b1
from colossumo_ros.radio.models.propagation import Propagation, spared
from colossumo_ros.radio.packet.frames import Access
from colossumo_ros.radio.technologies.base import Standard

_THRESHOLD, _NOISE = -85.0, -95.0  # dBm
_METER = -85.0  # dBm of all signals together, from which ETSI's limits take the channel for busy
_FRAMING, _PUBLISHED_FRAMING = 38, 30  # bytes; the published model leaves out LLC and SNAP
_SLOT = 13e-6  # s
_EB_N0 = (5, 10, 15, 20, 25, 30, 35)  # dB
_FRAME_ERRORS = (1, 0.4, 0.015, 0.004, 0.003, 0.002, 0.001)


class Ieee80211p(Standard):
    keys = *Standard.keys, "data_rate", "cca_threshold"
    packet_keys = *Standard.packet_keys, "cca_threshold"
    adjustable = *Standard.adjustable, "data_rate"

    def budget(self) -> Budget:
        winner = winner_b1(height=1.0, frequency=5.89)
        return Budget(self.settings, _THRESHOLD, _NOISE, self._errors, winner)

    def airtime(self) -> Airtime:
        per_byte = 8 / self.settings.data_rate
        return Airtime(40 + self._framing * per_byte, per_byte)  # the preamble takes 40 µs

    def mode(self, size: int, data_rate: float | None) -> float:
        return data_rate or self.settings.data_rate

    def analytical_model(self, mode: float) -> "Sepulcre":
        at_that_rate = Ieee80211p(replace(self.settings, data_rate=mode))
        return Sepulcre(at_that_rate.budget(), at_that_rate.airtime())

    def access(self, beacon_interval: float) -> Access:
        from colossumo_ros.radio.packet.edca import Edca

        # The published busy ratio is that of carrier sensing.
        meter = None if self.settings.as_published else _METER
        return Edca(self._framing, _THRESHOLD, self.settings.cca_threshold, meter)

    @property
    def _framing(self) -> int:
        return _PUBLISHED_FRAMING if self.settings.as_published else _FRAMING

    def _errors(self, sinr: Floats) -> Floats:
        eb_n0 = sinr + 10 * math.log10(10 / self.settings.data_rate)
        return np.interp(eb_n0, _EB_N0, _FRAME_ERRORS)


class Sepulcre:
    most_load = 1.84  # where the fitted busy ratio peaks

    def __init__(self, budget: Budget, airtime: Airtime) -> None:
        self._airtime = airtime
        self.propagation = path = Propagation(budget)
        self._sensed_by_sender = path.sensed(path.to_sender)
        self._sensed_by_receiver = path.sensed(path.to_receiver)
        self._nearer = path.to_receiver < path.distances[:, None]  # than the sender

    def airtime(self, size: int) -> float:
        return float(self._airtime.of(size) / 1e6)

    def undisturbed(self, density: float, rate: float, airtime: float, longer: float) -> Floats:
        path, nearer = self.propagation, self._nearer
        load = min(density * rate * airtime * path.sensed_length, self.most_load)
        busy_ratio = 0.003844 + 0.913 * load - 0.2481 * load**2
        idle = 1 - busy_ratio * path.shared_length / path.own_length
        same_slot = _SLOT * rate * self._sensed_by_sender / idle
        hidden = airtime * rate * (1 - self._sensed_by_sender) / idle
        receiver_busy = self._sensed_by_receiver * (hidden + np.where(nearer, same_slot, 0))
        # A hidden sender starts during this frame, or before it and unnoticed by the receiver.
        overlap = np.where(nearer, 0, same_slot) + hidden * (longer + 1 - self._sensed_by_receiver)
        return spared(receiver_busy, density) * spared(path.harm * overlap, density)
