"""Writes the results folder as the run goes, so that a run that dies leaves what it had."""

import contextlib
import errno
import hashlib
import io
import itertools
import math
import time as wall
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.core.packets import Link, Packet
from colossumo_ros.core.state import Age, Samples, State, Trip
from colossumo_ros.encoding.payloads import shown_as_json
from colossumo_ros.results.layout import BUILTIN, FORMAT, LOGS, RARE_LOGS, TOTALS
from colossumo_ros.results.summary import Summary
from colossumo_ros.results.text import csv_line, field, name_field
from colossumo_ros.system.whole_files import append_whole, write_whole

_MOST_CHARACTERS = 16_000  # that may wait in each table; so few are still in the processor's cache
# A row of vehicles.csv with a vehicle ahead, and one with none, where %.0s leaves a cell empty.
_SAMPLE_FORMS = (
    "%s,%.3f,%.3f,%.4f,%.4f,%.3f,%s,%.4f,%s,%d,%.3f,%s\n",
    "%s,%.3f,%.3f,%.4f,%.4f,%.0s,%s,%.4f,%s,%d,%.0s,%s\n",
)


def new_folder(out: Path | None, name: str) -> Path:
    """Makes the results folder, and never takes one that holds anything."""
    try:
        if out is not None:
            out.mkdir(parents=True, exist_ok=True)
            if any(out.iterdir()):
                raise InputError(f"{out} is not empty, and a run never overwrites another")
            # Two runs may both find it empty, but only one of them can create this file.
            with (out / "summary.json").open("xb", buffering=0) as claim:
                _write_claim(claim)
            return out
        stem = f"results/{name}-{wall.strftime('%Y%m%d-%H%M%S')}"
        for number in itertools.count(1):
            with contextlib.suppress(FileExistsError):
                Path("results").mkdir(exist_ok=True)
            folder = Path(stem if number == 1 else f"{stem}-{number}")
            with contextlib.suppress(FileExistsError):
                folder.mkdir()
                break
    except OSError as error:
        kind = RunError if error.errno in (errno.ENOSPC, errno.EDQUOT) else InputError
        raise kind(f"cannot make the results folder: {error}") from None
    return folder


def _write_claim(claim: io.FileIO) -> None:
    try:
        append_whole(claim, b'{"status": "running"}\n')
    except OSError:
        Path(str(claim.name)).unlink()
        raise


def write_json(file: Path, value: Any, indent: int = 2) -> None:
    """Replaces the file in one move, so that a reader never finds half of it."""
    write_whole(file, msgspec.json.format(msgspec.json.encode(value), indent=indent) + b"\n")


class _Table:
    """A CSV file that is written in whole rows."""

    def __init__(self, file: Path, header: str) -> None:
        self._stream = file.open("wb", buffering=0)
        self._pending = [header + "\n"]
        self._waiting = 0
        self.hash = hashlib.sha256()
        self.flush()

    def add(self, rows: list[str]) -> None:
        self._pending += rows
        self._waiting += sum(map(len, rows))
        if self._waiting > _MOST_CHARACTERS:
            self.flush()

    def flush(self) -> None:
        if not self._pending:
            return
        data, self._pending = "".join(self._pending).encode(), []
        self._waiting = 0
        append_whole(self._stream, data)  # Half a row would read as a wrong value.
        self.hash.update(data)

    def close(self) -> None:
        with self._stream:
            self.flush()


class Recorder:
    """Writes a run's tables. Until `open` gives it a folder, it only hashes the vehicles' rows."""

    def __init__(self) -> None:
        self.folder: Path | None = None
        self._tables: dict[str, _Table] = {}
        self._packet_log, self._has_two_links = "none", False
        self._hash = hashlib.sha256(f"{LOGS['vehicles']}\n".encode())

    def open(
        self, folder: Path, run: dict[str, Any], road: dict[str, Any], summary: Summary
    ) -> None:
        self.folder = folder.absolute()  # An application may change the working folder.
        write_json(folder / "summary.json", summary.as_dict())
        write_json(folder / "run.json", {"format": FORMAT, **run})
        write_json(folder / "road.json", road, indent=-1)
        self._packet_log, headers = run["scenario"].packet_log, dict(LOGS)
        if self._packet_log == "content":
            headers["packets"] = headers["packets"].replace("on_air", "size,content,on_air")
        if run["scenario"].cellular_link:
            self._has_two_links, headers["packets"] = True, headers["packets"] + ",via"
        self._tables = {name: _Table(folder / f"{name}.csv", headers[name]) for name in headers}

    def samples(self, samples: Samples) -> None:
        rows = _sample_rows(samples)
        if not self._tables:
            self._hash.update(rows.encode())
        self._add("vehicles", [rows])

    def pedestrians(self, states: Mapping[str, State]) -> None:
        rows = (
            f"{state.time},{name_field(name)},{state.x:.3f},{state.y:.3f},{state.speed:.4f},"
            f"{state.yaw:.4f},{name_field(state.edge)}\n"
            for name, state in states.items()
        )
        self._add("pedestrians", rows)

    def links(self, links: Iterable[Link]) -> None:
        if self._packet_log == "none":
            return
        whole, two_links = self._packet_log == "content", self._has_two_links
        rows = [
            f"{_time(packet.sent)},{name_field(packet.sender)},{name_field(link.receiver)},"
            f"{name_field(packet.type)},{_time(link.received)},{link.fate}"
            f"{_content(packet) if whole else ''},{link.on_air:d}"
            f"{',' + packet.via if two_links else ''}\n"
            for link in links
            for packet in [link.packet]
        ]
        self._add("packets", rows)

    def totals(self, name: str, rows: Iterable[Sequence[Any]], header: Sequence[str] = ()) -> None:
        """Writes one of the tables that are made as the run ends."""
        if self.folder:
            self._tables[name] = _Table(
                self.folder / f"{name}.csv", ",".join(header) or TOTALS[name]
            )
            self._add(name, map(csv_line, rows))

    def row(self, name: str, row: Sequence[Any]) -> None:
        """Adds to one of the logs that a folder has only if they have a row."""
        if self.folder and name not in self._tables:
            self._tables[name] = _Table(self.folder / f"{name}.csv", RARE_LOGS[name])
        self._add(name, [csv_line(row)])

    def age(self, age: Age) -> None:
        ages = age.leader_age, age.front_age, age.leader_peak, age.front_peak
        cells = ",".join("" if seconds is None else f"{seconds:.4f}" for seconds in ages)
        self._add("ages", [f"{age.time},{name_field(age.vehicle)},{cells}\n"])

    def equipment(self, vehicle: str, radio: bool, size: tuple[float, float, float]) -> None:
        sizes = ",".join(f"{metres:g}" for metres in size)
        self._add("equipment", [f"{name_field(vehicle)},{radio:d},{sizes}\n"])

    def radios(self, time: float, vehicles: Iterable[str], on: bool) -> None:
        self._add("radios", (f"{time},{name_field(name)},{on:d}\n" for name in vehicles))

    def trip(self, trip: Trip) -> None:
        fuel = "," if trip.fuel is None else f"{trip.fuel:.6f},{trip.co2:.3f}"
        wait = "" if trip.entry_delay is None else f"{trip.entry_delay:.3f}"
        row = (
            f"{name_field(trip.vehicle)},{name_field(trip.type)},{trip.distance:.3f},"
            f"{trip.travel_time:.3f},{trip.time_loss:.3f},{trip.stops},{fuel},{trip.depart},"
            f"{trip.arrived:d},{trip.length:g},{trip.width:g},{name_field(trip.group)},{wait}\n"
        )
        self._add("trips", [row])

    def forget_trips(self) -> None:
        """Begins trips.csv afresh, since it leaves out those that ended within the warm-up."""
        if self.folder:
            self._tables["trips"].close()
            self._tables["trips"] = _Table(self.folder / "trips.csv", LOGS["trips"])

    def signal(self, time: float, signal: str, state: str) -> None:
        self._add("signals", [f"{time},{name_field(signal)},{name_field(state)}\n"])

    def event(
        self, time: float, vehicle: str, event: str, details: str, source: str = BUILTIN
    ) -> None:
        self._add("events", [csv_line([time, vehicle, event, details, source])])

    def flush(self) -> None:
        for table in self._tables.values():
            table.flush()

    def close(self, summary: Summary, sumo_log: str) -> None:
        """Finishes the files. If it cannot, summary.json goes on saying `running`."""
        with contextlib.ExitStack() as tables:
            for table in self._tables.values():
                tables.callback(table.close)
        if self.folder and sumo_log:
            write_whole(self.folder / "sumo.log", sumo_log)
        # The file's own hash leaves out any rows that a full disk refused.
        written = self._tables["vehicles"].hash if self._tables else self._hash
        summary.trajectory_sha256 = written.hexdigest()
        if self.folder:
            write_json(self.folder / "summary.json", summary.as_dict())

    def _add(self, table: str, rows: Iterable[str]) -> None:
        if self._tables:
            self._tables[table].add(list(rows))


def _sample_rows(samples: Samples) -> str:
    """Formats all the rows at once, which is twice as quick as one at a time."""
    ends = [",,"] * len(samples.vehicle)
    for row, (error, leader_age, front_age) in samples.following.items():
        cell = "" if error is None else f"{error:.3f}"
        ends[row] = f"{cell},{_age(leader_age)},{_age(front_age)}"
    rows = zip(
        *(map(name_field, samples.vehicle), samples.x, samples.y),
        *(samples.speed, samples.acceleration, samples.gap, samples.controller, samples.yaw),
        *(map(name_field, samples.edge), samples.lane, samples.relative_speed, ends),
        strict=True,
    )
    behind, alone = (f"{samples.time},{form}" for form in _SAMPLE_FORMS)
    forms = "".join([alone if math.isnan(gap) else behind for gap in samples.gap])
    return forms % tuple(itertools.chain.from_iterable(rows))


@lru_cache(maxsize=256, typed=True)  # The packets of a step have only a few different times.
def _time(time: float | None) -> str:
    return "" if time is None else str(time)


@lru_cache(maxsize=16)  # A packet has a row for each of its receivers.
def _content(packet: Packet) -> str:
    return f",{packet.size},{field(shown_as_json(packet))}"


@lru_cache(maxsize=256)  # Cars that were fed at the same step have the same age.
def _age(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds:.3f}"
