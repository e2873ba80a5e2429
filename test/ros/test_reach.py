"""Who can reach a run: this machine alone, unless the user asked for more."""

import os
import socket
import subprocess
import sys

import pytest

from colossumo_ros.ros.lockstep import packed
from colossumo_ros.ros.reach import limit_reach
from sockets import addresses_of, sockets_of
from support import COMMAND, ROOT, Results, thorough, wait_until, write

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
SLOW_RUN = ["freeway", "--pace", 0.5, "--time", 100, "--no-report", "--out", "out"]
# An ordinary node. It looks for `stop` for so many seconds, calls it, and prints if it could.
STOPPER = """
import sys, rclpy
from std_srvs.srv import Trigger
rclpy.init()
node = rclpy.create_node("peer")
stop = node.create_client(Trigger, "/stop")
if found := stop.wait_for_service(float(sys.argv[1])):
    rclpy.spin_until_future_complete(node, stop.call_async(Trigger.Request()), timeout_sec=2)
print(found)
"""
# It joins the graph as rviz2 does, from the environment that it is given.
RVIZ = """
import rclpy, time
rclpy.init(args=[])
node = rclpy.create_node("rviz")
time.sleep(200)
"""


def wait_for_rows(folder):
    table = folder / "vehicles.csv"
    wait_until(lambda: table.exists() and table.stat().st_size > 500)


def stops_it(machine, seconds, *variables):
    command = [*machine, *variables, sys.executable, "-c", STOPPER, str(seconds)]
    return subprocess.check_output(command, text=True, timeout=100) == "True\n"


@pytest.mark.parametrize("domain_id", [[], thorough(["ROS_DOMAIN_ID=7"])], ids=["free", "chosen"])
def test_a_default_run_is_reached_from_its_machine_alone(two_machines, spawn, domain_id, tmp_path):
    """Every node but the run's has the range SUBNET, which sourcing ROS sets for the run too."""
    here, there = two_machines
    run = spawn(*here, *domain_id, *COMMAND, "run", *SLOW_RUN)
    wait_for_rows(tmp_path / "out")
    assert not stops_it(there, 4, *domain_id, "ROS_STATIC_PEERS=10.77.0.1")
    assert addresses_of(run.pid) == {"127.0.0.1"}
    assert stops_it(here, 60, *domain_id)
    assert "other machines" not in run.communicate(timeout=60)[0]
    assert Results(tmp_path / "out").summary["status"] == "stopped"


@pytest.mark.thorough
@pytest.mark.parametrize("wish", [f"{RANGE}=SYSTEM_DEFAULT", "ROS_STATIC_PEERS=10.77.0.2"])
def test_a_run_that_was_opened_to_the_network_is_reached(two_machines, spawn, wish, tmp_path):
    here, there = two_machines
    run = spawn(*here, "ROS_DOMAIN_ID=7", wish, *COMMAND, "run", *SLOW_RUN)
    wait_for_rows(tmp_path / "out")
    assert stops_it(there, 60, "ROS_DOMAIN_ID=7", "ROS_STATIC_PEERS=10.77.0.1")
    assert "other machines on the network can reach this run" in run.communicate(timeout=60)[0]


TWO_SIMULATIONS = """
import colossumo_ros as cs, time
with cs.Simulation("freeway") as first, cs.Simulation("freeway", out="out") as second:
    second.step(1)
    open("ready", "w").close()
    time.sleep(200)
"""
RUN = [*COMMAND, "run", *SLOW_RUN]
BRIDGE = [sys.executable, ROOT / "nodes/bridge", "--ros-args", "-p", "out:=out"]
KINDS = {
    "run": [[*RUN, "--hosts", 2, "--record"]],
    "rviz": [[*RUN, "--rviz-config", "bin/rviz2"]],
    "gui": [[*RUN, "--no-ros", "--gui"]],
    "testbed": [[*COMMAND, "testbed", *SLOW_RUN]],
    "simulations": [[sys.executable, "-c", TWO_SIMULATIONS]],
    "by hand": [
        [*BRIDGE, "-p", "set:=[platoons.p.cars.1.application=external]"],
        [sys.executable, ROOT / "nodes/host"],
        [sys.executable, ROOT / "nodes/follower"],
    ],
}


@pytest.mark.parametrize(
    "kind", ["simulations", *map(thorough, sorted({*KINDS} - {"simulations"}))]
)
def test_every_socket_of_each_kind_of_run_is_on_the_loopback(
    kind, two_machines, spawn, tmp_path, request
):
    if kind in ("gui", "rviz"):
        request.getfixturevalue("screen")
    (tmp_path / "bin").mkdir()
    write(tmp_path / "bin/rviz2", f"#!{sys.executable}{RVIZ}").chmod(0o755)
    path = f"PATH={tmp_path / 'bin'}:{os.environ['PATH']}"
    processes = [spawn(*two_machines[0], path, *command) for command in KINDS[kind]]
    listening = set()

    def look():
        """Looks all through the start, since SUMO would listen only until its client came."""
        for process in processes:
            listening.update(each.address for each in sockets_of(process.pid) if each.listens)

    table, ready = tmp_path / "out/vehicles.csv", tmp_path / "ready"
    wait_until(
        lambda: ready.exists() or (table.exists() and table.stat().st_size > 500), pause=look
    )
    assert listening <= {"127.0.0.1"}
    for process in processes:
        assert addresses_of(process.pid) == {"127.0.0.1"}
    if kind in ("gui", "simulations"):
        # SUMO speaks on the connection that it was started with, and so has accepted none.
        held = [each for each in sockets_of(processes[0].pid) if each.program.startswith("sumo")]
        assert [(each.descriptor, each.listens) for each in held] == [(0, False)]
    if kind == "rviz":
        assert "rviz2" in {each.program for each in sockets_of(processes[0].pid)}


@pytest.mark.parametrize(
    ("variables", "by_hand", "opened"),
    [
        (f"{RANGE}=SUBNET", True, False),
        ("ROS_DOMAIN_ID=7", True, False),
        (f"ROS_DOMAIN_ID=7 {RANGE}=SUBNET", True, True),
        (f"ROS_DOMAIN_ID=7 {RANGE}=SUBNET", False, False),
        (f"ROS_DOMAIN_ID=7 {RANGE}=SUBNET ROS_LOCALHOST_ONLY=1", True, False),
        (f"ROS_DOMAIN_ID=7 {RANGE}=SYSTEM_DEFAULT", False, True),
        (f"{RANGE}=SYSTEM_DEFAULT ROS_STATIC_PEERS=10.77.0.2", False, False),
        ("ROS_DOMAIN_ID=7 FASTRTPS_DEFAULT_PROFILES_FILE=tuning.xml", False, False),
        ("ROS_DOMAIN_ID=7 ROS_DISCOVERY_SERVER=10.77.0.2", False, True),
    ],
)
def test_what_counts_as_asking_for_the_network(variables, by_hand, opened, monkeypatch):
    given = dict(word.split("=") for word in variables.split())
    monkeypatch.setattr(os, "environ", dict(given))
    for _ in ("a process", "and its child"):
        assert bool(limit_reach(by_hand)) == opened
        assert (os.environ == given) == opened
    assert opened or os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"].endswith("loopback.xml")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be another user")
def test_the_packed_steps_are_between_one_users_processes():
    def as_nobody(act):
        os.seteuid(65534)
        try:
            return act()
        finally:
            os.seteuid(0)

    with packed.listen(os.getpid(), "host_0") as listener, socket.socket(socket.AF_UNIX) as other:
        as_nobody(lambda: other.connect(listener.getsockname()))
        assert as_nobody(lambda: packed.connect(os.getpid(), "host_0")) is None
        host = packed.connect(os.getpid(), "host_0")
        bridge = packed.accept(listener, 10)
        bridge.send(packed.Reset())
        assert host.receive(10) == packed.Reset()
        assert other.recv(1) == b""
        host.close()
        bridge.close()
