"""An environment's cost against a plain run's stepping: learning.py [ROUNDS]

Four cars of `sine` at 30% loss, with a decision every 0.1 s. The figures are medians.
"""

import statistics
import sys
import time

import colossumo_ros as cs
from colossumo_ros.learning import PlatoonEnv

CHANGES = {"platoons.p.size": 4, "v2x.message_loss_rate": 0.3, "time": 60}


def plain():
    """The seconds of its stepping. It writes no files, and nor does an episode."""
    with cs.Simulation("sine", set=CHANGES) as simulation:
        simulation.step(0.11)
        start = time.perf_counter()
        simulation.step(60)
        return time.perf_counter() - start


def episode(env):
    """The seconds of a reset and of the episode, and the number of its decisions."""
    start = time.perf_counter()
    seen, _ = env.reset(seed=1)
    began, decisions, over = time.perf_counter(), 0, False
    while not over:
        seen, _, crashed, over, _ = env.step([0.5 * (seen[2] - 5) + seen[3] + seen[4]])
        decisions += 1
        assert not crashed
    return began - start, time.perf_counter() - began, decisions


def main(rounds=7):
    env, rows = PlatoonEnv("sine", "p.2", set=CHANGES), []
    for _ in range(int(rounds)):
        usual, (reset, whole, decisions) = plain(), episode(env)
        with cs.Simulation("freeway"):
            second = plain()
        rows.append((whole / usual, reset * decisions / whole, decisions / whole, second / usual))
    names = "episode, x a plain run", "reset, in decisions", "decisions a second", "second SUMO, x"
    for name, column in zip(names, zip(*rows, strict=True), strict=True):
        print(
            f"{name:24} {statistics.median(column):8.2f}  ({min(column):.2f} to {max(column):.2f})"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
