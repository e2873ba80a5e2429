"""Consensus on roads where SUMO's own cannot drive."""

import cmath
import subprocess

import numpy as np
import pytest

import colossumo_ros as cs
from colossumo_ros.controllers import Consensus
from colossumo_ros.traffic.sumo.installation import sumo_home
from support import thorough, write


def winding_road(folder, radius):
    """Builds 3 km of bends, each of more than a half circle, that set out to the north-west."""
    points, heading = [0j], 2.5
    for metres in range(0, 3000, 2):
        heading += (2 if metres // (3.3 * radius) % 2 else -2) / radius
        points.append(points[-1] + cmath.rect(2, heading))
    shape, end = " ".join(f"{p.real:.2f},{p.imag:.2f}" for p in points), points[-1]
    nodes = f'<node id="a" x="0" y="0"/><node id="b" x="{end.real:.2f}" y="{end.imag:.2f}"/>'
    write(folder / "n.xml", f"<nodes>{nodes}</nodes>")
    write(folder / "e.xml", f'<edges><edge id="e" from="a" to="b" shape="{shape}"/></edges>')
    command = [sumo_home() / "bin/netconvert", "-n", "n.xml", "-e", "e.xml", "-o", "road.net.xml"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return {"sumo.network": str(folder / "road.net.xml"), "sumo.step": 0.05}


@pytest.mark.parametrize(
    ("radius", "speed", "size", "loc_noise", "tolerance"),
    [(40, 12, 10, 0, 0.1), thorough(200, 25, 16, 0, 0.1), thorough(40, 12, 8, 1, 1)],
)
def test_it_keeps_its_gaps_round_bends(
    simulate, tmp_path, radius, speed, size, loc_noise, tolerance
):
    platoon = {"size": size, "speed": speed, "controller": "consensus"}
    changes = {"platoons.p": platoon | {"leader": {"profile": "constant"}}}
    changes |= winding_road(tmp_path, radius) | {"v2x.loc_noise": loc_noise}
    results = simulate("freeway", changes)
    gaps = np.array([results.column(f"p.{place}", "gap") for place in range(1, size)])
    target = 15 + 0.8 * speed
    assert gaps[:, -100:] == pytest.approx(target, abs=tolerance)
    assert gaps.min() > target - tolerance


def test_a_subclass_counts_from_the_car_that_stands_in_for_the_leader():
    changes = {"platoons.p.controller": Consensus, "platoons.p.size": 5, "sumo.step": 0.1}
    changes |= {"platoons.p.cars.1.controller": "acc", "platoons.p.cars.2.type": "truck"}
    summary = cs.run("freeway", set=changes | {"platoons.p.speed": 20}, time=20).summary
    assert summary["max_gap_error"] < 0.2


def test_a_car_that_leaves_consensus_is_driven_by_its_next_controller():
    changes = {"platoons.p.controller": "consensus", "sumo.step": 0.1}
    with cs.Simulation("freeway", set=changes) as simulation:
        simulation.step(1)
        simulation.vehicle("p.3").set_controller("ploeg")
        simulation.step(50)
        assert simulation.vehicle("p.3").radar.gap == pytest.approx(2 + 0.5 * 27.78, abs=0.05)
