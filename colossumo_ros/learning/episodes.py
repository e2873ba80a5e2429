"""Runs a scenario again and again, and stops for decisions. Both environments use it."""

import contextlib
import math
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

import msgspec
import numpy as np
from numpy.typing import NDArray

from colossumo_ros.api.arguments import Request, Source
from colossumo_ros.core.commands import FEED_FIELDS, Command
from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.core.state import Radar, Snapshot, State
from colossumo_ros.learning.observation import Beacon, Observation
from colossumo_ros.learning.reward import Outcome, Reward
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.barrier import LocalHost
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.simulation.run import local_engine
from colossumo_ros.traffic.demand.placement import car_names
from colossumo_ros.vehicle.controlled import ControlledVehicle
from colossumo_ros.vehicle.controller import Controller

BRAKING, THROTTLE = -8.0, 2.5  # m/s^2, a platoon car's limits
_PATIENCE = 2.0  # s to wait for the first beacons, before an episode begins without them


class Turn(NamedTuple):
    """One car's part of a step, in Gymnasium's order."""

    observation: NDArray[np.float32]
    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


class _Learner(Controller):
    """Holds the last action, so that the car is driven as a trained Controller will drive it."""

    action = 0.0

    def acceleration(self, *_: Any, **__: Any) -> float:
        return self.action


class Episodes:
    """Resets and steps a run in which `vehicles`, or else all followers, obey a policy."""

    def __init__(
        self,
        scenario: Source,
        vehicles: Sequence[str] | None,
        changes: Mapping[str, Any] | None,
        interval: float,
        observation: Observation,
        reward: Reward,
    ) -> None:
        if not 0 < interval <= 60:
            raise InputError(f"decision_interval is over 0 and up to 60 seconds, not {interval}")
        self._request = request = Request(scenario, changes)
        self._interval, self._observation, self._reward = interval, observation, reward
        given = request.scenario()
        places = _places(given, vehicles)
        self.vehicles = list(places)
        learner = request.plain(type("Learner", (_Learner,), {"decision_interval": interval}))
        for platoon, place in places.values():
            # It keeps the gap that its own controller would, as the target of the reward.
            standstill, headway = given.platoons[platoon].of_car(place).law
            key = f"platoons.{platoon}.cars.{place}"
            own = {"controller": learner, "gains": {}, "spacing": standstill}
            own["headway"] = headway or None
            request.changes |= {f"{key}.{name}": value for name, value in own.items()}
        self._scenario = request.scenario()
        self._stack = contextlib.ExitStack()
        weakref.finalize(self, self._stack.close)
        self._engine: Engine | None = None

    @property
    def first_seed(self) -> int:
        return self._scenario.seed

    def sample_observation(self) -> NDArray[np.float32]:
        """Observes an imaginary car at rest, so that the caller learns the shape."""
        state = State(0.0, 0.0, 0.0)
        beacon = _stand_in(state, 0.0)
        return np.asarray(self._observation(state, Radar(5.0, 0.0), beacon, beacon), np.float32)

    def reset(self, seed: int) -> dict[str, Turn]:
        """Runs until every learning car is on the road, and has heard its first beacons."""
        self.close()
        self._host = LocalHost()
        scenario = msgspec.structs.replace(self._scenario, seed=seed)
        engine = local_engine(scenario, self._request.options(None), self._host)
        self._engine = self._stack.enter_context(engine)
        self._steps = engine.clock.steps(self._interval)
        while not all(name in engine.view.radios for name in self.vehicles):
            if engine.finished:
                self.close()
                raise InputError(f"the run ended before {' and '.join(self.vehicles)} drove")
            self._advance(engine, 1)
        self._cars = {n: cast(ControlledVehicle, self._host.vehicle(n)) for n in self.vehicles}
        self._began = engine.time
        while engine.time < self._began + _PATIENCE and not self._is_over(engine):
            if all(car.is_fed for car in self._cars.values()):
                break
            self._advance(engine, self._steps)
        if self._is_over(engine):
            why = "a collision" if _has_collided(engine) else "the end of the run or road"
            self.close()
            raise InputError(f"{why} came before the first decision, by {engine.time:g} s")
        self._never_in_control = set(self._cars)
        self._request.pass_on_warnings()
        return self._turns(engine)

    def step(self, actions: Mapping[str, Any]) -> dict[str, Turn]:
        """Applies each car's action for one decision interval, and closes a run that has ended."""
        if (engine := self._engine) is None:
            raise RuntimeError("no episode is under way; call reset() first")
        if actions.keys() != self._cars.keys():
            raise ValueError(f"give an action for each of {', '.join(self._cars)}")
        values = {name: float(np.asarray(action).item()) for name, action in actions.items()}
        if not all(map(math.isfinite, values.values())):
            raise ValueError(f"an action is a finite acceleration, not {values}")
        for name, car in self._cars.items():
            action = min(max(values[name], BRAKING), THROTTLE)
            cast(_Learner, car.controller).action = action
            if car.in_control and name in engine.view.cars:
                self._never_in_control.discard(name)
                engine.command(Command(name, "set_acceleration", (action,)))
        self._advance(engine, self._steps)
        turns = self._turns(engine)
        if self._is_over(engine):
            try:
                engine.finish()
            finally:
                self.close()
            for name in sorted(self._never_in_control):
                self._request.warn(
                    f"no action of {name} had any effect in this episode: it never heard both "
                    "its leader and the car in front, or its application kept it from the policy"
                )
            self._request.pass_on_warnings()
            summary = engine.log.summary.as_dict()
            for turn in turns.values():
                turn.info["summary"] = summary
        return turns

    def close(self) -> None:
        self._engine = None
        self._stack.close()
        self._request.drop_warnings()  # training is full of crashes, and each summary has them

    def _advance(self, engine: Engine, steps: int) -> None:
        try:
            engine.advance_by(steps)
        except BaseException:
            self.close()
            raise

    def _is_over(self, engine: Engine) -> bool:
        gone = not self._cars.keys() <= engine.view.cars.keys()
        return gone or engine.finished or _has_collided(engine)

    def _turns(self, engine: Engine) -> dict[str, Turn]:
        collided, over, turns = _has_collided(engine), self._is_over(engine), {}
        for name, car in self._cars.items():
            # The car's own snapshot is this step's whenever its application has just run.
            current = car.state.time == engine.time or name not in engine.view.cars
            now = Snapshot(car.state, car.radar) if current else engine.snapshot(name)
            state, radar, controller = now.state, now.radar, cast(_Learner, car.controller)
            leader = car.leader_data or _stand_in(state, self._began)
            front = car.front_data or _stand_in(state, self._began)
            seen = np.asarray(self._observation(state, radar, leader, front), np.float32)
            target = controller.spacing + controller.headway * state.speed
            error = radar.gap - target if radar else None
            reward = float(self._reward(Outcome(state, radar, controller.action, error, collided)))
            info = {"in_control": car.in_control}
            turns[name] = Turn(seen, reward, collided, over and not collided, info)
        return turns


def _stand_in(state: State, since: float) -> Beacon:
    """Makes up the beacon of a car that has not been heard, as if it drove like this one."""
    return {name: getattr(state, name) for name in FEED_FIELDS} | {"time": since}


def _places(scenario: Scenario, vehicles: Sequence[str] | None) -> dict[str, tuple[str, int]]:
    """Returns each learning car's platoon, and its place in it."""
    followers = {
        car: (name, place)
        for name, platoon in scenario.platoons.items()
        if platoon.copies == 1
        for place, car in enumerate(car_names(name, platoon)[name])
        if place
    }
    chosen = list(followers if vehicles is None else vehicles)
    for car in chosen or [""]:
        if car not in followers:
            raise InputError(
                f"a learning car is a follower in a platoon with no copies, and {car!r} is not; "
                f"{suggestion(car, followers)}"
            )
    return {car: followers[car] for car in chosen}


def _has_collided(engine: Engine) -> bool:
    """Leaves out contacts between a config's own drivers, which are none of an agent's doing."""
    figures = engine.log.summary.figures
    return bool(figures["collisions"] > figures["background_collisions"])
