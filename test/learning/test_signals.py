"""SignalEnv and SignalPolicy"""

import warnings
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest

import colossumo_ros as cs
from colossumo_ros.learning import SignalEnv, SignalPolicy
from support import thorough, write

JUNCTION = {
    "sumo": {"network": "bundled://crossroads.net.xml", "step": 1},
    "time": 150,
    "traffic": {
        "east": {"route": ["from_west", "to_east"], "per_hour": 400},
        "south": {"route": ["from_north", "to_south"], "per_hour": 400},
    },
    "roadside": {"rsu": {"position": {"x": 9, "y": 9}, "signal": "nearest"}},
    "parameters": {"beacon_interval": 1},
}
NORTH, EAST, ALL_RED = "GGgrrrGGgrrrrrrr", "rrrGGgrrrGGgrrrr", "r" * 16
WEST = "rrrrrrrrrGGGrrrr"


def yellow(state):
    return state.replace("G", "y").replace("g", "y")


def program(kind, *phases):
    rows = "".join(f'<phase state="{state}" {rest}/>' for state, rest in phases)
    logic = f'<tlLogic id="centre" programID="own" type="{kind}">{rows}</tlLogic>'
    write(Path("own.add.xml"), f"<additional>{logic}</additional>")
    return {"sumo.options": ["--additional-files", str(Path("own.add.xml").resolve())]}


def two_stages(kind):
    """The first stage's usual time is also its shortest."""
    return program(
        kind,
        *[(NORTH, 'duration="7" minDur="7" maxDur="20"'), (yellow(NORTH), 'duration="4"')],
        (ALL_RED, 'duration="2"'),
        *[(EAST, 'duration="15" minDur="7" maxDur="20"'), (yellow(EAST), 'duration="4"')],
    )


def policy(seen):
    green, standing, _ = seen[2:].reshape(3, -1)
    return int((1 - green) @ standing > green @ standing)


def durations(act, changes, interval=1):
    """Returns the lengths in signals.csv of each state, with `act` as the station's policy."""
    members = {"act": lambda _, seen: act(seen), "decision_interval": interval}
    own = {"roadside.rsu.application": type("Trained", (SignalPolicy,), members), "traffic": {}}
    with warnings.catch_warnings(action="error"):  # as for a command that is rejected
        signals = cs.run(JUNCTION, set=changes | own, time=400).signals
    found = defaultdict(set)
    for state, seconds in zip(signals["state"][1:], np.diff(signals["time"])[1:], strict=False):
        found[state].add(round(seconds, 3))
    return found


@pytest.mark.parametrize(
    ("kind", "step", "interval"), [(None, 1, 1), thorough("actuated", 0.1, 2.5)]
)
def test_a_policy_runs_the_signal_the_same_as_an_application(kind, step, interval):
    changes, shown = (two_stages(kind) if kind else {}) | {"sumo.step": step}, []

    class Trained(SignalPolicy):
        decision_interval = interval

        def act(self, seen):
            shown.append(seen)
            return policy(seen)

    with SignalEnv(JUNCTION, "rsu", set=changes, decision_interval=interval) as env:
        observations, info = [env.reset(seed=3)[0]], {}
        while "summary" not in info:
            seen, _, terminated, truncated, info = env.step(policy(observations[-1]))
            observations.append(seen)
    assert (terminated, truncated) == (False, True)
    deployed = cs.run(JUNCTION, set=changes | {"roadside.rsu.application": Trained}, seed=3)
    np.testing.assert_array_equal(shown, observations[: len(shown)])
    usual = cs.run(JUNCTION, set=changes, seed=3)
    hashes = [each["trajectory_sha256"] for each in (deployed.summary, usual.summary)]
    assert info["summary"]["trajectory_sha256"] == hashes[0] != hashes[1]


@pytest.mark.parametrize(("action", "green"), [(0, 90), (1, 5)])
def test_a_green_has_its_bounds_and_a_clearance_its_time(action, green):
    stages = dict.fromkeys(["gGgrrrgGgrrrrGrG", "rrrgGgrrrgGgGrGr"], green)
    crossings = dict.fromkeys(["gGgrrrgGgrrrrrrr", "rrrgGgrrrgGgrrrr"], 5)
    yellows = dict.fromkeys(["yyyrrryyyrrrrrrr", "rrryyyrrryyyrrrr"], 3)
    right = stages | crossings | yellows | {ALL_RED: 2}
    assert durations(lambda _: action, {}) == {state: {time} for state, time in right.items()}


@pytest.mark.parametrize(("step", "interval"), [(1, 1), thorough(0.1, 0.3), thorough(0.5, 5)])
@pytest.mark.parametrize("kind", ["static", "actuated", thorough("delay_based")])
def test_no_actions_change_a_yellow_or_an_all_red(kind, step, interval):
    random, changes = np.random.default_rng(1), two_stages(kind) | {"sumo.step": step}
    found = durations(lambda _: random.random() < 0.1 * interval, changes, interval)
    assert (found[yellow(NORTH)], found[yellow(EAST)], found[ALL_RED]) == ({4}, {4}, {2})
    for stage in NORTH, EAST:
        assert min(found[stage]) >= 7 and len(found[stage]) > 2


def test_every_branch_of_a_program_has_its_turn():
    green = 'duration="9" minDur="5" maxDur="20"'
    branching = program(
        "actuated",
        *[(NORTH, green), (yellow(NORTH), 'duration="3" next="2 4"')],
        *[(EAST, green), (yellow(EAST), 'duration="3" next="0"')],
        *[(WEST, green), (yellow(WEST), 'duration="3" next="0"')],
    )
    found = durations(lambda _: 1, branching)
    assert [found[stage] for stage in (NORTH, EAST, WEST)] == [{5}] * 3


def test_a_station_counts_only_what_its_sensor_sees():
    def hold(reach):
        outcomes = []

        def reward(outcome):
            outcomes.append(outcome)
            return -outcome.time_loss

        changes = {"sensor.range": reach, "time": 85, "roadside.rsu.position": {"x": -30, "y": 40}}
        with SignalEnv(JUNCTION, "rsu", set=changes, reward=reward) as env:
            env.reset(seed=1)
            seen = [env.step(0)[0] for _ in range(84)][-1]
        return seen[2:].reshape(3, -1).tolist(), outcomes[-1]

    (green, standing, _), outcome = hold(150)
    queue = Counter(state.edge for state in outcome.traffic.values() if state.speed < 1)
    assert queue.keys() == {"from_west"} and queue["from_west"] > 2
    assert (green, standing) == ([1, 0, 1, 0], [0, 0, 0, queue["from_west"]])
    assert outcome.time_loss >= queue["from_west"] * 0.9
    (_, standing, moving), blind = hold(1)
    assert standing == moving == [0] * 4 and blind == outcome


def test_the_reward_is_most_of_the_time_that_sumo_says_was_lost():
    with SignalEnv(JUNCTION, "rsu", set={"time": 90}) as env:
        env.reset(seed=2)
        steps = [env.step(0) for _ in range(89)]
    summary = steps[-1][4]["summary"]
    lost = summary["time_loss"] * summary["vehicles"]
    # The rest is lost beyond the stop line, or by drivers whose own speed is not the limit.
    assert -sum(step[1] for step in steps) == pytest.approx(lost, rel=0.15)
    assert [step[4]["in_control"] for step in steps[:5]] == [False] * 3 + [True] * 2


def test_what_cannot_be_done_says_why():
    with pytest.raises(cs.InputError, match="no station named 'station' has a signal"):
        SignalEnv("on_ramp", "station")
    with SignalEnv(JUNCTION, "rsu", set={"time": 3}) as env:
        env.reset()
        with pytest.raises(ValueError, match="0 to hold the green or 1 to end it, not 2"):
            env.step(2)
        env.step(1)
        with pytest.warns(UserWarning, match="no action of rsu had any effect"):
            env.step(1)
