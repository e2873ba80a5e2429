"""A controller that reads its mates' beacons."""

import cmath
import json
import math

import pytest

import colossumo_ros as cs
from colossumo_ros.controllers import Path, Ploeg
from manual import blocks
from support import ROOT, Results, colossumo, needs_ros, write

PAGE = (ROOT / "docs/controllers.md").read_text(encoding="utf-8")
EXAMPLE = next(text for _, text in blocks(PAGE) if text.startswith("# look_ahead.py"))


def ratio_in_theory(weight, cars):
    """Gives the last car's swing over the leader's at 0.2 Hz, by the cars' transfer functions."""
    s = 2j * math.pi * 0.2
    engine = s * s * (0.5 * s + 1)  # the command that gives a unit of position
    age = cmath.exp(-0.055 * s)  # a beacon takes a step, and is then held for 0.1 s
    feedback, swings = 0.2 + 0.7 * s, [1]
    for _ in range(cars - 1):
        heard = (1 - weight) * swings[-1] + weight * swings[-2:][0]
        pushed = (feedback * swings[-1] + age * engine * heard) / (0.5 * s + 1)
        swings.append(pushed / (engine + feedback))
    return abs(swings[-1])


def test_the_manuals_look_ahead_damps_as_linear_theory_says(simulate, tmp_path):
    write(tmp_path / "look_ahead.py", EXAMPLE)
    ratio = simulate("sine", {"platoons.p.controller": "look_ahead.py"}).summary["amplitude_ratio"]
    assert ratio == pytest.approx(ratio_in_theory(0.3, 8), rel=0.03)
    assert ratio < 0.75 * ratio_in_theory(0, 8)
    assert f"from 0.43 to {ratio:.2f}," in PAGE


@pytest.mark.parametrize(
    ("scenario", "changes"), [("leave", {}), ("join", {"maneuvers.0.position": 2})]
)
def test_it_knows_just_the_mates_of_the_moment(scenario, changes):
    known = {}

    class Watchful(Path):
        reads_mates = True

        def acceleration(self, state, *rest):
            fresh = {car for car, last in self.beacons.items() if state.time - last["time"] < 0.3}
            known[self.id] = list(self.ahead), set(self.beacons), fresh
            return super().acceleration(state, *rest)

    changes = changes | {"platoons.p.controller": Watchful, "sumo.step": 0.1, "traffic": {}}
    summary = cs.run(scenario, set=changes, time=45).summary
    members = summary["formations"]["p.0"]
    assert len(members) != len(known.keys() | {"p.0"})  # a car has come or gone
    for car in known.keys() & members:
        mates = set(members) - {car}
        assert known[car] == (members[: members.index(car)], mates, mates)


def test_a_law_that_needs_no_leader_does_not_fall_back_out_of_the_leaders_range():
    class Mine(Ploeg):
        pass

    # Each car hears its neighbours, 20 m away, and no one else.
    changes = {"platoons.p.size": 4, "v2x.communication_range": 30}
    for controller in "ploeg", Mine:
        with pytest.warns(UserWarning, match="will not hear the leader"):
            run = cs.run("freeway", set=changes | {"platoons.p.controller": controller}, time=3)
        assert run.summary["fallbacks"] == 0


@pytest.mark.parametrize("name", ["spacing", "headway"])
def test_a_class_cannot_have_a_target_that_the_platoons_would_overwrite(name):
    with pytest.raises(cs.RunError, match=f"Own cannot have its own {name}"):
        cs.run("freeway", set={"platoons.p.controller": type("Own", (Ploeg,), {name: 1})}, time=1)


def test_beacons_are_refused_to_a_class_that_has_not_asked_for_them():
    class Forgetful(Path):
        def acceleration(self, *_):
            return len(self.beacons)

    with pytest.raises(cs.RunError, match="only if its class sets reads_mates = True"):
        cs.run("freeway", set={"platoons.p.controller": Forgetful}, time=1)


@needs_ros
@pytest.mark.thorough
def test_the_graph_gives_the_same_bytes(simulate, run, tmp_path):
    write(tmp_path / "look_ahead.py", EXAMPLE)
    changes = {"platoons.p.controller": "look_ahead.py", "platoons.p.size": 4, "time": 7}
    changes |= {"platoons.p.cars.3.controller": "flatbed", "radar.gap_noise": 0.1}
    flags = [f"--set={key}={json.dumps(value)}" for key, value in changes.items()]
    graph, local = run("sine", "--hosts", 2, *flags), simulate("sine", changes)
    assert graph.summary["trajectory_sha256"] == local.summary["trajectory_sha256"]


@pytest.mark.thorough
def test_a_testbed_node_hears_the_second_car_ahead(tmp_path):
    code = """
        from colossumo_ros.controllers import Ploeg

        class Probe(Ploeg):
            reads_mates = True

            def acceleration(self, *known):
                second = self.ahead[-2:-1]
                heard = second and second[0] in self.beacons
                return -1.0 if heard else super().acceleration(*known)
    """
    write(tmp_path / "probe.py", code)
    sets = ["--set=platoons.p.controller=probe.py", "--set=platoons.p.size=3", "--time=3"]
    done = colossumo("testbed", "freeway", *sets, "--no-ros", "--no-report", "--out", "out")
    assert done.returncode == 0, done.stderr
    results = Results(tmp_path / "out")
    assert results.column("p.2", "acceleration")[-1] == pytest.approx(-1, abs=0.05)
    assert results.column("p.1", "gap") == pytest.approx([2 + 0.5 * 27.78] * 30, abs=0.05)
