"""VehicleEnv and VehiclePolicy"""

from pathlib import Path

import numpy as np
import pytest

import colossumo_ros as cs
from colossumo_ros.learning import VehicleEnv, VehiclePolicy
from support import ROOT, thorough, write

CROSSROADS = {"network": "bundled://crossroads.net.xml", "step": 0.5}
FLOW = {"sumo": CROSSROADS, "time": 99, "traffic": {"f": {"route": ["to_north"], "per_hour": 900}}}
FLOW["parameters"] = {"beacon_interval": 0.5}
ROUTES = """<routes>
  <trip id="early" depart="0" from="to_north" to="to_north"/>
  <trip id="late#1" depart="7" from="to_north" to="to_north"/>
  <trip id="last" depart="60" from="to_north" to="to_north"/>
</routes>"""


def config(**scenario):
    write(Path("r.rou.xml"), ROUTES)
    files = f'<n value="{ROOT}/scenarios/crossroads.net.xml"/><r value="r.rou.xml"/>'
    write(Path("c.sumocfg"), f"<configuration>{files}</configuration>")
    return {"sumo": {"config": "c.sumocfg"}, "traffic": {}, **scenario}


def policy(seen):
    """Swings round 12 m/s, so that it both brakes and speeds up, and heeds what it detects."""
    return np.clip(12 - seen[0], -1, 1) - 0.3 * seen[1] + 0.001 * seen[7]


def play(env, act, seed=1):
    """Returns each observation that was acted on, each reward, and the last step's other parts."""
    with env:
        (seen, _), observations, rewards, rest = env.reset(seed=seed), [], [], [False, False]
        while not any(rest[:2]):
            observations.append(seen)
            seen, reward, *rest = env.step([act(seen)])
            rewards.append(reward)
    return np.array(observations), rewards, *rest


LOSSY = {"platoons.p.size": 3, "v2x.message_loss_rate": 0.3, "time": 3}
PACKETS = LOSSY | {"v2x.model": "80211p", "v2x.level": "packet"}
FORMING = {"traffic.f.application": "cacc", "sumo.step": 0.1}
# The scenario, its changes, the vehicle, the key that names its application, and that application.
CASES = {
    "leader": ("sine", LOSSY, "p.0", "platoons.p.application", "cacc"),
    "flow": (FLOW, {}, "f.2", "traffic.f.application", None),
    "config": (config, {}, "late#1", "equipped.application", None),
    "lone": ("freeway", {"platoons.p.size": 1, "time": 3}, "p.0", "platoons.p.application", "cacc"),
    "follower": ("sine", LOSSY, "p.2", "platoons.p.application", "cacc"),
    "packets": ("sine", PACKETS, "p.0", "platoons.p.application", "cacc"),
    "forming": (FLOW, FORMING, "f.2", "traffic.f.application", "cacc"),
    "ramp": ("on_ramp", {"time": 25}, "ramp.1", "traffic.ramp.application", "on_ramp_car"),
    "city": ("city", {"time": 6, "sumo.step": 0.1}, "p.0", "platoons.p.application", "cacc"),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("case", "interval"),
    [
        *[(case, 0.7) for case in list(CASES)[:3]],
        *[thorough(case, 0.7) for case in list(CASES)[3:]],
        *[thorough(case, 0.1) for case in ("leader", "flow", "follower")],
    ],
)
def test_a_policy_drives_the_same_as_an_application(case, interval):
    scenario, changes, vehicle, key, own = CASES[case]
    scenario, shown = scenario() if callable(scenario) else scenario, []

    class Trained(VehiclePolicy, cs.load_application(own) if own else cs.Application):
        decision_interval, only = interval, [vehicle]

        def act(self, seen):
            shown.append(seen)
            return policy(seen)

    env = VehicleEnv(scenario, vehicle, set=changes, decision_interval=interval)
    observations, *_, info = play(env, policy, seed=4)
    settings = {"seed": 4, "time": info["summary"]["simulated_time"]}
    deployed = cs.run(scenario, set=changes | {key: Trained}, **settings).summary
    np.testing.assert_array_equal(shown[: len(observations)], observations)
    assert info["summary"]["trajectory_sha256"] == deployed["trajectory_sha256"]
    usual = cs.run(scenario, set=changes, **settings).summary
    assert usual["trajectory_sha256"] != deployed["trajectory_sha256"]


def test_the_action_holds_whatever_the_cars_own_application_commands():
    class Hasty(cs.Application):
        def on_start(self):
            self.ticks = 0
            self.every(0.5, self.hurry)

        def hurry(self):
            self.ticks += 1
            self.vehicle.set_cruise_speed(30)

    def own(application):
        return [application.vehicle.state.speed, application.ticks]

    changes = {"traffic.f.application": Hasty}
    env = VehicleEnv(FLOW, "f.0", set=changes, decision_interval=2, observation=own)
    assert env.observation_space.shape == (2,)
    seen, *_ = play(env, lambda seen: -0.5 if seen[1] < 10 else 1)
    assert np.diff(seen[:4], axis=0) == pytest.approx(np.array([[-1, 4]] * 3))


def test_arriving_ends_the_episode_and_the_reward_is_the_time_lost():
    seen, rewards, terminated, truncated, _ = play(VehicleEnv(FLOW, "f.0"), lambda _: 0)
    assert (terminated, truncated) == (True, False)
    speed, steps = seen[0, 0], len(rewards) - 1  # a car that has left has no speed limit
    assert len(rewards) == np.ceil((292.8 - 4) / speed / 0.5)
    assert sum(rewards) == pytest.approx(-steps * 0.5 * abs(1 - speed / 13.89), abs=1e-3)


def test_a_reward_may_know_what_the_car_cannot_see():
    def others(outcome):
        return sum(state != outcome.state for state in outcome.traffic.values())

    env = VehicleEnv(config(sensor={"range": 1}), "late#1", reward=others)
    seen, rewards, *_ = play(env, lambda _: 0.5)
    assert rewards[0] == 1 and not seen[:, 7:].any()
    seen, *_ = play(VehicleEnv(config(sensor={"range": 200}), "late#1"), lambda _: 0.5)
    gap, closing, ahead, left, faster = seen[0, [3, 4, 7, 8, 9]]
    assert [ahead, left, faster] == pytest.approx([gap + 5, 0, closing], abs=1e-3)


@pytest.mark.parametrize(("vehicle", "crashes"), [("p.0", True), ("q.0", False)])
def test_only_a_collision_in_its_own_platoon_ends_a_cars_episode(vehicle, crashes):
    class Blind(cs.Application):
        def on_start(self):
            self.vehicle.set_acceleration(2.5)

    platoons = {
        "p": {"size": 3, "speed": 20, "cars": {2: {"application": Blind}}},
        "q": {"size": 1, "speed": 20, "lane": 2},
    }
    road = {"network": "bundled://freeway.net.xml", "step": 0.1}
    env = VehicleEnv({"sumo": road, "time": 4, "platoons": platoons}, vehicle)
    _, rewards, terminated, truncated, info = play(env, lambda _: 0)
    assert info["summary"]["collisions"] > 0
    assert (terminated, truncated, rewards[-1] == -1000) == (crashes, not crashes, crashes)


def test_a_seed_in_which_the_car_never_enters_is_refused_or_else_drawn_again():
    with VehicleEnv(FLOW, "f.0", set={"time": 4}) as env:
        refused = 0
        for seed in range(8):
            try:
                env.reset(seed=seed)
            except cs.InputError as error:
                refused += 1
                assert str(error) == f"with seed {seed}, the run ended before f.0 drove"
                assert env.reset()[1]["seed"] != seed
    assert 0 < refused < 8


def test_a_policy_that_the_scenario_names_lends_its_observation_and_interval():
    class Mine(VehiclePolicy):
        decision_interval = 2

        def on_start(self):  # as usual, without calling its parent's
            self.began = self.now

        def observation(self):
            return [self.now - self.began]

        def act(self, seen):
            return 0

    seen, *_ = play(VehicleEnv(FLOW, "f.1", set={"traffic.f.application": Mine}), lambda _: 0)
    assert seen[:3, 0].tolist() == [0, 2, 4]


@pytest.mark.parametrize("flag", ["-r", "--routes", "--route-files"])
def test_a_vehicle_of_a_route_file_is_driven_however_the_option_is_spelt(flag):
    routes = write(Path("r.rou.xml").absolute(), ROUTES)
    with VehicleEnv({"sumo": CROSSROADS | {"options": [flag, str(routes)]}}, "late#1") as env:
        seen, _ = env.reset(seed=1)
        assert seen in env.observation_space


def test_what_cannot_be_driven_says_why():
    class Acting(cs.Application):
        def act(self):
            pass

    for vehicle in "F.1", "f", "f.01":
        with pytest.raises(cs.InputError, match=r"is no vehicle of .*'?f\.0"):
            VehicleEnv(FLOW, vehicle)
    with pytest.raises(cs.InputError, match="the run ended before nobody drove"):
        VehicleEnv(config(), "nobody").reset(seed=1)
    with pytest.raises(cs.InputError, match=r"Acting\.act is a name that VehiclePolicy needs"):
        VehicleEnv(FLOW, "f.0", set={"traffic.f.application": Acting})
    with pytest.raises(cs.InputError, match="decision_interval is over 0"):
        VehicleEnv(FLOW, "f.0", decision_interval=0)
    with VehicleEnv(FLOW, "f.0") as env:
        env.reset(seed=1)
        for action in None, [1, 2], np.inf:
            with pytest.raises(ValueError, match="a finite acceleration"):
                env.step(action)
