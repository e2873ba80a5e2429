import contextlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from colossumo_ros.ros.availability import missing_for_graph
from support import ROOT, Results, wait_until

if missing_for_graph():
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture
def probe(domain):
    from ros_probe import Probe

    with contextlib.closing(Probe(domain)) as probe:
        yield probe


@pytest.fixture
def spawn():
    """Starts any program, which is ended with the test."""
    with contextlib.ExitStack() as stack:

        def spawn(*command, **options):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            process = stack.enter_context(subprocess.Popen([*map(str, command)], **pipes | options))
            stack.callback(process.kill)
            return process

        yield spawn


@pytest.fixture
def two_machines(spawn):
    """Command prefixes for two network namespaces that share a cable, and no memory."""
    isolated = ["unshare", "--net", "--ipc", "--mount", "sh", "-c"]
    prepare = "mount -t tmpfs none /dev/shm && ip link set lo up"
    if not shutil.which("ip") or subprocess.run([*isolated, prepare], check=False).returncode:
        pytest.skip("needs ip, and the right to make network namespaces")
    holders = [spawn(*isolated, f"{prepare} && echo && exec sleep 240") for _ in range(2)]
    for holder in holders:
        holder.stdout.readline()
    machines = [["nsenter", "-t", str(h.pid), "-n", "-i", "-m", f"-w{Path.cwd()}"] for h in holders]
    cable = f"ip link add wire type veth peer name wire netns {holders[1].pid}"
    if subprocess.run([*machines[0], *cable.split()], check=False).returncode:
        pytest.skip("needs veth devices")
    for number, machine in enumerate(machines, 1):
        setup = f"ip address add 10.77.0.{number}/24 dev wire && ip link set wire up"
        subprocess.run([*machine, "sh", "-ec", setup], check=True)
    # Linux may take a second to call a link running, and Fast DDS looks only as it starts.
    shows = [[*machine, "ip", "link", "show", "wire"] for machine in machines]
    wait_until(lambda: all(b"state UP" in subprocess.check_output(show) for show in shows))
    return [[*machine, "env", "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET"] for machine in machines]


@pytest.fixture
def node(spawn, domain):
    """Starts one of our executables, as `ros2 run` would."""

    def node(executable, *rules, within=(), **parameters):
        settings = [w for k, v in parameters.items() for w in ("-p", f"{k}:={json.dumps(v)}")]
        settings += [word for rule in rules for word in ("-r", rule)]
        return spawn(*within, sys.executable, ROOT / "nodes" / executable, "--ros-args", *settings)

    return node


@pytest.fixture
def paused(node, folders):
    """Starts a host, and a bridge that waits before its first step. Returns their results."""

    def paused(changes, **parameters):
        out = next(folders)
        settings = [f"{key}={json.dumps(value)}" for key, value in changes.items()]
        node("host")
        node("bridge", autostart=False, out=str(out), set=settings, **parameters)
        return Results(out)

    return paused
