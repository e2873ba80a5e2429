"""Runs side by side, and hosts elsewhere."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from ament_index_python.packages import get_package_prefix
from colossumo_msgs.msg import Arrival, StepInput, StepOutput
from rosgraph_msgs.msg import Clock

from colossumo_ros.ros.domain import claimed
from colossumo_ros.ros.run_keys import may_serve, new_key, run_number
from support import COMMAND, Results, thorough, wait_until, write

LOSSY = {"time": 3, "v2x.message_loss_rate": 0.3}
LOSSY_FLAGS = ["--time", 3, "--set", "v2x.message_loss_rate=0.3", "--no-report"]
# Prints the most bridges that a node sees at once, until they are two or have gone.
BRIDGES = """
import rclpy, time
rclpy.init()
node, deadline, most, now = rclpy.create_node("looker"), time.monotonic() + 60, 0, 0
while (now or not most) and most < 2 and time.monotonic() < deadline:
    time.sleep(0.05)
    now = node.get_node_names().count("bridge")
    most = max(most, now)
print(most)
"""


def trajectory(folder):
    file = folder / "summary.json"
    wait_until(lambda: file.exists() and file.stat().st_size)
    summary = wait_until(lambda: (s := Results(folder).summary)["status"] != "running" and s)
    assert summary["status"] == "completed", summary["error"]
    return summary["trajectory_sha256"]


def test_runs_take_domains_of_their_own():
    with claimed() as one, claimed() as other:
        assert one.domain != other.domain
        assert one.namespace == other.namespace == ""


@pytest.mark.thorough
def test_two_runs_in_one_domain_keep_apart(probe, start, simulate, tmp_path):
    clocks = probe.collect(Clock, "/clock")
    start("run", "sine", *LOSSY_FLAGS, "--pace", 0.01, "--out", tmp_path / "first")
    probe.trigger("pause")
    paused_at = probe.step(1).time
    start("run", "sine", *LOSSY_FLAGS, "--seed", 2, "--pace", 0.01, "--out", tmp_path / "second")
    probe.until(lambda: {"/run_2/vehicles/p_0/application", "/run_2/bridge"} <= probe.nodes())
    probe.until(lambda: "/run_2/clock" in probe.topics())
    assert probe.set_parameter("run_2/bridge", "pace", 0).successful
    second = trajectory(tmp_path / "second")
    seen = len(clocks)
    probe.until(lambda: len(clocks) > seen)
    assert max(m.clock.sec + m.clock.nanosec / 1e9 for m in clocks) == pytest.approx(paused_at)
    probe.step(1000)
    first = trajectory(tmp_path / "first")
    assert first == simulate("sine", LOSSY).summary["trajectory_sha256"] != second
    assert second == simulate("sine", LOSSY | {"seed": 2}).summary["trajectory_sha256"]


@pytest.mark.thorough
def test_a_run_that_strays_onto_anothers_topics_disturbs_neither(probe, node, simulate, tmp_path):
    """As from another machine on the network, where no claim of ours can be seen."""
    run = {"scenario": "sine", "time": 3, "set": ["v2x.message_loss_rate=0.3"]}
    node("host")
    node("bridge", **run, autostart=False, pace=0, out=str(tmp_path / "first"))
    probe.step(50)
    node("host")
    astray = [f"lockstep/host_0/{way}:=/lockstep/host_0/{way}" for way in ("input", "output")]
    other = {"scenario": "braking", "time": 3, "pace": 0, "out": str(tmp_path / "second")}
    node("bridge", "__ns:=/other", *astray, **other)
    second = trajectory(tmp_path / "second")
    assert second == simulate("braking", {"time": 3}).summary["trajectory_sha256"]
    probe.until(lambda: probe.node.count_publishers("lockstep/host_0/input") == 1)
    probe.trigger("start")
    assert trajectory(tmp_path / "first") == simulate("sine", LOSSY).summary["trajectory_sha256"]


@pytest.mark.parametrize("executable", ["bridge", "host"])
@pytest.mark.thorough
def test_a_node_that_was_started_by_hand_keeps_its_place(executable, probe, node):
    node(executable)
    probe.until(lambda: "/lockstep/host_0/input" in probe.topics())
    with claimed() as site:
        assert site.namespace == "/run_2"
    if executable == "bridge":
        second = node("bridge")
        assert "another run has the namespace /" in second.communicate(timeout=100)[0]
        assert second.returncode == 2


def test_a_host_on_another_machine_gives_the_same_bytes(two_machines, node, simulate, tmp_path):
    here, there = two_machines
    host = node("host", within=there)
    run = {"scenario": "sine", "time": 3, "set": ["v2x.message_loss_rate=0.3"], "pace": 0}
    node("bridge", within=here, out=str(tmp_path / "out"), **run)
    assert trajectory(tmp_path / "out") == simulate("sine", LOSSY).summary["trajectory_sha256"]
    assert host.wait(60) == 0


@pytest.mark.parametrize("chosen", [False, thorough(True)])
@pytest.mark.thorough
def test_two_people_on_one_network_do_not_disturb_each_other(
    two_machines, chosen, spawn, simulate, tmp_path
):
    """Both have sourced ROS 2, and may have opened one domain to the network."""
    domain = ["ROS_DOMAIN_ID=7", "ROS_AUTOMATIC_DISCOVERY_RANGE=SYSTEM_DEFAULT"] if chosen else []
    pace = 0.2 if chosen else 0.5  # discovery over a link can take several seconds
    runs = [
        spawn(*machine, *domain, *COMMAND, "run", "sine", *LOSSY_FLAGS, "--pace", pace, *own)
        for machine, own in zip(two_machines, (["--out=1"], ["--out=2", "--seed=2"]), strict=True)
    ]
    seen = subprocess.check_output([*two_machines[0], *domain, sys.executable, "-c", BRIDGES])
    assert int(seen) == 1 + chosen
    for seed, process in enumerate(runs, 1):
        assert f"ROS_DOMAIN_ID={7 * chosen}" in process.communicate(timeout=100)[0]
        alone = simulate("sine", LOSSY | {"seed": seed}).summary["trajectory_sha256"]
        assert trajectory(tmp_path / str(seed)) == alone


def test_a_host_answers_only_the_bridge_that_started_it():
    own, other, by_hand = new_key(owns_hosts=True), new_key(True), new_key(owns_hosts=False)
    runs = [run_number(key, 70_000) for key in (own, other, by_hand)]
    assert [may_serve(own, run) for run in runs] == [True, False, False]
    assert [may_serve(None, run) for run in runs] == [False, False, True]


def test_a_run_starts_no_more_hosts_than_the_graph_has_room_for(start, simulate, tmp_path):
    """With room for two, since thirty take half a minute to start."""
    code = "import runpy, colossumo_ros.cli.run as run; run._MOST_OWN_HOSTS = 2; "
    code += "runpy.run_module('colossumo_ros', run_name='__main__')"
    flags = ["--hosts", 64, "--time", 0.3, "--no-report", "--out", "out"]
    bridge = start("run", "freeway", *flags, command=[sys.executable, "-c", code])
    assert "room for 2 hosts" in bridge.communicate(timeout=100)[1]
    alone = simulate("freeway", {"time": 0.3})
    assert trajectory(tmp_path / "out") == alone.summary["trajectory_sha256"]


def test_a_middleware_that_is_not_there_is_named(run, node, monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_absent")
    assert "RMW_IMPLEMENTATION is rmw_absent" in run("freeway", "--time", 0.1).stderr
    host = node("host")
    assert "RMW_IMPLEMENTATION is rmw_absent" in host.communicate(timeout=60)[0]
    assert host.returncode == 2


def test_a_host_refuses_an_application_that_differs_from_the_bridges(probe, node, tmp_path):
    file = write(tmp_path / "stale.py", "# an older copy")
    inputs = probe.node.create_publisher(StepInput, "lockstep/host_0/input", 10)
    outputs = probe.collect(StepOutput, "lockstep/host_0/output")
    node("host")
    probe.until(lambda: inputs.publish(StepInput(run=7)) or outputs)
    arrival = Arrival(vehicle="p.0", name="p_0", application=str(file), sha256="0" * 64)
    arrival.setup = '{"clock": {"step_ms": 10}}'
    inputs.publish(StepInput(run=7, step=1, arrivals=[arrival]))
    probe.until(lambda: outputs[-1].step)
    assert "stale.py is missing on the machine of host_0, or differs" in outputs[-1].error


def test_rviz_is_explained_where_it_is_missing(run):
    environment = dict(os.environ, PATH=str(Path(sys.executable).parent))
    assert "ros-jazzy-rviz2" in run("freeway", "--rviz", status=2, env=environment).stderr


def test_an_installed_node_needs_no_activated_environment():
    node = Path(get_package_prefix("colossumo_ros"), "lib/colossumo_ros/bridge")
    if " " in sys.executable or node.is_symlink():
        pytest.skip("such a build leaves the nodes to PATH")
    command = [node, "--ros-args", "-p", "scenario:=freway"]
    done = subprocess.run(
        command, env=dict(os.environ, PATH=""), capture_output=True, timeout=100, check=False
    )
    assert b"did you mean 'freeway'" in done.stderr


def test_a_config_that_is_not_there_is_named(run, tmp_path):
    write(tmp_path / "rviz2", "#!/bin/sh").chmod(0o755)
    environment = dict(os.environ, PATH=str(tmp_path), DISPLAY=":0")
    refused = run("freeway", "--rviz-config", "mine.rviz", status=2, env=environment)
    assert "there is no rviz2 config" in refused.stderr
