"""SUMO's own outputs are whole, or the run fails."""

import os
import shutil
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from colossumo_ros.traffic.sumo.installation import sumo_home
from colossumo_ros.traffic.sumo.truncation import is_whole
from mounts import small_disk, within
from support import COMMAND, Results, thorough, wait_until, write


def run_with(outputs, out="out", time=10):
    flags = ["--no-ros", "--no-report", "--time", time, "--out", out]
    return ["run", "freeway", *flags, "--set", f"sumo.options=[{outputs}]"]


@pytest.mark.parametrize("name", ["fcd.xml", *map(thorough, ["fcd.xml.gz", "fcd.csv"])])
def test_a_full_temporary_folder_fails_the_run(name, tmp_path):
    earlier = write(tmp_path / name, "an earlier run's")
    environment = dict(os.environ, TMPDIR=str(tmp_path / "small"))
    command = run_with(f"--fcd-output, {earlier}")
    done = within(small_disk(tmp_path / "small", "32k"), *COMMAND, *command, env=environment)
    summary = Results(tmp_path / "out").summary
    assert (done.returncode, summary["status"]) == (1, "failed")
    assert f"{name} is cut short: the disk of {tmp_path}/small" in summary["error"]
    assert [file.name for file in Path("out/sumo").iterdir()] == [f"{name}.partial"]
    assert earlier.read_text() == "an earlier run's"


@pytest.mark.parametrize(
    ("outputs", "out", "left"),
    [
        ("--fcd-output, fcd.xml", "small/out", []),
        thorough("--fcd-output, {}/small/fcd.xml", "out", []),
        # Outputs of one name are written where they were named.
        thorough("--fcd-output, small/fcd.xml, --summary, fcd.xml", "out", ["fcd.xml"]),
    ],
)
def test_any_other_full_disk_fails_it_too(outputs, out, left, tmp_path):
    command = run_with(outputs.format(tmp_path), out)
    disk = small_disk(tmp_path / "small", "300k")
    done = within(disk, *COMMAND, *command, afterwards="cp -r small copy")
    summary = Results(tmp_path / out.replace("small", "copy")).summary
    assert (done.returncode, summary["status"]) == (1, "failed")
    assert "fcd.xml" in summary["error"]
    assert [file.name for file in Path("copy").rglob("*fcd*")] == left
    assert not list(Path("copy").rglob("*.partial"))


@pytest.mark.parametrize("name", ["a.xml", "a.xml.gz", "a.csv", "a.csv.gz", "a.parquet", "a.out"])
def test_a_file_that_was_cut_is_told_from_a_whole_one(simulate, name):
    """On a disk that has room again, where only the file itself can show it."""
    results = simulate("freeway", {"time": 0.2, "sumo.options": ["--fcd-output", name]})
    whole = Path(shutil.copy(results.folder / "sumo" / name, name)).read_bytes()
    assert is_whole(Path(name))
    for size in (1, 100, len(whole) // 2, len(whole) - 3):
        Path(name).write_bytes(whole[:size].rstrip(b"\n"))
        assert not is_whole(Path(name)), size


@pytest.mark.parametrize("suffix", ["xml", *map(thorough, ["csv", "parquet", "xml.gz"])])
def test_no_whole_output_is_taken_for_a_cut_one(simulate, suffix):
    command = [sumo_home() / "bin/sumo", "--save-template", "all.xml"]
    subprocess.run(command, check=True, capture_output=True, timeout=60)
    options = [each.tag for each in ElementTree.parse("all.xml").iterfind("*/*[@type='FILE']")]
    names = [name for name in options if name.endswith("output")]
    if suffix in ("csv", "parquet"):
        names = ["fcd-output", "tripinfo-output", "summary-output", "collision-output"]
    flags = [f"--{name}={name}.{suffix}" for name in names]
    flags += ["--log=log.txt", "--save-state.times=0.1"]
    results = simulate("freeway", {"time": 0.2, "sumo.options": flags})
    assert len(list(results.folder.glob("sumo/*"))) > len(names) * 0.8


def test_a_killed_run_leaves_nothing_in_the_temporary_folder(start, tmp_path):
    (scratch := tmp_path / "my $tmp").mkdir()
    command = [*run_with("--fcd-output, fcd.xml", time=600), "--pace", 1]
    process = start(*command, env=dict(os.environ, TMPDIR=str(scratch)), start_new_session=True)
    wait_until(lambda: any(file.stat().st_size for file in scratch.rglob("fcd.xml")))
    os.killpg(process.pid, signal.SIGKILL)
    wait_until(lambda: not any(scratch.iterdir()))
    assert process.wait(10) == -signal.SIGKILL
