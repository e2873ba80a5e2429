"""`self.signal`: the traffic signal that a roadside station has been given."""

from typing import Any

from colossumo_ros.core.commands import checked_command
from colossumo_ros.core.forecast import lights_of, phase_ends, promised_greens
from colossumo_ros.core.signals import (
    CYCLIC,
    Approach,
    Color,
    LightPhase,
    Phase,
    SignalState,
    color_of,
)
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.sealed import Sealed

_LONGEST_HORIZON = 3600.0  # s


class Signal(Sealed):
    """Reads come from this step's snapshot. Commands take effect before the next step."""

    def __init__(self, context: Context) -> None:
        self._context = context

    @property
    def id(self) -> str:
        return self._now.id

    @property
    def kind(self) -> str:
        """The kind of its running program, such as `static`, `actuated` or `NEMA`."""
        return self._now.kind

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
        """False if traffic decides how long a phase lasts."""
        return self._now.fixed_time

    def color(self, link: int) -> Color:
        return color_of(self._now.state[self._checked(link)])

    def forecast(self, link: int, horizon: float = 120.0) -> list[LightPhase]:
        """Lists this link's lights to come, the present one first, as a SPATEM does."""
        if not 0 < horizon <= _LONGEST_HORIZON:
            raise ValueError(f"a horizon is over 0 and up to {_LONGEST_HORIZON:g} s, not {horizon}")
        ends = phase_ends(self._now, self._context.snapshot.state.time, horizon)
        return [light for _, light in lights_of(ends, self._checked(link))]

    def greens(self, link: int, horizon: float = 120.0) -> list[tuple[float, float]]:
        """Lists the times for which this link is sure to be green, up to `horizon` seconds on."""
        return promised_greens(self.forecast(link, horizon), self._context.snapshot.state.time)

    def extend(self, seconds: float) -> None:
        """Makes the present phase last so much longer, if it has a green and no yellow."""
        self._command("extend_phase", seconds, self.phase)

    def shorten(self, seconds: float) -> None:
        """Ends the present phase so much sooner, but not before its `min_duration`."""
        self._command("shorten_phase", seconds, self.phase)

    def request(self, phase: int | None) -> None:
        """Goes to this phase through those between, each at its `min_duration`. None cancels."""
        if self.kind in CYCLIC and phase is not None and phase not in range(len(self.phases)):
            raise ValueError(f"{self.id} has the phases 0 to {len(self.phases) - 1}, not {phase!r}")
        self._command("request_phase", phase)

    @property
    def _now(self) -> SignalState:
        signal = self._context.snapshot.signal
        assert signal
        return signal

    def _checked(self, link: int) -> int:
        if link not in range(count := len(self._now.state)):
            raise ValueError(f"{self.id} has the links 0 to {count - 1}, not {link!r}")
        return int(link)

    def _command(self, name: str, *arguments: Any) -> None:
        self._context.command(checked_command(self._context.id, name, arguments))
