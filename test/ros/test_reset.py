"""Starting a run again, and staying on the graph once it has ended."""

from importlib.util import find_spec
from pathlib import Path

import pytest
from colossumo_msgs.msg import Fleet
from colossumo_msgs.srv import Reset
from rclpy.qos import DurabilityPolicy, QoSProfile
from visualization_msgs.msg import Marker, MarkerArray

from colossumo_ros.colosseum.rehearsal.mosquitto import local_broker
from support import Results, wait_until, write

TABLES = ("vehicles.csv", "packets.csv", "events.csv", "delivery.csv")
# Its results depend on how many cars its process has seen.
COUNTING = """
    from colossumo_ros import load_application

    class Counting(load_application("cacc")):
        started = []

        def on_start(self):
            super().on_start()
            self.started.append(self)
            self.record("started", number=len(self.started))
"""


def assert_same(folder, expected):
    wait_until(lambda: Results(folder).summary["status"] == "completed")
    for table in TABLES:
        assert (folder / table).read_bytes() == (expected.folder / table).read_bytes()


def test_a_reset_gives_the_bytes_of_a_fresh_run(probe, start, run, tmp_path):
    own = f"platoons.p.application={write(tmp_path / 'counting.py', COUNTING)}"
    flags = ["freeway", "--time", 2, "--set", "v2x.message_loss_rate=0.3", "--set", own]
    fleets = probe.collect(Fleet, "fleet")
    bridge = start("run", *flags, "--pace", 0.01, "--record", "--no-report", "--out", "out")
    probe.step(50)
    probe.api("p.0", "set_cruise_speed", 10)

    answer = probe.call(Reset, "reset", seed=5)
    assert (answer.success, answer.folder) == (True, str(tmp_path / "out-2"))
    assert Results(tmp_path / "out").summary["status"] == "stopped"
    assert probe.step(10).time == 0.1  # it is paused, as the first was
    probe.until(lambda: fleets[-1].time == 0.1)  # on the same subscription
    assert probe.call(Reset, "reset").folder == str(tmp_path / "out-3")
    probe.step(200)
    assert bridge.communicate(timeout=100)[0].count("Results: ") == 3
    assert_same(tmp_path / "out-3", run(*flags, "--seed", 5, "--no-ros"))
    assert Results(tmp_path / "out-3").summary["repeatable"]
    assert all((tmp_path / name / "bag/metadata.yaml").exists() for name in ("out", "out-3"))


@pytest.mark.thorough
def test_a_reset_takes_up_an_edit_to_a_helper(probe, start, tmp_path):
    helper = write(tmp_path / "helper.py", "NUMBER = 1")
    code = COUNTING.replace("len(self.started)", "__import__('helper').NUMBER")
    own = f"platoons.p.application={write(tmp_path / 'counting.py', code)}"
    flags = ["--time", 1, "--set", own, "--pace", 0.01, "--no-report", "--out", "out"]
    bridge = start("run", "freeway", *flags)
    probe.step(10)
    write(helper, "NUMBER = 22")
    assert probe.call(Reset, "reset").success
    probe.step(100)
    assert bridge.wait(100) == 0
    first, second = Results(tmp_path / "out"), Results(tmp_path / "out-2")
    assert [run.events("started")[0]["number"] for run in (first, second)] == [1, 22]
    assert first.run["inputs"] != second.run["inputs"]


@pytest.mark.thorough
def test_a_host_and_a_node_that_were_started_by_hand_outlast_a_reset(probe, paused, node):
    example = node("follower")
    results = paused({"time": 1, "platoons.p.cars.2.application": "external"}, keep_open=True)
    probe.step(100)
    wait_until(lambda: results.summary["status"] == "completed")
    again = Path(probe.call(Reset, "reset").folder)
    probe.step(100)
    assert_same(again, results)
    assert probe.trigger("stop").success
    assert example.wait(60) == 0


@pytest.mark.thorough
def test_a_window_can_always_get_the_picture_back(probe, start):
    """rviz2's Reset forgets every marker, and does not subscribe again."""
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    roads, frames = (
        probe.collect(MarkerArray, "road", latched),
        probe.collect(MarkerArray, "markers"),
    )
    flags = ["--time", 1, "--pace", 0.01, "--no-report", "--out", "out"]
    bridge = start("run", "sine", *flags, "--keep-open", "--follow", "p.3")
    probe.step(100)

    def texts():
        return [m.text for m in frames[-1].markers if m.action == Marker.ADD] if frames else []

    probe.until(lambda: "1.0 s, ended" in texts())
    assert any(text.startswith("p.3 ") for text in texts())
    assert not any(text.startswith("p.0 ") for text in texts())  # it is out of the picture
    assert ("the run has no tf2_msgs" in texts()) == (not find_spec("tf2_msgs"))
    roads.clear()
    frames.clear()
    probe.until(lambda: roads and frames)
    assert {"lanes", "markings"} <= {marker.ns for marker in roads[0].markers}
    late = probe.collect(Fleet, "fleet")
    assert probe.until(lambda: late)[0].time == 1
    assert probe.trigger("stop").success
    assert bridge.communicate(timeout=100)[0].count("completed after 1 simulated") == 1
    assert bridge.returncode == 0


@pytest.mark.thorough
def test_a_run_with_a_broker_refuses_a_reset(probe, node):
    with local_broker() as broker:
        node("bridge", broker=broker.host, port=broker.port)
        assert "cannot be reset" in probe.call(Reset, "reset").message
