"""Holds the cellular link against 5G round trips that a car measured. With -s it prints the table.

The data are CICV5G, by Zhang, Xiong, Zhang, Feng, Huang, Wang and Tian (CC BY 4.0,
doi:10.5281/zenodo.17475688). Each first run is for fitting, and all the others are for testing.
"""

import math

import numpy as np
import pytest

from colossumo_ros.core.cellular_settings import DELAY_KEYS, CellularSettings
from colossumo_ros.radio.cellular.legs import legs_of
from support import third_party, thorough


def recorded(file):
    """When each packet was sent, and its round trip, in ms."""
    return np.loadtxt(file, skiprows=1, usecols=(0, 2), unpack=True)


def round_trips(road):
    """Those to fit on, and those to test on. A run that is there twice counts once."""
    files = sorted(third_party("CICV5G").rglob(f"{road}_*.txt"), reverse=True)
    files = {file.read_bytes(): file for file in files}.values()
    parts = [[f for f in files if f.stem.endswith("01") == first] for first in (True, False)]
    return [np.concatenate([recorded(file)[1] for file in part]) for part in parts]


def fitted(trips):
    """Matches moments, taking a round trip of over 2.5 times the median to have met a stall."""
    limit = 2.5 * np.median(trips)
    usual, late = trips[trips <= limit], trips[trips > limit]
    # A packet that meets a stall waits for a uniform share of it, and only the long waits show.
    hidden = limit - usual.mean()
    duration = 2 * (late.mean() - usual.mean()) - hidden
    return CellularSettings(
        delay=round(usual.mean() / 2000, 4),
        jitter=round(usual.std() / math.sqrt(2) / 1000, 4),
        stall_rate=round(len(late) / len(trips) / (duration - hidden) * 1000, 3),
        stall_duration=round(duration / 1000, 2),
    )


def echoes(settings, moments):
    legs = legs_of(settings, 1)
    return np.array([legs.end("car", "down", legs.end("car", "up", at)) - at for at in moments])


def test_the_defaults_are_the_fit_to_the_first_urban_runs():
    assert fitted(round_trips("urban")[0]) == CellularSettings()


def missed(road):
    reason = "the runs differ from each other by more than 25%"
    return pytest.param(
        road, marks=[pytest.mark.thorough, pytest.mark.xfail(reason=reason, strict=True)]
    )


@pytest.mark.parametrize(
    "road",
    [
        "urban",
        *map(thorough, ["urban_n8", "urban_n78", "arterial_n8"]),
        *map(missed, ["arterial", "arterial_n78", "south"]),
    ],
)
def test_a_fit_predicts_the_other_runs(road):
    first, others = round_trips(road)
    settings = fitted(first)
    # These moments lie far apart, so that each is a fresh draw of the stalls too.
    model = np.percentile(echoes(settings, range(0, 40_000 * 1009, 1009)), [50, 99])
    measured = np.percentile(others, [50, 99])
    print(road, *(getattr(settings, key) for key in DELAY_KEYS))
    print("first runs", np.percentile(first, [50, 99]), "model", model, "others", measured)
    assert model == pytest.approx(measured, rel=0.25)


@pytest.mark.parametrize(
    "pattern", ["arterial_n78_v50_run01.txt", "south_*01.txt", thorough("*.txt")]
)
def test_its_files_play_as_they_are(pattern):
    files = sorted(third_party("CICV5G").rglob(pattern))
    assert files
    for file in files:
        trips = recorded(file)[1]
        settings = CellularSettings(trace=str(file))
        played = echoes(settings, np.random.default_rng(1).integers(10**9, size=3000).tolist())
        for figure in (np.median, np.mean):
            assert figure(played) == pytest.approx(figure(trips), rel=0.2), file
        assert np.percentile(trips, 98) <= played.max() <= trips.max(), file
