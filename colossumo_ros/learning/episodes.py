"""Runs a scenario again and again, and stops for decisions. Every environment is built on it."""

import contextlib
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np
from gymnasium.spaces import Box, Space
from numpy.typing import ArrayLike, NDArray

from colossumo_ros.api.arguments import Request
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.state import Snapshot
from colossumo_ros.learning.observation import Vector
from colossumo_ros.learning.picture import Camera
from colossumo_ros.learning.policies import BRAKING, THROTTLE, as_acceleration
from colossumo_ros.learning.reward import Outcome, Reward, keep_the_gap, keep_the_limit, save_time
from colossumo_ros.simulation.barrier import LocalHost
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.simulation.run import local_engine

_MOST_DRAWS = 10  # of a seed, for one whose run comes to a decision


class Turn(NamedTuple):
    """One agent's part of a step, in Gymnasium's order."""

    observation: Vector
    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


class _NoDecision(InputError):
    """An episode was over before its first decision."""


class Episodes(ABC):
    """Resets and steps a run. A subclass says when its `agents` decide, and what they see."""

    _ARRIVING_TERMINATES = False  # else leaving the road truncates the episode
    _WHY_NO_EFFECT: str
    interval: float  # s between decisions

    def __init__(
        self, request: Request, agents: Iterable[str], reward: Reward, render_mode: str | None
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(
                f"render_mode is None or 'rgb_array', not {render_mode!r}; "
                "gymnasium.make adds 'human' and 'rgb_array_list'"
            )
        self.agents = list(agents)
        self._request, self._scenario, self._reward = request, request.scenario(), reward
        self._options = request.options(None)
        self.render_mode = render_mode
        self._last_frame: NDArray[np.uint8] | None = None
        self._engine: Engine | None = None
        self._stack = contextlib.ExitStack()
        weakref.finalize(self, self._stack.close)

    @abstractmethod
    def observation_space(self) -> Space[Any]: ...

    def action_space(self) -> Space[Any]:
        return Box(BRAKING, THROTTLE, (1,), np.float32)

    def reset(self, seed: int | None, random: np.random.Generator) -> dict[str, Turn]:
        """Runs to the first decision. With no seed, it draws one whose run comes to that."""
        if seed is None:
            for _ in range(_MOST_DRAWS - 1):
                with contextlib.suppress(_NoDecision):
                    return self._reset(int(random.integers(2**31)))
            seed = int(random.integers(2**31))
        return self._reset(int(seed))

    def step(self, actions: Mapping[str, Any]) -> dict[str, Turn]:
        """Applies each agent's action until the next decision, and closes a run that has ended."""
        if (engine := self._engine) is None:
            raise RuntimeError("no episode is under way; call reset() first")
        if actions.keys() != set(self.agents):
            raise ValueError(f"give an action for each of {', '.join(self.agents)}")
        values = {name: self._checked(actions[name]) for name in self.agents}
        for name, value in values.items():
            if self._in_control(name):
                self._never_in_control.discard(name)
            self._apply(engine, name, value)
        began = engine.time
        over = self._run_to_decision(engine)
        terminated = self._has_collided(engine) or (
            self._ARRIVING_TERMINATES and self._has_left(engine)
        )
        turns = {}
        for name, now in engine.view.snapshots(self.agents, engine.time).items():
            outcome = self._outcome(engine, name, now, values[name], round(engine.time - began, 3))
            seen, reward = self._observe(engine, name, now), float(self._reward(outcome))
            info = {"in_control": self._in_control(name)}
            turns[name] = Turn(seen, reward, terminated, over and not terminated, info)
        if over:
            summary = self._finish(engine)
            for turn in turns.values():
                turn.info["summary"] = summary
        return turns

    def render(self) -> NDArray[np.uint8] | None:
        """Draws the road round the first agent: as it is now, or as the last episode ended."""
        if not self.render_mode:
            return None
        if self._engine:
            self._last_frame = self._camera.frame(self._engine, self.agents)
        if self._last_frame is None:
            raise RuntimeError("there is nothing to draw yet; call reset() first")
        return self._last_frame.copy()

    def close(self) -> None:
        self._engine = None
        self._stack.close()
        self._request.drop_warnings()  # training is full of crashes, and each summary has them

    @abstractmethod
    def _begin(self, host: LocalHost) -> None:
        """Forgets the last episode, before the first step of the next."""

    @abstractmethod
    def _is_due(self, engine: Engine) -> bool:
        """Says whether the agents decide at this step. It is called once after each step."""

    @abstractmethod
    def _observe(self, engine: Engine, name: str, now: Snapshot) -> Vector: ...

    @abstractmethod
    def _in_control(self, name: str) -> bool: ...

    @abstractmethod
    def _apply(self, engine: Engine, name: str, action: float) -> None: ...

    @abstractmethod
    def _has_collided(self, engine: Engine) -> bool: ...

    def _checked(self, action: ArrayLike) -> float:
        return as_acceleration(action)

    def _gap_error(self, name: str, now: Snapshot) -> float | None:
        return None

    def _served(self, engine: Engine, now: Snapshot) -> list[Snapshot]:
        """Returns the vehicles whose lost time counts for an agent."""
        return [now]

    def _reset(self, seed: int) -> dict[str, Turn]:
        self.close()
        self._begin(host := LocalHost())
        scenario = msgspec.structs.replace(self._scenario, seed=seed)
        engine = self._stack.enter_context(local_engine(scenario, self._options, host))
        self._engine, self._camera = engine, Camera()
        self._entered: set[str] = set()
        self._never_in_control = set(self.agents)
        if self._run_to_decision(engine):
            why = "a collision" if self._has_collided(engine) else "the end of the run or road"
            absent = [name for name in self.agents if name not in self._entered]
            self.close()
            if absent:
                raise _NoDecision(f"with seed {seed}, the run ended before {absent[0]} drove")
            raise _NoDecision(f"{why} came before the first decision, by {engine.time:g} s")
        self._request.pass_on_warnings()
        turns = {}
        for name, now in engine.view.snapshots(self.agents, engine.time).items():
            info = {"in_control": self._in_control(name), "seed": seed}
            turns[name] = Turn(self._observe(engine, name, now), 0.0, False, False, info)
        return turns

    def _run_to_decision(self, engine: Engine) -> bool:
        """Steps to the next decision, and returns whether the episode has ended instead."""
        try:
            while True:
                engine.advance_by(1)
                self._entered.update(name for name in self.agents if name in engine.view.radios)
                is_due = self._is_due(engine)
                if engine.finished or self._has_left(engine) or self._has_collided(engine):
                    return True
                if is_due:
                    return False
        except BaseException:
            self.close()
            raise

    def _has_left(self, engine: Engine) -> bool:
        return not self._entered <= engine.view.radios.keys()

    def _outcome(
        self, engine: Engine, name: str, now: Snapshot, action: float, seconds: float
    ) -> Outcome:
        lost = sum(
            max(1 - each.state.speed / each.road.speed_limit, 0)
            for each in self._served(engine, now)
            if each.road.speed_limit
        )
        traffic = {}
        # Reading every vehicle costs about as much as a step, and our own rewards do without.
        if self._reward not in (keep_the_gap, keep_the_limit, save_time):
            everyone = engine.view.snapshots(engine.view.cars, engine.time)
            traffic = {car: each.state for car, each in everyone.items()}
        own = now.state, now.radar, action, self._gap_error(name, now), self._has_collided(engine)
        return Outcome(*own, now.road, seconds, seconds * lost, traffic)

    def _finish(self, engine: Engine) -> Any:
        """Ends the run, and returns its summary."""
        try:
            self.render()  # a video asks for the last frame once SUMO has gone
            engine.finish()
        finally:
            self.close()
        for name in sorted(self._never_in_control):
            self._request.warn(
                f"no action of {name} had any effect in this episode: {self._WHY_NO_EFFECT}"
            )
        self._request.pass_on_warnings()
        return engine.log.summary.as_dict()
