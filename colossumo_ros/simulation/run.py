"""Paces a simulation against the wall clock, with pauses, and calls what is attached to it."""

import contextlib
import gc
import time
from collections.abc import Callable, Sequence

from colossumo_ros.core.errors import RunError
from colossumo_ros.results.summary import Summary
from colossumo_ros.scenario.checks import check_applications
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.barrier import LocalHost, in_turn
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.simulation.options import Options
from colossumo_ros.system.garbage import collect_rarely

_TICK = 0.02  # s of wall time
_NOTABLE_LAG = 0.1


class Attachment:
    """Something beside the lock-step, such as a progress bar, a ROS node or a script."""

    def on_start(self, run: "Run") -> None:
        """Runs before the first step."""

    def on_step(self, run: "Run") -> None:
        """Runs after every step."""

    def on_tick(self, run: "Run") -> None:
        """Runs about fifty times a second of wall time, between steps, and while paused."""

    def on_end(self, run: "Run") -> None:
        """Runs after any ending, if `on_start` was called. The summary may still be added to."""


class Run:
    """`idle(seconds)` waits, and may serve requests meanwhile or return early."""

    def __init__(
        self,
        simulation: Engine,
        attachments: Sequence[Attachment] = (),
        idle: Callable[[float], None] = time.sleep,
    ) -> None:
        self.simulation = simulation
        self.pace = simulation.options.pace
        self.paused = False
        self.steps_allowed = 0  # while paused
        self.stopping = False
        self.lag = 0.0  # s of wall time behind the pace
        self._attachments = attachments
        self._steppers = [
            a.on_step for a in attachments if type(a).on_step is not Attachment.on_step
        ]
        self._idle = idle
        self._anchor: tuple[float, float, float] | None = None  # pace, wall time, simulated time
        self._next_tick = 0.0
        self._wall_start = time.monotonic()
        self._wall_paused = 0.0

    @property
    def real_time_factor(self) -> float | None:
        """Simulated seconds for each second of wall time, without pauses and the first step."""
        simulation = self.simulation
        wall = time.monotonic() - self._wall_start - self._wall_paused
        return (
            (simulation.step - 1) * simulation.clock.step_length / wall
            if simulation.step > 1
            else None
        )

    def drive(self) -> Summary:
        """Runs to the end. A failure or Ctrl-C is a status; bad input and bugs are raised too."""
        with self.simulation as simulation, contextlib.ExitStack() as ending:
            ending.callback(gc.set_threshold, *gc.get_threshold())
            collect_rarely()
            summary = simulation.log.summary
            try:
                with contextlib.suppress(KeyboardInterrupt, RunError), simulation.noting_failure():
                    for attachment in self._attachments:
                        ending.callback(attachment.on_end, self)
                        attachment.on_start(self)
                    self._loop()
            finally:
                summary.real_time_factor = summary.real_time_factor or self.real_time_factor
        return summary

    def _loop(self) -> None:
        simulation = self.simulation
        while not simulation.finished:
            if self.paused or self.pace:
                self._wait()
            if self.stopping:
                break
            simulation.advance()
            for on_step in self._steppers:
                on_step(self)
            if simulation.step == 1:
                # The first step starts every application, which is set-up and not simulation.
                self._wall_start, self._wall_paused, self._anchor = time.monotonic(), 0.0, None
            if time.monotonic() >= self._next_tick:
                self._tick()
        simulation.log.summary.real_time_factor = self.real_time_factor
        if self.pace and self.lag > 10 * _NOTABLE_LAG:
            simulation.log.warn(f"the run ended {self.lag:.1f} s behind its pace")
        simulation.finish()

    def _wait(self) -> None:
        """Waits for the next step. Deadlines are absolute, so that lateness does not add up."""
        simulation = self.simulation
        while not self.stopping:
            now = time.monotonic()
            if self.paused and not self.steps_allowed:
                self._anchor = None
                self._pass_time(_TICK)
                self._wall_paused += time.monotonic() - now
                continue
            if self.paused or not self.pace:
                self.steps_allowed = max(self.steps_allowed - 1, 0)
                self._anchor = None
                return
            if not self._anchor or self._anchor[0] != self.pace:
                self._anchor = (self.pace, now, simulation.time)
            _, wall, simulated = self._anchor
            left = wall + (simulation.clock.time(simulation.step + 1) - simulated) / self.pace - now
            if left <= 0:
                self._note_lag(-left)
                return
            self._pass_time(min(left, _TICK))

    def _note_lag(self, lag: float) -> None:
        self.lag = lag
        log = self.simulation.log
        # The time before the first step is set-up, and cannot be late.
        late = self.simulation.step > 0 and lag > self.simulation.clock.step_length / self.pace
        log.summary.overruns = log.summary.overruns or 0
        if late:
            log.summary.overruns += 1
        if late and lag > _NOTABLE_LAG:
            log.warn(f"the run fell {lag:.2f} s behind its pace at {log.time:g} s", "overrun")

    def _pass_time(self, seconds: float) -> None:
        self._idle(seconds)
        if time.monotonic() >= self._next_tick:
            self._tick()

    def _tick(self) -> None:
        for attachment in self._attachments:
            attachment.on_tick(self)
        self._next_tick = time.monotonic() + _TICK
        self.simulation.log.flush_now_and_then()


def run_locally(
    scenario: Scenario, options: Options, attachments: Sequence[Attachment] = ()
) -> Summary:
    """Runs a scenario with no ROS graph: the step exchange is a function call."""
    return Run(local_engine(scenario, options), attachments).drive()


def local_engine(scenario: Scenario, options: Options, host: LocalHost | None = None) -> Engine:
    check_applications(scenario)
    return Engine(scenario, options, in_turn([host or LocalHost()]))
