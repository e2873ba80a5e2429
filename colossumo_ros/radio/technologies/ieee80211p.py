"""Delivery on IEEE 802.11p, after Sepulcre et al., doi:10.1109/TVT.2021.3124708."""

import math

import numpy as np

from colossumo_ros.radio.layout import Floats
from colossumo_ros.radio.models.propagation import Propagation, spared

HEIGHT, FREQUENCY = 1.0, 5.89  # m and GHz, for WINNER's path loss
THRESHOLD, NOISE = -85.0, -95.0  # dBm
_SLOT = 13e-6  # s
_EB_N0 = (5, 10, 15, 20, 25, 30, 35)  # dB
_FRAME_ERRORS = (1, 0.4, 0.015, 0.004, 0.003, 0.002, 0.001)


def frame_errors(sinr: Floats, megabits: float) -> Floats:
    """Returns the share of frames that are lost at each SINR in dB."""
    return np.interp(sinr + 10 * math.log10(10 / megabits), _EB_N0, _FRAME_ERRORS)


class Ieee80211p:
    most_load = 1.84  # where the fitted busy ratio peaks

    def __init__(self, power: float, megabits: float) -> None:
        self._bitrate = megabits * 1e6
        self.propagation = path = Propagation(
            height=HEIGHT,
            frequency=FREQUENCY,
            power=power,
            threshold=THRESHOLD,
            noise=NOISE,
            errors=lambda sinr: frame_errors(sinr, megabits),
        )
        self._sensed_by_sender = path.sensed(path.to_sender)
        self._sensed_by_receiver = path.sensed(path.to_receiver)
        self._nearer = path.to_receiver < path.distances[:, None]  # than the sender

    def airtime(self, size: Floats) -> Floats:
        return 40e-6 + 8 * (size + 30) / self._bitrate

    def undisturbed(self, density: float, rate: float, airtime: float) -> Floats:
        path, nearer = self.propagation, self._nearer
        load = min(density * rate * airtime * path.sensed_length, self.most_load)
        busy_ratio = 0.003844 + 0.913 * load - 0.2481 * load**2
        idle = 1 - busy_ratio * path.shared_length / path.own_length
        same_slot = _SLOT * rate * self._sensed_by_sender / idle
        hidden = airtime * rate * (1 - self._sensed_by_sender) / idle
        receiver_busy = self._sensed_by_receiver * (hidden + same_slot * nearer)
        collision = path.harm * (same_slot * ~nearer + hidden * (2 - self._sensed_by_receiver))
        return spared(receiver_busy, density) * spared(collision, density)
