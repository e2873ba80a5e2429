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
from colossumo_ros.results import messages
from colossumo_ros.results.summary import Summary
from colossumo_ros.results.tally import GROUP_COLUMNS
from colossumo_ros.results.text import field, name_field
from colossumo_ros.system.whole_files import append_whole, write_whole

FORMAT = 1
_MOST_WAITING = 4_000_000  # characters in a table, before it is written
BUILTIN = "colossumo"  # the source of the product's own events
COLUMNS = {
    "vehicles": "time,vehicle,x,y,speed,acceleration,gap,controller,yaw,edge,lane,"
    "relative_speed,gap_error,leader_age,front_age",
    "packets": "sent,sender,receiver,type,received,fate",
    "events": "time,vehicle,event,details,source",
    "trips": ",".join(Trip.__struct_fields__),
    "equipment": "vehicle,radio,length,width,height",
    "radios": "time,vehicle,on",
    "signals": "time,signal,state",
    "pedestrians": "time,pedestrian,x,y,speed,yaw,edge",
    "ages": ",".join(Age.__struct_fields__),
}
# A row of vehicles.csv with a vehicle ahead, and one with none, where %.0s leaves a cell empty.
_SAMPLE_FORMS = (
    "%s,%.3f,%.3f,%.4f,%.4f,%.3f,%s,%.4f,%s,%d,%.3f,%s\n",
    "%s,%.3f,%.3f,%.4f,%.4f,%.0s,%s,%.4f,%s,%d,%.0s,%s\n",
)
# These are written as the run ends, and the last three only at packet level.
_TOTALS = {
    "delivery": "distance,attempted,received",
    "groups": ",".join(GROUP_COLUMNS),
    "messages": ",".join(messages.COLUMNS),
    "load": "time,radios,busy_ratio,highest",
    "fates": "distance,fate,links",
    "waits": "kind,seconds,count",
}


def new_folder(out: Path | None, name: str) -> Path:
    """Makes the results folder, and never takes one that holds anything."""
    try:
        if out is not None:
            out.mkdir(parents=True, exist_ok=True)
            if any(out.iterdir()):
                raise InputError(f"{out} is not empty, and a run never overwrites another")
            with (out / "summary.json").open("xb", buffering=0) as claim:  # two may find it empty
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
        if len(self._pending) > 4000 or self._waiting > _MOST_WAITING:
            self.flush()

    def flush(self) -> None:
        if not self._pending:
            return
        data, self._pending = "".join(self._pending).encode(), []
        self._waiting = 0
        append_whole(self._stream, data)  # half a row would read as a wrong value
        self.hash.update(data)

    def close(self) -> None:
        with self._stream:
            self.flush()


class Recorder:
    """Keeps nothing but the hash that vehicles.csv would have."""

    folder: Path | None = None

    def __init__(self) -> None:
        self._hash = hashlib.sha256(f"{COLUMNS['vehicles']}\n".encode())

    def samples(self, samples: Samples) -> None:
        self._hash.update(_sample_rows(samples).encode())

    def pedestrians(self, states: Mapping[str, State]) -> None:
        pass

    def links(self, links: Iterable[Link]) -> None:
        pass

    def totals(self, tables: Mapping[str, Sequence[Sequence[Any]]]) -> None:
        pass

    def age(self, age: Age) -> None:
        pass

    def equipment(self, vehicle: str, radio: bool, size: tuple[float, float, float]) -> None:
        pass

    def radios(self, time: float, vehicles: Iterable[str], on: bool) -> None:
        pass

    def trip(self, trip: Trip) -> None:
        pass

    def signal(self, time: float, signal: str, state: str) -> None:
        pass

    def event(
        self, time: float, vehicle: str, event: str, details: str, builtin: bool = False
    ) -> None:
        pass

    def flush(self) -> None:
        pass

    def close(self, summary: Summary, sumo_log: str) -> None:
        summary.trajectory_sha256 = self._hash.hexdigest()


class FolderRecorder(Recorder):
    folder: Path

    def __init__(
        self, folder: Path, run: dict[str, Any], road: dict[str, Any], packet_log: str
    ) -> None:
        self.folder = folder.absolute()  # an application may change the working folder
        write_json(folder / "summary.json", Summary())
        write_json(folder / "run.json", {"format": FORMAT, **run})
        write_json(folder / "road.json", road, indent=-1)
        self._packet_log = packet_log
        columns = dict(COLUMNS)
        columns["packets"] += ",size,content,on_air" if packet_log == "content" else ",on_air"
        self._tables = {name: _Table(folder / f"{name}.csv", columns[name]) for name in columns}

    def samples(self, samples: Samples) -> None:
        self._tables["vehicles"].add([_sample_rows(samples)])

    def pedestrians(self, states: Mapping[str, State]) -> None:
        self._tables["pedestrians"].add(
            [
                f"{state.time},{name_field(name)},{state.x:.3f},{state.y:.3f},{state.speed:.4f},"
                f"{state.yaw:.4f},{name_field(state.edge)}\n"
                for name, state in states.items()
            ]
        )

    def links(self, links: Iterable[Link]) -> None:
        if self._packet_log == "none":
            return
        whole = self._packet_log == "content"
        self._tables["packets"].add(
            [
                f"{_time(packet.sent)},{name_field(packet.sender)},{name_field(link.receiver)},"
                f"{name_field(packet.type)},{_time(link.received)},{link.fate}"
                f"{_content(packet) if whole else ''},{link.on_air:d}\n"
                for link in links
                for packet in [link.packet]
            ]
        )

    def totals(self, tables: Mapping[str, Sequence[Sequence[Any]]]) -> None:
        for name, rows in tables.items():
            self._tables[name] = _Table(self.folder / f"{name}.csv", _TOTALS[name])
            self._tables[name].add([",".join(map(_cell, row)) + "\n" for row in rows])

    def age(self, age: Age) -> None:
        ages = age.leader_age, age.front_age, age.leader_peak, age.front_peak
        cells = ",".join("" if seconds is None else f"{seconds:.4f}" for seconds in ages)
        self._tables["ages"].add([f"{age.time},{name_field(age.vehicle)},{cells}\n"])

    def equipment(self, vehicle: str, radio: bool, size: tuple[float, float, float]) -> None:
        sizes = ",".join(f"{metres:g}" for metres in size)
        self._tables["equipment"].add([f"{name_field(vehicle)},{radio:d},{sizes}\n"])

    def radios(self, time: float, vehicles: Iterable[str], on: bool) -> None:
        self._tables["radios"].add([f"{time},{name_field(name)},{on:d}\n" for name in vehicles])

    def trip(self, trip: Trip) -> None:
        fuel = "," if trip.fuel is None else f"{trip.fuel:.6f},{trip.co2:.3f}"
        wait = "" if trip.entry_delay is None else f"{trip.entry_delay:.3f}"
        row = (
            f"{name_field(trip.vehicle)},{name_field(trip.type)},{trip.distance:.3f},"
            f"{trip.travel_time:.3f},{trip.time_loss:.3f},{trip.stops},{fuel},{trip.depart},"
            f"{trip.arrived:d},{trip.length:g},{trip.width:g},{name_field(trip.group)},{wait}\n"
        )
        self._tables["trips"].add([row])

    def signal(self, time: float, signal: str, state: str) -> None:
        self._tables["signals"].add([f"{time},{name_field(signal)},{name_field(state)}\n"])

    def event(
        self, time: float, vehicle: str, event: str, details: str, builtin: bool = False
    ) -> None:
        source = BUILTIN if builtin else "application"
        self._tables["events"].add(
            [f"{time},{name_field(vehicle)},{field(event)},{field(details)},{source}\n"]
        )

    def flush(self) -> None:
        for table in self._tables.values():
            table.flush()

    def close(self, summary: Summary, sumo_log: str) -> None:
        """Finishes the files. If it cannot, summary.json goes on saying `running`."""
        with contextlib.ExitStack() as tables:
            for table in self._tables.values():
                tables.callback(table.close)
        if sumo_log:
            write_whole(self.folder / "sumo.log", sumo_log)
        summary.trajectory_sha256 = self._tables["vehicles"].hash.hexdigest()
        write_json(self.folder / "summary.json", summary)


def _cell(value: object) -> str:
    if isinstance(value, str):
        return field(value)
    return "" if value is None else str(value)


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


@lru_cache(maxsize=256, typed=True)  # a step's packets share a few times
def _time(time: float | None) -> str:
    return "" if time is None else str(time)


@lru_cache(maxsize=16)  # a packet has a row for each receiver
def _content(packet: Packet) -> str:
    return f",{packet.size},{field(shown_as_json(packet))}"


@lru_cache(maxsize=256)  # cars that were fed at the same step share one
def _age(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds:.3f}"
