"""Estimates with 95% confidence intervals: of a mean, of a share, and of their paired changes."""

import math
from functools import lru_cache

import numpy as np
from msgspec import Struct
from scipy.special import stdtrit

from colossumo_ros.results.tables import Column

Bounds = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)
_Z = 1.959963984540054  # the normal distribution's 97.5th percentile
_FEWEST_ALIKE = 6  # differences of one sign, for a sign test to pass at 5%
_ROUNDING = 1e-12  # the relative difference below which two figures are one


class Estimate(Struct, frozen=True):
    """A mean with its 95% interval.

    `runs` counts the valid runs, or pairs of runs, that have this quantity. One gives a mean no
    interval.
    """

    runs: int
    mean: float
    low: float | None = None
    high: float | None = None

    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and not self.low <= 0 <= self.high


def mean_of(values: Column, bounds: Bounds = UNBOUNDED) -> Estimate:
    """Estimates a mean, with the part of Student's t interval that lies within the bounds."""
    # Scaled by a power of two, which is exact, so that a sum of huge values cannot overflow.
    scale = 2.0 ** max(math.frexp(np.abs(values).max())[1] - 1, 0)
    count, scaled = len(values), values / scale
    mean = float(scaled.mean())
    if count < 2:
        return Estimate(count, mean * scale)
    if values.min() == values.max():  # without the rounding that a sum brings
        return Estimate(count, *[float(values[0])] * 3)
    half = float(stdtrit(count - 1, 0.975) * scaled.std(ddof=1) / math.sqrt(count))
    # A run may pass a bound by a little, as a gap does at a collision.
    least, most = min(bounds[0], float(values.min())), max(bounds[1], float(values.max()))
    low, high = max((mean - half) * scale, least), min((mean + half) * scale, most)
    return Estimate(count, mean * scale, low, high)


def mean_difference(values: Column, baseline: Column, random: bool = True) -> Estimate:
    """Estimates the mean of paired differences, with the paired t interval.

    If the runs are `random`, a few differences that are all the same get no interval. Counts often
    agree by chance, and an interval of no width would then claim certainty.
    """
    halves = values / 2 - baseline / 2  # the difference of two huge values could overflow
    # Sums that are taken in another order differ in their last digit, which is no effect.
    halves[np.abs(halves) <= _ROUNDING * np.abs(baseline)] = 0
    half = mean_of(halves)
    by_chance = random and half.low == half.high != 0 and half.runs < _FEWEST_ALIKE
    if half.low is None or half.high is None or by_chance:
        return Estimate(half.runs, 2 * half.mean)
    return Estimate(half.runs, 2 * half.mean, 2 * half.low, 2 * half.high)


def probability_of(hits: int, count: int) -> Estimate:
    """Estimates a share, with Wilson's interval, which holds even if no run collided or all did."""
    centre = (hits + _Z**2 / 2) / (count + _Z**2)
    half = _Z * math.sqrt(hits * (count - hits) / count + _Z**2 / 4) / (count + _Z**2)
    low, high = centre - half if hits else 0.0, centre + half if hits < count else 1.0
    return Estimate(count, hits / count, low, high)


def probability_difference(gained: int, lost: int, pairs: int) -> Estimate:
    """Estimates the change of a share, with Tango's score interval, the paired kin of Wilson's.

    `gained` pairs had a hit where their baseline had none, and `lost` pairs the reverse.
    """
    low, high = -_highest_change(lost, gained, pairs), _highest_change(gained, lost, pairs)
    return Estimate(pairs, (gained - lost) / pairs, low, high)


@lru_cache(maxsize=4096)
def _highest_change(gained: int, lost: int, pairs: int) -> float:
    """Finds, by bisection, the largest change of the share that the score test accepts."""
    accepted, refused = (gained - lost) / pairs, 1.0
    for _ in range(50):
        change = (accepted + refused) / 2
        # Given that change, the likeliest chance of a lost pair is the root of a quadratic.
        linear = (2 * pairs - gained + lost) * change - gained - lost
        discriminant = linear**2 + 8 * pairs * lost * change * (1 - change)
        chance = (math.sqrt(max(discriminant, 0)) - linear) / (4 * pairs)
        variance = pairs * (2 * chance + change * (1 - change))
        if (gained - lost - pairs * change) ** 2 <= _Z**2 * variance:
            accepted = change
        else:
            refused = change
    return accepted
