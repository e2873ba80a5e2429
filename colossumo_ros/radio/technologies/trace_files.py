"""Reads the delay and loss of a recorded run: ColosSUMO's logs, or a results folder of ours."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TextIO

import msgspec
from msgspec import Struct

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.packets import ANY_TYPE, CELLULAR
from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.radio.batch import LONGEST_DELAY

Stream = tuple[str, str, str]  # sender, receiver and type, which is ANY_TYPE if none was recorded
# When each packet was sent, and its delay, which is inf for a loss.
Recording = dict[Stream, list[tuple[float, float]]]

_COLUMNS = ("sent", "sender", "receiver", "received", "fate")
_CLOCK_ERROR = 0.05  # s by which a packet may seem to arrive before it was sent
_LONGEST_GAP = 100_000  # packets


class _Beacon(Struct):
    ts: float
    seqn: int | None = None


class _Message(Struct):
    content: _Beacon


def trace_files(trace: str) -> list[Path]:
    """Finds the files that `v2x.trace` names: one table or log, or a folder's logs."""
    path = Path(trace)
    if not path.exists():
        raise InputError(f"there is no folder {path}")
    for file in (path, path / "packets.csv"):
        if file.is_file():
            return [file]
    if logs := sorted(file for file in path.glob("*.log") if not file.name.startswith(".")):
        return logs
    raise InputError(f"{path} holds neither packets.csv nor ColosSUMO's *.log files")


def is_table(file: Path) -> bool:
    """Says whether a file is a packets.csv, and not one of ColosSUMO's logs."""
    return file.suffix.lower() == ".csv"


def recorded_settings(files: list[Path]) -> V2XSettings | None:
    """Reads the settings of the run that wrote a packets.csv, if its run.json is beside it."""
    for run in [file.with_name("run.json") for file in files if file.name == "packets.csv"]:
        try:
            if run.is_file():
                scenario = msgspec.json.decode(run.read_text(encoding="utf-8-sig"))["scenario"]
                return msgspec.convert(scenario["v2x"], V2XSettings)
        except (OSError, ValueError, KeyError, TypeError, msgspec.MsgspecError) as error:
            raise InputError(f"cannot read the run's settings in {run}: {error}") from None
    return None


def read_recording(trace: str | None) -> Recording:
    """Reads a trace. Streams are in order of their names, and packets in order of sending."""
    if not trace:
        return {}
    recording: Recording = defaultdict(list)
    for file in trace_files(trace):
        read = _read_packets if is_table(file) else _read_log
        try:
            with file.open(encoding="utf-8-sig", newline="") as lines:
                for stream, sent, delay in read(lines, file):
                    recording[stream].append((sent, delay))
        except (OSError, UnicodeError, csv.Error) as error:
            raise InputError(f"cannot read {file}: {error}") from None
    if not recording:
        raise InputError(
            f"{trace} records no packets: no RX_MSG lines, "
            "or no rows in packets.csv, as after a run with `packet_log: none`"
        )
    # By time alone, since ties that were ordered by delay would favour the quick ones.
    return {key: sorted(recording[key], key=lambda row: row[0]) for key in sorted(recording)}


def _read_packets(lines: TextIO, file: Path) -> Iterator[tuple[Stream, float, float]]:
    csv.field_size_limit(2**30)  # a row may hold a packet's whole content
    rows = csv.DictReader(lines, restval="")
    if not set(_COLUMNS) <= set(rows.fieldnames or ()):
        raise InputError(f"{file} must begin with comma-separated columns {', '.join(_COLUMNS)}")
    for row in rows:
        # Neither a receiver that had left the road, nor the other link, tells of this radio.
        if row["fate"] == "left" or row.get("via") == CELLULAR or not any(row.values()):
            continue
        try:
            sent = _finite(row["sent"])
            if not row["fate"]:
                raise ValueError("the packet has no fate")
            arrived = row["fate"] == "delivered"
            if row["received"].strip() and not arrived:
                raise ValueError(f"it was received, but its fate is {row['fate']!r}, not delivered")
            delay = _delay(sent, _finite(row["received"])) if arrived else math.inf
        except ValueError as error:
            raise InputError(f"{file}, line {rows.line_num}: {error}") from None
        names = row["sender"], row["receiver"], row.get("type", ANY_TYPE)
        sender, receiver, message_type = (name.removeprefix("'") for name in names)
        yield (sender, receiver, message_type), sent, delay


def _read_log(lines: TextIO, file: Path) -> Iterator[tuple[Stream, float, float]]:
    """Reads one receiver's log. It holds only what arrived, so a skipped `seqn` is a loss."""
    heard: defaultdict[str, dict[float, tuple[int | None, float]]] = defaultdict(dict)
    for number, line in enumerate(lines, 1):
        if not line.lstrip().startswith("RX_MSG"):
            continue
        try:
            _, received, sender, text = line.split(";", 3)
            beacon = msgspec.json.decode(text, type=_Message).content
            delay = _delay(beacon.ts, _finite(received))
        except ValueError as error:
            if not line.endswith("\n") and not line.rstrip().endswith("}}"):
                break  # the application was stopped as it wrote
            raise InputError(
                f"{file}, line {number}, should be RX_MSG;time;sender;beacon: {error}"
            ) from None
        heard[sender].setdefault(beacon.ts, (beacon.seqn, delay))
    for sender, beacons in heard.items():
        stream, rows = (sender, file.stem, ANY_TYPE), sorted(beacons.items())
        yield from ((stream, sent, delay) for sent, (_, delay) in rows)
        for (start, (first, _)), (end, (last, _)) in pairwise(rows):
            gap = 1 if first is None or last is None else last - first
            if gap > _LONGEST_GAP:
                raise InputError(f"{file}: the seqn of {sender} jumps from {first} to {last}")
            yield from ((stream, start + (end - start) * n / gap, math.inf) for n in range(1, gap))


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"{text} is not a time")
    return value


def _delay(sent: float, received: float) -> float:
    delay = received - sent
    if not -_CLOCK_ERROR <= delay <= LONGEST_DELAY:
        raise ValueError(f"the delay is {delay:.3f} s; were the two clocks in step?")
    return max(delay, 0.0)
