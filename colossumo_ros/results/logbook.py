"""Passes all that a run reports on to its files and its summary."""

import time as wall
from collections.abc import Callable, Collection, Iterable
from typing import Any

import msgspec

from colossumo_ros.code.file_watch import FILES_READ, files_in, merge_inputs
from colossumo_ros.core.errors import RunError
from colossumo_ros.core.events import (
    Collision,
    Event,
    Fallback,
    FormationChange,
    Incident,
    JunctionSplit,
    ManeuverAborted,
    ManeuverCompleted,
    Report,
    vehicle_event,
)
from colossumo_ros.core.exchange import Record
from colossumo_ros.core.packets import Link, to_json
from colossumo_ros.results.figure import Figure
from colossumo_ros.results.limits import Limit
from colossumo_ros.results.recorder import Recorder
from colossumo_ros.results.summary import Summary
from colossumo_ros.results.tally import Tally

FALLBACKS = Figure.counting("fallbacks", "Fallbacks")
JUNCTION_SPLITS = Figure.counting("junction_splits", "Splits at junctions", hide_zero=True)
COMPLETED = Figure.counting("maneuvers_completed", "Manoeuvres completed", hide_zero=True)
ABORTED = Figure.counting("maneuvers_aborted", "Manoeuvres aborted", hide_zero=True)
_COUNTED: dict[type[Event], Figure] = {
    Fallback: FALLBACKS,
    JunctionSplit: JUNCTION_SPLITS,
    ManeuverCompleted: COMPLETED,
    ManeuverAborted: ABORTED,
}
_MOST_WARNINGS = 50
_FLUSH_INTERVAL = 1.0  # s of wall time
_AFTER_A_COLLISION = ", and what follows a collision is not physical"


class Logbook:
    def __init__(self, figures: Collection[Figure], on_warning: Callable[[str], None]) -> None:
        self.recorder = Recorder()
        self.tally = Tally(figures)
        self.summary = Summary(figures=self.tally.figures(set(), 0))
        self.time = 0.0
        self.collided: set[str] = set()  # both parties of each collision
        self.inputs: dict[str, str] = {}  # the files that applications read in other processes
        self._on_warning = on_warning
        self.on_vehicle_event: Report = lambda *_: None  # It hears only built-in events.
        self.on_links: Callable[[list[Link]], None] = lambda _: None
        self._readers: dict[str, tuple[type, Callable[[str, Any], None]]] = {}
        self._next_flush = 0.0
        self._warned: set[str] = set()

    def event(self, vehicle: str, event: Event) -> None:
        summary = self.summary
        self.recorder.event(self.time, vehicle, event.NAME, to_json(event))
        if isinstance(event, Incident):
            summary.figures[event.COUNTER] += 1
            text = f"{event.describe(vehicle)} at {self.time:g} s"
            if isinstance(event, Collision):
                text += _AFTER_A_COLLISION
                self.collided.update((vehicle, event.other))
            self._warn_once(f"{text} (events.csv has any others)", event.NAME)
        elif figure := _COUNTED.get(type(event)):
            self.tally.of(vehicle).add(figure.name)
        elif isinstance(event, FormationChange):
            summary.formations[vehicle] = list(event.members)

    def outside(self, vehicle: str, event: Event) -> None:
        """Logs input from outside the lock-step, after which the run does not repeat."""
        self.summary.repeatable = False
        self.event(vehicle, event)

    def warn(self, text: str, topic: str = "") -> None:
        """Warns once for each topic."""
        if len(self._warned) < _MOST_WARNINGS:
            self._warn_once(text, topic or text)

    def confided(self, kind: type, reader: Callable[[str, Any], None]) -> None:
        """Has the reader called with the vehicle and the content of each record of this kind."""
        self._readers[kind.__name__.lower()] = kind, reader

    def records(self, records: list[Record]) -> None:
        """Takes applications' events and metrics."""
        for record in records:
            if record.builtin and record.name == FILES_READ:
                merge_inputs(self.inputs, files_in(record))
            elif record.builtin and record.name in self._readers:
                kind, reader = self._readers[record.name]
                try:
                    reader(record.vehicle, msgspec.json.decode(record.details, type=kind))
                except msgspec.DecodeError as error:
                    raise RunError(f"{record.vehicle} sent a bad record: {error}") from None
            elif record.builtin:
                try:
                    event = vehicle_event(record.name, record.details)
                except ValueError as error:
                    raise RunError(f"{record.vehicle} sent a bad record: {error}") from None
                self.event(record.vehicle, event)
                self.on_vehicle_event(record.vehicle, event)
            elif record.details:
                self.recorder.event(
                    self.time, record.vehicle, record.name, record.details, "application"
                )
            else:
                self.tally.metric(record.vehicle, record.name, record.value)

    def links(self, links: list[Link], counted: bool = True) -> None:
        """Writes links to packets.csv. Those that are not `counted` are in no figure."""
        self.recorder.links(links)
        self.on_links(links)
        if counted:
            self.tally.messages.links(links)

    def leave(self, vehicle: str, from_a_flow: bool) -> None:
        self.tally.leave(vehicle, self.time)
        if from_a_flow:  # The summary would otherwise grow with the run.
            self.summary.formations.pop(vehicle, None)

    def note_limits(self, limits: Iterable[Limit]) -> None:
        known = self.summary.limits
        for kind, sentence, warns in limits:
            known[kind] = f"{known.get(kind, '')} {sentence}".lstrip()
            if warns:
                self._warn_once(sentence, sentence)

    def flush(self) -> None:
        self.recorder.flush()

    def flush_now_and_then(self) -> None:
        if (now := wall.monotonic()) >= self._next_flush:
            self._next_flush = now + _FLUSH_INTERVAL
            self.flush()

    def _warn_once(self, text: str, topic: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            self.summary.warnings.append(text)
            self._on_warning(text)
