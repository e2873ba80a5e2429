import gc
import subprocess
import sys
import tempfile

import numpy as np
import psutil
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import colossumo_ros as cs
from colossumo_ros.learning import PlatoonEnv, observe, parallel_env
from support import thorough

SMALL = {"platoons.p.size": 4, "v2x.message_loss_rate": 0.3, "time": 8}


def policy(seen):
    _, _, gap, closing, front, *_ = seen
    return float(np.clip(0.5 * (gap - 5) + closing + front, -8, 2.5))


def play(env, act, seed):
    """Each step's observation, reward, flags and info."""
    seen, _ = env.reset(seed=seed)
    steps = [env.step([act(seen)])]
    while not any(steps[-1][2:4]):
        steps.append(env.step([act(steps[-1][0])]))
    return steps


def test_pettingzoos_checks_pass():
    env = parallel_env("sine", set=SMALL)
    assert env.possible_agents == ["p.1", "p.2", "p.3"]
    parallel_api_test(env, num_cycles=100)
    env.close()
    parallel_seed_test(lambda: parallel_env("sine", ["p.1", "p.3"], set=SMALL), num_cycles=5)


def test_a_policy_drives_the_same_as_a_controller():
    class Trained(cs.Controller):
        decision_interval = 0.1

        def acceleration(self, state, radar, leader, front):
            return policy(observe(state, radar, leader, front))

    with PlatoonEnv("sine", "p.2", set=SMALL) as env:
        *_, (_, _, terminated, truncated, info) = play(env, policy, seed=5)
    deployed = cs.run("sine", set=SMALL | {"platoons.p.cars.2.controller": Trained}, seed=5)
    assert (terminated, truncated) == (False, True)
    assert info["summary"]["trajectory_sha256"] == deployed.summary["trajectory_sha256"]


def test_a_car_sees_only_the_beacons_that_reached_it():
    outage = {"v2x.outages": [{"start": 2}], "v2x.message_loss_rate": 0}
    with PlatoonEnv("braking", "p.2", set=SMALL | outage | {"time": 5.5}) as env:
        seen = play(env, lambda _: 0.0, seed=1)[-1][0]
    # The leader has been braking for half a second. Its last beacon was sent at 1.91 s.
    assert seen[6:].tolist() == pytest.approx([0, 0, 5.5 - 1.91], abs=1e-3)


def test_a_crash_ends_the_episode_and_a_new_one_begins():
    with PlatoonEnv("sine", "p.1", set=SMALL) as env:
        *_, (seen, reward, terminated, truncated, info) = play(env, lambda _: 99, seed=1)
        assert (reward, terminated, truncated, info["summary"]["collisions"]) == (
            -10,
            True,
            False,
            1,
        )
        with pytest.raises(RuntimeError, match=r"call reset\(\) first"):
            env.step([0])
        seen, info = env.reset()
        assert (seen[2], info["in_control"]) == (pytest.approx(5, abs=0.01), True)
        with pytest.raises(ValueError, match="a finite acceleration"):
            env.step([np.nan])


def test_the_observation_and_the_reward_can_be_replaced():
    def gap_only(state, radar, leader, front):
        return [radar.gap]

    changes = SMALL | {"platoons.p.controller": "ploeg", "time": 1}
    own = {"observation": gap_only, "reward": lambda outcome: outcome.gap_error}
    with PlatoonEnv("sine", "p.3", set=changes, decision_interval=0.2, **own) as env:
        steps = play(env, lambda _: 0.0, seed=1)
        assert env.observation_space.shape == (1,)
    assert steps[0][0].tolist() == pytest.approx([2 + 0.5 * 27.78], abs=0.01)
    assert [step[1] for step in steps] == pytest.approx([0] * len(steps), abs=0.01)
    assert len(steps) <= 4


def test_an_action_does_not_override_a_fallback():
    changes = {"v2x.outages": [{"start": 1}], "time": 4}
    with PlatoonEnv("freeway", "p.2", set=changes) as env:
        steps = play(env, lambda seen: 2.5 * (seen[5] > 0.6), seed=1)
    assert steps[0][4]["in_control"] and not steps[-1][4]["in_control"]
    assert steps[-1][0][2] > 6


def test_an_episode_that_the_policy_has_no_part_in_is_not_passed_over():
    deaf = PlatoonEnv("sine", "p.2", set=SMALL | {"v2x.message_loss_rate": 1, "time": 3})
    with deaf, pytest.warns(UserWarning, match=r"no action of p\.2 had any effect"):
        play(deaf, policy, seed=1)
    with pytest.raises(cs.InputError, match="came before the first decision"):
        PlatoonEnv("sine", "p.2", set={"time": 0.05}).reset()


def test_a_second_environment_works_beside_the_first():
    changes = SMALL | {"time": 2}
    with (
        PlatoonEnv("sine", "p.2", set=changes) as one,
        PlatoonEnv("sine", "p.2", set=changes) as two,
    ):
        alone = play(one, policy, seed=3)
        one.reset(seed=4)
        beside = play(two, policy, seed=3)
    assert beside[-1][4] == alone[-1][4]


@pytest.mark.parametrize("vehicle", ["p.0", "p.9", "q.1"])
def test_only_a_follower_can_learn(vehicle):
    with pytest.raises(cs.InputError, match=r"is a follower.*VehicleEnv drives any other"):
        PlatoonEnv("sine", vehicle)


@pytest.mark.parametrize("resets", [50, thorough(300)])
@pytest.mark.thorough
def test_resets_leak_neither_memory_nor_files(tmp_path, monkeypatch, resets):
    def use(count):
        for _ in range(count):
            env.reset()
            env.step([0])
        gc.collect()
        files = process.num_fds(), len(list(tmp_path.rglob("*")))
        return process.memory_info().rss, sys.getallocatedblocks(), files

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    process = psutil.Process()
    with PlatoonEnv("sine", "p.2", set=SMALL) as env:
        before, after = use(100), use(resets)
    assert after[0] - before[0] < 8e6  # libsumo itself loses 1.5 kB at each start
    assert after[1] - before[1] < 900
    assert after[2] == before[2]
    assert list(tmp_path.iterdir()) == []


def test_a_trained_controller_needs_no_learning_library():
    code = "import sys; from colossumo_ros.learning import observe; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60).split()
    assert {"gymnasium", "pettingzoo", "PIL", "libsumo", "scipy"}.isdisjoint(loaded)
