"""The link budget that the 802.11p and C-V2X models share: WINNER+ B1 with line of sight.

The receiver is at 0 on a straight road, the sender at -d, and interferers on both sides.
Tables have a row for each d, and a column for each interferer's place.
"""

import math
from collections.abc import Callable

import numpy as np

from colossumo_ros.radio.layout import Floats

SPACING = 10.0  # m between a table's distances, and between its interferers
ROAD = np.arange(-1500.0, 1501.0)
_INTERFERERS = np.arange(-1000 + SPACING / 2, 1000, SPACING)
SHADOWING = 3.0  # dB
_POWERS = np.arange(-145, -5, 0.25) + 0.125  # dBm; the thresholds fall between these
_SIGMAS = np.linspace(-8, 8, 3201)
_NORMAL_CDF = np.array([0.5 * math.erfc(-z / math.sqrt(2)) for z in _SIGMAS])
_INAUDIBLE = 1e-4


class Propagation:
    """Tables of the chance that a sender is sensed, decoded, or spoilt by an interferer.

    `height` is the antenna's above its surroundings, and `frequency` is in GHz. Powers are in dBm.
    `errors` gives the share of frames that are lost at each SINR in dB.
    """

    def __init__(
        self,
        height: float,
        frequency: float,
        power: float,
        threshold: float,
        noise: float,
        errors: Callable[[Floats], Floats],
    ) -> None:
        self._height, self._frequency = height, frequency
        self._power, self._threshold = power, threshold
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

    def path_loss(self, distance: Floats) -> Floats:
        height, frequency = self._height, self._frequency
        log_d, log_f = np.log10(np.maximum(np.abs(distance), 3)), math.log10(frequency)
        near = 22.7 * log_d + 27 + 20 * log_f
        far = 40 * log_d + 7.56 - 34.6 * math.log10(height) + 2.7 * log_f
        free_space = 20 * log_d + 46.4 + 20 * math.log10(frequency / 5)
        is_near = np.abs(distance) < 4 * height**2 * frequency / 0.3
        return np.asarray(np.maximum(np.where(is_near, near, far), free_space))

    def sensed(self, distance: Floats, raised: float | Floats = 0.0) -> Floats:
        """Returns the chance of sensing a sender, with the threshold `raised` by so many dB."""
        margin = self._power - self.path_loss(distance) - self._threshold - raised
        return np.asarray(np.interp(margin / SHADOWING, _SIGMAS, _NORMAL_CDF))

    def _spread(self, distances: Floats, powers: Floats) -> Floats:
        """Returns, for each distance, the chance of each of these received powers."""
        mean = self._power - self.path_loss(distances)
        weights = np.exp(-0.5 * ((powers - mean[:, None]) / SHADOWING) ** 2)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def spared(chances: Floats, density: float) -> Floats:
    """Returns the chance that no interferer strikes, given each one's, at `density` a metre."""
    each = np.log1p(-np.clip(chances, 0, 1 - 1e-12))
    return np.asarray(np.exp(density * SPACING * each.sum(axis=1)))
