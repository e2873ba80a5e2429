"""The launch files, under the real `ros2 launch`."""

import shutil
import signal
import subprocess
from importlib.util import find_spec

import psutil
import pytest

from colossumo_ros.colosseum.rehearsal.mosquitto import local_broker
from sockets import addresses_of
from support import Results, third_party, write

pytestmark = pytest.mark.skipif(
    not (find_spec("launch_ros") and shutil.which("ros2")), reason="launch_ros is not installed"
)


@pytest.fixture
def launch(spawn, domain, request):
    def launch(*arguments):
        package = ["colossumo_ros"] * ("/" not in str(arguments[0]))
        process = spawn("ros2", "launch", *package, *arguments, stdin=subprocess.DEVNULL)
        # Killed outright, it would leave its nodes behind.
        request.addfinalizer(lambda: process.send_signal(signal.SIGINT) or process.wait(60))
        return process

    return launch


@pytest.fixture
def same_as_run(simulate, tmp_path):
    def same_as_run(process, out, scenario, changes):
        output = process.communicate(timeout=200)[0]
        assert process.returncode == 0, output
        summary = Results(tmp_path / out).summary
        assert summary["status"] == "completed"
        assert (
            summary["trajectory_sha256"] == simulate(scenario, changes).summary["trajectory_sha256"]
        )
        return summary

    return same_as_run


def test_two_launches_at_once_end_with_their_runs(launch, same_as_run, probe, tmp_path):
    first = launch("freeway.launch.py", "time:=1", "out:=first", "autostart:=false")
    probe.step(1)
    # The arguments must win under either name and with any type. `ros2 param dump` writes nulls.
    text = """
        /**: {ros__parameters: {pace: 0, time: 99, out: '2', port: null, set: null}}
        /run_2/bridge: {ros__parameters: {scenario: braking}}
    """
    write(tmp_path / "p.yaml", text)
    arguments = ["scenario:=sine", "hosts:=2", "time:=5.5", "params_file:=p.yaml"]
    second = launch("scenario.launch.py", *arguments, "set:=seed=2 v2x.message_loss_rate=0.3")
    same_as_run(second, "2", "sine", {"time": 5.5, "seed": 2, "v2x.message_loss_rate": 0.3})
    assert probe.step(1).time == 0.02
    probe.trigger("start")
    assert same_as_run(first, "first", "freeway", {"time": 1})["real_time_factor"] < 1.1


def test_a_launch_stays_on_its_machine_and_ros2_finds_it(launch, probe, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")  # as sourcing ROS leaves it
    process = launch("freeway.launch.py", "hosts:=2", "record:=true", "autostart:=false")
    probe.step(10)
    assert addresses_of(process.pid) == {"127.0.0.1"}
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    echo = ["ros2", "topic", "echo", "--once", "--no-daemon", "/fleet", "colossumo_msgs/msg/Fleet"]
    assert "p.3" in subprocess.check_output(echo, text=True, timeout=100)


def test_luxembourg(launch, same_as_run):
    network = third_party("lust.legacy.scenario.osm")
    arguments = [f"set:='sumo.network={network}'", "time:=2", "pace:=0", "out:=out"]
    process = launch("luxembourg.launch.py", *arguments)
    same_as_run(process, "out", "luxembourg", {"time": 2, "sumo.network": str(network)})


def test_colosseum(launch, same_as_run, tmp_path):
    write(tmp_path / "p.yaml", "/bridge: {ros__parameters: {test: true}}")
    with local_broker() as broker:
        arguments = [f"broker:={broker.host}", f"port:={broker.port}", "params_file:=p.yaml"]
        process = launch("colosseum.launch.py", *arguments, "time:=1", "out:=out")
        assert same_as_run(process, "out", "freeway", {"time": 1})["colosseum"]


def test_a_users_file_includes_ours_beside_a_node_of_its_own(launch, tmp_path):
    text = """
        launch:
          - push_ros_namespace: {namespace: lab}
          - node: {pkg: colossumo_ros, exec: follower}
          - include:
              file: $(find-pkg-share colossumo_ros)/launch/scenario.launch.py
              arg:
                - {name: set, value: platoons.p.application=external}
    """
    process = launch(write(tmp_path / "mine.launch.yaml", text), "time:=1", "out:=out")
    output = process.communicate(timeout=200)[0]
    assert Results(tmp_path / "out").summary["delivery_ratio"] == 1, output


def test_a_killed_bridge_fails_the_launch_and_leaves_no_host(launch, probe, tmp_path):
    process = launch("freeway.launch.py", "out:=out", "autostart:=false")
    probe.step(1)
    nodes = psutil.Process(process.pid).children()
    next(node for node in nodes if "colossumo_ros/bridge" in " ".join(node.cmdline())).kill()
    process.communicate(timeout=200)
    assert process.returncode == 1
    assert psutil.wait_procs(nodes, timeout=10)[1] == []
    assert Results(tmp_path / "out").summary["status"] == "running"


def test_a_run_that_fails_fails_the_launch(launch):
    process = launch("scenario.launch.py", "scenario:=freway")
    assert "did you mean 'freeway'" in process.communicate(timeout=200)[0]
    assert process.returncode == 1
