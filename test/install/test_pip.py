"""Installs the package with pip, offline: its libraries are links to this environment's."""

import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
import setuptools
from packaging.requirements import Requirement

from colossumo_ros.colosseum.rehearsal.mosquitto import local_broker
from support import ROOT, colossumo

pytestmark = pytest.mark.xdist_group("pip")

RUN = ["run", "freeway", "--time", "2"]
# Only what an install may count on: not this checkout, ROS 2, or a SUMO_HOME.
BARE = {"PATH": os.defpath}
# Where each folder of the source is to be found in the installed package.
FOLDERS = {
    "colossumo_ros": ".",
    **{f: f for f in ("applications", "scenarios", "colossumo_msgs/msg", "colossumo_msgs/srv")},
}


def call(*command, status=0, **options):
    command = list(map(str, command))
    done = subprocess.run(command, capture_output=True, text=True, timeout=200, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def pip(*arguments):
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    environment = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(Path(setuptools.__file__).parent.parent),
    }
    call(sys.executable, "-m", "pip", "--isolated", *arguments, *offline, env=environment)


def files_in(folder):
    files = [file for file in folder.rglob("*") if "__pycache__" not in file.parts]
    return {file.relative_to(folder): file.read_bytes() for file in files if file.is_file()}


class Install:
    """A new virtual environment with the package in it, and none of its libraries yet."""

    def __init__(self, home, what):
        self.home = home
        venv.create(home, symlinks=True)
        self.site = next(home.glob("lib/python*/site-packages"))
        pip("--python", home / "bin/python", "install", "--ignore-installed", "--no-compile", what)

    def link(self, requirements=None):
        """Adds these, or else those that the package declares, and all that they declare."""
        if requirements is None:
            record = next(self.site.glob("colossumo_ros-*.dist-info"))
            requirements = importlib.metadata.PathDistribution(record).requires
        for wanted in map(Requirement, requirements):
            if wanted.marker and not wanted.marker.evaluate({"extra": ""}):
                continue
            library = importlib.metadata.distribution(wanted.name)
            for name in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
                if not (self.site / name).exists():
                    (self.site / name).symlink_to(library.locate_file(name))
            self.link(library.requires or [])
        return self

    def colossumo(self, *arguments, status=0):
        cache = {"XDG_CACHE_HOME": os.environ["XDG_CACHE_HOME"]}
        return call(self.home / "bin/colossumo", *arguments, status=status, env=BARE | cache)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the files as they are now, since pip writes into what it builds."""
    copy = tmp_path_factory.mktemp("source") / "repository"
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info")
    copy.mkdir()
    for name in ("setup.py", "setup.cfg", "package.xml", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    for name in (*FOLDERS, "launch", "nodes", "requirements", "resource"):
        shutil.copytree(ROOT / name, copy / name, ignore=unwanted)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
        call(*git, *words, env={"PATH": os.environ["PATH"]})
    return copy


@pytest.fixture(scope="module")
def wheel(source):
    """A wheel from a folder in which an earlier version was built too."""
    left_behind = source / "build/lib/colossumo_ros/since_deleted.py"
    left_behind.parent.mkdir(parents=True)
    left_behind.touch()
    pip("wheel", "--wheel-dir", source.parent, source)
    return next(source.parent.glob("*.whl"))


@pytest.fixture(scope="module")
def from_the_checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout") / "out"
    assert colossumo(*RUN, "--no-report", "--out", folder).returncode == 0
    return folder


@pytest.mark.parametrize("way", ["wheel", "git"])
@pytest.mark.thorough
def test_an_install_is_whole_and_gives_the_checkouts_bytes(
    way, source, wheel, from_the_checkout, tmp_path
):
    what = wheel if way == "wheel" else f"git+{source.as_uri()}"
    install = Install(tmp_path / "my env", what)
    tops = {entry.name for entry in install.site.iterdir() if entry.suffix != ".dist-info"}
    assert tops == {"colossumo_ros"}
    assert files_in(install.site / "colossumo_ros") == {
        place / name: content
        for folder, place in FOLDERS.items()
        for name, content in files_in(ROOT / folder).items()
    }

    done = install.link().colossumo(*RUN, "--out", "out")
    assert [line for line in done.stderr.splitlines() if "ROS" in line] == [
        "colossumo: ROS 2 is not installed or not sourced, so this run goes without the ROS graph;"
        " its results are the same"
    ]
    out = tmp_path / "out"
    tables = [file.name for file in from_the_checkout.glob("*.csv")]
    assert {"vehicles.csv", "packets.csv", "events.csv"} <= set(tables)
    for name in tables:
        assert (out / name).read_bytes() == (from_the_checkout / name).read_bytes(), name
    assert "<figure" in (out / "report.html").read_text()
    record, theirs = (json.loads((f / "run.json").read_text()) for f in (out, from_the_checkout))
    assert record["versions"] == theirs["versions"]
    assert Path(record["scenario"]["sumo"]["network"]).is_relative_to(install.site)


@pytest.mark.parametrize(
    ("lock", "name", "least"), [("run", "coverage", "7.6.1"), ("test", "setuptools", "70.1")]
)
def test_the_locks_replace_what_is_too_old_in_a_ros_installation(lock, name, least):
    """A workspace sees apt's packages: a coverage that breaks Numba, and no way to make a wheel."""
    pinned = re.search(rf"^{name}==(\S+)", (ROOT / f"requirements/{lock}.txt").read_text(), re.M)
    assert Requirement(f"{name}>={least}").specifier.contains(pinned[1])


@pytest.mark.thorough
def test_the_doctor_on_a_node_and_then_with_all_that_pip_installs(wheel, tmp_path):
    install = Install(tmp_path / "agent", wheel)
    install.link(re.findall(r"^\w.*", (ROOT / "requirements/node.in").read_text(), re.M))
    with local_broker() as broker:
        flags = ["--broker", broker.host, "--port", broker.port]
        found = install.colossumo("doctor", *flags, status=1).stdout
    assert re.search("can only be a testbed node.*\nThe broker .*\nproblem: no agent was", found)
    refusal = install.colossumo(*RUN, status=1).stderr
    assert re.fullmatch("colossumo: No module named .* run: colossumo doctor\n", refusal)
    found = install.link().colossumo("doctor").stdout
    assert re.search(r"SUMO \S+ loads.\nnote: ROS 2 is not installed", found)


@pytest.mark.thorough
def test_colcons_symlink_install_finds_the_bundled_files(source):
    pytest.importorskip("colcon_core")
    call(sys.executable, "-m", "colcon", "build", "--symlink-install", "--paths", source)
    # Neither setup.sh nor the script's first line can start a Python whose path has a space.
    linked = {"PYTHONPATH": str(Path("build/colossumo_ros").resolve())}
    listed = call(sys.executable, "install/colossumo_ros/bin/colossumo", "list", env=BARE | linked)
    assert {"freeway", "cacc"} <= set(listed.stdout.split())
