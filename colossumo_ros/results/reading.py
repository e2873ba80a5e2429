"""Opens a results folder, whatever became of its run."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from colossumo_ros.core.errors import InputError
from colossumo_ros.results import messages
from colossumo_ros.results.recorder import FORMAT
from colossumo_ros.results.tables import (
    Kind,
    Table,
    chunks,
    counts,
    joined,
    numbers,
    objects,
    select,
    texts,
)
from colossumo_ros.results.tally import GROUP_COLUMNS
from colossumo_ros.system.hashing import sha256_of

_KINDS: dict[str, dict[str, Kind]] = {
    "vehicles": {
        **dict.fromkeys(["time", "x", "y", "yaw", "speed", "acceleration", "gap"], numbers),
        **dict.fromkeys(["relative_speed", "gap_error", "leader_age", "front_age"], numbers),
        **dict.fromkeys(["vehicle", "controller", "edge"], texts),
        "lane": counts,
    },
    "packets": {
        **dict.fromkeys(["sent", "received"], numbers),
        **dict.fromkeys(["sender", "receiver", "type", "fate"], texts),
    },
    "events": {"time": numbers, "vehicle": texts, "event": texts, "details": objects},
    "delivery": {"distance": numbers, "attempted": counts, "received": counts},
    "trips": {
        **dict.fromkeys(["vehicle", "type"], texts),
        **dict.fromkeys(["distance", "travel_time", "time_loss", "fuel", "co2"], numbers),
        **dict.fromkeys(["depart", "length", "width"], numbers),
        **dict.fromkeys(["stops", "arrived"], counts),
    },
    "equipment": {
        "vehicle": texts,
        "radio": counts,
        **dict.fromkeys(["length", "width", "height"], numbers),
    },
    "load": {"time": numbers, "radios": counts, "busy_ratio": numbers, "highest": numbers},
    "fates": {"distance": numbers, "fate": texts, "links": counts},
    "waits": {"kind": texts, "seconds": numbers, "count": counts},
    "radios": {"time": numbers, "vehicle": texts, "on": counts},
    "signals": {"time": numbers, "signal": texts, "state": texts},
    "pedestrians": {
        **dict.fromkeys(["time", "x", "y", "speed", "yaw"], numbers),
        **dict.fromkeys(["pedestrian", "edge"], texts),
    },
    "ages": {
        **dict.fromkeys(["time", "leader_age", "front_age", "leader_peak", "front_peak"], numbers),
        "vehicle": texts,
    },
    "groups": {"group": texts, "kind": texts},
    "messages": {"type": texts},
}
# The columns of numbers that a folder may lack, since it may be older than they are.
_LATER_NUMBERS = {
    "packets": ["on_air"],
    "trips": ["entry_delay"],
    "groups": GROUP_COLUMNS[2:],
    "messages": messages.COLUMNS[1:],
}


def read_json(file: Path) -> dict[str, Any]:
    try:
        value = msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=dict[str, Any])
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except (ValueError, msgspec.DecodeError) as error:
        raise InputError(f"{file} has been changed since it was written: {error}") from None
    return value


def read_description(file: Path, keys: Iterable[str]) -> dict[str, Any]:
    """Reads a run.json or a sweep.json, and checks its format and that it has these keys."""
    description = read_json(file)
    if description.get("format", FORMAT) != FORMAT:
        raise InputError(
            f"{file} is of format {description['format']}, and this version reads {FORMAT}"
        )
    if missing := {"format", *keys} - description.keys():
        raise InputError(f"{file} was not written by colossumo: it has no '{min(missing)}'")
    return description


class RunResults:
    """One run. A table maps each column's name to a numpy array, and is read when first used."""

    def __init__(self, folder: Path) -> None:
        if (folder / "sweep.json").is_file():
            raise InputError(f"{folder} is a sweep; its runs are in {folder / 'runs'}")
        if not (folder / "run.json").is_file():
            raise InputError(f"{folder} is not a results folder: it has no run.json")
        self.folder = folder
        self.run = read_description(folder / "run.json", ["name", "scenario", "versions"])
        self.summary = read_json(folder / "summary.json")
        self.status: str = self.summary.get("status", "running")
        if self.status == "running":
            # These are the zeros that the run began with, and would pass for "no collisions".
            self.summary = dict.fromkeys(self.summary) | {"status": self.status}

    def __repr__(self) -> str:
        return f"<run in {self.folder}: {self.status}>"

    @cached_property
    def vehicles(self) -> Table:
        return joined(self._chunks("vehicles"))

    @cached_property
    def packets(self) -> Table:
        return joined(self._chunks("packets"))

    @cached_property
    def events(self) -> Table:
        return joined(self._chunks("events"))

    @cached_property
    def delivery(self) -> Table:
        return self._optional("delivery")

    @cached_property
    def trips(self) -> Table:
        return self._optional("trips")

    @cached_property
    def equipment(self) -> Table:
        return self._optional("equipment")

    @cached_property
    def load(self) -> Table:
        return self._optional("load")

    @cached_property
    def fates(self) -> Table:
        return self._optional("fates")

    @cached_property
    def waits(self) -> Table:
        return self._optional("waits")

    @cached_property
    def radios(self) -> Table:
        return self._optional("radios")

    @cached_property
    def signals(self) -> Table:
        return self._optional("signals")

    @cached_property
    def pedestrians(self) -> Table:
        return self._optional("pedestrians")

    @cached_property
    def ages(self) -> Table:
        if (self.folder / "ages.csv").exists():
            return self._optional("ages")
        # An older folder has only the samples.
        rows = joined(stream(self, "vehicles", ["time", "vehicle", "leader_age", "front_age"]))
        rows = select(rows, np.isfinite(np.fmax(rows["leader_age"], rows["front_age"])))
        return rows | {"leader_peak": rows["leader_age"], "front_peak": rows["front_age"]}

    @cached_property
    def groups(self) -> Table:
        return self._optional("groups")

    @cached_property
    def messages(self) -> Table:
        return self._optional("messages")

    @property
    def measured_from(self) -> float:
        """The time on the run's clock at which its warm-up ended, or else at which it began."""
        warm_up = self.run["scenario"].get("warm_up", 0)
        if warm_up > (self.summary.get("simulated_time") or 0):  # the figures are then of that
            warm_up = 0
        return float(round(self.run.get("begin", 0) + warm_up, 3))

    def read_all(self) -> None:
        """Reads every table now, for a caller that is about to remove the folder."""
        for table in _KINDS:
            getattr(self, table)

    def _optional(self, table: str) -> Table:
        """Reads a table that a folder may lack, in which case it is empty."""
        if not (self.folder / f"{table}.csv").exists():
            kinds = _KINDS[table] | dict.fromkeys(_LATER_NUMBERS.get(table, ()), numbers)
            return {name: kind([]) for name, kind in kinds.items()}
        return joined(self._chunks(table))

    def _chunks(self, table: str) -> Iterator[Table]:
        kinds = _KINDS[table]
        if table == "packets" and self.run["scenario"].get("packet_log") == "content":
            kinds = kinds | {"size": counts, "content": objects}
        later = _LATER_NUMBERS.get(table, ())
        for chunk in chunks(self.folder / f"{table}.csv", kinds, texts, _cut_short(self)):
            yield chunk | {name: numbers(chunk[name]) for name in later if name in chunk}


def _cut_short(results: RunResults) -> bool:
    """Says whether the run died before it could close its files."""
    return not results.summary.get("trajectory_sha256")


def stream(results: RunResults, table: str, columns: Iterable[str]) -> Iterator[Table]:
    """Yields, in chunks, some columns of a table that may be too large to hold."""
    kinds = {name: _KINDS[table][name] for name in columns}
    return chunks(results.folder / f"{table}.csv", kinds, None, _cut_short(results))


def caveats(results: RunResults) -> list[str]:
    """Returns sentences that say why the folder does not hold a whole run, if it does not."""
    summary = results.summary
    if results.status == "running":
        return ["This run has not finished: it was killed, or is still going."]
    found = []
    if results.status != "completed":
        ending = "failed" if results.status == "failed" else f"was {results.status}"
        time = summary.get("simulated_time")
        found.append(f"This run {ending}{'' if time is None else f' after {time:g} s'}.")
    file = results.folder / "vehicles.csv"
    written = summary.get("trajectory_sha256")
    if written and file.is_file() and sha256_of(file) != written:
        found.append("vehicles.csv has been changed since the run wrote it.")
    return found
