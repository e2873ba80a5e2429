import json
import socket
from pathlib import Path

import pytest
import traci

from colossumo_ros.core.errors import InputError
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import run_locally
from support import Results, colossumo, needs_ros

STEADY = {"min_speed": None, "max_speed": None}


def diary():
    return json.loads(Path("diary.json").read_text())


def test_a_script_is_called_as_colossumo_calls_it(simulate, staged):
    simulate(staged("stage.py:Diary", time=0.03, mine=[1, "two"]))
    assert diary()["steps"] == [[0, 0.01], [1, 0.02], [2, 0.03]]
    assert diary()["heard"] == [0.01, 0.02, 0.03]
    assert diary()["gui"] is False
    assert diary()["parameters"]["mine"] == [1, "two"]
    with pytest.raises(Exception, match="Not connected"):  # it was only lent
        traci.simulation.getTime()


def test_the_seed_decides_a_scripts_draws(simulate, staged):
    draws = []
    for seed in 1, 2, 1:
        simulate(staged("stage.py:Diary", time=0.01), {"seed": seed})
        draws.append(diary()["draw"])
    assert draws[0] == draws[2] != draws[1]


@needs_ros
@pytest.mark.thorough
def test_the_graph_and_a_sweep_run_the_script_too(simulate, run, staged):
    expected = simulate(staged()).summary
    assert expected["vehicles"] == 4
    assert run("staged.yaml").summary["trajectory_sha256"] == expected["trajectory_sha256"]
    flags = ["--vary", "parameters.ncars=2,3", "--out", "study", "--no-report"]
    done = colossumo("sweep", "staged.yaml", *flags)
    assert done.returncode == 0, done.stderr
    assert [row["vehicles"] for row in Results(Path("study")).rows("sweep")] == ["3", "4"]


@pytest.mark.thorough
def test_the_window_gives_the_same_bytes(screen, simulate, run, staged):
    unseen = simulate(staged("stage.py:Diary", time=0.5))
    shown = run("staged.yaml", "--gui", "--no-ros", "--pace", 0)
    assert diary()["gui"] is True
    assert shown.summary["trajectory_sha256"] == unseen.summary["trajectory_sha256"]


@pytest.mark.parametrize(
    ("changes", "gap"),
    [
        ({}, 7),
        ({"gap": 10}, None),
        ({"type": "roomy", "gap": 9}, 9),  # its minGap of 2 m is part of the gap
        ({"keys": {"ccac": 4}, "gap": 18}, 18),  # the type's own headway
        ({"keys": {"ccac": 4, "ccph": 0.6}, "gap": 14}, 14),
        ({"keys": {"ccac": 6, "ccfd": 8}, "gap": 8}, 8),
        ({"keys": {"ccaht": 1}, "gap": 22}, 22),
    ],
)
def test_gaps_are_true_and_errors_are_against_the_scripts_target(simulate, staged, changes, gap):
    results = simulate(staged(time=22, **STEADY, **changes))  # a wrong target shows after 20 s
    summary, x = results.summary, [results.column(car, "x")[-1] for car in ("p.1", "p.2")]
    assert summary["max_gap_error"] < 0.05
    assert results.column("p.2", "gap")[-1] == pytest.approx(x[0] - x[1] - 4, abs=0.01)
    assert not gap or summary["min_gap"] == pytest.approx(gap, abs=0.05)
    assert (summary["fallbacks"], summary["warnings"]) == (0, [])


FLATBED = {"ccac": 6, "ccfd": 7}


@pytest.mark.parametrize("at", [{}, {"0": "tell('p.1', ccaf='1:p.0:p.0', ccfh=3)"}])
def test_sumo_inserts_no_vehicle_into_a_flatbed_car(simulate, staged, at):
    # A standing car is to enter with its rear 0.4 m ahead of the follower, which does 20 m/s.
    at = at | {
        "50": "traci.vehicle.add('slow', 'east', departLane=0, departSpeed=0, "
        "departPos=traci.vehicle.getLanePosition('p.1') + 5.4)"
    }
    formation = {"ncars": 2, "platoon_formation": ["p.0", "p.1"], "gap": 12}
    results = simulate(staged(at=at, keys=FLATBED | {"ccfd": 12}, **formation, **STEADY))
    assert results.summary["collisions"] == 0
    assert results.column("slow", "x")[-1] < results.column("p.1", "x")[-1] - 4


@pytest.mark.parametrize(
    "feed",
    [
        "tell('p.1', ccaf='1:p.0:p.0')",
        "tell('p.1', cclsa='19:1:0:0:0:0', ccpsa='21:0:0:0:0:0', ccfh=2)",
        "tell('p.1', ccup=1, cclsa='19:1:0:0:0:0', ccpsa='21:-1:0:0:0:0', ccfkp=6)",
    ],
)
def test_a_scripts_flatbed_drives_as_sumos_own_would(simulate, staged, feed):
    def speeds(line):
        at = {"0": line, "20": "tell('p.0', ccds=17)"}
        kind = {"type": "tuned", "keys": FLATBED, "ncars": 2, "platoon_formation": None}
        return simulate(staged(cacc=False, at=at, **kind, **STEADY)).column("p.1", "speed")

    # What a script sets through libsumo is unknown to the run, so SUMO's law stays in charge.
    unseen = """def tell(car, **keys):
        import libsumo
        for key, value in keys.items():
            libsumo.vehicle.setParameter(car, f"carFollowModel.{key}", str(value))\n"""
    own = speeds(unseen + feed)
    assert max(own) - min(own) > 0.2
    assert speeds(feed) == pytest.approx(own, abs=0.005)


def test_a_scripts_later_changes_are_followed(simulate, staged):
    at = {"50": "tell('p.1', ccsp=11)", "100": "tell('p.2', ccac=0)"}
    results = simulate(staged(at=at | {"150": "traci.vehicle.remove('stranger')"}, **STEADY))
    # Against the old target, the gap that it has opened would be an error.
    assert max(map(abs, results.column("p.1", "gap_error"))) < 0.01
    assert results.column("p.1", "gap")[-1] > 7.05
    assert results.events("controller", vehicle="p.2")[0]["to"] == "driver"
    assert results.column("stranger", "time")[-1] == 1.5


def test_a_controller_that_a_script_sets_through_libsumo_is_reported(simulate, staged):
    line = "import libsumo; libsumo.vehicle.setParameter('p.2', 'carFollowModel.ccac', '1')"
    rows = simulate(staged(time=0.6, at={"34": line}, **STEADY)).rows("vehicles")
    controllers = [row["controller"] for row in rows if row["vehicle"] == "p.2"]
    assert controllers == ["path"] * 3 + ["acc"] * 3


def test_a_scripts_braking_outlasts_the_leaders_next_speed(simulate, staged):
    at = {"900": "tell('p.0', ccfa='1:-4')", "1600": "tell('p.0', ccfa='0:0')"}
    speeds = simulate(staged(time=18, at=at)).column("p.0", "speed")
    assert speeds[159] == 0
    assert speeds[-1] > 1


def test_a_crash_leaves_the_gaps_sensible(simulate, staged):
    summary = simulate(staged(time=6, at={"0": "tell('p.2', ccfa='1:2.5')"}, **STEADY)).summary
    assert summary["collisions"] == 1
    assert -1 < summary["min_gap"] < 0.2


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"at": {"0": "tell('p.1', ccaf='1:p.0:p.0')"}}, "auto-feed for p.1, so the radio has no"),
        ({"at": {"0": "tell('p.1', ccpsa='20:0:0:0:0:0')"}}, "itself feeds the controller of p.1"),
        ({"cacc": False}, "p.1 had a cooperative controller, but never any data"),
        ({"ncars": 2}, "never entered: p.2"),
        ({"platoon_formation": ["p.0", "p.2", "p.1"]}, "not the order on the road"),
    ],
)
def test_doubtful_scripts_are_warned_of(simulate, staged, changes, warning):
    assert warning in simulate(staged(time=0.3, **changes)).summary["warnings"][0]


def test_cars_on_auto_feed_are_not_said_to_be_unfed(simulate, staged):
    feed = {"0": "tell('p.1', ccaf='1:p.0:p.0'); tell('p.2', ccaf='1:p.0:p.1')"}
    results = simulate(
        staged(time=2, at=feed), {"v2x.message_loss_rate": 1, "parameters.fallback": False}
    )
    (warning,) = results.summary["warnings"]
    assert "auto-feed" in warning


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"script": "stage.py:Convoi"}, "did you mean 'Convoy'"),
        ({"speed": None}, r"(?s)stage\.py.*KeyError: 'speed'"),
        ({"ncars": 4}, "p.3 .* is not in platoon_formation"),
        ({"platoon_formation": None}, "cacc needs platoon_formation"),
        ({"platoon_formation": ["p.0", "p.0"]}, "names a car twice"),
        ({"platoon_formation": ["stranger", "p.0", "p.1", "p.2"]}, 'needs carFollowModel="CC"'),
        ({"keys": {"ccac": 0}, "gap": 60}, "p.1 enters with the controller 'driver'"),
        ({"min_speed": None}, "both min_speed and max_speed"),
        ({"min_speed": 30}, "min_speed is above max_speed"),
        ({"at": {"1": "traci.simulation.step()"}}, "moved SUMO's clock"),
    ],
)
def test_bad_scripts_are_refused(simulate, staged, changes, message):
    with pytest.raises(InputError, match=message):
        simulate(staged(**changes))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("traci.close()", "cannot call traci.close"),
        # SUMO itself would crash.
        (
            "traci.vehicle.add('new', 'east', 'close');"
            "traci.vehicle.getParameter('new', 'carFollowModel.cclc')",
            "before new is on a lane",
        ),
    ],
)
def test_a_script_that_fails_fails_the_run(simulate, staged, line, message):
    error = simulate(staged(at={"20": line}), status="failed").summary["error"]
    assert error.startswith("the script failed at 0.21 s")
    assert message in error


@pytest.mark.thorough
def test_the_window_opens_though_another_program_takes_its_port(screen, staged, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as other:
        monkeypatch.setattr("traci.getFreeSocketPort", lambda: other.getsockname()[1])
        scenario = load_scenario(str(staged(time=0.5)))
        assert run_locally(scenario, Options(out=Path("out"), gui=True)).status == "completed"
