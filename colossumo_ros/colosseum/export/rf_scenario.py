"""Fits path gains into the emulator's range, and writes them in the form that it takes."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import savemat

from colossumo_ros.colosseum.export.gains import Drive
from colossumo_ros.colosseum.export.numbering import Numbering
from colossumo_ros.colosseum.job.layout import SET_UP_SECONDS, WIND_DOWN_SECONDS
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.radio.layout import Floats
from colossumo_ros.results.reading import RunResults
from colossumo_ros.results.recorder import write_json
from colossumo_ros.system.whole_files import drafting

WEAKEST = -43.0  # dB; the emulator's gains run from here to 0
BASE_LOSS = 50.0  # dB, roughly, that the emulator's hardware takes from every link
FREQUENCY = 5.9e9  # Hz, which the path loss laws are for
_MOST_CELLS = 2_000_000
_LIGHT = 299_792_458.0  # m/s
_DELAYS = 1e-9, 5.11e-6  # s that a tap can have


def export(
    results: RunResults,
    settings: V2XSettings,
    numbering: Numbering,
    out: Path,
    interval: float,
    offset: float | None,
) -> dict[str, Any]:
    """Writes rf_scenario.mat and rf_scenario.json into `out`, and returns what the second holds."""
    if numbering.rows < 2:
        raise InputError("an RF scenario needs two radios or more")
    end = max(math.ceil(results.summary["simulated_time"] - 1e-6), 1) * 1000
    times = [*range(0, end, round(interval * 1000)), end]
    if numbering.rows**2 * len(times) > _MOST_CELLS:
        raise InputError(
            f"{numbering.rows} nodes at {len(times)} times are over {_MOST_CELLS:,} cells; "
            "give a longer --interval, or fewer nodes"
        )
    gains, distances = Drive(results, settings).links(numbering, times)
    if np.isnan(gains).all():
        raise InputError("no two of these radios were on the road at the same time")
    offset = best_offset(gains) if offset is None else offset
    gains += offset
    vehicles = numbering.vehicles()
    firsts = [names[0] if names else None for names in vehicles]
    description = {
        "nodes": firsts,
        "vehicles": vehicles,
        "offset": offset,
        "tx_power": settings.tx_power - offset + BASE_LOSS,
        "frequency": FREQUENCY,
        "interval": interval,
        "lead_in": SET_UP_SECONDS,
        "duration": end // 1000,
        "links": int(np.isfinite(gains).sum()),
        "too_strong": int((gains > 0).sum()),
        "too_weak": int((gains < WEAKEST).sum()),
        "clipped": _clipped(firsts, gains),
    }
    content = _as_played(times, gains, distances)
    out.mkdir(parents=True, exist_ok=True)
    # Both are written before either is replaced, since one says how to read the other.
    with drafting(out / "rf_scenario.json") as json, drafting(out / "rf_scenario.mat") as matrix:
        savemat(matrix, content, do_compression=True)
        write_json(json, description)
    return description


def best_offset(gains: Floats) -> float:
    """Returns the whole dB that put the strongest link at 0 or just below, so none is clipped."""
    return float(math.floor(-np.nanmax(gains)))


def _as_played(times: list[int], gains: Floats, distances: Floats) -> dict[str, Any]:
    """Puts the drive where a kit's run will be in the scenario's time.

    Before it every link is open, so that the radios can find each other. After it the last gains
    are held, since Colosseum clears the channels when a scenario ends.
    """
    open_links = np.where(np.eye(len(gains), dtype=bool), np.nan, 0.0)
    gains, distances = (np.dstack([open_links, each, each[..., -1]]) for each in (gains, distances))
    later = np.array([*times, times[-1] + WIND_DOWN_SECONDS * 1000]) + SET_UP_SECONDS * 1000
    return {"chMatrix": _cells(gains, distances), "time": np.append(0.0, later)}


def _clipped(radios: list[str | None], gains: Floats) -> list[dict[str, Any]]:
    """Counts, for each sender and receiver, the times at which the gain was out of range."""
    strong, weak = (gains > 0).sum(axis=2), (gains < WEAKEST).sum(axis=2)
    return [
        {
            "sender": radios[sender],
            "receiver": radios[receiver],
            "too_strong": int(strong[sender, receiver]),
            "too_weak": int(weak[sender, receiver]),
        }
        for sender, receiver in np.argwhere(strong + weak)
    ]


def _cells(gains: Floats, distances: Floats) -> Any:
    """Builds the channel matrix, with one tap for each link.

    A link that is too weak is cut, since raising it would connect far cars.
    """
    amplitudes = np.where(gains >= WEAKEST, 10 ** (np.minimum(gains, 0) / 20), 0)
    delays = np.clip(np.nan_to_num(distances) / _LIGHT, *_DELAYS)
    cells = np.empty(gains.size, object)
    cells[:] = [
        {"delay": np.array([delay, 0, 0, 0]), "iq": np.array([amplitude, 0, 0, 0], complex)}
        for delay, amplitude in zip(delays.flat, amplitudes.flat, strict=True)
    ]
    return cells.reshape(gains.shape)
