"""Sweeps, from the command line: here, on Dask, and after a kill."""

import contextlib
import json
import shutil
import signal
import socket
import statistics
import subprocess
import sys

import psutil
import pytest

from browser import chromium
from colossumo_ros.cli.main import main
from colossumo_ros.system.processes import children, start_child
from studies.made_up import rows
from support import FREEWAY, colossumo, wait_until, write

pytestmark = pytest.mark.xdist_group("sweep")

APPLICATION = """
    import ctypes, os, time
    from pathlib import Path

    from colossumo_ros import Application
    from scale import SCALE

    STARTS = []

    class Probe(Application):
        def on_start(self):
            STARTS.append(self)
            self.metric("starts", len(STARTS))
            self.metric("<b>=draw</b>", SCALE * self.random.random())
            self.after(1, self.misbehave)

        def misbehave(self):
            if self.parameters["fault"] == "crash":
                ctypes.string_at(0)
            if self.parameters["fault"] == "=raise":
                raise ValueError("on purpose")
            gate = Path(os.environ.get("GATE", "no gate"))
            if gate.exists() and len(list(gate.parent.glob("out/runs/seed*"))) > 5:
                Path(f"{gate}-reached").touch()
                while gate.exists():
                    time.sleep(0.02)
"""
SCENARIO = """
    sumo: {network: ../maps/road.net.xml}
    time: 4
    platoons:
      p: {size: 3, speed: 28, spacing: 2, leader: {profile: brake, start: 0.5}}
    roadside:
      probe: {position: {x: 0, y: 0}, application: probe.py:Probe}
    parameters: {fault: none, fallback: false}
"""
VARY = "--vary v2x.message_loss_rate=0,0.9 --vary parameters.fault=none,crash,=raise".split()  # noqa: SIM905
SWEEP = ["sweep", "study/study.yaml", *VARY, "--seeds", 2]


def make_study(home):
    for folder in ("study", "maps"):
        (home / folder).mkdir()
    shutil.copy(FREEWAY, home / "maps/road.net.xml")
    write(home / "study/probe.py", APPLICATION)
    write(home / "study/scale.py", "SCALE = 10")
    write(home / "study/study.yaml", SCENARIO)


def table(home):
    """Without the study's own place, which a traceback names."""
    return (home / "out/sweep.csv").read_text().replace(str(home), "")


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    home = tmp_path_factory.mktemp("reference")
    make_study(home)
    done = colossumo(*SWEEP, "--out", "out", cwd=home)
    assert done.returncode == 1, done.stderr
    assert "8 of 12 runs failed" in done.stderr
    return home


@pytest.fixture
def home(tmp_path):
    make_study(tmp_path)
    return tmp_path


@pytest.mark.thorough
def test_a_row_is_what_a_single_run_gives(reference, simulate):
    (row,) = rows(reference / "out", run="seed2_0.9_none")
    changes = {"seed": 2, "v2x.message_loss_rate": 0.9}
    summary = simulate(reference / "study/study.yaml", changes).summary
    assert (row["v2x.message_loss_rate"], row["seed"]) == ("0.9", "2")
    assert row["trajectory_sha256"].lstrip("'") == summary["trajectory_sha256"]
    assert float(row["min_gap"]) == summary["min_gap"]
    assert float(row["metrics.<b>=draw</b>"]) == summary["metrics"]["<b>=draw</b>"]
    assert not list((reference / "out/runs").glob("*/report.html"))


def test_failures_are_recorded_without_figures_and_the_rest_go_on(reference):
    out = reference / "out"
    errors = {"crash": "killed by signal 11", "'=raise": "ValueError: on purpose"}
    for fault, words in errors.items():
        failed = rows(out, **{"parameters.fault": fault})
        assert [(row["status"], row["collisions"]) for row in failed] == [("failed", "")] * 4
        assert all(words in row["error"] for row in failed)
    assert "misbehave" in (out / "runs/seed1_0_crash/output.log").read_text()
    # No run saw the global that an earlier one had changed.
    assert [row["metrics.starts"] for row in rows(out, status="completed")] == ["1.0"] * 4


def test_the_report_has_the_means_and_the_users_metric(reference):
    out, point = reference / "out", {"v2x.message_loss_rate": "0.9", "parameters.fault": "none"}
    draws = [float(row["metrics.<b>=draw</b>"]) for row in rows(out, **point)]
    (mean,) = rows(out, "means.csv", quantity="metrics.<b>=draw</b>", **point)
    assert float(mean["mean"]) == pytest.approx(statistics.mean(draws))
    half = 12.7062 * statistics.stdev(draws) / 2**0.5  # Student's t for two runs
    assert float(mean["high"]) == pytest.approx(statistics.mean(draws) + half, rel=1e-5)
    for estimate in rows(out, "means.csv"):
        same = {key: estimate[key] for key in point}
        runs = rows(out, status="completed", **same)
        if estimate["quantity"] in runs[0]:
            cells = [float(run[estimate["quantity"]]) for run in runs if run[estimate["quantity"]]]
            assert float(estimate["mean"]) == pytest.approx(statistics.mean(cells))
    assert rows(out, "means.csv", quantity="collisions", mean="0.0", runs="2")
    collided = sum(row["collisions"] != "0" for row in rows(out, status="completed"))
    with chromium() as page:
        page.open(out)
        assert page.texts("h1") == [f"{collided} of 4 runs had a collision."]
        assert page.texts(".caveat")[0].startswith("8 of 12 runs failed")
        assert page.figures[:3] == ["collision_probability", "metrics._b_draw_b_", "metrics.starts"]
        assert "<b>=draw</b>" in page.texts("#means th")
        assert page.texts("b") == []
    assert (out / "figures/collision_probability.pdf").is_file()


@pytest.mark.thorough
def test_a_killed_sweep_resumes_to_the_same_table(reference, home, start, monkeypatch):
    gate = write(home / "gate", "")
    monkeypatch.setenv("GATE", str(gate))
    process = start(*SWEEP, "--out", "out", "--jobs", 1)
    wait_until((home / "gate-reached").exists)
    (stuck,) = [each for each in psutil.Process(process.pid).children() if each.name() != "sh"]
    assert "another sweep is running" in colossumo(*SWEEP, "--out", "out").stderr
    process.kill()
    with contextlib.suppress(psutil.NoSuchProcess):
        wait_until(lambda: stuck.status() == psutil.STATUS_ZOMBIE)
    gate.unlink()
    assert rows(home / "out", status="pending")
    finished = {f: f.stat().st_mtime_ns for f in home.glob("out/runs/seed1_*_none/*")}
    assert finished

    resumed = colossumo(*SWEEP, "--out", "out", "--no-report")
    assert "2 kept" in resumed.stderr
    assert table(home) == table(reference)
    assert rows(home / "out", "means.csv") == rows(reference / "out", "means.csv")
    assert not (home / "out/report.html").exists()
    assert {file: file.stat().st_mtime_ns for file in finished} == finished


@pytest.mark.thorough
def test_after_ctrl_c_the_same_command_finds_its_folder(home, start):
    command = ["sweep", "study/study.yaml", "--seeds", 12, "--jobs", 1, "--no-report"]
    process = start(*command)
    wait_until(lambda: list(home.glob("results/*/runs/seed2")))
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    (folder,) = home.glob("results/*")
    assert {row["status"] for row in rows(folder)} == {"completed", "pending"}
    assert main(["report", str(folder)]) == 0
    assert "This sweep is not finished" in (folder / "report.html").read_text(encoding="utf-8")
    assert colossumo(*command).returncode == 0
    assert list(home.glob("results/*")) == [folder]
    assert len(rows(folder, status="completed")) == 12


def test_a_report_that_is_not_drawn_again_is_called_old(home):
    command = ["sweep", "study/study.yaml", "--time", 0.5, "--out", "out", "--no-report"]
    assert "from before" not in colossumo(*command).stderr
    write(home / "out/report.html", "No collision in 1 run.")
    assert "the report and figures are from before" in colossumo(*command, "--seeds", 2).stderr


def test_a_file_that_is_edited_during_the_sweep_stops_it(home, start, monkeypatch):
    gate = write(home / "gate", "")
    monkeypatch.setenv("GATE", str(gate))
    process = start("sweep", "study/study.yaml", "--seeds", 9, "--out", "out", "--jobs", 1)
    wait_until((home / "gate-reached").exists)
    write(home / "study/scale.py", "SCALE = 1000")
    gate.unlink()
    assert process.wait(60) == 1
    assert "scale.py changed" in process.stderr.read()
    assert len(rows(home / "out", status="completed")) == 7


@pytest.mark.thorough
def test_dask_gives_the_same_table_with_no_shared_disk(reference, home, start, tmp_path_factory):
    pytest.importorskip("distributed")
    elsewhere = tmp_path_factory.mktemp("cluster")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        http_port = probe.getsockname()[1]

    def dask(*words):
        command = [sys.executable, "-m", "dask", *words, "--host=127.0.0.1", "--no-dashboard"]
        return start_child(command, cwd=elsewhere, stderr=subprocess.DEVNULL)

    with children() as cluster:
        file = elsewhere / "scheduler.json"
        http = f"--dashboard-address=127.0.0.1:{http_port}"
        cluster.append(dask("scheduler", "--port=0", http, f"--scheduler-file={file}"))
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        process = start(*SWEEP, "--out", "out", "--no-report", "--scheduler", address)
        assert any("no worker yet" in line for line in process.stderr)
        for folder in ("study", "maps"):  # from here on, only the archive has the files
            shutil.rmtree(home / folder)
        options = ["--nthreads=1", "--no-nanny", "--dashboard-address=127.0.0.1:0"]
        cluster += [dask("worker", address, *options) for _ in range(2)]
        assert process.wait(200) == 1
    assert table(home) == table(reference)
    for name in ("vehicles.csv", "run.json"):
        ours, theirs = (
            (h / "out/runs/seed1_0.9_none" / name).read_text().replace(str(h), "")
            for h in (home, reference)
        )
        assert ours.replace("study/../", "") == theirs.replace("study/../", "")
