"""Other people's nodes in the lock-step."""

import math
import sys

import pytest
from colossumo_msgs.msg import Listen as ListenMessage
from colossumo_msgs.msg import StepInput, StepOutput, Transmissions
from diagnostic_msgs.msg import DiagnosticArray

from colossumo_ros.core import exchange
from colossumo_ros.core.clock import Clock
from colossumo_ros.core.commands import Command
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import Record, Setup
from colossumo_ros.core.packets import Listen, Packet
from colossumo_ros.ros.lockstep.conversions import output_from, output_message
from colossumo_ros.ros.lockstep.inspection import check_output
from support import ROOT, Results, thorough, write

EXTERNAL = ["--set", "platoons.p.application=external", "--set", "platoons.p.size=2"]
SLOWED = f"""
    import random, runpy, time, rclpy
    example = runpy.run_path({str(ROOT / "nodes/follower")!r})

    class Slow(example["Follower"]):
        def answer(self, given):
            time.sleep(1.0 if given.step == 600 else random.uniform(0, 0.005))
            super().answer(given)

    rclpy.init()
    example["spin_to_the_end"](Slow())
"""
INTERRUPTED = f"""
    import runpy, signal, time
    from rclpy.publisher import Publisher

    def publish(self, message, publish=Publisher.publish):
        if getattr(message, "step", 0):
            signal.raise_signal(signal.SIGINT)
        publish(self, message)

    def interrupt(number, frame):
        time.sleep(0.2)  # for a handler of rclpy's to shut the context down

    signal.signal(signal.SIGINT, interrupt)
    Publisher.publish = publish
    runpy.run_path({str(ROOT / "nodes/follower")!r}, run_name="__main__")
"""


@pytest.mark.thorough
def test_the_example_drives_a_follower_and_is_waited_for(run, spawn, domain, tmp_path):
    outcomes = []
    for program in (ROOT / "nodes/follower", write(tmp_path / "slow.py", SLOWED)):
        example = spawn(sys.executable, program)
        flags = ["--set", "v2x.message_loss_rate=0.3", "--set", "platoons.p.controller=ploeg"]
        outcomes.append(run("braking", *EXTERNAL, *flags, "--time", 12))
        assert example.wait(60) == 0
    quick, slow = outcomes
    assert quick.summary["repeatable"] and not quick.summary["collisions"]
    assert quick.column("p.1", "speed")[-1] < 1  # it is stopping behind the leader
    assert 0.5 < quick.summary["delivery_ratio"] < 0.9
    for table in ("vehicles.csv", "packets.csv"):
        assert (quick.folder / table).read_bytes() == (slow.folder / table).read_bytes()


def test_the_example_ends_quietly_on_ctrl_c_in_the_middle_of_an_answer(
    start, spawn, domain, tmp_path
):
    example = spawn(sys.executable, write(tmp_path / "interrupted.py", INTERRUPTED))
    start("run", "freeway", *EXTERNAL, "--no-report")
    assert (example.communicate(timeout=60)[0], example.returncode) == ("", 0)


@pytest.mark.parametrize("place", [1, thorough(0), thorough(3)])
def test_an_external_node_drives_one_car_of_a_platoon_and_cacc_the_others(
    run, spawn, domain, place
):
    example = spawn(sys.executable, ROOT / "nodes/follower")
    brake = "platoons.p.leader={profile: brake, start: 12, deceleration: 6}"
    own = f"platoons.p.cars.{place}.application=external"
    results = run("freeway", "--set", own, "--set", brake, "--time", 23)
    assert example.wait(60) == 0
    summary = results.summary
    assert (results.incidents, summary["fallbacks"], summary["warnings"]) == ({}, 0, [])
    for car in range(1, 4):
        row = results.rows("vehicles", vehicle=f"p.{car}", time="12.0")[0]
        # The node keeps 2 m and half a second, and PATH its 5 m.
        wanted = 2 + 0.5 * 27.78 if car == place else 5
        assert float(row["gap"]) == pytest.approx(wanted, abs=1)
        assert results.column(f"p.{car}", "speed")[-1] < 1


@pytest.fixture
def planner(probe, start, tmp_path):
    """Joins a run as its external node. `answer` gives the outputs for each step but the 0th."""

    def planner(answer, *flags):
        outputs = probe.node.create_publisher(StepOutput, "lockstep/external/output", 10)

        def hear(given):
            for output in answer(given) if given.step else [StepOutput()]:
                outputs.publish(output)

        probe.node.create_subscription(StepInput, "lockstep/external/input", hear, 10)
        return start(
            "run", "freeway", *EXTERNAL, *flags, "--no-report", "--out", tmp_path / "out"
        ), outputs

    return planner


def failure(probe, tmp_path):
    file = tmp_path / "out/summary.json"
    probe.until(lambda: file.exists() and '"failed"' in file.read_text())
    return Results(file.parent).summary["error"]


def test_a_bad_answer_fails_the_run(planner, probe, tmp_path):
    packets = Transmissions(sender=["p.0"], type=["hello"], content=["{'python': True}"])
    planner(lambda given: [StepOutput(step=given.step, packets=packets)])
    error = failure(probe, tmp_path)
    assert "external sent a bad answer at 0.01 s" in error and "of p.0 is not JSON" in error


@pytest.mark.thorough
def test_two_nodes_that_answer_for_one_participant_fail_the_run(planner, probe, tmp_path):
    planner(lambda given: [StepOutput(step=given.step, wake_vehicle=["p.0"], wake_step=[1])] * 2)
    assert "two nodes answer on /lockstep/external/output" in failure(probe, tmp_path)


def test_a_node_that_leaves_is_named(planner, probe, tmp_path):
    steps = []
    _, outputs = planner(lambda given: steps.append(given.step) or [])
    probe.until(lambda: steps)
    probe.node.destroy_publisher(outputs)
    assert failure(probe, tmp_path) == "external left the ROS graph at 0.01 s"


@pytest.mark.thorough
def test_a_node_that_hangs_shows_as_late_and_then_fails_the_run(planner, probe, tmp_path):
    reports, steps = probe.collect(DiagnosticArray, "/diagnostics"), []
    planner(lambda given: steps.append(given.step) or [])
    probe.until(lambda: steps and reports and "late: external" in str(reports[-1]))
    assert probe.set_parameter("bridge", "timeout", 0.1).successful
    error = failure(probe, tmp_path)
    assert "external has not answered" in error and "(it runs p.0, p.1)" in error


def test_an_external_application_needs_the_graph(simulate):
    with pytest.raises(InputError, match="needs the ROS graph"):
        simulate("freeway", {"platoons.p.application": "external"})


def packet(content="1", kind="hello", size=1):
    return Packet("car", kind, content.encode(), 0.0, size=size)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"packets": [packet("")]}, "not JSON"),
        ({"packets": [packet("NaN")]}, "not JSON"),
        ({"packets": [packet("[1e999]")]}, "not JSON"),
        ({"packets": [packet("[" * 50_000)]}, "not JSON"),
        ({"packets": [packet(f'"{"é" * 30_000}"')]}, "60002 bytes"),
        ({"packets": [packet(size=2**31)]}, "a size of more than"),
        ({"packets": [packet(kind="")]}, "a message type"),
        ({"packets": [Packet("car", "x", b"1", 0, tx_power=9)]}, "cannot set a packet's tx_power"),
        ({"packets": [packet()] * 1001}, "1000 packets"),
        ({"listens": [Listen("car", "x" * 101)]}, "a message type"),
        ({"records": [Record("car", "score", "", math.nan)]}, "finite"),
        ({"records": [Record("car", "formation", "[1]")]}, "a JSON object"),
        ({"records": [Record("car", "note", "{")]}, "not JSON"),
        ({"records": [Record("car", "", "{}")]}, "no name"),
        ({"packets": [Packet("car", "x", b"\xc1", 0, codec="msgpack")]}, "malformed"),
        ({"commands": [Command("car", "set_acceleration", (math.nan,))]}, "set_acceleration"),
        ({"commands": [Command("car", "set_speed", (1,))]}, "set_cruise_speed"),
        ({"commands": [Command("car", "set_controller", ("acc",))]}, "not a platoon car"),
    ],
)
def test_what_our_applications_could_not_send_is_refused(fields, reason):
    with pytest.raises(ValueError, match=reason):
        output = exchange.StepOutput(1, **fields)
        if output.commands:  # their values are checked as the message is read
            output = output_from(output_message(output, 1, 0.0), 0.0, 10)
        check_output(output, {"car": "vehicle"}, Setup(Clock(10)))


@pytest.mark.parametrize("asks", [False, True])
@pytest.mark.thorough
def test_an_external_node_keeps_whole_steps_unless_it_asks_for_more(planner, probe, asks):
    inputs = []

    def answer(given):
        inputs.append((given.step, given.time, given.fleet.time))
        wake = {"wake_vehicle": ["p.0"], "wake_millisecond": [round(given.time * 1000) + 4]}
        return [StepOutput(step=given.step, time=given.time, between_steps=asks, **wake)]

    planner(answer)
    probe.until(lambda: len(inputs) >= 4)
    between = [(1, 0.01, 0.01), (1, 0.014, 0.01), (1, 0.018, 0.01), (2, 0.022, 0.02)]
    whole = [(step, step / 100, step / 100) for step in range(1, 5)]
    assert inputs[:4] == (between if asks else whole)


@pytest.mark.thorough
def test_an_external_node_sets_a_packets_power_and_reads_its_signal(planner, probe):
    signals = []

    def answer(given):
        signals.extend(zip(given.rssi, given.sinr, strict=True))
        output = StepOutput(step=given.step)
        if given.step == 1:
            output.listens = [ListenMessage(vehicle="p.1", type="x", from_anyone=True)]
            columns = {"sender": ["p.0"] * 2, "type": ["x"] * 2, "content": ["0"] * 2}
            output.packets = Transmissions(**columns, tx_power=[math.nan, 3.0])
        return [output]

    radio = "v2x={model: 80211p, level: packet, shadowing: 0}"
    planner(answer, "--set", radio)
    probe.until(lambda: len(signals) == 2)
    usual = 23 - 47.82 - 20 * math.log10(9)  # The antennas are a car's length and 5 m apart.
    assert [rssi for rssi, _ in signals] == pytest.approx([usual, usual - 20], abs=0.02)
    assert [sinr for _, sinr in signals] == pytest.approx([usual + 95, usual + 75], abs=0.02)
