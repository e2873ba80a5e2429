"""The real ./colossumo, in a toy checkout where venv, pip, colcon and apt-get only keep a diary."""

import os
import platform
import shutil
import signal
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest

from mounts import read_only, within
from support import ROOT, wait_until, write

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs ROS 2's wheels"
)

PYTHON = Path(sys.executable).resolve()
# `python -m NAME` finds this first, since the launcher runs it from the checkout.
MODULE = """
    import os, sys, time
    name, last = __spec__.name, sys.argv[-1]
    job = {"venv": "venv", "pip": os.path.basename(last)}.get(name) or sys.argv[3]
    print(job, file=open("diary", "a"), flush=True)
    for _ in range(6000 * os.path.exists(f"hold-{job}")):
        time.sleep(0.01 * os.path.exists(f"hold-{job}"))
    if os.path.exists(f"fail-{job}"):
        sys.exit("the disk is full")
    if name == "venv":
        os.system(f"/bin/rm -rf '{last}' && /bin/mkdir -p '{last}/bin'")
        os.symlink(sys.executable, f"{last}/bin/python")
    if name == "colcon":
        os.makedirs(f"install/{job}")
"""
PROGRAM = """\
    #!/bin/sh
    echo "${0##*/} $*" >> diary
    [ ! -e "fail-${0##*/}" ] && [ ! -e "fail-$1" ]
"""
PROGRAMS = "apt-get sudo gcc g++ make mosquitto chromium chromedriver ip openssl Xvfb ffmpeg tshark"
CHECKERS = "ruff mypy lint-imports colcon"
EVENTS_EXECUTOR, OWN_BINDING = "experimental/__init__.py", f"_rclpy_pybind11{EXTENSION_SUFFIXES[0]}"
BUILDS = ["colossumo_msgs", "colossumo_ros"]
EVERYTHING = ["venv", "run.txt", "build.txt", "ros-wheels.txt", *BUILDS]


class Checkout:
    def __init__(self, root):
        self.root = root
        shutil.copytree(ROOT / "tools", root / "tools")
        shutil.copy(ROOT / "colossumo", root)
        for name in ("run", "build", "ros-wheels", "test", "its"):
            self.edit(f"requirements/{name}.txt")
        for name in ("colossumo_msgs/msg/Fleet.msg", "launch/a.launch.py", "diary"):
            self.edit(name, "")
        self.edit("colossumo_ros/__init__.py")
        availability = "colossumo_ros/ros/availability.py"
        self.edit(availability, (ROOT / availability).read_text())
        self.edit("colossumo_ros/__main__.py", "import sys; print(sys.argv[1:])\n")
        for name in ("venv", "pip", "colcon"):
            write(root / f"{name}.py", MODULE)
        (root / "bin").mkdir()
        for name in f"{PROGRAMS} {CHECKERS}".split():
            write(root / "bin" / name, PROGRAM).chmod(0o755)

    def edit(self, name, text="# an edit\n"):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / name).open("a") as file:
            file.write(text)

    def start(self, *arguments, pretend="pass", **variables):
        code = f"import os, runpy, sys; {pretend}; runpy.run_path('colossumo')"
        return subprocess.Popen(
            [PYTHON, "-P", "-c", code, *(arguments or ["list"])],
            cwd=self.root,
            env={"PATH": str(self.root / "bin"), **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def call(self, *arguments, status=0, **options):
        """Returns what the call had done."""
        (self.root / "diary").write_text("")
        process = self.start(*arguments, **options)
        self.stdout, self.stderr = process.communicate(timeout=100)
        assert process.returncode == status, self.stderr
        return self.diary

    @property
    def diary(self):
        return (self.root / "diary").read_text().splitlines()


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "my checkout")


def test_the_first_call_sets_up_and_says_so_and_the_second_only_runs(checkout):
    assert checkout.call("run", "a b.yaml") == EVERYTHING
    assert len(checkout.stderr.splitlines()) == len(EVERYTHING)
    assert checkout.call("run", "a b.yaml") == []
    assert (checkout.stdout, checkout.stderr) == ("['run', 'a b.yaml']\n", "")
    checkout.call("exec", "python", "-c", "exit(7)", status=7)


def test_a_read_only_checkout_runs_and_says_what_it_cannot_set_up(checkout):
    checkout.call()
    launcher = [PYTHON, checkout.root / "colossumo"]
    options = {"env": {"PATH": f"{checkout.root / 'bin'}:{os.defpath}"}}
    mount = read_only(checkout.root)
    assert within(mount, *launcher, "list", **options).stdout == "['list']\n"
    refused = within(mount, *launcher, "testbed", **options)
    assert "read-only, and this step of its set-up is due: installing" in refused.stderr
    assert refused.returncode == 1


def test_an_edit_repeats_only_what_it_touches(checkout):
    checkout.call()
    checkout.edit("colossumo_ros/__main__.py", "print('edited')")
    assert checkout.call() == []
    assert checkout.stdout.endswith("edited\n")
    for name, repeated in {
        "colossumo_msgs/msg/Fleet.msg": ["colossumo_msgs"],
        "colossumo_msgs/srv/New.srv": ["colossumo_msgs"],
        "launch/a.launch.py": ["colossumo_ros"],
        "requirements/run.txt": ["run.txt"],
        "requirements/ros-wheels.txt": ["ros-wheels.txt", *BUILDS],
    }.items():
        checkout.edit(name)
        assert checkout.call() == repeated, name
    shutil.rmtree(checkout.root / "install")
    assert checkout.call() == BUILDS


def test_a_moved_checkout_and_another_python_start_again(checkout):
    checkout.call()
    checkout.root = checkout.root.rename(checkout.root.with_name("moved"))
    assert checkout.call() == EVERYTHING
    assert checkout.call(pretend="sys.version += ' another'") == EVERYTHING


def ros_installation(checkout, *files):
    """The variables that sourcing it sets."""
    packages = "ros/lib/python3.12/site-packages"
    checkout.edit("ros/share/rclpy/package.xml")
    checkout.edit("ros/share/ament_index/resource_index/rmw_typesupport/rmw_fastrtps_cpp")
    for file in files:
        checkout.edit(f"{packages}/rclpy/{file}")
    paths = {"AMENT_PREFIX_PATH": "ros", "PYTHONPATH": packages, "LD_LIBRARY_PATH": "ros/lib"}
    return {name: str(checkout.root / path) for name, path in paths.items()}


def test_a_sourced_ros_replaces_the_wheels(checkout):
    checkout.call()
    sourced = ros_installation(checkout, EVENTS_EXECUTOR, OWN_BINDING)
    assert checkout.call(**sourced) == [job for job in EVERYTHING if job != "ros-wheels.txt"]
    assert checkout.call(status=1, RMW_IMPLEMENTATION="rmw_zenoh_cpp", **sourced) == []
    assert "is rmw_zenoh_cpp, and ROS 2 here has rmw_fastrtps_cpp; install it" in checkout.stderr


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ([OWN_BINDING], "is too old"),
        ([EVENTS_EXECUTOR, "_rclpy_pybind11.cpython-310-x86_64-linux-gnu.so"], "another Python"),
    ],
)
def test_a_sourced_ros_that_cannot_serve_gives_way_to_the_wheels(checkout, files, reason):
    sourced = ros_installation(checkout, *files) | {"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"}
    show = "import os; print(os.environ)"
    assert checkout.call("exec", "python", "-c", show, **sourced) == EVERYTHING
    assert reason in checkout.stderr and "have only Fast DDS" in checkout.stderr
    assert "checkout/ros" not in checkout.stdout and "RMW_IMPLEMENTATION" not in checkout.stdout


@pytest.mark.parametrize("job", ["build.txt", "colossumo_msgs"])
def test_after_ctrl_c_the_set_up_resumes(checkout, job):
    checkout.edit(f"hold-{job}")
    process = checkout.start()
    wait_until(lambda: job in checkout.diary)
    os.killpg(process.pid, signal.SIGINT)
    assert "the same command goes on from here" in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    (checkout.root / f"hold-{job}").unlink()
    assert checkout.call() == EVERYTHING[EVERYTHING.index(job) :]


@pytest.mark.thorough
def test_after_a_kill_the_next_call_waits_for_the_pip_that_is_left(checkout):
    checkout.edit("hold-build.txt")
    with checkout.start() as first:
        wait_until(lambda: "build.txt" in checkout.diary)
        first.kill()
    with checkout.start() as second:
        said, meanwhile = second.stderr.readline(), checkout.diary
        (checkout.root / "hold-build.txt").unlink()
        assert second.wait(60) == 0
    assert "waiting for another ./colossumo" in said
    assert (meanwhile, checkout.diary[3:]) == (EVERYTHING[:3], EVERYTHING[2:])


def test_a_failed_stage_shows_its_output_and_is_not_trusted_once_the_edit_is_undone(checkout):
    checkout.call()
    checkout.edit("fail-colossumo_msgs")
    checkout.edit("colossumo_msgs/msg/Fleet.msg")
    checkout.call(status=1)
    assert "the disk is full" in checkout.stderr
    assert "build/setup.log" in checkout.stderr
    (checkout.root / "fail-colossumo_msgs").unlink()
    (checkout.root / "colossumo_msgs/msg/Fleet.msg").write_text("")
    assert checkout.call() == ["colossumo_msgs"]


@pytest.mark.parametrize(("user", "prefix"), [(0, ""), (1000, "sudo -n ")])
def test_system_packages_are_installed_where_it_has_the_right(checkout, user, prefix):
    (checkout.root / "bin/make").unlink()
    assert checkout.call(pretend=f"os.geteuid = lambda: {user}") == [
        f"{prefix}apt-get update",
        f"{prefix}apt-get install -y --no-install-recommends make",
        *EVERYTHING,
    ]


def test_without_the_right_they_are_named_in_one_line_to_paste(checkout):
    for name in ("g++", "Xvfb"):
        (checkout.root / "bin" / name).unlink()
    checkout.edit("fail-sudo")
    checkout.call("test", status=1, pretend="os.geteuid = lambda: 1000")
    assert checkout.stderr.splitlines()[-1] == (
        "sudo apt-get update && sudo apt-get install -y --no-install-recommends g++ xvfb"
    )
    (checkout.root / "bin/apt-get").unlink()
    checkout.call(status=1, pretend="os.geteuid = lambda: 1000")
    assert checkout.stderr.endswith("these Debian packages: g++\n")


@pytest.mark.parametrize(("system", "asked"), [("debian", True), ("ubuntu", False)])
def test_a_browser_that_cannot_be_had_does_not_stop_the_tests(checkout, system, asked):
    (checkout.root / "bin/chromium").unlink()
    checkout.edit("fail-install")
    pretend = f"import platform; platform.freedesktop_os_release = lambda: dict(ID='{system}')"
    done = checkout.call("test", pretend=f"{pretend}; os.geteuid = lambda: 0")
    assert any("chromium-sandbox" in line for line in done) == asked
    assert ("need a browser will be skipped" in checkout.stderr) == asked
    assert done[-1].startswith("colcon test-result")


def test_pycrate_is_installed_when_a_capture_first_needs_it(checkout):
    checkout.call()
    assert checkout.call("run", "glosa", "--pcap") == ["its.txt"]
    assert checkout.call("testbed", "glosa") == []


@pytest.mark.parametrize("minor", [10, 15])
def test_a_python_that_the_locks_do_not_serve_is_refused(checkout, minor):
    assert checkout.call(status=1, pretend=f"sys.version_info = (3, {minor}, 0)") == []
    assert f"this is Python 3.{minor}, and one from 3.11 to 3.14 is needed" in checkout.stderr


def test_test_builds_the_present_code_and_fails_with_any_check(checkout):
    checkout.call()
    done = checkout.call("test", "-k", "sine")
    assert done[:3] == ["test.txt", "its.txt", "colossumo_ros"]
    assert {line.split()[0] for line in done[3:]} == set(CHECKERS.split())
    assert done[-2].endswith(" -k sine")
    assert checkout.call() == []
    for check in ("mypy", "test-result"):
        checkout.edit(f"fail-{check}")
        done = checkout.call("test", status=1)
        assert (done[0], check in done[-1]) == ("colossumo_ros", True)
        (checkout.root / f"fail-{check}").unlink()
