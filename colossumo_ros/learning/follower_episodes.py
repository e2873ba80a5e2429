"""Episodes in which a policy is the controller of a platoon's followers."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from gymnasium.spaces import Box

from colossumo_ros.api.arguments import Request, Source
from colossumo_ros.controllers.controller import Controller
from colossumo_ros.core.commands import FEED_FIELDS, Command
from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.core.state import Radar, Snapshot, State
from colossumo_ros.learning.episodes import Episodes
from colossumo_ros.learning.observation import BOUNDS, Beacon, Observation, Vector
from colossumo_ros.learning.policies import check_interval
from colossumo_ros.learning.reward import Reward
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.barrier import LocalHost
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.traffic.demand.placement import car_names
from colossumo_ros.vehicle.controlled import ControlledVehicle

_PATIENCE = 2.0  # s to wait for the first beacons, before an episode begins without them


class _Learner(Controller):
    """Holds the last action, so that the car is driven as a trained Controller will drive it."""

    action = 0.0

    def acceleration(self, *_: Any, **__: Any) -> float:
        return self.action


class FollowerEpisodes(Episodes):
    """Lets `vehicles`, or else all followers, decide once each has heard its first beacons."""

    _WHY_NO_EFFECT = (
        "it never heard both its leader and the car in front, or its application kept it from "
        "the policy"
    )

    def __init__(
        self,
        scenario: Source,
        vehicles: Sequence[str] | None,
        changes: Mapping[str, Any] | None,
        interval: float,
        observation: Observation,
        reward: Reward,
        render_mode: str | None,
    ) -> None:
        check_interval(interval)
        self.interval, self._observation = interval, observation
        request = Request(scenario, changes)
        given = request.scenario()
        places = _places(given, vehicles)
        learner = request.plain(type("Learner", (_Learner,), {"decision_interval": interval}))
        for platoon, place in places.values():
            # It keeps the gap that its own controller would, as the target of the reward.
            standstill, headway = given.platoons[platoon].of_car(place).law
            key = f"platoons.{platoon}.cars.{place}"
            own = {"controller": learner, "gains": {}, "spacing": standstill}
            own["headway"] = headway or None
            request.changes |= {f"{key}.{name}": value for name, value in own.items()}
        super().__init__(request, places, reward, render_mode)

    def observation_space(self) -> Box:
        """Observes an imaginary car at rest, to learn the shape."""
        state = State(0.0, 0.0, 0.0)
        beacon = _stand_in(state, 0.0)
        shape = np.shape(self._observation(state, Radar(5.0, 0.0), beacon, beacon))
        return Box(*BOUNDS.get(self._observation, (-np.inf, np.inf)), shape, np.float32)

    def _begin(self, host: LocalHost) -> None:
        self._host, self._deciding = host, False
        self._cars: dict[str, ControlledVehicle] = {}

    def _is_due(self, engine: Engine) -> bool:
        if not self._cars:
            if not all(name in engine.view.radios for name in self.agents):
                return False
            self._cars = {n: cast(ControlledVehicle, self._host.vehicle(n)) for n in self.agents}
            self._began, self._next_step = engine.time, engine.step
        if engine.step < self._next_step:
            return False
        self._next_step += max(engine.clock.steps(self.interval), 1)
        if engine.time >= self._began + _PATIENCE or all(c.is_fed for c in self._cars.values()):
            self._deciding = True
        return self._deciding

    def _observe(self, engine: Engine, name: str, now: Snapshot) -> Vector:
        car = self._cars[name]
        leader = car.leader_data or _stand_in(now.state, self._began)
        front = car.front_data or _stand_in(now.state, self._began)
        return np.array(self._observation(now.state, now.radar, leader, front), np.float32)

    def _in_control(self, name: str) -> bool:
        return self._cars[name].in_control

    def _apply(self, engine: Engine, name: str, action: float) -> None:
        cast(_Learner, self._cars[name].controller).action = action
        if self._in_control(name):
            engine.outside.command(Command(name, "set_acceleration", (action,)))

    def _has_collided(self, engine: Engine) -> bool:
        """Leaves out contacts between a config's own drivers, which are no agent's doing."""
        figures = engine.log.summary.figures
        return bool(figures["collisions"] > figures["background_collisions"])

    def _gap_error(self, name: str, now: Snapshot) -> float | None:
        controller = self._cars[name].controller
        target = controller.spacing + controller.headway * now.state.speed
        return now.radar.gap - target if now.radar else None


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
                "VehicleEnv drives any other; "
                f"{suggestion(car, followers)}"
            )
    return {car: followers[car] for car in chosen}
