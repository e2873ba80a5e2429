"""Whatever a command writes is whole, or it fails: on a full disk, after Ctrl-C, after a kill."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass

import pytest

from cli.outputs import EARLIER, assert_whole
from colossumo_ros.cli.main import main
from support import COMMAND, colossumo, needs_ros, wait_until, write

RUN = "--no-ros --no-report --out out"
CAMS = """
    from colossumo_ros import Application

    class Cams(Application):
        def on_start(self):
            self.its.start_cams()
"""
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")


@dataclass
class Writer:
    line: str  # of the command, which writes in `out`
    room: int  # kB that are too few for it
    busy: str  # a pattern in `out`, which matches once it has begun to write
    remakes: str = ""  # files that a short run in `out` has from before


def case(name, *fields, marks=(), quick=False):
    marks = [*marks] if quick else [*marks, pytest.mark.thorough]
    return pytest.param(Writer(*fields), id=name, marks=marks)


FIGURES = "report.html figures/motion.pdf figures/motion.png"
RF = "rf_scenario.mat rf_scenario.json"
VIDEO = case(
    "video", "report out --video", 4, "replay*/*", "replay.mp4", marks=[needs_ffmpeg], quick=True
)
EXPORT = case("export", "export out --interval 0.002", 4, "rf_scenario.mat.*", RF)
KIT = case("kit", "kit freeway --nodes 8 --out out/kit", 1000, "*/kit/runtime/system")
AT_THE_START = case("first-files", f"run freeway --pcap {RUN}", 4, "")
WRITERS = [
    case("run", f"run sine --time 3000 {RUN}", 300, "trips.csv"),
    case("pcap", f"run ../cams.yaml --pcap {RUN}", 200, "trips.csv", quick=True),
    case("record", "run sine --time 3000 --record --out out", 300, "bag/*", marks=[needs_ros]),
    case("report-of-run", "run freeway --time 1 --no-ros --out out", 160, "figures/*.pdf"),
    case("repeat", f"run ../short/run.json --time 3000 {RUN}", 300, "trips.csv"),
    case("testbed", f"testbed freeway --time 60 {RUN}", 80, "trips.csv"),
    case("sweep", "sweep sine --time 100 --seeds 4 --jobs 1 --out out", 300, "runs/*/trips.csv"),
    case("report", "report out", 8, "figures/[!m]*.pdf", FIGURES),
    case("compare", "compare ../short ../short2 --out out", 40, "figures/*.pdf"),
    VIDEO,
    EXPORT,
    KIT,
]


@pytest.fixture(scope="module")
def short_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("short") / "out"
    done = colossumo("run", "freeway", "--time", 2, *RUN.split(), cwd=folder.parent)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture
def out(tmp_path, short_run, writer):
    """The folder that the command writes in, inside its working folder."""
    for name in ("short", "short2"):
        shutil.copytree(short_run, tmp_path / name)
    write(tmp_path / "cams.py", CAMS)
    platoon = "{size: 8, speed: 30, application: cams.py}"
    road = 'sumo: {network: "bundled://freeway.net.xml"}\ntime: 3000\nsample_rate: 0.01'
    write(tmp_path / "cams.yaml", f"{road}\npacket_log: none\nplatoons: {{p: {platoon}}}")
    out = tmp_path / "disk/out"
    out.parent.mkdir()
    if writer.remakes:
        shutil.copytree(short_run, out)
    for name in writer.remakes.split():
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_bytes(EARLIER)
    return out


def on_a_small_disk(out, line, room):
    """Runs a command with only `room` kB free in its working folder, and keeps what it leaves."""
    alone = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-ec"]
    home, options = out.parent.parent, {"capture_output": True, "text": True, "timeout": 200}
    if subprocess.run([*alone, "mount -t tmpfs tmpfs disk"], cwd=home, **options).returncode:
        pytest.skip("needs the right to make a mount namespace")
    script = f"""
        mv disk before; mkdir disk; mount -t tmpfs tmpfs disk; cp -r before/. disk
        mount -o remount,size=$(($(du -sk disk | cut -f 1) + {room}))k disk
        (cd disk; exec {shlex.join(COMMAND)} {line}) || status=$?
        cp -r disk after; umount -l disk; rmdir disk; mv after disk; exit $status
    """
    return subprocess.run([*alone, script], cwd=home, **options)


def assert_nothing_is_lost_or_half(out, writer, said):
    assert "Traceback" not in said, said
    assert_whole(out.parent)
    assert all((out / name).exists() for name in writer.remakes.split())


def statuses(out):
    return {json.loads(file.read_text())["status"] for file in out.rglob("summary.json")}


@pytest.mark.parametrize("writer", [*WRITERS, AT_THE_START])
def test_a_full_disk_fails_the_command(out, writer):
    done = on_a_small_disk(out, writer.line, writer.room)
    assert done.returncode == 1, done.stderr
    assert "No space left on device" in done.stderr and len(done.stderr) < 3000
    assert_nothing_is_lost_or_half(out, writer, done.stderr)
    if not (writer.remakes or "report could not be written" in done.stderr):
        assert statuses(out) <= {"failed", "running"}


@needs_ros
@pytest.mark.thorough
@pytest.mark.parametrize("writer", [Writer("run sine --time 2 --record --no-report", 124, "")])
def test_a_disk_that_fills_as_the_bag_is_closed_fails_the_run(out, writer):
    done = on_a_small_disk(out, f"{writer.line} --set packet_log=none --out out", writer.room)
    assert (done.returncode, statuses(out)) == (1, {"failed"})
    assert "after 2 simulated seconds" in done.stdout
    assert not (out / "bag").exists()


def signalled(start, out, writer, number):
    """Sends a signal to the command's process group, as a terminal does, while it is writing."""
    process = start(*shlex.split(writer.line), cwd=out.parent, start_new_session=True)
    wait_until(lambda: any(out.glob(writer.busy)) or process.poll() is not None, 150)
    os.killpg(process.pid, number)
    said = process.communicate(timeout=60)[1]
    return process.returncode, said


@pytest.mark.parametrize("writer", WRITERS)
def test_ctrl_c_leaves_only_whole_files(start, out, writer):
    status, said = signalled(start, out, writer, signal.SIGINT)
    assert status == 130, said
    assert_nothing_is_lost_or_half(out, writer, said)
    for name in writer.remakes.split()[:1]:
        assert (out / name).read_bytes() == EARLIER


@pytest.mark.thorough
@pytest.mark.parametrize("writer", [VIDEO, EXPORT, KIT])
def test_a_kill_leaves_no_draft(start, out, writer):
    status, said = signalled(start, out, writer, signal.SIGKILL)
    assert status == -signal.SIGKILL
    wait_until(lambda: not any(out.glob("*.partial")))
    assert_nothing_is_lost_or_half(out, writer, said)
    assert all((out / name).read_bytes() == EARLIER for name in writer.remakes.split())


@needs_ffmpeg
@pytest.mark.parametrize("name", ["-x", "2026-12-30T07:35 %d"])
def test_a_folders_name_stays_a_name(short_run, tmp_path, name):
    folder = shutil.copytree(short_run, tmp_path / name)
    assert main(["report", "--video", "--", name]) == 0
    assert (folder / "replay.mp4").stat().st_size > 1000
    assert_whole(folder)


def test_an_interrupt_that_a_library_turns_into_another_error_is_still_one(tmp_path):
    """Matplotlib's compiled renderer does so, with a ValueError."""
    (tmp_path / "turns.py").write_text(
        "import signal\n"
        "def main():\n"
        "    try:\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "    except KeyboardInterrupt:\n"
        "        raise ValueError from None\n"
    )
    code = "from colossumo_ros.cli.main import start; raise SystemExit(start('turns'))"
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (130, "colossumo: interrupted\n")
