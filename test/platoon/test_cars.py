"""Cars that differ from their platoon."""

import pytest

import colossumo_ros as cs
from support import needs_ros, write

MIXED = {
    "1": {"controller": "ploeg", "headway": 0.8},
    "2": {"controller": "acc"},
    "3": {"spacing": 9, "gains": {"c1": 0.4}},
}


def test_each_car_starts_at_its_own_gap_and_keeps_it(simulate):
    results = simulate("freeway", {"platoons.p.cars": MIXED, "platoons.p.speed": 25, "time": 20})
    for car, controller, gap in ("p.1", "ploeg", 22), ("p.2", "acc", 32), ("p.3", "path", 9):
        assert {row["controller"] for row in results.rows("vehicles", vehicle=car)} == {controller}
        assert results.column(car, "gap") == pytest.approx([gap] * 200, abs=0.01)
    assert results.summary["max_gap_error"] < 0.01


def test_a_close_follower_is_safe_behind_a_car_that_keeps_a_headway(simulate):
    leader = {"profile": "square", "amplitude": 8, "frequency": 0.05}
    changes = {"platoons.p.cars": {"1": {"controller": "acc"}, "2": {"controller": "acc"}}}
    results = simulate("freeway", changes | {"platoons.p.leader": leader})
    assert min(results.column("p.3", "gap")) > 4


def test_a_controller_knows_its_car_and_has_a_stream_of_its_own():
    seen = []

    class Nosy(cs.Controller):
        decision_interval = 0.25

        def acceleration(self, state, radar, leader, front):
            seen.append((self.id, self.parameters["mood"], self.step, self.random.random()))
            return 0.0

    changes = {"platoons.p.controller": Nosy, "platoons.p.size": 3, "parameters": {"mood": "calm"}}
    for _ in range(2):
        cs.run("freeway", set=changes | {"platoons.p.cars.2.parameters.mood": "bold"}, time=1)
    assert [row[:3] for row in seen[:6]] == [("p.1", "calm", 0.25), ("p.2", "bold", 0.25)] * 3
    assert seen[:6] == seen[6:]
    assert len({row[3] for row in seen}) == 6


def test_a_controller_keeps_a_name_that_it_already_uses():
    class Network(cs.Controller):
        def parameters(self):
            return [-1.0]

        def acceleration(self, state, radar, leader, front):
            return self.parameters()[0]

    results = cs.run("freeway", set={"platoons.p.controller": Network}, time=0.5)
    assert results.vehicles["acceleration"].min() < -0.5


@pytest.mark.parametrize("transport", ["--no-ros", pytest.param("--hosts=2", marks=needs_ros)])
def test_one_car_can_change_its_beacons(run, tmp_path, transport):
    (tmp_path / "study").mkdir()
    write(tmp_path / "study/lie.txt", "3")
    write(
        tmp_path / "study/liar.py",
        """
        from colossumo_ros import load_application

        class Liar(load_application("cacc")):
            def make_beacon(self):
                beacon = super().make_beacon()
                beacon["speed"] += float(open(self.parameters["lie"]).read())
                return beacon
        """,
    )
    scenario = write(
        tmp_path / "study/s.yaml",
        """
        sumo: {network: "bundled://freeway.net.xml"}
        time: 1
        packet_log: content
        platoons:
          p: {size: 3, speed: 20, cars: {0: {application: liar.py, parameters: {lie: lie.txt}}}}
        """,
    )
    results = cs.load_run(run(scenario, transport).folder)
    packets = results.packets
    first = (packets["type"] == "beacon") & (packets["sent"] == 0.01)
    told = zip(packets["sender"][first], packets["content"][first], strict=True)
    assert {sender: content["speed"] for sender, content in told} == {"p.0": 23, "p.1": 20}
    assert {"liar.py", "lie.txt"} <= {name.rpartition("/")[2] for name in results.run["inputs"]}


@pytest.mark.parametrize(
    ("controller", "used"),
    [
        ("acc", []),
        ("path", ["speed", "controller_acceleration"]),
        ("ploeg", ["controller_acceleration"]),
        ("flatbed", ["speed"]),
        ("consensus", ["speed", "x"]),
    ],
)
def test_a_controller_uses_the_fields_that_the_manual_lists(controller, used):
    def hash_with_a_lie_in(field):
        class Liar(cs.load_application("cacc")):
            def make_beacon(self):
                beacon = super().make_beacon()
                return beacon | {field: beacon[field] + 1}

        changes = {"platoons.p.controller": controller, "platoons.p.cars.1.application": Liar}
        return cs.run("sine", set=changes, time=0.3).summary["trajectory_sha256"]

    honest = hash_with_a_lie_in("seqn")
    fields = "speed", "acceleration", "controller_acceleration", "x"
    assert [field for field in fields if hash_with_a_lie_in(field) != honest] == used


@pytest.mark.parametrize(
    ("cars", "message"),
    [
        ({"4": {}}, "by place, 0 to 3, not as '4'"),
        ({"p.1": {}}, "not as 'p.1'"),
        ({"1": {"controller": "plog"}}, "cars.1: unknown controller 'plog'; did you mean 'ploeg'"),
        ({"1": {"gains": {"kp": 1}}}, "cars.1: path has no gain 'kp'"),
        ({"1": {"controller": "consensus"}}, "for a whole platoon"),
        ({"1": {"aplication": "x"}}, "did you mean 'application'"),
        ({"1": {"application": "missing.py"}}, "there is no file"),
        ({"1": {"parameters": {"beacon_interval": 0}}}, "cars.1.parameters.beacon_interval"),
    ],
)
def test_a_slip_is_refused(simulate, cars, message):
    with pytest.raises(cs.InputError, match=message):
        simulate("freeway", {"platoons.p.cars": cars})


def test_a_cars_parameters_are_laid_over_the_scenarios():
    class Telling(cs.Application):
        def on_start(self):
            self.record("mine", **self.parameters["knobs"])

    changes = {"platoons.p.application": Telling, "parameters": {"knobs": {"a": 1, "b": 2}}}
    own = "platoons.p.cars.1.parameters"
    events = cs.run("freeway", set=changes | {f"{own}.knobs.a": 5}, time=0.1).events
    assert events["details"][:2].tolist() == [{"a": 1, "b": 2}, {"a": 5, "b": 2}]
    with pytest.raises(cs.InputError, match="not declared; did you mean 'fallback'"):
        cs.run("freeway", set={f"{own}.fallbak": False})


def test_a_leaders_controller_draws_a_warning(simulate):
    results = simulate("freeway", {"platoons.p.cars.0.controller": "ploeg", "time": 0.1})
    assert "p.0 leads" in results.summary["warnings"][0]
