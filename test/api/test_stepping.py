"""Simulation"""

import gc

import psutil
import pytest

import colossumo_ros as cs
from support import ROOT, Results, thorough

LOSSY = {"v2x.message_loss_rate": 0.3}


def sumo_processes():
    return [child for child in psutil.Process().children() if child.name() == "sumo"]


@pytest.mark.parametrize("out", [None, "kept"])
def test_stepping_and_reading_give_the_bytes_of_a_run(simulate, tmp_path, out):
    with cs.Simulation("join", set=LOSSY, seed=3, time=5, out=out) as simulation:
        while not simulation.finished:
            simulation.step(0.3)
            car = simulation.vehicle("p.1")
            assert car.state.time == simulation.time
            assert car.radar.gap > 0 and car.detections and car.road.speed_limit
            assert (car.overridden, car.next_edges) == (False, ())
    assert [path.name for path in tmp_path.iterdir()] == ["kept"] * bool(out)
    whole = simulate("join", LOSSY | {"seed": 3, "time": 5})
    assert simulation.summary == whole.summary | {"real_time_factor": None}
    for table in ("vehicles", "packets", "events") if out else ():
        assert Results(tmp_path / out).rows(table) == whole.rows(table)


def test_a_car_obeys_commands():
    with cs.Simulation("sine", set={"platoons.p.size": 3}, time=30) as simulation:
        simulation.step()
        leader = simulation.vehicle("p.0")
        leader.set_cruise_speed(20)
        leader.change_lane(1)
        simulation.step(100)
        assert (leader.state.speed, leader.state.lane) == (pytest.approx(20, abs=0.01), 1)
        assert (simulation.time, simulation.vehicles) == (30, ["p.0", "p.1", "p.2"])
    assert (simulation.summary["status"], simulation.summary["repeatable"]) == ("completed", False)


@pytest.mark.parametrize(
    "command", [("set_acceleration", -0.3), ("set_spacing", 10), ("set_controller", "acc")]
)
def test_a_command_does_the_same_to_a_controller_in_python(command):
    gaps = []
    for controller in "path", "python_path":
        changes = {"platoons.p.controller": controller, "sumo.step": 0.1}
        with cs.Simulation("freeway", set=changes) as simulation:
            simulation.step(1)
            getattr(simulation.vehicle("p.3"), command[0])(command[1])
            simulation.step(8)
            gaps.append(simulation.vehicle("p.3").radar.gap)
    assert gaps[0] > 7
    assert gaps[1] == pytest.approx(gaps[0], abs=0.3)


def test_what_cannot_be_done_says_why():
    with cs.Simulation("freeway") as simulation:
        with pytest.raises(ValueError, match=r"call step\(\) first"):
            simulation.vehicle("p.0")
        simulation.step()
        with pytest.raises(ValueError, match=r"no vehicle 'p0'.*did you mean 'p\.0'"):
            simulation.vehicle("p0")
        car = simulation.vehicle("p.0")
        with pytest.raises(ValueError, match="has no lane 9"):
            car.change_lane(9)
        with pytest.raises(ValueError, match="more than 0 seconds"):
            simulation.step(0)
        with pytest.raises(RuntimeError, match="step to its end, or close it"):
            _ = simulation.summary
    assert simulation.summary["status"] == "stopped"
    with cs.Simulation("sine") as other:
        other.step()
        with pytest.raises(ValueError, match=r"the run ended at 0\.01 s"):
            _ = car.state
    with pytest.raises(RuntimeError, match="the run ended"):
        simulation.step()


def test_a_signal_is_read_and_commanded():
    with cs.Simulation("glosa", time=60) as simulation:
        with pytest.raises(cs.InputError, match="did you mean 'station'"):
            simulation.signal("Station")
        signal = simulation.signal("station")
        simulation.step(10)
        # The network's program has 25 s of green, 5 s more for cars alone, and 3 s of yellow.
        assert (signal.id, signal.phase, signal.elapsed, signal.remaining) == ("centre", 0, 10, 15)
        signal.extend(4)
        assert signal.greens(1, horizon=40) == [(10, 34)]
        simulation.step(25)
        assert signal.color(1) == "yellow"
        with pytest.raises(ValueError, match="whose time is fixed"):
            signal.shorten(1)
        simulation.step(5)
        signal.request(0)
        simulation.step(16)
        assert (signal.phase, signal.elapsed) == (0, 2)  # from 39 s: 5 + 5 + 3 + 2
    assert simulation.summary["repeatable"] is False
    for late in lambda: signal.phase, lambda: signal.extend(1):
        with pytest.raises(ValueError, match="the run ended at 56 s"):
            late()


def test_a_failure_ends_the_run_and_keeps_its_results(tmp_path):
    class Broken(cs.Application):
        def on_start(self):
            self.after(1, lambda: 1 / 0)

    simulation = cs.Simulation("freeway", set={"platoons.p.application": Broken}, out="a")
    with pytest.raises(cs.RunError, match="ZeroDivisionError"):
        simulation.step(2)
    with pytest.raises(KeyError), cs.Simulation("freeway", out="b") as simulation:
        simulation.step(1)
        raise KeyError("mine")
    for folder in "ab":
        results = Results(tmp_path / folder)
        assert (results.summary["status"], len(results.rows("vehicles"))) == ("failed", 40)


@pytest.mark.parametrize(
    ("scenario", "time"), [("join", 4), thorough("city", 3), thorough("on_ramp", 30)]
)
def test_two_simulations_run_side_by_side(scenario, time):
    alone = [cs.run(scenario, set=LOSSY, seed=seed, time=time).summary for seed in (1, 2)]
    pair = [cs.Simulation(scenario, set=LOSSY, seed=seed, time=time) for seed in (1, 2)]
    while not pair[0].finished:
        for simulation in pair:
            simulation.step(0.1)
    assert [each.summary for each in pair] == [s | {"real_time_factor": None} for s in alone]
    assert not sumo_processes()


def test_a_second_simulation_refuses_as_the_first_does():
    bad = {"sumo.options": ["--no-such-option"]}
    with pytest.raises(cs.InputError) as first:
        cs.Simulation("freeway", set=bad)
    with cs.Simulation("freeway"):
        with pytest.raises(cs.InputError, match="no-such-option") as second:
            cs.Simulation("freeway", set=bad)
        with cs.Simulation("freeway") as simulation:
            simulation.step()
            with pytest.raises(ValueError, match="set_route"):
                simulation.vehicle("p.0").set_route(["nowhere"])
        assert cs.sweep("freeway", time=0.5).runs["status"].tolist() == ["completed"]
    assert str(second.value).startswith(str(first.value)[:40])
    assert not sumo_processes()


def test_a_simulation_that_is_dropped_lets_go_of_sumo(tmp_path):
    cs.Simulation("freeway", out="dropped").step()
    gc.collect()
    assert Results(tmp_path / "dropped").summary["status"] == "interrupted"
    with cs.Simulation(ROOT / "scenarios/freeway.yaml"):
        assert not sumo_processes()
