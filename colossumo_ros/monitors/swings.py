"""Fits a sine to the speeds of a platoon's cars, at the frequency of their leader's swing."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

FEWEST_PERIODS = 2
_FEWEST_FOUND_PERIODS = 3  # Any bump looks like a period or two of some sine.
_FEWEST_SAMPLES = 4  # in each period
_LEAST_SWING = 0.01  # m/s
# The share of the variance of the leader's speed that the sine must explain.
_EXPLAINED, _EXPLAINED_IF_FOUND = 0.5, 0.75
_MOST_ERROR = 0.05
# Padding the spectrum so many times finds the number of periods to within a thirtieth of one.
_PADDING = 16


class Swings(NamedTuple):
    """Each car's swing over the leader's, with its standard error, from the leader back."""

    frequency: float
    ratios: list[float]
    errors: list[float]

    @property
    def steady(self) -> bool:
        pairs = zip(self.ratios, self.errors, strict=True)
        return all(error <= _MOST_ERROR * max(ratio, 1) for ratio, error in pairs)

    def gain(self, place: int) -> float | None:
        """Returns a car's swing over that in front of it, unless that one is lost in the noise."""
        front = self.ratios[place - 1]
        return self.ratios[place] / front if self.errors[place - 1] < _MOST_ERROR * front else None


def swings_of(speeds: Floats, interval: float, frequency: float | None) -> Swings | None:
    """Fits the swings of `speeds`, which has a row for each survey and a column for each car.

    If the given frequency does not fit, as when a leader has left its profile, it looks for one.
    """
    if frequency and (swings := _fit(speeds, interval, frequency, FEWEST_PERIODS, _EXPLAINED)):
        return swings
    if len(speeds) < _FEWEST_SAMPLES * _FEWEST_FOUND_PERIODS:
        return None
    found = _strongest_frequency(speeds[:, 0], interval)
    return _fit(speeds, interval, found, _FEWEST_FOUND_PERIODS, _EXPLAINED_IF_FOUND)


def whole_periods(surveys: int, interval: float, frequency: float) -> int:
    return math.floor(surveys * interval * frequency + 1e-6)


def _fit(
    speeds: Floats, interval: float, frequency: float, fewest: int, explained: float
) -> Swings | None:
    periods = whole_periods(len(speeds), interval, frequency)
    if periods < fewest or frequency * interval * _FEWEST_SAMPLES > 1:
        return None
    speeds = speeds[-round(periods / frequency / interval) :]
    cycles = np.arange(len(speeds)) * interval * frequency
    turn = np.exp(2j * np.pi * cycles)
    # The line takes up a drift, as of a car that is still closing its gap.
    terms = np.column_stack([turn.real, turn.imag, np.ones(len(cycles)), cycles])
    weights = np.linalg.lstsq(terms, speeds, rcond=None)[0]
    swings, rest = weights[0] + 1j * weights[1], speeds - terms @ weights
    leader = abs(swings[0])
    if leader < _LEAST_SWING or leader**2 / 2 < explained * speeds[:, 0].var():
        return None
    # What each period alone would give shows how far the fit can be trusted.
    parts = np.array_split(rest * turn[:, None], periods)
    each = np.abs([swings + 2 * part.mean(axis=0) for part in parts])
    errors = (each / each[:, :1]).std(axis=0, ddof=1) / math.sqrt(periods)
    return Swings(frequency, (np.abs(swings) / leader).tolist(), errors.tolist())


def _strongest_frequency(speeds: Floats, interval: float) -> float:
    size = _PADDING * len(speeds)
    spectrum = np.abs(np.fft.rfft((speeds - speeds.mean()) * np.hanning(len(speeds)), size))
    return float(spectrum.argmax() / (size * interval))
