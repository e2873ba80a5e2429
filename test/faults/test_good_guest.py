"""The library leaves its caller's streams alone, and needs to write only where it is told."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import colossumo_ros as cs
from colossumo_ros.system.cache import cache_folder
from mounts import read_only, within
from support import COMMAND, ROOT, Results, needs_ros, write

# One thread writes marks to both streams, while the others run and fail to run.
THREADS = """
import os, sys, threading
from concurrent.futures import ThreadPoolExecutor
import colossumo_ros as cs

def one(seed):
    results = cs.run("braking", seed=seed, time=0.5, set={"sumo.step": 0.1})
    return results.summary["trajectory_sha256"]

def refusal(_):
    try:
        cs.run("braking", set={"sumo.options": ["--no-such-option"]})
    except cs.InputError as error:
        return str(error)

def streams():
    return sys.stdout, sys.stderr, os.fstat(1).st_ino, os.fstat(2).st_ino

def chatter():
    global lines
    while not done.wait(0.001):
        assert streams() == before
        for stream in (sys.stdout, sys.stderr):
            stream.write("<mine>")
        lines += 1

before, done, lines = streams(), threading.Event(), 0
(writer := threading.Thread(target=chatter, daemon=True)).start()
with ThreadPoolExecutor(4) as pool:
    together = list(pool.map(one, range(4)))
    refusals = [refusal(0), *pool.map(refusal, range(3))]
assert writer.is_alive()
done.set()
writer.join()
assert streams() == before
assert together == [one(seed) for seed in range(4)]
assert all("No option with the name 'no-such-option'" in each for each in refusals), refusals
print(f"\\n{lines}")
"""


def test_runs_in_threads_take_none_of_the_callers_output():
    command = [sys.executable, "-c", THREADS]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200, check=False)
    assert done.returncode == 0, done.stderr.replace("<mine>", "")
    written, lines = done.stdout.splitlines()
    assert written == "<mine>" * int(lines)
    assert done.stderr.count("<mine>") == int(lines) > 0


@pytest.mark.thorough
def test_without_seccomp_a_second_sumo_runs_and_says_that_it_listened():
    if subprocess.run(["unshare", "--net", "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs the right to make network namespaces")
    code = """
import colossumo_ros as cs
from colossumo_ros.traffic.sumo import process as sumo_process
sumo_process._BIND_LISTEN_ACCEPT.clear()
with cs.Simulation("freeway") as first, cs.Simulation("freeway") as second:
    first.step(0.2), second.step(0.2)
assert first.summary["trajectory_sha256"] == second.summary["trajectory_sha256"]
print(second.summary["warnings"])
"""
    alone = ["unshare", "--net", "sh", "-c", 'ip link set lo up && "$@"', "sh"]
    said = subprocess.check_output([*alone, sys.executable, "-c", code], text=True, timeout=100)
    assert said.startswith("['SUMO listened on every interface")


@pytest.fixture
def as_on_a_cluster(tmp_path, monkeypatch):
    """Runs a command with a read-only install and a read-only home."""
    for name in ("home", "tmp"):
        (tmp_path / name).mkdir()
    for name in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "ROS_LOG_DIR", "ROS_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))

    def run(*command):
        done = within(read_only(ROOT, Path(cs.__file__).parent, tmp_path / "home"), *command)
        assert done.returncode == 0, done.stderr
        return done

    return run


def test_compiled_code_and_maps_are_kept_elsewhere(as_on_a_cluster, tmp_path):
    case = Path(__file__).parent / "cases"
    code = f"""
import numba, colossumo_ros as cs
import colossumo_ros.radio.packet.sidelink
assert not numba.config.CACHE_DIR
for name in ("overpass-geom", "osm-order"):
    cs.run(f"{case}/{{name}}/s.yaml", time=0.2)
"""
    assert as_on_a_cluster(sys.executable, "-c", code).stdout == ""
    (kept,) = (tmp_path / "tmp").iterdir()
    assert {file.suffix or file.name for file in kept.iterdir()} == {"numba", ".json", ".xml"}


@needs_ros
@pytest.mark.thorough
def test_a_whole_run_at_packet_level_with_its_report(as_on_a_cluster, simulate, tmp_path):
    changes = {"v2x.model": "80211p", "v2x.level": "packet", "time": 1}
    flags = [f"--set={key}={value}" for key, value in changes.items()]
    done = as_on_a_cluster(*COMMAND, "run", "freeway", *flags, "--out", "out")
    assert "on the ROS graph" in done.stderr
    assert (tmp_path / "out/report.html").exists()
    usual = simulate("freeway", changes).summary["trajectory_sha256"]
    assert Results(tmp_path / "out").summary["trajectory_sha256"] == usual


def test_a_cache_that_others_can_write_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(write(tmp_path / "not a folder", "")))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    own = cache_folder()
    assert own == tmp_path / f"colossumo-cache-{os.getuid()}"
    own.chmod(0o777)
    assert cache_folder() != own
    assert cache_folder().stat().st_mode & 0o777 == 0o700
