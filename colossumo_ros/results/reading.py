"""Opens a results folder, whatever became of its run."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from colossumo_ros.core.errors import InputError
from colossumo_ros.results import migration
from colossumo_ros.results.layout import COLUMNS, FORMAT
from colossumo_ros.results.tables import (
    Kind,
    Table,
    chunks,
    counts,
    joined,
    numbers,
    objects,
    texts,
)
from colossumo_ros.system.hashing import sha256_of

_IDS = "vehicle pedestrian sender receiver signal group edge attack application"
_WORDS = "kind type controller state fate event source via"
_COUNTS = "lane stops arrived radio radios on attempted links count size"
_COUNTS += " flagged false_alarms present known seen"
# Any other column holds numbers.
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(_IDS.split() + _WORDS.split(), texts),
    **dict.fromkeys(_COUNTS.split(), counts),
    **dict.fromkeys(["details", "content"], objects),
}
_OF_FIGURES = ("groups", "messages")  # A figure may be null, so none is read as an integer.
_ALWAYS_THERE = ("vehicles", "packets", "events")
_DESCRIPTION = ("name", "scenario", "versions", "begin", "step", "platoons", "roadside", "inputs")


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


def _table(name: str) -> "cached_property[Table]":
    return cached_property(lambda results: joined(stream(results, name)))


class RunResults:
    """One run. A table maps each column's name to a numpy array, and is read when first used."""

    vehicles, pedestrians, trips = _table("vehicles"), _table("pedestrians"), _table("trips")
    events, signals, equipment = _table("events"), _table("signals"), _table("equipment")
    packets, delivery = _table("packets"), _table("delivery")
    load, fates, waits = _table("load"), _table("fates"), _table("waits")
    lies, flags, detection = _table("lies"), _table("flags"), _table("detection")
    awareness = _table("awareness")
    groups, messages = _table("groups"), _table("messages")

    def __init__(self, folder: Path) -> None:
        if (folder / "sweep.json").is_file():
            raise InputError(f"{folder} is a sweep; its runs are in {folder / 'runs'}")
        if not (folder / "run.json").is_file():
            raise InputError(f"{folder} is not a results folder: it has no run.json")
        self.folder = folder
        self.run = migration.current_run(read_description(folder / "run.json", _DESCRIPTION))
        self.summary = migration.current_summary(read_json(folder / "summary.json"))
        self.status: str = self.summary["status"] or "running"
        if self.status == "running":
            # These are the zeros that the run began with, and would pass for "no collisions".
            self.summary = dict.fromkeys(self.summary) | {"status": self.status}

    def __repr__(self) -> str:
        return f"<run in {self.folder}: {self.status}>"

    @cached_property
    def ages(self) -> Table:
        if (self.folder / "ages.csv").exists():
            return joined(stream(self, "ages"))
        return migration.ages_from(joined(stream(self, "vehicles", COLUMNS["ages"][:4])))

    @cached_property
    def radios(self) -> Table:
        if (self.folder / "radios.csv").exists():
            return joined(stream(self, "radios"))
        return migration.radios_from(self.run, self.equipment, self.trips)

    @cached_property
    def road(self) -> dict[str, Any]:
        return migration.current_road(read_json(self.folder / "road.json"))

    @property
    def measured_from(self) -> float:
        """Returns the time at which the run's warm-up ended, or else at which the run began."""
        warm_up = self.run["scenario"]["warm_up"]
        if warm_up > (self.summary["simulated_time"] or 0):
            warm_up = 0  # A run that ended within its warm-up has the figures of that.
        return float(round(self.run["begin"] + warm_up, 3))

    def read_all(self) -> None:
        """Reads every table now, for a caller that is about to remove the folder."""
        for table in COLUMNS:
            getattr(self, table)


def stream(results: RunResults, table: str, columns: Sequence[str] = ()) -> Iterator[Table]:
    """Yields a table, or some of its columns, in chunks, since it may be too large to hold."""
    names, file = columns or COLUMNS[table], results.folder / f"{table}.csv"
    if table == "packets" and not columns and results.run["scenario"]["packet_log"] == "content":
        names = [*names, "size", "content"]
    kinds = {name: _kind(table, name) for name in names}
    if table not in _ALWAYS_THERE and not file.exists():
        yield {name: kind([]) for name, kind in kinds.items()}
        return
    # A column that we do not know is a new figure, or else one that a user has added.
    others = None if columns else numbers if table in _OF_FIGURES else texts
    died = not results.summary["trajectory_sha256"]  # before it could close its files
    yield from chunks(file, kinds, others, died, migration.LATER_COLUMNS.get(table, {}))


def _kind(table: str, column: str) -> Kind:
    if table in ("delivery", "detection") and column == "received":  # In packets.csv it is a time.
        return counts
    kind = _KINDS.get(column, numbers)
    return numbers if kind is counts and table in _OF_FIGURES else kind


def caveats(results: RunResults) -> list[str]:
    """Returns sentences that say why the folder does not hold a whole run, if it does not."""
    summary = results.summary
    if results.status == "running":
        return ["This run has not finished: it was killed, or is still going."]
    found = []
    if results.status != "completed":
        ending = "failed" if results.status == "failed" else f"was {results.status}"
        time = summary["simulated_time"]
        found.append(f"This run {ending}{'' if time is None else f' after {time:g} s'}.")
    file = results.folder / "vehicles.csv"
    written = summary["trajectory_sha256"]
    if written and file.is_file() and sha256_of(file) != written:
        found.append("vehicles.csv has been changed since the run wrote it.")
    return found
