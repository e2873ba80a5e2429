"""Everything that a run reports goes through here, to its files and into its summary."""

from collections.abc import Callable
from typing import Any

import msgspec

from colossumo_ros.core.exchange import Record
from colossumo_ros.core.packets import Link, to_json
from colossumo_ros.core.state import Sample
from colossumo_ros.results.recorder import Recorder
from colossumo_ros.results.summary import Summary
from colossumo_ros.results.tally import Tally

_MOST_WARNINGS = 50
_COUNTED = {"collision": "collisions", "teleport": "teleports", "red_crossing": "red_crossings"}


class Logbook:
    def __init__(self, recorder: Recorder, tally: Tally, on_warning: Callable[[str], None]) -> None:
        self.recorder = recorder
        self.tally = tally
        self.summary = Summary()
        self.time = 0.0
        self._on_warning = on_warning
        self.on_formation: Callable[[str, list[str]], None] = lambda vehicle, members: None
        self._warned: set[str] = set()

    def event(self, vehicle: str, event: str, details: dict[str, Any]) -> None:
        """An event that the simulation itself saw."""
        self.recorder.event(self.time, vehicle, event, to_json(details))
        if event in _COUNTED:
            setattr(self.summary, _COUNTED[event], getattr(self.summary, _COUNTED[event]) + 1)

    def outside(self, vehicle: str, event: str, details: dict[str, Any]) -> None:
        """Input from outside the lock-step: the same seed would not give this run again."""
        self.summary.repeatable = False
        self.event(vehicle, event, details)

    def warn(self, text: str, topic: str = "") -> None:
        """Warns once for each topic."""
        if (topic or text) not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(topic or text)
            self.summary.warnings.append(text)
            self._on_warning(text)

    def records(self, records: list[Record]) -> None:
        """Applications' events and metrics."""
        for record in records:
            if not record.details:
                self.tally.metric(record.vehicle, record.name, record.value)
                continue
            self.recorder.event(self.time, record.vehicle, record.name, record.details)
            if record.name == "fallback":
                self.summary.fallbacks += 1
            elif record.name == "formation":
                self._formation(record)

    def samples(self, samples: list[Sample]) -> None:
        self.recorder.samples(self.time, samples)
        self.tally.samples(self.time, samples)

    def links(self, links: list[Link]) -> None:
        self.recorder.links(links)
        self.tally.links(links)

    def _formation(self, record: Record) -> None:
        members = msgspec.json.decode(record.details).get("members")
        if isinstance(members, list):
            self.summary.formations[record.vehicle] = [str(member) for member in members]
            self.on_formation(record.vehicle, self.summary.formations[record.vehicle])
