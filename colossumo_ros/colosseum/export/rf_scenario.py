"""Fits path gains into the emulator's range, and writes them in the form that it takes."""

import math
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import savemat

from colossumo_ros.colosseum.export.gains import Drive
from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.radio.layout import Floats
from colossumo_ros.results.reading import RunResults
from colossumo_ros.results.recorder import write_json
from colossumo_ros.scenario.validation import validated

WEAKEST = -43.0  # dB; the emulator's gains run from here to 0
MOST_NODES = 52  # that Colosseum's own tools have been tried with
_MOST_CELLS = 2_000_000
_LIGHT = 299_792_458.0  # m/s
_DELAYS = 1e-9, 5.11e-6  # s that a tap can have


def export(
    results: RunResults, out: Path, vehicles: Sequence[str], interval: float, offset: float | None
) -> dict[str, Any]:
    """Writes rf_scenario.mat and rf_scenario.json into `out`, and returns what the second holds."""
    if results.status == "running":
        raise InputError(f"the run in {results.folder} has not finished")
    radios = _radios(results, vehicles)
    end = max(math.ceil(results.summary["simulated_time"] - 1e-6), 1) * 1000
    times = [*range(0, end, round(interval * 1000)), end]
    if len(radios) ** 2 * len(times) > _MOST_CELLS:
        raise InputError(
            f"{len(radios)} nodes at {len(times)} times are over {_MOST_CELLS:,} cells; "
            "give a longer --interval, or fewer --vehicles"
        )
    settings = validated(results.run["scenario"]["v2x"], V2XSettings, "v2x")
    gains, distances = Drive(results, settings).links(radios, times)
    if np.isnan(gains).all():
        raise InputError("no two of these radios were on the road at the same time")
    offset = best_offset(gains) if offset is None else offset
    gains += offset
    description = {
        "nodes": radios,
        "offset": offset,
        "interval": interval,
        "duration": end // 1000,
        "links": int(np.isfinite(gains).sum()),
        "too_strong": int((gains > 0).sum()),
        "too_weak": int((gains < WEAKEST).sum()),
        "clipped": _clipped(radios, gains),
    }
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as scratch:  # so that no half of a file is left
        content = {"chMatrix": _cells(gains, distances), "time": np.array(times, float)}
        savemat(Path(scratch, "rf_scenario.mat"), content, do_compression=True)
        Path(scratch, "rf_scenario.mat").replace(out / "rf_scenario.mat")
    write_json(out / "rf_scenario.json", description)
    return description


def best_offset(gains: Floats) -> float:
    """Returns the whole dB that put the strongest link at 0 or just below, so none is clipped."""
    return float(math.floor(-np.nanmax(gains)))


def _radios(results: RunResults, chosen: Sequence[str]) -> list[str]:
    if not (results.folder / "equipment.csv").exists():
        raise InputError(
            f"{results.folder} has no equipment.csv, which says who had a radio; "
            f"`colossumo run {results.folder / 'run.json'}` repeats the run with one"
        )
    table = results.equipment
    known = list(dict.fromkeys(table["vehicle"][table["radio"] > 0]))
    for name in chosen:
        if name not in known:
            raise InputError(f"no vehicle '{name}' had a radio; {suggestion(name, known)}")
    radios = list(dict.fromkeys(chosen)) or known
    if len(radios) < 2:
        raise InputError("an RF scenario needs two radios or more")
    if len(radios) > MOST_NODES and not chosen:
        raise InputError(
            f"the run had {len(radios)} radios, and Colosseum's scenarios have been tried with "
            f"{MOST_NODES} nodes; choose some with --vehicles"
        )
    return radios


def _clipped(radios: list[str], gains: Floats) -> list[dict[str, Any]]:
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
