"""The Gymnasium environments. Importing this module registers them for `gymnasium.make`."""

from collections.abc import Mapping
from typing import Any, Self

import gymnasium
from gymnasium.utils import EzPickle

from colossumo_ros.api.arguments import Source
from colossumo_ros.learning.episodes import Episodes
from colossumo_ros.learning.follower_episodes import FollowerEpisodes
from colossumo_ros.learning.observation import Observation, Vector, observe
from colossumo_ros.learning.policy_episodes import (
    ApplicationObservation,
    SignalEpisodes,
    VehicleEpisodes,
)
from colossumo_ros.learning.reward import Reward, keep_the_gap, keep_the_limit, save_time


class Environment(EzPickle):
    """What Gymnasium's and PettingZoo's forms share. A copy is made anew from the arguments."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 10}

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        self = super().__new__(cls)
        EzPickle.__init__(self, *arguments, **keywords)
        return self

    def _use(self, episodes: Episodes) -> None:
        self._episodes = episodes
        self.render_mode = episodes.render_mode
        self.metadata = self.metadata | {"render_fps": 1 / episodes.interval}

    def render(self) -> Any:
        return self._episodes.render()

    def close(self) -> None:
        self._episodes.close()


class _OneAgent(Environment, gymnasium.Env[Vector, Any]):
    def __init__(self, episodes: Episodes) -> None:
        self._use(episodes)
        (self._agent,) = episodes.agents
        self.observation_space = episodes.observation_space()
        self.action_space = episodes.action_space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        """Starts the run that has this seed. With none, it draws one from `np_random`."""
        super().reset(seed=seed)
        turn = self._episodes.reset(seed, self.np_random)[self._agent]
        return turn.observation, turn.info

    def step(self, action: Any) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        return tuple(self._episodes.step({self._agent: action})[self._agent])  # type: ignore[return-value]


class PlatoonEnv(_OneAgent):
    """An environment whose action is one follower's acceleration, in place of its controller's."""

    def __init__(
        self,
        scenario: Source,
        vehicle: str,
        *,
        set: Mapping[str, Any] | None = None,
        decision_interval: float = 0.1,
        observation: Observation = observe,
        reward: Reward = keep_the_gap,
        render_mode: str | None = None,
    ) -> None:
        options = set, decision_interval, observation, reward, render_mode
        super().__init__(FollowerEpisodes(scenario, [vehicle], *options))


class VehicleEnv(_OneAgent):
    """An environment whose action is any one vehicle's acceleration, as a VehiclePolicy's is."""

    def __init__(
        self,
        scenario: Source,
        vehicle: str,
        *,
        set: Mapping[str, Any] | None = None,
        decision_interval: float | None = None,
        observation: ApplicationObservation | None = None,
        reward: Reward = keep_the_limit,
        render_mode: str | None = None,
    ) -> None:
        options = set, decision_interval, observation, reward, render_mode
        super().__init__(VehicleEpisodes(scenario, str(vehicle), *options))


class SignalEnv(_OneAgent):
    """An environment whose action holds or ends a station's green, as a SignalPolicy's does."""

    def __init__(
        self,
        scenario: Source,
        station: str,
        *,
        set: Mapping[str, Any] | None = None,
        decision_interval: float | None = None,
        observation: ApplicationObservation | None = None,
        reward: Reward = save_time,
        render_mode: str | None = None,
    ) -> None:
        options = set, decision_interval, observation, reward, render_mode
        super().__init__(SignalEpisodes(scenario, station, *options))


for _kind in "Platoon", "Vehicle", "Signal":
    gymnasium.register(f"colossumo/{_kind}-v0", f"{__name__}:{_kind}Env")
