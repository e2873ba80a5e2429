"""Several learning cars, as a PettingZoo parallel environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from colossumo_ros.api.arguments import Source
from colossumo_ros.learning.episodes import Episodes
from colossumo_ros.learning.envs import next_seed, spaces
from colossumo_ros.learning.observation import Observation, observe
from colossumo_ros.learning.reward import Reward, keep_the_gap

ByCar = dict[str, Any]


class ParallelPlatoonEnv(ParallelEnv):  # type: ignore[misc]
    """Does as PlatoonEnv, for these followers or for all. An episode ends for all at once."""

    metadata = {"name": "colossumo_platoon_v0", "render_modes": []}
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
    ) -> None:
        chosen = [vehicles] if isinstance(vehicles, str) else vehicles
        self._episodes = Episodes(scenario, chosen, set, decision_interval, observation, reward)
        self._random: np.random.Generator | None = None
        self.possible_agents = self._episodes.vehicles
        self.agents: list[str] = []
        self._spaces = {car: spaces(self._episodes, observation) for car in self.possible_agents}

    def observation_space(self, agent: str) -> Any:
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> Any:
        return self._spaces[agent][1]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByCar, ByCar]:
        if seed is not None or self._random is None:
            seed = self._episodes.first_seed if seed is None else seed
            self._random = np.random.default_rng(seed)
        turns = self._episodes.reset(next_seed(seed, self._random))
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

    def close(self) -> None:
        self._episodes.close()


parallel_env = ParallelPlatoonEnv  # PettingZoo's usual name for the constructor
