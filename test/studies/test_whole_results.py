"""What a sweep writes is whole or absent: on a full disk, after Ctrl-C and after a kill."""

import io
import json
import os
import resource
import shlex
import signal
import subprocess
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from colossumo_ros.studies import cluster
from studies.made_up import rows
from support import COMMAND, colossumo, thorough, wait_until, write

APPLICATION = """
    import os, time
    from pathlib import Path

    from colossumo_ros import Application

    class Talker(Application):
        def on_start(self):
            print("hello")
            self.after(0.2, self.misbehave)

        def misbehave(self):
            if self.parameters["fault"] == "wait" and Path("gate").exists():
                Path("reached").touch()
                time.sleep(100)
            if self.parameters["fault"] == "full":
                # Only the log is refused, and only what is still in its buffer.
                os.dup2(os.open("/dev/full", os.O_WRONLY), 1)
"""
SCENARIO = """
    sumo: {network: bundled://freeway.net.xml}
    time: 0.5
    platoons: {p: {size: 2}}
    roadside:
      talker: {position: {x: 0, y: 0}, application: talker.py}
    parameters: {fault: none}
"""
SWEEP = ["sweep", "s.yaml", "--no-report", "--jobs=1", "--baseline=parameters.fault=none"]
TABLES = ["differences.csv", "means.csv", "sweep.csv"]
ALONE = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    write(tmp_path / "talker.py", APPLICATION)
    write(tmp_path / "s.yaml", SCENARIO)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    return tmp_path / "tmp"


def names(folder):
    return sorted(file.name for file in Path(folder).iterdir())


@pytest.mark.parametrize("number", [signal.SIGKILL, thorough(signal.SIGINT)])
def test_an_ended_sweep_leaves_only_whole_runs(start, temporary, number):
    command = [*SWEEP, "--vary=parameters.fault=none,wait"]
    Path("gate").touch()
    process = start(*command)
    wait_until(Path("reached").exists)
    assert names(temporary)
    process.send_signal(number)
    assert process.wait(60) == (130 if number == signal.SIGINT else -number)
    (out,) = Path("results").iterdir()
    wait_until(lambda: not names(temporary) and names(out / "runs") == ["seed1_none"])
    assert (out / "runs/seed1_none/output.log").read_text() == "hello\n"
    # A power cut, or a batch system that kills every process at once, would leave these.
    (out / "runs/unfinished.0123abcd.partial/seed1_wait").mkdir(parents=True)
    (out / "sweep.csv.0123abcd.partial").write_text("half")
    Path("gate").unlink()
    assert "1 kept" in colossumo(*command).stderr
    assert names(out) == sorted([*TABLES, "runs", "sweep.json"])
    assert names(out / "runs") == ["seed1_none", "seed1_wait"]


def test_a_run_whose_output_is_lost_fails():
    # As a kill leaves the folder if it comes while the plan is written.
    Path("out").mkdir()
    for name in ("summary.json", "sweep.json.0123abcd.partial"):
        Path("out", name).touch()
    assert colossumo(*SWEEP, "--vary=parameters.fault=none,full", "--out=out").returncode == 1
    whole, lost = rows(Path("out"))
    assert (whole["status"], lost["status"]) == ("completed", "failed")
    assert "could not write output.log" in lost["error"]
    assert names("out") == sorted([*TABLES, "runs", "sweep.json"])


def test_a_clusters_run_that_finds_no_room_leaves_no_part_of_itself():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("summary.json", '{"status": "completed"}')
        packed.writestr("vehicles.csv", "0\n" * 1_000_000)
    future = SimpleNamespace(result=lambda timeout: archive.getvalue(), release=lambda: None)
    Path("runs").mkdir()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large"):
            cluster._fetch(future, Path("runs/seed1"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert names("runs") == []
    assert cluster._fetch(future, Path("runs/seed1")) == {"status": "completed"}


@pytest.mark.thorough
def test_wherever_the_disk_fills_the_sweep_fails_and_can_be_resumed(temporary):
    Path("disk").mkdir()
    mount = "mount -t tmpfs -o size=4m tmpfs disk"
    if subprocess.run([*ALONE, mount], capture_output=True, timeout=60).returncode:
        pytest.skip("needs the right to make a mount namespace")
    command = [*SWEEP, "--vary=parameters.fault=none,wait", "--out=disk/out"]
    assert colossumo(*command).returncode == 0
    reference = Path("disk/out").rename("reference")
    page = os.sysconf("SC_PAGESIZE")
    pages = sum(-(-f.stat().st_size // page) for f in reference.rglob("*") if f.is_file())
    sweep = shlex.join([*COMMAND, *command])
    # The plan, the first table, the first run, the second and the last table each find no room.
    for free in (0, 2, pages // 3, 2 * pages // 3, pages - 1):
        script = (
            f"{mount} && head -c {2**22 - free * page} /dev/zero > disk/filler; {sweep}; echo $?; "
            f"cp -r disk/out full{free}; rm disk/filler; {sweep}; cp -r disk/out resumed{free}"
        )
        done = subprocess.run([*ALONE, script], capture_output=True, text=True, timeout=200)
        assert "1" in done.stdout.splitlines(), free
        assert "No space left on device" in done.stderr
        assert "Traceback" not in done.stderr
        full = Path(f"full{free}")
        assert not [*full.rglob("*.partial"), *names(temporary)]
        assert all(json.loads(file.read_text()) for file in full.rglob("*.json"))
        assert all(file.read_text().endswith("\n") for file in full.glob("*.csv"))
        for name in TABLES:
            assert Path(f"resumed{free}", name).read_bytes() == (reference / name).read_bytes()


@pytest.mark.thorough
def test_a_file_that_the_application_writes_lets_a_sweep_be_extended(tmp_path):
    text = """
        import sqlite3
        from colossumo_ros import Application

        class Logs(Application):
            def on_stop(self):
                with sqlite3.connect("log.db") as base:
                    base.execute("create table if not exists t(x)")
                    base.execute("insert into t values (1)")
        """
    write(tmp_path / "logs.py", text)
    flags = ["freeway", "--time", 1, "--set", "platoons.p={size: 1, application: logs.py}"]
    for seeds in 1, 2, 3:
        done = colossumo("sweep", *flags, "--seeds", seeds, "--no-report", "--out", "out")
        assert done.returncode == 0, done.stderr
    assert len(list(tmp_path.glob("out/runs/*"))) == 3
