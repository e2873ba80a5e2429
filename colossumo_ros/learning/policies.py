"""Applications that observe and act at intervals, in an environment and after training alike."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.signals import Phase, check_cyclic, phases_until
from colossumo_ros.learning.observation import Vector, observe_signal, observe_vehicle
from colossumo_ros.vehicle.application import Application

BRAKING, THROTTLE = -8.0, 2.5  # m/s^2, a platoon car's limits
_SPARE_GREEN = 1.0  # s beyond the next decision, whose command may be late on a testbed


def check_interval(interval: float) -> None:
    if not 0 < interval <= 60:
        raise InputError(f"decision_interval is over 0 and up to 60 seconds, not {interval}")


def as_acceleration(action: ArrayLike) -> float:
    value = _number(action)
    if not math.isfinite(value):
        raise ValueError(f"an action is a finite acceleration, not {action!r:.100}")
    return min(max(value, BRAKING), THROTTLE)


def _number(action: ArrayLike) -> float:
    """Returns the one number in an action, or else NaN."""
    values = np.asarray(action, float)
    return float(values.item()) if values.size == 1 else math.nan


class Policy(Application):
    """Calls `act` with an observation at every `decision_interval`, and carries out its answer.

    A subclass may have another application as its second base, which then keeps running. The
    private names here have a prefix, so that they cannot be that application's too.
    """

    decision_interval: float
    only: Collection[str] | None = None  # the ids in which it acts; None: wherever it runs
    _policy_interval = 0.0  # in whole steps; 0 until it has begun

    def __init_subclass__(cls) -> None:
        """Begins the decisions after `on_start`, even if that does not call its parent's."""
        super().__init_subclass__()
        own = cls.on_start

        def on_start(self: Policy) -> None:
            own(self)
            chosen = [self.only] if isinstance(self.only, str) else self.only
            if not self._policy_interval and (chosen is None or self.vehicle.id in chosen):
                self._policy_begin()

        cls.on_start = on_start  # type: ignore[method-assign]

    def on_start(self) -> None:
        super().on_start()  # the second base's, if there is one

    def observation(self) -> ArrayLike:
        raise NotImplementedError

    def act(self, seen: Vector) -> Any:
        """Returns the action for an observation, as it would be given to the environment."""
        raise NotImplementedError(f"{type(self).__name__} must define act()")

    def _policy_begin(self) -> None:
        check_interval(self.decision_interval)
        clock = self._context.setup.clock
        self._policy_interval = max(clock.steps(self.decision_interval), 1) * clock.step_length
        # An environment's action comes after all else in the step. With `after`, so does this one.
        self._context.timers.in_step(
            self._policy_interval, lambda: self.after(0, self._policy_decide)
        )

    def _policy_decide(self) -> None:
        self._policy_apply(self._policy_checked(self.act(self._policy_look())))

    def _policy_look(self) -> Vector:
        return np.array(self.observation(), np.float32)

    @staticmethod
    def _policy_checked(action: ArrayLike) -> float:
        raise NotImplementedError

    def _policy_in_control(self) -> bool:
        """Says whether an action would have any effect now."""
        raise NotImplementedError

    def _policy_apply(self, action: float) -> None:
        raise NotImplementedError


class VehiclePolicy(Policy):
    """Drives a vehicle, as in `VehicleEnv`. The action is an acceleration."""

    decision_interval = 0.1
    observation = observe_vehicle
    _policy_checked = staticmethod(as_acceleration)
    _policy_action: float | None = None

    def _policy_begin(self) -> None:
        # The action is repeated at each step, or the other application could undo it unnoticed.
        if (step := self._context.setup.clock.step_length) < self.decision_interval:
            self._context.timers.in_step(step, lambda: self.after(0, self._policy_hold))
        super()._policy_begin()

    def _policy_in_control(self) -> bool:
        return self.vehicle.state.lane >= 0

    def _policy_apply(self, action: float) -> None:
        self._policy_action = action
        self._policy_hold()

    def _policy_hold(self) -> None:
        if self._policy_action is not None and self._policy_in_control():
            self.vehicle.set_acceleration(self._policy_action)


class SignalPolicy(Policy):
    """Runs a station's signal, as in `SignalEnv`. The action 0 holds the green, and 1 ends it."""

    decision_interval = 1.0
    longest_green = 90.0  # s, so that those whom the sensor misses are served too
    observation = observe_signal

    def _policy_begin(self) -> None:
        check_cyclic(self.signal.id, self.signal.kind)
        super()._policy_begin()
        self._policy_served: dict[int, float] = {}  # when each stage last had its turn

    @staticmethod
    def _policy_checked(action: ArrayLike) -> float:
        if (value := _number(action)) not in (0, 1):
            raise ValueError(f"an action is 0 to hold the green or 1 to end it, not {action!r:.99}")
        return value

    def _policy_in_control(self) -> bool:
        phase = self.signal.phases[self.signal.phase]
        return phase.stage and phase.min_duration <= self.signal.elapsed < self._policy_end

    @property
    def _policy_end(self) -> float:
        return max(self.longest_green, self.signal.phases[self.signal.phase].duration)

    def _policy_apply(self, action: float) -> None:
        signal, served = self.signal, self._policy_served
        if not signal.phases[signal.phase].stage:
            return
        served[signal.phase] = self.now
        if signal.elapsed >= self._policy_end or (action and self._policy_in_control()):
            # Where the program branches, the stage that has waited longest is next.
            stages = _next_stages(signal.phases, signal.phase)
            signal.request(min(stages, key=lambda n: served.get(n, -math.inf), default=None))
        elif (lacking := self._policy_interval + _SPARE_GREEN - signal.remaining) > 0:
            signal.extend(lacking)


def _next_stages(phases: Sequence[Phase], start: int) -> list[int]:
    """Lists the stages that can follow this one, with only yellows and clearances between."""
    stages = [number for number, phase in enumerate(phases) if phase.stage]
    ways = [phases_until(phases, start, stage) for stage in stages]
    return [way[-1] for way in ways if way and set(way[:-1]).isdisjoint(stages)]
