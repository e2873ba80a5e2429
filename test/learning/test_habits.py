"""What users of Gymnasium expect of every environment."""

import copy
import gc
import pickle

import cloudpickle
import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env

import colossumo_ros as cs
from colossumo_ros import learning
from support import thorough

LOSSY = {"platoons.p.size": 3, "v2x.message_loss_rate": 0.3, "sumo.step": 0.1, "time": 3}
QUICK = {"sumo.step": 0.5, "sample_rate": 2, "parameters.beacon_interval": 0.5, "time": 8}
BUSY = QUICK | {"traffic.eastbound.per_hour": 3000}
ARGUMENTS = {
    "Platoon": {"scenario": "sine", "vehicle": "p.2", "set": LOSSY},
    "Vehicle": {"scenario": "glosa", "vehicle": "eastbound.0", "set": BUSY},
    "Signal": {"scenario": "glosa", "station": "station", "set": QUICK},
    "parallel": {"scenario": "sine", "set": LOSSY},
}
each_kind = pytest.mark.parametrize("kind", ARGUMENTS)


def id_of(kind):
    return f"colossumo_ros.learning.envs:colossumo/{kind}-v0"


def make(kind, **more):
    name = "parallel_env" if kind == "parallel" else f"{kind}Env"
    return getattr(learning, name)(**ARGUMENTS[kind] | more)


def seed_of(env, seed=None):
    """Returns the seed of the run that a reset starts."""
    _, info = env.reset(seed=seed)
    env.close()
    return info.get("p.1", info)["seed"]


@pytest.mark.filterwarnings("error", "ignore:.*symmetric and normalized")
@pytest.mark.parametrize("kind", ["Platoon", "Vehicle", "Signal"])
def test_gymnasiums_checks_pass(kind):
    with gymnasium.make(id_of(kind), render_mode="rgb_array", **ARGUMENTS[kind]) as env:
        check_env(env.unwrapped)


@each_kind
def test_seeds_are_fresh_until_one_is_given(kind):
    env = make(kind)
    twin = copy.deepcopy(env)
    assert len({seed_of(env), seed_of(twin), 1}) == 3  # 1 is the scenario's own
    ours, theirs = ([seed_of(each, 7), seed_of(each), seed_of(each)] for each in (env, twin))
    assert ours == theirs
    assert ours[0] == 7 and len(set(ours)) == 3


@each_kind
def test_it_pickles_before_and_during_an_episode(kind):
    env = make(kind, render_mode=None)
    fresh = pickle.dumps(env)
    seen, _ = env.reset(seed=1)
    assert env.render() is None
    during = cloudpickle.dumps(env)
    env.close()
    for data in fresh, during:
        twin = pickle.loads(data)
        np.testing.assert_equal(twin.reset(seed=1)[0], seen)
        twin.close()


@pytest.mark.parametrize("mode", ["async", thorough("sync")])
@pytest.mark.parametrize("kind", ["Platoon", thorough("Vehicle"), "Signal"])
def test_the_parts_of_a_vector_environment_play_episodes_of_their_own(kind, mode):
    envs = gymnasium.make_vec(id_of(kind), 2, mode, **ARGUMENTS[kind])
    try:
        assert len(set(envs.reset()[1]["seed"])) == 2
        _, info = envs.reset(seed=5)
        assert info["seed"].tolist() == [5, 6]
        while "summary" not in info:
            seen, *_, info = envs.step(np.zeros_like(envs.action_space.sample()))
            assert seen in envs.observation_space
        ended = info["_summary"]
        assert envs.step(envs.action_space.sample())[4]["_seed"][ended].all()  # they begin again
    finally:
        envs.close()


def test_a_frame_shows_the_cars_to_scale_and_outlasts_the_episode():
    def painted(frame, colour):
        return np.argwhere((frame == colour).all(axis=2))

    with make("Platoon", render_mode="rgb_array", set=LOSSY | {"time": 9}) as env:
        with pytest.raises(RuntimeError, match=r"call reset\(\) first"):
            env.render()
        env.reset(seed=1)
        frame = env.render()
        assert (frame.shape, frame.dtype) == ((480, 800, 3), np.uint8)
        # At 5 pixels a metre: a car of 4 m whose front is in the middle, and two more 5 m apart.
        own, others = painted(frame, (0x00, 0x72, 0xB2)), painted(frame[200:], (0x44,) * 3)
        assert [own[:, 1].min(), own[:, 1].max()] == pytest.approx([380, 400], abs=1)
        assert [others[:, 1].min(), others[:, 1].max()] == pytest.approx([425, 490], abs=1)
        while not any(env.step([2.5])[2:4]):
            pass
        assert len(painted(env.render(), (0xC0, 0, 0))) > 300  # both wrecks
    with pytest.raises(cs.InputError, match="render_mode is None or 'rgb_array'"):
        make("Signal", render_mode="ansi")


def test_an_environment_that_is_dropped_lets_go_of_sumo():
    make("Signal").reset()
    gc.collect()
    with cs.Simulation("freeway"):
        assert "sumo" not in [child.name() for child in psutil.Process().children()]
