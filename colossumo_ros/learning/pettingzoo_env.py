"""Several learning cars, as a PettingZoo parallel environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from colossumo_ros.api.arguments import Source
from colossumo_ros.learning.envs import Environment
from colossumo_ros.learning.follower_episodes import FollowerEpisodes
from colossumo_ros.learning.observation import Observation, observe
from colossumo_ros.learning.reward import Reward, keep_the_gap

ByCar = dict[str, Any]


class ParallelPlatoonEnv(Environment, ParallelEnv):  # type: ignore[misc]
    """Does as PlatoonEnv, for these followers or for all. An episode ends for all at once."""

    metadata = Environment.metadata | {"name": "colossumo_platoon_v0"}
    render_mode = None

    def __init__(
        self,
        scenario: Source,
        vehicles: Sequence[str] | None = None,
        *,
        set: Mapping[str, Any] | None = None,
        decision_interval: float = 0.1,
        observation: Observation = observe,
        reward: Reward = keep_the_gap,
        render_mode: str | None = None,
    ) -> None:
        chosen = [vehicles] if isinstance(vehicles, str) else vehicles
        options = set, decision_interval, observation, reward, render_mode
        self._use(episodes := FollowerEpisodes(scenario, chosen, *options))
        # It is made at the first reset, so that processes forked before then draw different seeds.
        self._random: np.random.Generator | None = None
        self.possible_agents = list(episodes.agents)
        self.agents: list[str] = []
        self.observation_spaces = {car: episodes.observation_space() for car in episodes.agents}
        self.action_spaces = {car: episodes.action_space() for car in episodes.agents}

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByCar, ByCar]:
        if seed is not None or self._random is None:
            self._random = np.random.default_rng(seed)
        turns = self._episodes.reset(seed, self._random)
        self.agents = list(turns)
        observations = {car: turn.observation for car, turn in turns.items()}
        return observations, {car: turn.info for car, turn in turns.items()}

    def step(self, actions: ByCar) -> tuple[ByCar, ...]:
        turns = self._episodes.step(actions)
        self.agents = [
            car for car, turn in turns.items() if not (turn.terminated or turn.truncated)
        ]
        columns = zip(*turns.values(), strict=True)
        return tuple(dict(zip(turns, column, strict=True)) for column in columns)


parallel_env = ParallelPlatoonEnv  # PettingZoo's usual name for the constructor
