"""Episodes in which a vehicle or a station runs a Policy whose actions come from the caller."""

import contextlib
import re
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import ArrayLike

from colossumo_ros.api.arguments import Request, Source, check_has_signal
from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.core.state import Snapshot
from colossumo_ros.learning.episodes import Episodes
from colossumo_ros.learning.observation import BOUNDS, Vector
from colossumo_ros.learning.policies import Policy, SignalPolicy, VehiclePolicy, check_interval
from colossumo_ros.learning.reward import Reward
from colossumo_ros.scenario.checks import check_applications
from colossumo_ros.scenario.maneuvers import platoons_by_car
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.barrier import LocalHost
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.traffic.sumo.options import read_flags
from colossumo_ros.vehicle.application import Application
from colossumo_ros.vehicle.host import load_application

ApplicationObservation = Callable[[Any], ArrayLike]


@dataclass
class _Question:
    """What the learning application last saw, and left for the environment to answer."""

    policy: Policy
    seen: Vector
    in_control: bool
    answered: bool = False


class PolicyEpisodes(Episodes):
    """Runs the class that a trained policy will subclass, so that the two cannot differ."""

    _BASE: type[Policy]

    def __init__(
        self,
        scenario: Source,
        agent: str,
        changes: Mapping[str, Any] | None,
        interval: float | None,
        observation: ApplicationObservation | None,
        reward: Reward,
        render_mode: str | None,
    ) -> None:
        super().__init__(Request(scenario, changes), [agent], reward, render_mode)
        check_applications(self._scenario)
        own = self._own_application(self._scenario, agent)
        self._asked = asked = dict[str, _Question]()

        # It must not refer to `self`, or the run would keep a dropped environment alive.
        def ask(policy: Policy) -> None:
            seen = policy._policy_look()
            asked[agent] = _Question(policy, seen, policy._policy_in_control())

        members: dict[str, Any] = {"only": None, "_policy_decide": ask}
        if interval is not None:
            members["decision_interval"] = interval
        if observation is not None:
            members["observation"] = lambda policy: observation(policy)
        learner: Any = type("Learner", self._bases(own and load_application(own)), members)
        check_interval(learner.decision_interval)
        self.interval = learner.decision_interval
        self._bounds = BOUNDS.get(observation or learner.observation, (-np.inf, np.inf))
        applications = {agent: self._request.plain(learner)}
        self._options = msgspec.structs.replace(self._options, applications=applications)

    def observation_space(self) -> Box:
        """Runs to a first decision to learn the shape, unless the bounds tell it."""
        if not (shape := np.shape(self._bounds[0])):
            with contextlib.closing(self):
                (turn,) = self.reset(None, np.random.default_rng(0)).values()
            shape = turn.observation.shape
        return Box(*self._bounds, shape, np.float32)

    @abstractmethod
    def _own_application(self, scenario: Scenario, agent: str) -> str | None:
        """Returns what the scenario has the agent run, or raises if it has no such agent."""

    def _bases(self, own: Any) -> tuple[type, ...]:
        base = self._BASE
        if not own or own is Application:
            return (base,)
        if issubclass(own, base):
            return (own,)
        for name in sorted(set(dir(own)).intersection(dir(base)).difference(dir(Application))):
            if not name.startswith("__"):
                raise InputError(f"{own.__name__}.{name} is a name that {base.__name__} needs")
        return base, own

    def _begin(self, host: LocalHost) -> None:
        self._asked.clear()

    def _is_due(self, engine: Engine) -> bool:
        return any(not question.answered for question in self._asked.values())

    def _observe(self, engine: Engine, name: str, now: Snapshot) -> Vector:
        # An episode may end between two decisions. A vehicle that has left sees nothing new.
        if not (self._is_due(engine) or self._has_left(engine)):
            engine.outside.act(name, lambda _: self._asked[name].policy._policy_decide())
        return self._asked[name].seen.copy()

    def _checked(self, action: ArrayLike) -> float:
        return self._BASE._policy_checked(action)

    def _in_control(self, name: str) -> bool:
        return self._asked[name].in_control

    def _apply(self, engine: Engine, name: str, action: float) -> None:
        question = self._asked[name]
        engine.outside.act(name, lambda _: question.policy._policy_apply(action))
        question.answered = True


class VehicleEpisodes(PolicyEpisodes):
    _BASE = VehiclePolicy
    _ARRIVING_TERMINATES = True
    _WHY_NO_EFFECT = "it was parked or being teleported at every decision"

    def _own_application(self, scenario: Scenario, agent: str) -> str | None:
        cars = platoons_by_car(scenario.platoons)
        if agent in cars:
            return cars[agent].application
        numbered = re.fullmatch(r"(.+)\.(0|[1-9][0-9]*)", agent)
        if flow := numbered and scenario.traffic.get(numbered[1]):
            return flow.application or ("awareness" if flow.equipped_share else None)
        has_routes = scenario.sumo.config or "route-files" in read_flags(scenario.sumo.options)
        if not has_routes or scenario.script or agent in scenario.roadside:
            hint = suggestion(agent, [*cars, *(f"{name}.0" for name in scenario.traffic)])
            raise InputError(
                f"{agent!r} is no vehicle of a platoon, a flow, or a config with no script; {hint}"
            )
        return scenario.equipped.application if scenario.equipped else None

    def _has_collided(self, engine: Engine) -> bool:
        """Counts the vehicle and its platoon, but nobody else on the map."""
        if not (engine.log.collided and self._asked):
            return False
        ((name, question),) = self._asked.items()
        mates = {name, *question.policy.parameters.get("platoon_formation", ())}
        return not engine.log.collided.isdisjoint(mates.union(question.policy.v2x.formation))


class SignalEpisodes(PolicyEpisodes):
    _BASE = SignalPolicy
    _WHY_NO_EFFECT = "no decision fell in a green that had lasted its min_duration"

    def action_space(self) -> Discrete[Any]:
        return Discrete(2)

    def _own_application(self, scenario: Scenario, agent: str) -> str | None:
        check_has_signal(scenario, agent)
        return scenario.roadside[agent].application

    def _has_collided(self, engine: Engine) -> bool:
        return False  # ending the episode would spare the agent the rest of its cost

    def _served(self, engine: Engine, now: Snapshot) -> list[Snapshot]:
        assert now.signal
        everyone = engine.view.snapshots(engine.view.cars, engine.time).values()
        return [each for each in everyone if each.light and each.light.id == now.signal.id]
