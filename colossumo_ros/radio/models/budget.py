"""The link budget: how a signal weakens with distance, and what a receiver needs of it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from colossumo_ros.core.radio_settings import LogDistance, V2XSettings
from colossumo_ros.radio.layout import Floats


class Line(NamedTuple):
    """A path loss that is straight against the logarithm of the distance."""

    at_one_metre: float  # dB
    slope: float  # dB for each tenfold distance
    start: float = 0.0  # m, from which it holds


_LOG_F = math.log10(5.9)  # GHz
_3GPP = {"highway": Line(32.4 + 20 * _LOG_F, 20.0), "urban": Line(38.77 + 18.2 * _LOG_F, 16.7)}
BEHIND_BUILDINGS = Line(36.85 + 18.9 * _LOG_F, 30.0)
ANALYTICAL_LAWS = "two_slope", "winner"  # the others need the packet level
_DRAWS = 1 << 16
_SHADOWING = 3.0  # dB


def winner_b1(height: float, frequency: float) -> list[Line]:
    """Returns WINNER+ B1 with line of sight: before its breakpoint, beyond it, and free space.

    `height` is the antennas' in metres above their surroundings, and `frequency` is in GHz.
    """
    log_f, breakpoint_at = math.log10(frequency), 4 * height**2 * frequency / 0.3
    return [
        Line(27 + 20 * log_f, 22.7),
        Line(7.56 - 34.6 * math.log10(height) + 2.7 * log_f, 40.0, breakpoint_at),
        Line(46.4 + 20 * math.log10(frequency / 5), 20.0),
    ]


# The default law of every technology. With the lower of the two published antennas, both reach
# about as far as radios do on a test track, and no link is tried beyond a kilometre or so.
_TWO_SLOPE = winner_b1(height=1.0, frequency=5.89)


class Budget:
    """The powers, in dBm, and the path loss law of a run.

    `errors` gives the share of frames that are lost at each SINR in dB. `winner` is that law with
    the technology's own antennas. The loss in the open is the greatest that any of `lines` gives.
    """

    farthest = 3000.0  # m, beyond which no signal is followed

    def __init__(
        self,
        settings: V2XSettings,
        threshold: float,
        noise: float,
        errors: Callable[[Floats], Floats],
        winner: list[Line],
    ) -> None:
        self.power = settings.tx_power
        self.threshold, self.noise, self.errors = threshold, noise, errors
        self.shadowing = _SHADOWING if settings.shadowing is None else settings.shadowing
        law = settings.propagation
        self.is_3gpp = law in _3GPP
        self.nearest = 3.0 if law in ANALYTICAL_LAWS else 1.0  # m; the loss is no less than there
        if isinstance(law, LogDistance):
            self.lines = [Line(law.reference_loss, 10 * law.exponent)]
        else:
            self.lines = {"two_slope": _TWO_SLOPE, "winner": winner}.get(law) or [_3GPP[law]]
        # The weakest mean power that shadowing can still lift to the threshold.
        weakest = self.threshold - 4 * self.shadowing
        # Beyond these, a signal is neither received nor counted as interference.
        self._faintest = min(self.noise - 6, weakest)
        self.horizon = self.horizon_at(self.power)
        self.most_loss = self.power - min(self.noise - 15, weakest)

    def path_loss(self, distance: Floats) -> Floats:
        """Returns the mean loss in the open, in dB."""
        distance = np.maximum(np.abs(distance), self.nearest)
        log_d = np.log10(distance)
        losses = [np.where(distance < start, 0, a + b * log_d) for a, b, start in self.lines]
        return np.asarray(np.max(losses, axis=0))

    def distance_at(self, power: float) -> float:
        """Returns the distance at which the mean signal in the open has fallen to `power`."""
        return min(10 ** ((self.power - power - near) / slope) for near, slope, _ in self.lines)

    def horizon_at(self, tx_power: float) -> float:
        """Returns the `horizon` of a packet that is sent with this power."""
        return min(self.distance_at(self._faintest + (self.power - tx_power)), self.farthest)

    def equivalent(self, distance: Floats, gain: float | Floats) -> Floats:
        """Returns where the usual signal is as strong as one `gain` dB louder is at `distance`."""
        if not np.any(gain):
            return distance
        loss = self.path_loss(distance) - gain
        found = np.min([10 ** ((loss - near) / slope) for near, slope, _ in self.lines], axis=0)
        return np.where(gain == 0, distance, found)

    def needed_sinr(self) -> Floats:
        """Returns, for each of many equally likely draws, the least SINR that decodes.

        The values are ratios, not dB.
        """
        sinr = np.arange(-20, 50, 0.01)
        places = np.searchsorted(-self.errors(sinr), -(np.arange(_DRAWS) + 0.5) / _DRAWS)
        return np.append(10 ** (sinr / 10), np.inf)[places]
