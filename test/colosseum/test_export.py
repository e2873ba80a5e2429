"""`colossumo export`."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat

from colossumo_ros.cli.commands import main
from colossumo_ros.colosseum.relay.nodes import load_nodes
from colossumo_ros.colosseum.relay.relay import Relay, RelaySettings
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import Attachment, Run, local_engine
from radio.stations import stations
from support import FREEWAY, Results, write

PACKET = {"v2x.model": "80211p", "v2x.level": "packet", "sumo.step": 0.1}


def exported(results, *flags):
    """The description, and the first tap's gain in dB and delay by sender, receiver and time.

    The times are those of the drive alone.
    """
    assert main(["export", str(results.folder), *flags]) == 0
    content = loadmat(results.folder / "rf_scenario.mat")
    cells = content["chMatrix"]
    assert cells.flat[0]["iq"][0, 0].shape == cells.flat[0]["delay"][0, 0].shape == (1, 4)
    iq, delay = (
        np.vectorize(lambda c, n=name: c[n][0, 0][0, 0])(cells) for name in ("iq", "delay")
    )
    with np.errstate(divide="ignore"):
        gains = 20 * np.log10(abs(iq))
    told = json.loads((results.folder / "rf_scenario.json").read_text())
    assert (gains[..., 0][~np.eye(len(gains), dtype=bool)] == 0).all()  # so that a job can start
    assert (gains[..., -1] == gains[..., -2]).all()
    return told | {"time": content["time"][0].tolist()}, gains[..., 1:-1], delay[..., 1:-1]


def test_gains_with_their_offset_and_the_clipped_links(simulate, tmp_path):
    write(tmp_path / "b.xml", '<a><poly id="x" shape="70,-5 75,-5 75,5 70,5"/></a>')
    changes = PACKET | {"v2x.shadowing": 0, "buildings": "b.xml", "time": 1.2}
    results = simulate(stations(tmp_path, a=0, b=50, c=100, d=-2000), changes)
    told, gains, delay = exported(results, "--interval", "0.5")
    assert (told["nodes"], told["offset"]) == (list("abcd"), 81)
    assert told["time"] == [0, 180_000, 180_500, 181_000, 181_500, 182_000, 197_000]
    assert gains[0, :, 2] == pytest.approx([-math.inf, -0.80, -8.64 - 20, -math.inf], abs=0.01)
    assert delay[0, 1, 0] == pytest.approx(50 / 3e8, rel=0.001)
    assert (told["links"], told["too_weak"], told["too_strong"]) == (60, 30, 0)
    assert {"sender": "a", "receiver": "d", "too_strong": 0, "too_weak": 5} in told["clipped"]
    told, gains, _ = exported(results, "--offset", "90", "--vehicles", "b", "a")
    assert (told["nodes"], told["too_strong"], gains[0, 1, 0]) == (["b", "a"], 2 * 21, 0)


def test_they_are_the_gains_that_decided_the_runs_packets(simulate, tmp_path):
    scenario = stations(tmp_path, post=550)
    changes = PACKET | {"v2x.propagation": "highway", "v2x.tx_power": 17, "time": 12}
    changes["traffic"] = {"f": {"per_hour": 3000, "share": 0.6, "type": {"car": 0.7, "truck": 0.3}}}
    results = simulate(scenario, changes | {"traffic.f.application": "chat.py:Chat"})
    told, gains, _ = exported(results, "--offset", "75")
    outcomes = []
    for row in results.rows("packets", receiver="post"):
        sender, receiver = map(told["nodes"].index, (row["sender"], "post"))
        power = 17 + gains[sender, receiver, round(float(row["sent"]) * 1000) // 100] - 75
        outcomes.append((power >= -85, row["fate"] == "delivered"))
    assert outcomes.count((False, True)) == 0
    assert outcomes.count((False, False)) > 40
    assert outcomes.count((True, True)) > max(40, 5 * outcomes.count((True, False)))
    assert np.isneginf(gains[-1, :, 0]).all()  # it has not entered yet


def highway_loss(metres):
    """3GPP's law in the open, at 5.9 GHz."""
    return 32.4 + 20 * math.log10(metres) + 20 * math.log10(5.9)


def test_the_rows_are_the_nodes_files_and_the_advised_power_gives_the_runs_signal(
    simulate, tmp_path, capsys
):
    scenario = f"""
        sumo: {{network: {FREEWAY}}}
        time: 1
        platoons: {{p: {{size: 3, speed: 22, spacing: 6}}}}
        v2x: {{propagation: highway, shadowing: 0, tx_power: 20}}
    """
    nodes = "[{id: 11, vehicle: p.2}, {id: 1, agent: false}, {id: 13}, {id: 12}, {id: 7}]"
    results = simulate(write(tmp_path / "s.yaml", scenario), PACKET)
    told, gains, delay = exported(results, "--nodes", str(write(tmp_path / "nodes.yaml", nodes)))
    assert told["nodes"] == ["p.2", None, "p.0", "p.1", None]
    assert np.isneginf(gains[[1, 4]]).all() and np.isneginf(gains[:, [1, 4]]).all()
    # The cars are 4 m long and 6 m apart, so the middle one's antenna is 10 m from each other's.
    assert delay[0, [2, 3], 0] * 299_792_458 == pytest.approx([20, 10], abs=0.05)
    assert highway_loss(10) == pytest.approx(67.82, abs=0.005)
    assert (told["offset"], told["tx_power"]) == (67, 3)
    assert gains[3, [0, 2], 0] == pytest.approx([-0.82, -0.82], abs=0.02)
    assert told["tx_power"] + gains[3, 0, 0] - 50 == pytest.approx(20 - 67.82, abs=0.02)
    said = capsys.readouterr()
    assert "about 3 dBm" in said.out and "5.9 GHz" in said.out
    assert "no vehicle is ever on node 1, 7" in said.err


def test_with_no_nodes_file_the_rows_are_those_of_a_plain_one(simulate, tmp_path, capsys):
    changes = {"platoons.p.size": 12, "roadside": {"a": {"position": {"x": 0, "y": 9}}}}
    told, _, _ = exported(simulate("freeway", PACKET | changes | {"time": 0.2}), "--interval", "1")
    assert told["nodes"] == [*(f"p.{place}" for place in range(12)), "a"]
    assert "give that file as --nodes" in capsys.readouterr().err


@pytest.mark.thorough
def test_a_folder_from_before_radios_csv_is_numbered_by_its_trips(simulate):
    flow = {"route": ["from_west", "to_east"], "per_hour": 900, "application": "awareness"}
    scenario = {"sumo": {"network": "bundled://crossroads.net.xml"}, "traffic": {"cars": flow}}
    scenario["roadside"] = {"rsu": {"position": {"x": 9, "y": 9}}}
    results = simulate(write(Path("s.yaml"), json.dumps(scenario)), {"time": 150})
    told, gains, _ = exported(results, "--interval", "5")
    assert max(map(len, told["vehicles"])) > 1
    (results.folder / "radios.csv").unlink()
    told_again, gains_again, _ = exported(results, "--interval", "5")
    assert told_again == told and (gains_again == gains).all()


def test_pedestrians_have_their_gains(simulate, tmp_path):
    scenario = """
        sumo: {network: "bundled://crossroads.net.xml"}
        time: 4
        pedestrians:
          w: {per_hour: 2000, route: [{x: -15, y: -4}, {x: 4, y: 12}], application: awareness}
        roadside: {rsu: {position: {x: 9, y: 9}}}
        buildings: false
        v2x: {propagation: {exponent: 2, reference_loss: 40}, shadowing: 0}
    """
    results = simulate(write(tmp_path / "s.yaml", scenario), PACKET)
    told, gains, _ = exported(results, "--offset", "50")
    x, y = results.run["roadside"]["rsu"]
    station, rows = told["nodes"].index("rsu"), results.rows("pedestrians")
    assert len({row["pedestrian"] for row in rows}) > 1
    for row in rows:
        metres = math.hypot(float(row["x"]) - x, float(row["y"]) - y)
        gain = gains[
            station, told["nodes"].index(row["pedestrian"]), round(float(row["time"]) * 10)
        ]
        assert gain == pytest.approx(50 - 40 - 20 * math.log10(metres), abs=0.01)
    assert np.isneginf(gains[station, -1, 0])  # the last one has not set out yet


class Seats(Attachment):
    """Notes which node the relay gives to each vehicle, ten times a second."""

    def __init__(self, relay):
        self.relay, self.seen = relay, {}

    def on_step(self, run):
        if run.simulation.sampled:
            taken = self.relay.pool.allocations
            self.seen[run.simulation.time] = {name: taken[name].node.id for name in taken}


def test_vehicles_that_come_and_go_are_on_the_nodes_that_a_real_relay_gives_them(
    broker, tmp_path, capsys
):
    """Some wait for a node, and steps between the samples decide who gets which."""
    scenario = """
        sumo: {network: "bundled://crossroads.net.xml", step: 0.02}
        time: 70
        warm_up: 50
        traffic:
          cars: {route: [from_west, to_east], per_hour: 900, share: 0.8, application: awareness}
        pedestrians:
          w: {per_hour: 300, route: [{x: -15, y: -4}, {x: -25, y: -4}], application: awareness}
        roadside: {rsu: {position: {x: 9, y: 9}}}
        buildings: false
    """
    ids = [9, 3, 50, 4, 8, 6]
    extras = {3: {"vehicle": "w.1"}, 50: {"agent": False}}
    file = write(tmp_path / "nodes.yaml", json.dumps([{"id": n, **extras.get(n, {})} for n in ids]))
    loaded = load_scenario(str(write(tmp_path / "s.yaml", scenario)))
    relay = Relay(loaded, RelaySettings(broker, load_nodes(str(file)), test=True))
    seats, results = Seats(relay), Results(tmp_path / "out")
    with relay:
        engine = local_engine(loaded, Options(out=results.folder, on_warning=lambda _: None))
        summary = Run(engine, [relay, seats], relay.idle).drive()
    assert summary.colosseum.waited > 0
    told, _, delay = exported(results, "--nodes", str(file), "--interval", "1")
    assert max(map(len, told["vehicles"])) > 1 and "takes over" in capsys.readouterr().err
    x, y = results.run["roadside"]["rsu"]
    metres = {
        (float(row["time"]), row[column]): math.hypot(float(row["x"]) - x, float(row["y"]) - y)
        for column in ("vehicle", "pedestrian")
        for row in results.rows(f"{column}s")
    }
    for second in range(1, 71):
        expected = [0] * len(ids)
        for name, node in seats.seen[second].items():
            expected[ids.index(node)] = metres.get((second, name), 0)
        assert delay[0, :, second] * 299_792_458 == pytest.approx(expected, abs=0.31)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--vehicles", "a", "z"], "no vehicle 'z' had a radio"),
        (["--vehicles", "a"], "two radios or more"),
        (["--interval", "0"], "whole number of milliseconds"),
        (["--nodes", "9"], "need 53 nodes"),
        ([], "had 53 radios"),
    ],
)
def test_what_cannot_be_exported_is_refused(simulate, tmp_path, capsys, flags, complaint):
    places = {f"n{number}": number for number in range(52)}
    results = simulate(stations(tmp_path, a=0, **places), {"time": 0.01})
    assert main(["export", str(results.folder), *flags]) == 2
    assert complaint in capsys.readouterr().err
    assert not list(results.folder.glob("rf_*"))
