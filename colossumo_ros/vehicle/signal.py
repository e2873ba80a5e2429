"""`self.signal`: the traffic signal that a roadside station has been given."""

from collections.abc import Iterator
from typing import Any

from colossumo_ros.core.commands import Command, checked_command
from colossumo_ros.core.signals import (
    Approach,
    Color,
    Phase,
    SignalState,
    color_of,
    phases_until,
)
from colossumo_ros.core.state import Snapshot
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.sealed import Sealed

_LONGEST_HORIZON = 3600.0  # s
_SHORTEST_PHASE = 0.1  # s, so that a forecast ends whatever the program says


class Signal(Sealed):
    """Reads come from this step's snapshot. Commands take effect before the next step."""

    def __init__(self, context: Context) -> None:
        self._context = context

    @property
    def id(self) -> str:
        return self._now.id

    @property
    def phases(self) -> tuple[Phase, ...]:
        return self._now.phases

    @property
    def approaches(self) -> tuple[Approach, ...]:
        return self._now.approaches

    @property
    def phase(self) -> int:
        """The present phase's place in `phases`."""
        return self._now.phase

    @property
    def elapsed(self) -> float:
        return self._now.elapsed

    @property
    def remaining(self) -> float:
        """Seconds until the phase ends or, unless it is `fixed_time`, until it may."""
        return self._now.remaining

    @property
    def fixed_time(self) -> bool:
        """False if traffic decides how long a phase lasts, so that `greens` is only a guess."""
        return self._now.fixed_time

    def color(self, link: int) -> Color:
        return color_of(self._now.state[self._checked(link)])

    def greens(self, link: int, horizon: float = 120.0) -> list[tuple[float, float]]:
        """Lists the start and end of each of this link's greens, up to `horizon` seconds on."""
        if not 0 < horizon <= _LONGEST_HORIZON:
            raise ValueError(f"a horizon is over 0 and up to {_LONGEST_HORIZON:g} s, not {horizon}")
        link, found = self._checked(link), list[tuple[float, float]]()
        start = self._snapshot.state.time
        last = start + horizon
        for state, seconds in self._forecast():
            end = round(min(start + seconds, last), 3)
            if color_of(state[link]) == "green":
                goes_on = found and found[-1][1] == start  # one green may span several phases
                found.append((found.pop()[0] if goes_on else start, end))
            if start + seconds >= last:
                break
            start = end
        return found

    def extend(self, seconds: float) -> None:
        """Makes the present phase last so much longer, if it has a green and no yellow."""
        self._command("extend_phase", seconds)

    def shorten(self, seconds: float) -> None:
        """Ends the present phase so much sooner, but not before its `min_duration`."""
        self._command("shorten_phase", seconds)

    def request(self, phase: int | None) -> None:
        """Goes to this phase through those between, each at its `min_duration`. None cancels."""
        if phase is not None and phase not in range(len(self.phases)):
            raise ValueError(f"{self.id} has the phases 0 to {len(self.phases) - 1}, not {phase!r}")
        self._command("request_phase", phase)

    @property
    def _snapshot(self) -> Snapshot:
        return self._context.snapshot

    @property
    def _now(self) -> SignalState:
        signal = self._snapshot.signal
        assert signal
        return signal

    def _forecast(self) -> Iterator[tuple[str, float]]:
        """Yields each state to come with its seconds, and never ends."""
        now = self._now
        phases, phase = now.phases, now.phase
        yield now.state, now.remaining
        hurried = [] if now.requested is None else phases_until(phases, phase, now.requested) or []
        while True:
            phase = hurried.pop(0) if hurried else phases[phase].next[0]
            seconds = phases[phase].min_duration if hurried else phases[phase].duration
            yield phases[phase].state, max(seconds, _SHORTEST_PHASE)

    def _checked(self, link: int) -> int:
        if link not in range(count := len(self._now.state)):
            raise ValueError(f"{self.id} has the links 0 to {count - 1}, not {link!r}")
        return int(link)

    def _command(self, name: str, argument: Any) -> None:
        self._send(checked_command(self._context.id, name, (argument,)))

    def _send(self, command: Command) -> None:
        self._context.command(command)
