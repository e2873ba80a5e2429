"""The link budget: how a signal weakens with distance, and what a receiver needs of it."""

import math

import numpy as np

from colossumo_ros.core.radio_settings import LogDistance, V2XSettings
from colossumo_ros.radio.layout import Floats
from colossumo_ros.radio.models.propagation import SHADOWING
from colossumo_ros.radio.technologies import cv2x, ieee80211p

Line = tuple[float, float]  # dB at 1 m, and dB for each tenfold distance

_LOG_F = math.log10(5.9)  # GHz
_3GPP = {"highway": (32.4 + 20 * _LOG_F, 20.0), "urban": (38.77 + 18.2 * _LOG_F, 16.7)}
BEHIND_BUILDINGS: Line = (36.85 + 18.9 * _LOG_F, 30.0)
_FARTHEST = 3000.0  # m
_DRAWS = 1 << 16


class Budget:
    """The powers and the path loss law of a packet-level run.

    Powers are in dBm. The loss in the open is the greatest that any of `lines` gives.
    """

    def __init__(self, settings: V2XSettings) -> None:
        self._settings = settings
        self._technology = technology = cv2x if settings.model == "cv2x" else ieee80211p
        self.power = settings.tx_power
        self.threshold: float = technology.THRESHOLD
        self.noise = cv2x.noise(settings.subchannels) if technology is cv2x else ieee80211p.NOISE
        self.shadowing = SHADOWING if settings.shadowing is None else settings.shadowing
        law = settings.propagation
        self.is_3gpp = law in _3GPP
        self.nearest = 3.0 if law == "winner" else 1.0  # m; the loss is no less than there
        if isinstance(law, LogDistance):
            self.lines = [(law.reference_loss, 10 * law.exponent)]
        elif law == "winner":
            self.lines = _winner(technology.HEIGHT, technology.FREQUENCY)
        else:
            self.lines = [_3GPP[law]]
        # The weakest mean power that shadowing can still lift to the threshold.
        weakest = self.threshold - 4 * self.shadowing
        # Beyond these, a signal is neither received nor counted as interference.
        self.horizon = min(self.distance_at(min(self.noise - 6, weakest)), _FARTHEST)
        self.most_loss = self.power - min(self.noise - 15, weakest)

    def distance_at(self, power: float) -> float:
        """Returns the distance at which the mean signal in the open has fallen to `power`."""
        return min(10 ** ((self.power - power - near) / slope) for near, slope in self.lines)

    def needed_sinr(self) -> Floats:
        """Returns, for each of many equally likely draws, the least SINR that decodes.

        The values are ratios, not dB.
        """
        settings, sinr = self._settings, np.arange(-20, 50, 0.01)
        if self._technology is cv2x:
            errors = cv2x.block_errors(sinr, settings.subchannels)
        else:
            errors = ieee80211p.frame_errors(sinr, settings.data_rate)
        places = np.searchsorted(-errors, -(np.arange(_DRAWS) + 0.5) / _DRAWS)
        return np.append(10 ** (sinr / 10), np.inf)[places]


def _winner(height: float, frequency: float) -> list[Line]:
    """Returns the lines of WINNER+ B1: before its breakpoint, beyond it, and in free space."""
    log_f = math.log10(frequency)
    return [
        (27 + 20 * log_f, 22.7),
        (7.56 - 34.6 * math.log10(height) + 2.7 * log_f, 40.0),
        (46.4 + 20 * math.log10(frequency / 5), 20.0),
    ]
