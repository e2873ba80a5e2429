"""`colossumo run`, as a user types it."""

import contextlib
import hashlib
import os
import signal
import subprocess
import sys

import psutil
import pytest

from support import FREEWAY, Results, colossumo, needs_ros, wait_until, write

LOSSY = ["sine", "--time", "8", "--set", "v2x.message_loss_rate=0.3"]


def tables(results):
    return {file.stem: file.read_bytes() for file in results.folder.glob("*.csv")}


@needs_ros
def test_the_same_bytes_on_every_transport_and_under_load(run, simulate):
    first = run(*LOSSY)
    assert 0.65 < first.summary["delivery_ratio"] < 0.75
    assert (
        first.summary["trajectory_sha256"] == hashlib.sha256(tables(first)["vehicles"]).hexdigest()
    )
    assert f"Results: {first.folder}" in first.stdout
    assert not (first.folder / "report.html").exists()  # the fixture gives --no-report
    assert tables(run(*LOSSY, "--no-ros")) == tables(first)
    hogs = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
    try:
        assert tables(run(*LOSSY, "--hosts", "2")) == tables(first)
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait(10)
    other = simulate("sine", {"time": 8, "v2x.message_loss_rate": 0.3, "seed": 2})
    assert other.summary["trajectory_sha256"] != first.summary["trajectory_sha256"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sine", "--set", "platoons.p.sise=3"], "did you mean 'size'?"),
        (["nothing.yaml"], "there is no scenario file nothing.yaml"),
        (["sine", "--set", "platoons.p.size=9000"], "the platoon is too long for its road"),
        (["broken.yaml"], "lost.rou.xml"),
    ],
)
def test_bad_input_gets_one_message_and_no_results(tmp_path, arguments, message):
    options = f'<net-file value="{FREEWAY}"/><route-files value="lost.rou.xml"/>'
    write(tmp_path / "broken.sumocfg", f"<configuration>{options}</configuration>")
    write(tmp_path / "broken.yaml", "sumo: {config: broken.sumocfg}")
    done = colossumo("run", *arguments)
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert message in line
    assert not (tmp_path / "results").exists()


def test_results_are_never_overwritten(tmp_path):
    (tmp_path / "old").mkdir()
    write(tmp_path / "old/vehicles.csv", "mine")
    done = colossumo("run", "freeway", "--no-ros", "--out", "old")
    assert (done.returncode, (tmp_path / "old/vehicles.csv").read_text()) == (2, "mine")


def test_an_application_that_raises_is_named_with_its_traceback(run, tmp_path):
    write(
        tmp_path / "faulty.py",
        """
        from colossumo_ros import Application

        class Faulty(Application):
            def on_start(self):
                if self.vehicle.id == "p.2":
                    self.after(2, lambda: 1 / 0)
        """,
    )
    results = run("freeway", "--set", "platoons.p.application=faulty.Faulty", status=1)
    for part in ("p.2", "2.01 s", 'faulty.py", line 7', "ZeroDivisionError"):
        assert part in results.stderr
    assert results.summary["status"] == "failed"
    assert results.column("p.2", "time")[-1] == 2.0


@pytest.fixture
def running(start, tmp_path):
    """A long run that has written some rows, with its child processes."""
    results = Results(tmp_path / "out")
    process = start(
        "run", "sine", "--time", 1500, "--pace", 5, "--no-report", "--out", results.folder
    )
    table = results.folder / "vehicles.csv"
    wait_until(lambda: table.exists() and table.stat().st_size > 1000)
    return process, psutil.Process(process.pid).children(recursive=True), results


def gone(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))


def test_ctrl_c_keeps_the_results_and_leaves_no_process(running):
    process, children, results = running
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130
    assert gone(children)
    assert results.summary["status"] == "interrupted"
    last = results.column("p.0", "time")[-1]
    assert last == pytest.approx(results.summary["simulated_time"], abs=0.11)


def test_kill_9_leaves_whole_rows_that_do_not_claim_to_be_complete(running):
    process, children, results = running
    process.kill()
    wait_until(lambda: gone(children))
    assert results.summary["status"] == "running"
    assert all(None not in row.values() for row in results.rows("vehicles"))


@needs_ros
def test_a_killed_host_is_named(running):
    process, children, results = running
    next(child for child in children if "host_0" in " ".join(child.cmdline())).kill()
    assert process.wait(30) == 1
    assert "host_0 was killed by signal 9" in process.stderr.read()
    assert results.summary["status"] == "failed"
    assert gone(children)


@pytest.mark.parametrize(("command", "first"), [("run", "freeway: "), ("sweep", "all runs ")])
def test_on_a_terminal_the_outcome_takes_the_place_of_the_progress_line(start, command, first):
    screen, terminal = os.openpty()
    flags = ["--no-ros"] if command == "run" else []
    words = [command, "freeway", "--time", 5, "--no-report", *flags]
    assert start(*words, stdout=terminal, stderr=terminal).wait(120) == 0
    os.close(terminal)
    written = b""
    with contextlib.suppress(OSError), os.fdopen(screen, "rb", buffering=0) as stream:
        while chunk := stream.read(4096):
            written += chunk
    lines = [line.rpartition("\r\x1b[K")[2] for line in written.decode().split("\r\n")]
    assert b"\r\x1b[K[" in written and any(line.startswith(first) for line in lines), lines
