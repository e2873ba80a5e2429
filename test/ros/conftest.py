import contextlib
import json
import subprocess
import sys

import pytest

from colossumo_ros.ros.availability import missing_for_graph
from support import ROOT, Results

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
