"""A detector, the warm-up and the traffic figures, on a stream whose figures are known."""

import numpy as np
import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.report.corridor import busiest_corridor
from colossumo_ros.report.digest import Digest
from colossumo_ros.report.traffic_figures import edie_cells
from colossumo_ros.results.reading import RunResults
from support import ROOT, colossumo, write

ROAD = ROOT / "scenarios/roadworks.net.xml"


@pytest.fixture
def stream(simulate, tmp_path):
    """A car enters every 4 s at 5 m/s, and takes 88 s to the end."""
    write(
        tmp_path / "r.xml",
        """<routes><vType id="steady" maxSpeed="5" sigma="0" speedDev="0"/>
        <flow id="f" type="steady" from="approach" to="beyond" period="4" end="999" departPos="0"
              departSpeed="5"/></routes>""",
    )
    files = f'<net-file value="{ROAD}"/><route-files value="r.xml"/><step-length value="0.5"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{files}</configuration>")
    scenario = write(tmp_path / "s.yaml", "sumo: {config: c.sumocfg}\nequipped: {share: 0}")
    return lambda **changes: simulate(scenario, {"time": 201, **changes})


@pytest.mark.parametrize(
    ("changes", "vehicles", "seconds"),
    [
        ({}, 29, 201),  # at the road's end
        ({"warm_up": 101}, 25, 100),
        ({"detector": {"edge": "approach", "position": 31}}, 49, 201),
        ({"detector": {"edge": "approach", "position": 300}}, 36, 201),
        ({"detector": {"edge": "works"}, "warm_up": 101}, 25, 100),
    ],
)
def test_throughput_counts_each_vehicle_once(stream, changes, vehicles, seconds):
    assert stream(**changes).summary["throughput"] == pytest.approx(vehicles * 3600 / seconds)


def test_the_warm_up_is_left_out_of_the_totals_and_kept_in_the_logs(simulate):
    changes = {"sumo.step": 0.05, "time": 30, "platoons.p.size": 2}
    whole, late = simulate("braking", changes), simulate("braking", changes | {"warm_up": 20})
    assert (whole.summary["hard_brakings"], late.summary["hard_brakings"]) == (2, 0)
    assert (whole.summary["stops"], late.summary["stops"]) == (1, 0)
    assert late.summary["fuel"] == pytest.approx(2 * 10 * 0.8 / 3600, rel=0.02)  # idling
    assert late.summary["time_loss"] == pytest.approx(10, abs=0.11)
    assert late.rows("vehicles") == whole.rows("vehicles")
    assert {(trip["travel_time"], trip["stops"]) for trip in late.rows("trips")} == {
        ("10.000", "0")
    }


def test_a_sweep_of_runs_with_a_warm_up_has_nothing_to_warn_of():
    flags = ["--time", 2, "--set", "warm_up=1", "--vary", "traffic.cars.share=0", "--no-report"]
    done = colossumo("sweep", "mixed_traffic", *flags)
    assert (done.returncode, "warning" in done.stderr) == (0, False)


def test_a_collision_in_the_warm_up_still_counts(simulate):
    deaf = {"v2x.message_loss_rate": 1, "parameters.fallback": False, "platoons.p.size": 2}
    assert simulate("braking", deaf | {"time": 12, "warm_up": 11}).summary["collisions"] == 1


def test_flow_and_density_are_the_streams(stream):
    digest = Digest(RunResults(stream(warm_up=100).folder))
    corridor = busiest_corridor(digest)
    density, flow, _ = edie_cells(digest, corridor)
    assert corridor.edges == ["approach", "works", "beyond"]
    assert np.mean(flow) == pytest.approx(900, rel=0.01)
    assert np.mean(density) == pytest.approx(50, rel=0.01)
    assert flow == pytest.approx(900, rel=0.05)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"detector": {"edge": "work"}}, "works"),
        ({"detector": {"edge": "works", "position": 81}}, "only 80 m long"),
        ({"warm_up": 201}, "leaves nothing"),
    ],
)
def test_what_could_measure_nothing_is_refused(stream, changes, message):
    with pytest.raises(InputError, match=message):
        stream(**changes)
