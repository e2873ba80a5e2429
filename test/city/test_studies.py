"""The bundled studies: each with the radio on and off, and on the other transports."""

import json
import shutil
import subprocess

import numpy as np
import pytest

from benchmarks import glosa_study
from colossumo_ros.cli.main import main
from colossumo_ros.report.digest import Digest
from colossumo_ros.report.replay import replay
from colossumo_ros.results.reading import RunResults
from support import ROOT, Results, colossumo, needs_ros, thorough, write

OFF = {"v2x.message_loss_rate": 1}
AMBULANCE = {"size": 1, "speed": 13, "position": 250, "route": ["from_west", "to_east"]}
AMBULANCE_AT_RED = {"platoons.a": AMBULANCE | {"application": "priority_car"}, "time": 50}
TABLES = ("vehicles", "pedestrians", "signals", "packets", "events", "trips")


def flags_for(changes):
    return [word for key, value in changes.items() for word in ("--set", f"{key}={value}")]


def test_advice_spares_cars_their_stops(simulate):
    on, off = (simulate("glosa", {"time": 150} | link) for link in ({}, OFF))
    assert on.summary["stops"] < off.summary["stops"] / 3
    # A car that is still short of the light has lost its time early, and will win it back.
    past = [[r for r in run.rows("trips") if float(r["distance"]) > 600] for run in (on, off)]
    advised, alone = (np.mean([float(row["time_loss"]) for row in rows]) for rows in past)
    assert advised < alone + 0.5


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("kind", "per_hour", "driver", "seed"),
    [
        ("static", 150, "idm", 10),
        ("static", 700, "krauss", 11),
        ("actuated", 700, "krauss", 1),
        ("actuated", 700, "krauss", 2),
        ("NEMA", 400, "idm", 3),
    ],
)
def test_advice_never_costs_much_time(tmp_path, kind, per_hour, driver, seed):
    on, off, _ = glosa_study.compare(glosa_study.network(kind, tmp_path), per_hour, driver, seed)
    assert on["time_loss"] < off["time_loss"] + 3


@pytest.mark.parametrize(
    ("kind", "gain"), [("static", 10), thorough("actuated", 10), thorough("delay_based", 5)]
)
def test_an_ambulance_gets_green(simulate, tmp_path, kind, gain):
    text = glosa_study.CROSSROADS.read_text().replace('type="static"', f'type="{kind}"')
    changes = AMBULANCE_AT_RED.copy()
    if kind != "static":
        text = text.replace('duration="25"', 'duration="25" minDur="5" maxDur="90"')
    if kind == "actuated":  # The first green lasts until the cross street's traffic can hold it.
        text = text.replace('minDur="5"', 'minDur="45"', 1)
        ambulance = changes["platoons.a"] | {"depart": 45}
        changes |= {"platoons.a": ambulance, "traffic.northbound.per_hour": 3000, "time": 100}
    changes["sumo.network"] = str(write(tmp_path / "own.net.xml", text))
    on, off = (simulate("priority", changes | link) for link in ({}, OFF))
    (quick,), (slow,) = (run.rows("trips", vehicle="a.0") for run in (on, off))
    assert (quick["stops"], slow["stops"]) == ("0", "1")
    assert float(quick["time_loss"]) < float(slow["time_loss"]) - gain
    assert (on.incidents, on.summary["warnings"]) == ({}, [])


def test_a_warning_prevents_collisions(simulate):
    on, off = (simulate("blind_corner", link).summary for link in ({}, OFF))
    assert (on["collisions"], off["min_post_encroachment_time"]) == (0, 0)
    assert on["min_post_encroachment_time"] > 0.5
    assert off["collisions"] > 0


@needs_ros
@pytest.mark.thorough
@pytest.mark.parametrize("network", ["spatem-actuated/a.net.xml", "nema-greens/net.net.xml"])
def test_forecasts_are_the_same_on_the_graph_and_reach_a_node(simulate, run, tmp_path, network):
    code = """
        from colossumo_ros import Application

        class Station(Application):
            def on_start(self):
                self.every(1.25, self.look)

            def look(self):
                signal = self.signal
                self.record("told", kind=signal.kind, lights=signal.forecast(0))
                if signal.phases[signal.phase].stage and signal.elapsed < 2:
                    signal.extend(1)
    """
    scenario = ROOT / "test/faults/cases/nema-greens/s.yaml"
    changes = {"sumo.network": str(ROOT / "test/faults/cases" / network), "time": 12}
    changes["roadside.station.application"] = str(write(tmp_path / "mine.py", code))
    local, graph = simulate(scenario, changes), run(scenario, *flags_for(changes))
    for file in "signals.csv", "events.csv":
        assert (graph.folder / file).read_bytes() == (local.folder / file).read_bytes()
    flags = [*flags_for(changes), "--pace", 3, "--no-ros", "--no-report", "--out", tmp_path / "out"]
    done = colossumo("testbed", scenario, *flags)
    assert done.returncode == 0, done.stderr
    first, on_node = local.events("told")[0], Results(tmp_path / "out").events("told")[0]
    assert (on_node["kind"], on_node["lights"][0]["color"]) == (first["kind"], "green")


@needs_ros
@pytest.mark.parametrize("study", ["priority", thorough("glosa"), thorough("blind_corner")])
def test_the_graph_gives_the_same_bytes(simulate, run, study):
    changes = {"time": 50, "traffic.cyclists.per_hour": 1200} if "corner" in study else {"time": 50}
    if study == "priority":
        changes = AMBULANCE_AT_RED | {"pedestrians.walkers.share": 1, "time": 25}
    local, graph = simulate(study, changes), run(study, "--hosts", 2, *flags_for(changes))
    assert local.rows("packets")
    for table in TABLES:
        file = f"{table}.csv"
        assert (graph.folder / file).read_bytes() == (local.folder / file).read_bytes(), table


@pytest.mark.thorough
def test_on_testbed_nodes_an_ambulance_gets_green_too(tmp_path):
    people = {"pedestrians.walkers.per_hour": 900, "pedestrians.walkers.share": 0.3}
    flags = flags_for(AMBULANCE_AT_RED | people | {"traffic": {}, "time": 24})
    flags += ["--pace", 3, "--no-ros", "--no-report", "--out", tmp_path / "out"]
    done = colossumo("testbed", "priority", *flags)
    assert done.returncode == 0, done.stderr
    results = Results(tmp_path / "out")
    changed = [float(row["time"]) for row in results.rows("signals")]
    assert changed[1:5] == pytest.approx([5.1, 10.1, 13.1, 15.1], abs=1.5)
    assert results.rows("vehicles")[-1]["edge"] == "to_east"


def test_the_replay_has_the_lights_and_the_people(simulate):
    results = simulate("priority", {"time": 40, "pedestrians.walkers.per_hour": 900})
    data = replay(Digest(RunResults(results.folder)))
    (signal,) = data["signals"]
    east = [link for link, *_ in signal["lights"]].index(10)
    shown = zip(signal["frames"], signal["states"], strict=True)
    assert [(data["times"][frame], state[east]) for frame, state in shown][-1] == (35.2, "g")
    last = {data["names"][place]: data["kinds"][place] for place in data["frames"][-1][::5]}
    walking = {row["pedestrian"] for row in results.rows("pedestrians", time="40.0")}
    assert {name for name, kind in last.items() if kind == "pedestrian"} == walking != set()
    assert [*data["names"], "station"][data["follow"]] == "station"
    json.dumps(data)


@pytest.mark.thorough
@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_the_video_shows_the_light_change(simulate, capsys):
    folder = simulate("priority", AMBULANCE_AT_RED | {"time": 17, "sample_rate": 0.5}).folder
    assert main(["report", str(folder), "--video", "--follow", "statoin"]) == 2
    assert "station" in capsys.readouterr().err
    assert main(["report", str(folder), "--video"]) == 0
    command = ["ffmpeg", "-i", folder / "replay.mp4", "-r", "0.5", "-pix_fmt", "rgb24"]
    raw = subprocess.run([*command, "-f", "rawvideo", "-"], capture_output=True, check=True).stdout
    frames = np.frombuffer(raw, np.uint8).reshape(-1, 720, 1280, 3)
    # The picture is 140 m wide, with the station at (9, 9) in its middle.
    column, row = round(640 + (-7.2 - 9) * 1280 / 140), round(360 + (9 + 1.6) * 1280 / 140)
    assert [frames[frame, row, column].argmax() for frame in (0, -1)] == [0, 1]  # red, then green
