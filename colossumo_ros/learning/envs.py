"""One learning car, as a Gymnasium environment."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from colossumo_ros.api.arguments import Source
from colossumo_ros.learning.episodes import BRAKING, THROTTLE, Episodes
from colossumo_ros.learning.observation import HIGH, LOW, Observation, observe
from colossumo_ros.learning.reward import Reward, keep_the_gap

Vector = NDArray[np.float32]


class PlatoonEnv(gymnasium.Env[Vector, Vector]):
    """An environment whose action is one follower's acceleration. The rest runs as usual."""

    def __init__(
        self,
        scenario: Source,
        vehicle: str,
        *,
        set: Mapping[str, Any] | None = None,
        decision_interval: float = 0.1,
        observation: Observation = observe,
        reward: Reward = keep_the_gap,
    ) -> None:
        self._vehicle = vehicle
        self._episodes = Episodes(scenario, [vehicle], set, decision_interval, observation, reward)
        self.observation_space, self.action_space = spaces(self._episodes, observation)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        """Starts the run that has this seed.

        With no seed, the first episode has the scenario's, and each later one draws its own.
        """
        if seed is None and self._np_random is None:
            seed = self._episodes.first_seed
        super().reset(seed=seed)
        turn = self._episodes.reset(next_seed(seed, self.np_random))[self._vehicle]
        return turn.observation, turn.info

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        observation, *rest = self._episodes.step({self._vehicle: action})[self._vehicle]
        return observation, *rest  # type: ignore[return-value]

    def close(self) -> None:
        self._episodes.close()


def spaces(episodes: Episodes, observation: Observation) -> tuple[Any, Any]:
    """Returns one car's observation space and action space."""
    actions = Box(BRAKING, THROTTLE, (1,), np.float32)
    if observation is observe:
        return Box(LOW, HIGH), actions
    return Box(-np.inf, np.inf, episodes.sample_observation().shape, np.float32), actions


def next_seed(given: int | None, random: np.random.Generator) -> int:
    return int(random.integers(2**31)) if given is None else int(given)
