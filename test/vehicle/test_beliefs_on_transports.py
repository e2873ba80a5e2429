"""Lies, flags and shared perception on the ROS graph and on nodes."""

import json

import pytest

from support import Results, colossumo, needs_ros, write
from vehicle.test_attacks import OWN_ATTACK

EVERYTHING = """
    from colossumo_ros import load_application

    class App(load_application("wary_cacc")):
        def on_start(self):
            super().on_start()
            self.its.start_cams()
            self.v2x.start_sharing()
"""


def with_everything(tmp_path):
    write(tmp_path / "app.py", EVERYTHING)
    write(tmp_path / "ahead.py", OWN_ATTACK % "claim.but(x=claim.x + 30)")
    scenario = """
        sumo: {network: "bundled://freeway.net.xml"}
        time: 4
        packet_log: content
        platoons:
          p: {size: 5, application: app.py}
        attacks:
          own: {kind: ahead.py, vehicles: [p.0], start: 1}
          ghosts: {kind: ghosts, vehicles: [p.2], size: 2, start: 2}
          replay: {kind: replay, vehicles: [p.4], start: 2}
    """
    return write(tmp_path / "everything.yaml", scenario)


@needs_ros
@pytest.mark.thorough
def test_the_graph_gives_the_same_bytes(run, simulate, tmp_path):
    scenario = with_everything(tmp_path)
    graph, local = run(scenario, "--hosts", 2), simulate(scenario)
    tables = sorted(file.name for file in local.folder.glob("*.csv"))
    assert {"lies.csv", "flags.csv", "detection.csv", "awareness.csv"} < set(tables)
    for table in tables:
        assert (graph.folder / table).read_bytes() == (local.folder / table).read_bytes()


@pytest.mark.thorough
def test_nodes_lie_flag_and_share(tmp_path):
    flags = ["--no-ros", "--no-report", "--out=out"]
    done = colossumo("testbed", with_everything(tmp_path), *flags)
    assert done.returncode == 0, done.stderr
    results = Results(tmp_path / "out")
    rows = {row["attack"]: row for row in results.rows("detection")}
    assert rows.keys() == {"own", "ghosts", "replay"} and float(rows["own"]["recall"]) > 0.4
    assert results.summary["awareness_ratio"] > 0.5
    lies = {(row["sent"], row["sender"], row["type"]) for row in results.rows("lies")}
    forms = {True: set(), False: set()}
    for row in results.rows("packets", type="beacon", fate="delivered", sender="p.0"):
        form = row["size"], frozenset(json.loads(row["content"]))
        forms[(row["sent"], row["sender"], row["type"]) in lies].add(form)
    assert forms[True] and forms[True] <= forms[False]  # Nothing on the air marks a lie.
