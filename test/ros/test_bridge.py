"""What another process sees of a run, and what it can do to it."""

import json
import math
import time

import pytest
from colossumo_msgs.msg import Fleet, Packets, Transmissions
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import DescribeParameters
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import NavSatFix, NavSatStatus
from visualization_msgs.msg import MarkerArray

from colossumo_ros.colosseum.rehearsal.mosquitto import local_broker
from colossumo_ros.ros.bridge.parameters import DESCRIPTIONS
from support import ROOT, Results, wait_until


def ended(results):
    return wait_until(lambda: results.summary["status"] != "running" and results.summary)


def latest(reports, name):
    """A row of the newest /diagnostics, as (level, message, figures)."""
    for row in reports[-1].status if reports else ():
        if row.name == f"/bridge: {name}":
            return row.level, row.message, {each.key: each.value for each in row.values}
    return None, "", {}


def test_a_node_sees_the_vehicles_and_changes_the_leaders_speed(probe, start, tmp_path):
    fleets, packets = probe.collect(Fleet, "fleet"), probe.collect(Packets, "v2x/packets")
    # This car enters at 20 s, and reaches the end of the road 5 s later.
    late = "platoons.q={size: 1, speed: 20, depart: 20, position: 49900}"
    start("run", "freeway", "--pace", 0.01, "--set", late, "--no-report", "--out", tmp_path / "out")
    assert probe.trigger("pause").success
    probe.step(1)
    applications = {f"/vehicles/p_{number}/application" for number in range(4)}
    probe.until(lambda: probe.nodes() >= {"/bridge", "/visualizer", *applications})

    probe.step_until(lambda: fleets and fleets[-1].id)  # before the first step, the road is empty
    fleet = fleets[-1]
    assert (fleet.id[0], fleet.name[0]) == ("p.0", "p_0")
    assert fleet.x[0] - fleet.x[1] == pytest.approx(fleet.length[0] + 5, abs=0.01)
    probe.step_until(lambda: any("beacon" in message.type for message in packets))
    beacons = next(message for message in packets if "beacon" in message.type)
    assert set(beacons.fate) == {"delivered"}
    beacon = json.loads(beacons.content[beacons.type.index("beacon")])
    assert beacon["speed"] == pytest.approx(27.78)

    assert "did you mean 'p.0'" in probe.api("p.00", "state").error
    assert not probe.api("p.0", "set_cruise_speed", math.nan).success
    assert probe.api("p.0", "set_cruise_speed", 20).success
    assert "/vehicles/q_0/application" not in probe.nodes()
    probe.step(2100 - round(100 * probe.step(1).time))
    assert json.loads(probe.api("p.0", "state").result)["speed"] == pytest.approx(20, abs=0.1)
    probe.until(lambda: "/vehicles/q_0/application" in probe.nodes())
    probe.until(lambda: "/vehicles/q_0/odom" in probe.topics())
    probe.step(500)
    probe.until(lambda: "/vehicles/q_0/application" not in probe.nodes())
    probe.until(lambda: "/vehicles/q_0/odom" not in probe.topics())

    assert probe.trigger("stop").success
    results = Results(tmp_path / "out")
    summary = ended(results)
    assert (summary["status"], summary["simulated_time"]) == ("stopped", 26)
    assert summary["repeatable"] is False
    assert [event["name"] for event in results.events("api_call")] == ["set_cruise_speed"]


@pytest.mark.thorough
def test_watching_and_pausing_change_no_result(probe, paused, simulate):
    changes = {
        "time": 6,
        "platoons.p.copies": 9,  # 36 cars: the last four advertise no topics
        "sumo.origin": {"lon": 11, "lat": 46},
        "v2x.message_loss_rate": 0.3,
        "sample_rate": 5,
    }
    results = paused(changes, pace=0.01)
    clocks = probe.collect(Clock, "/clock")
    relaxed_clocks = probe.collect(Clock, "/clock", qos_profile_sensor_data)
    probe.until(lambda: clocks and relaxed_clocks)
    assert probe.step(7).time == 0.07
    probe.until(lambda: clocks[-1].clock.nanosec == 70_000_000)

    probe.until(lambda: "/vehicles/p8_3/v2x/tx" in probe.topics())
    assert "/vehicles/p9_3/odom" not in probe.topics()
    poses = probe.collect(Odometry, "vehicles/p9_3/odom")
    fixes = probe.collect(NavSatFix, "vehicles/p_0/fix")
    overheard = probe.collect(Packets, "vehicles/p_3/v2x/rx")
    frames = probe.collect(MarkerArray, "markers")
    probe.until(lambda: frames and probe.node.count_publishers("vehicles/p9_3/odom"))
    probe.step_until(lambda: len(poses) > 2 and len(fixes) > 2 and len(overheard) > 3, steps=5)
    assert probe.api("p.1", "radar").success
    assert '"speed_limit":36.11' in probe.api("p.1", "road").result

    assert not probe.set_parameter("bridge", "pace", -1.0).successful
    assert not probe.set_parameter("bridge", "pace", math.nan).successful
    assert not probe.set_parameter("bridge", "hosts", 2).successful
    described = probe.call(DescribeParameters, "bridge/describe_parameters", names=[*DESCRIPTIONS])
    assert all(each.description for each in described.descriptors)
    # At the first pace, the run would take ten minutes.
    assert probe.trigger("start").success and probe.set_parameter("bridge", "pace", 0).successful
    summary = ended(results)

    alone = simulate("freeway", changes)
    assert (summary["status"], summary["repeatable"]) == ("completed", True)
    for table in ("vehicles.csv", "packets.csv", "events.csv", "delivery.csv"):
        assert (results.folder / table).read_bytes() == (alone.folder / table).read_bytes()

    # The first of each may be the state of the pause, which is at no sample's time.
    def row(vehicle, header):
        seconds = round(header.stamp.sec + header.stamp.nanosec / 1e9, 3)
        return alone.rows("vehicles", vehicle=vehicle, time=str(seconds))[0]

    pose, truth = poses[-1], row("p9.3", poses[-1].header)
    assert (pose.header.frame_id, pose.child_frame_id) == ("map", "p9_3/base_link")
    assert pose.pose.pose.position.x == pytest.approx(float(truth["x"]), abs=1e-3)
    assert pose.twist.twist.linear.x == pytest.approx(float(truth["speed"]), abs=1e-3)
    fix, truth = fixes[-1], row("p.0", fixes[-1].header)
    assert fix.status.status == NavSatStatus.STATUS_FIX
    # A degree of longitude is 77,463 m long at this latitude.
    assert (fix.longitude - 11) * 77_463 == pytest.approx(float(truth["x"]), rel=1e-3)
    assert fix.latitude == pytest.approx(46, abs=1e-3)
    # Its application listens to its own platoon alone. The topic has the others too, each once.
    heard = [link for m in overheard for link in zip(m.sender, m.sent, m.type, strict=True)]
    assert len(set(heard)) == len(heard)
    assert {"p", "p2"} <= {sender.partition(".")[0] for sender, *_ in heard}


@pytest.mark.thorough
def test_overhearing_at_packet_level_changes_nothing_and_tells_the_truth(probe, paused, simulate):
    changes = {"time": 1.5, "platoons.p.copies": 2, "v2x": {"model": "cv2x", "level": "packet"}}
    results = paused(changes, pace=0)
    probe.step(20)
    overheard = probe.collect(Packets, "vehicles/p_0/v2x/rx")
    probe.step_until(lambda: len(overheard) > 15, steps=5)
    assert probe.trigger("start").success
    assert ended(results)["status"] == "completed"
    alone = simulate("freeway", changes)
    for table in ("vehicles.csv", "packets.csv", "delivery.csv", "load.csv", "waits.csv"):
        assert (results.folder / table).read_bytes() == (alone.folder / table).read_bytes()
    # A frame leaves the air at one time for all, so its real listeners had it in the same step.
    rows = alone.rows("packets", fate="delivered")
    arrivals = {(r["sender"], r["type"], float(r["sent"])): float(r["received"]) for r in rows}
    links = [
        row for m in overheard for row in zip(m.sender, m.type, m.sent, m.received, strict=True)
    ]
    known = [(arrivals[link[:3]], link[3]) for link in links if link[:3] in arrivals]
    assert "p2.1" in {sender for sender, *_ in links} and len(known) > 10
    assert all(ours == theirs or math.isnan(theirs) for ours, theirs in known)


def test_a_node_sends_and_listens_as_a_vehicle(probe, paused):
    results = paused({"time": 600})
    inbox = probe.collect(Packets, "vehicles/p_0/v2x/rx")
    fixes = probe.collect(NavSatFix, "vehicles/p_0/fix")
    reports = probe.collect(DiagnosticArray, "/diagnostics")
    outbox = probe.node.create_publisher(Transmissions, "vehicles/p_2/v2x/tx", 100)
    probe.step_until(lambda: inbox and fixes and outbox.get_subscription_count())
    assert fixes[0].status.status == NavSatStatus.STATUS_NO_FIX  # the freeway is nowhere on Earth

    bad = [
        Transmissions(type=["hello"], content=["not JSON"]),
        Transmissions(type=["hello", "hello"], content=["1"]),
        Transmissions(sender=["p.1"], type=["hello"], content=["1"]),
        Transmissions(type=["hello"] * 1001, content=["1"] * 1001),
    ]
    for message in [*bad, Transmissions(type=["hello"], content=['{"from": "outside"}'])]:
        outbox.publish(message)

    def greetings():
        rows = [row for m in inbox for row in zip(m.type, m.sender, m.content, strict=True)]
        return [row[1:] for row in rows if row[0] == "hello"]

    probe.step_until(greetings)
    assert greetings() == [("p.2", '{"from": "outside"}')]
    counts = {"packets_sent": "1", "messages_dropped": "4"}
    probe.until(lambda: latest(reports, "v2x/tx")[2] == counts)
    assert latest(reports, "pace")[:2] == (DiagnosticStatus.OK, "paused")
    assert reports[-1].header.stamp.sec == pytest.approx(time.time(), abs=60)
    probe.trigger("stop")
    summary = ended(results)
    assert summary["repeatable"] is False and len(results.events("v2x_tx")) == 1
    assert "is not JSON" in summary["warnings"][0]


@pytest.mark.thorough
def test_a_node_sends_to_a_server_and_listens_as_one(probe, paused):
    results = paused({"time": 600, "servers": {"edge": {"application": "edge_server"}}})
    inbox = probe.collect(Packets, "vehicles/edge/v2x/rx")
    outbox = probe.node.create_publisher(Transmissions, "vehicles/p_2/v2x/tx", 100)
    probe.step_until(outbox.get_subscription_count)
    hello = {"type": ["hello"], "content": ["1"], "recipient": ["edge"]}
    outbox.publish(Transmissions(**hello))
    probe.step_until(lambda: outbox.publish(Transmissions(**hello, via=["cellular"])) or inbox)
    assert {kind for message in inbox for kind in message.type} == {"hello"}  # and no beacon
    assert "/vehicles/edge/odom" not in probe.topics()
    probe.trigger("stop")
    assert "edge is a server" in ended(results)["warnings"][0]


def test_diagnostics_show_the_brokers_state(probe, node):
    reports = probe.collect(DiagnosticArray, "/diagnostics")
    with local_broker() as broker:
        node("bridge", broker=broker.host, port=broker.port)
        probe.until(lambda: "waiting for the start" in latest(reports, "broker")[1])
        assert "/relay" in probe.nodes()
    probe.until(lambda: latest(reports, "broker")[0] == DiagnosticStatus.ERROR)
    probe.until(lambda: latest(reports, "broker")[2]["outages"] == "1")


def test_bad_parameters_are_named(node):
    bridge = node("bridge", pace="fast", scenaro="sine")
    output = bridge.communicate(timeout=100)[0]
    assert bridge.returncode == 2
    assert "did you mean 'scenario'" in output and "$.pace" in output


def test_the_manual_names_every_parameter():
    page = (ROOT / "docs/ros.md").read_text()
    assert [name for name in DESCRIPTIONS if f"`{name}`" not in page] == []
