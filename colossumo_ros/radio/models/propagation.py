"""A link budget as the tables that the analytical models need.

The receiver is at 0 on a straight road, the sender at -d, and interferers on both sides.
Tables have a row for each d, and a column for each interferer's place.
"""

import math

import numpy as np

from colossumo_ros.radio.layout import Floats
from colossumo_ros.radio.models.budget import Budget

SPACING = 10.0  # m between a table's distances, and between its interferers
ROAD = np.arange(-1500.0, 1501.0)
_INTERFERERS = np.arange(-1000 + SPACING / 2, 1000, SPACING)
_POWERS = np.arange(-145, -5, 0.25) + 0.125  # dBm; the thresholds fall between these
_SIGMAS = np.linspace(-8, 8, 3201)
_NORMAL_CDF = np.array([0.5 * math.erfc(-z / math.sqrt(2)) for z in _SIGMAS])
_INAUDIBLE = 1e-4


class Propagation:
    """Tables of the chance that a sender is sensed, decoded, or spoilt by an interferer."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        threshold, noise, errors = budget.threshold, budget.noise, budget.errors
        distances = np.arange(0, 3000, SPACING)
        self.distances = distances[: np.argmax(self.sensed(distances) < _INAUDIBLE) + 1]
        self.to_receiver = np.abs(_INTERFERERS)
        self.to_sender = np.abs(_INTERFERERS + self.distances[:, None])

        along = self.sensed(ROAD)
        self.sensed_length = float(along.sum())  # m of road whose senders a radio senses
        shared = np.correlate(along, along, "full")[len(ROAD) - 1 :]
        self.shared_length = np.interp(self.to_sender, np.arange(len(shared)), shared)
        self.own_length = float(shared[0])  # what a radio shares with one at its own place

        audible = _POWERS[threshold < _POWERS]
        signal = self._spread(self.distances, audible)
        floor = 10 * np.log10(10 ** (_POWERS / 10) + 10 ** (noise / 10))
        alone = signal @ errors(audible - noise)
        both = signal @ errors(audible[:, None] - floor) @ self._spread(self.to_receiver, _POWERS).T
        # The chance of delivery on an empty channel, and that an overlap then spoils the frame.
        self.clear = self.sensed(self.distances) * (1 - alone)
        self.harm = (both - alone[:, None]) / (1 - alone[:, None])

    def sensed(self, distance: Floats, raised: float | Floats = 0.0) -> Floats:
        """Returns the chance of sensing a sender, with the threshold `raised` by so many dB."""
        budget = self.budget
        margin = budget.power - budget.path_loss(distance) - budget.threshold - raised
        return np.asarray(np.interp(margin / budget.shadowing, _SIGMAS, _NORMAL_CDF))

    def reach(self, gain: float) -> float:
        """Returns how far a packet can be sensed that is `gain` dB louder than usual."""
        return float(self.budget.equivalent(self.distances[-1:], -gain)[0])

    def power(self, distance: Floats, exceeded: Floats) -> Floats:
        """Returns the dBm that the share `exceeded` of all signals from this distance are above."""
        luck = np.interp(1 - exceeded, _NORMAL_CDF, _SIGMAS) * self.budget.shadowing
        return np.asarray(self.budget.power - self.budget.path_loss(distance) + luck)

    def _spread(self, distances: Floats, powers: Floats) -> Floats:
        """Returns, for each distance, the chance of each of these received powers."""
        mean = self.budget.power - self.budget.path_loss(distances)
        weights = np.exp(-0.5 * ((powers - mean[:, None]) / self.budget.shadowing) ** 2)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def spared(chances: Floats, density: float) -> Floats:
    """Returns the chance that no interferer strikes, given each one's, at `density` a metre."""
    each = np.log1p(-np.clip(chances, 0, 1 - 1e-12))
    return np.asarray(np.exp(density * SPACING * each.sum(axis=1)))
