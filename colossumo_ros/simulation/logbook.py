"""Everything that a run reports goes through here, to its files and into its summary."""

from collections.abc import Callable, Iterable

from colossumo_ros.core.errors import RunError
from colossumo_ros.core.events import (
    Collision,
    Event,
    Fallback,
    FormationChange,
    Incident,
    JunctionSplit,
    Report,
    vehicle_event,
)
from colossumo_ros.core.exchange import Record
from colossumo_ros.core.packets import Link, to_json
from colossumo_ros.results.limits import Limit
from colossumo_ros.results.recorder import Recorder
from colossumo_ros.results.summary import Summary
from colossumo_ros.results.tally import Tally

_MOST_WARNINGS = 50
_AFTER_A_COLLISION = ", and what follows a collision is not physical"


class Logbook:
    """`on_vehicle_event` hears the product's own events that vehicles report."""

    def __init__(
        self,
        recorder: Recorder,
        tally: Tally,
        on_warning: Callable[[str], None],
        on_vehicle_event: Report,
    ) -> None:
        self.recorder = recorder
        self.tally = tally
        self.summary = Summary()
        self.time = 0.0
        self.collided: set[str] = set()  # both parties of each collision
        self._on_warning = on_warning
        self._on_vehicle_event = on_vehicle_event
        self._warned: set[str] = set()

    def event(self, vehicle: str, event: Event) -> None:
        summary = self.summary
        self.recorder.event(self.time, vehicle, event.NAME, to_json(event), builtin=True)
        if isinstance(event, Incident):
            setattr(summary, event.COUNTER, getattr(summary, event.COUNTER) + 1)
            text = f"{event.describe(vehicle)} at {self.time:g} s"
            if isinstance(event, Collision):
                text += _AFTER_A_COLLISION
                self.collided.update((vehicle, event.other))
            self._warn_once(f"{text} (events.csv has any others)", event.NAME)
        elif isinstance(event, Fallback):
            self.tally.of(vehicle).add("fallbacks")
        elif isinstance(event, JunctionSplit):
            self.tally.of(vehicle).add("junction_splits")
        elif isinstance(event, FormationChange):
            summary.formations[vehicle] = list(event.members)

    def outside(self, vehicle: str, event: Event) -> None:
        """Input from outside the lock-step: the same seed would not give this run again."""
        self.summary.repeatable = False
        self.event(vehicle, event)

    def warn(self, text: str, topic: str = "") -> None:
        """Warns once for each topic."""
        if len(self._warned) < _MOST_WARNINGS:
            self._warn_once(text, topic or text)

    def records(self, records: list[Record]) -> None:
        """What applications have reported: the product's events, their own, and metrics."""
        for record in records:
            if record.builtin:
                try:
                    event = vehicle_event(record.name, record.details)
                except ValueError as error:
                    raise RunError(f"{record.vehicle} sent a bad record: {error}") from None
                self.event(record.vehicle, event)
                self._on_vehicle_event(record.vehicle, event)
            elif record.details:
                self.recorder.event(self.time, record.vehicle, record.name, record.details)
            else:
                self.tally.metric(record.vehicle, record.name, record.value)

    def links(self, links: list[Link], counted: bool = True) -> None:
        """Those that are not `counted` are in packets.csv, but in no figure."""
        self.recorder.links(links)
        if counted:
            self.tally.messages.links(links)

    def leave(self, vehicle: str, from_a_flow: bool) -> None:
        self.tally.leave(vehicle, self.time)
        if from_a_flow:  # or the summary would grow with the run
            self.summary.formations.pop(vehicle, None)

    def note_limits(self, limits: Iterable[Limit]) -> None:
        known = self.summary.limits
        for kind, sentence, warns in limits:
            known[kind] = f"{known.get(kind, '')} {sentence}".lstrip()
            if warns:
                self._warn_once(sentence, sentence)

    def flush(self) -> None:
        self.recorder.flush()

    def _warn_once(self, text: str, topic: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            self.summary.warnings.append(text)
            self._on_warning(text)
