"""Brings the checkout's virtual environment and colcon build up to date.

Each stage leaves a stamp of its inputs once it has finished. So an edit repeats only the stages
that it touches, and an interrupted set-up resumes at the stage that was cut short.
"""

import contextlib
import fcntl
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import system_packages
from sourced_ros import usable_ros
from system_packages import SetupError

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BUILD = ROOT / "build"
INSTALL = ROOT / "install"
_PYTHON = str(VENV / "bin/python")
_STAGE_SECONDS = 3600
# The files whose edits need a package to be built again. All others are read where they lie.
_BUILT_FROM = {
    "colossumo_msgs": ["colossumo_msgs"],
    "colossumo_ros": [
        *("setup.py", "setup.cfg", "package.xml", "launch", "nodes"),
        "colossumo_ros/ros/viz/colossumo.rviz",
    ],
}


def say(text: str) -> None:
    print(f"colossumo: {text}", file=sys.stderr)


def prepare(arguments: list[str]) -> dict[str, str]:
    """Runs the stages that are out of date, and returns the environment for commands."""
    testing = arguments[:1] == ["test"]
    sourced = usable_ros(say)
    wheels = not sourced and (sys.platform, platform.machine()) == ("linux", "x86_64")
    building = bool(sourced) or wheels
    # ETSI's messages become bytes in a capture, and between a testbed's nodes.
    encodes = "--pcap" in arguments or arguments[:1] in (["test"], ["testbed"], ["node"])
    wanted = {"run": True, "build": building, "ros-wheels": wheels, "test": testing, "its": encodes}
    locks = [name for name, needed in wanted.items() if needed]
    programs = {
        **(system_packages.COMPILERS if building else {}),
        **(system_packages.BROKER if arguments[:1] in (["testbed"], ["kit"]) else {}),
        **(system_packages.VIDEO if "--video" in arguments else {}),
        **(system_packages.TEST_PROGRAMS if testing else {}),
    }
    BUILD.mkdir(exist_ok=True)
    with _set_up_lock():
        _install(system_packages.missing(programs, building))
        if testing:
            _install_optional("a browser", system_packages.missing_browser)
            _install_optional(
                "tshark", partial(system_packages.missing, system_packages.TSHARK, False)
            )
        identity = f"{sys.version} {sourced} {VENV.resolve()}"
        _stage(VENV / "made", identity, "making .venv", partial(_make_venv, bool(sourced)))
        for name in locks:
            file = ROOT / "requirements" / f"{name}.txt"
            doing = f"installing requirements/{file.name}"
            _stage(VENV / f"has-{name}", _digest([file]), doing, partial(_pip_install, file))
        if building:
            _build_packages(identity, wheels, testing)
        live = BUILD / "live"
        live.mkdir(exist_ok=True)
        if not (live / "colossumo_ros").is_symlink():
            (live / "colossumo_ros").symlink_to("../../colossumo_ros")
    environment = _environment(wheels)
    # The source comes before its installed copy, so an edit to code needs no build.
    _prepend(environment, "PYTHONPATH", live)
    return environment


def _install(packages: list[str]) -> None:
    if packages:
        say(f"installing system packages: {' '.join(packages)}")
        system_packages.install(packages)


def _install_optional(what: str, missing: Callable[[], list[str]]) -> None:
    try:
        _install(missing())
    except (SetupError, OSError) as error:
        say(f"the tests that need {what} will be skipped: {error}")


def _build_packages(identity: str, wheels: bool, testing: bool) -> None:
    identity += _digest([ROOT / "requirements/ros-wheels.txt"]) + str(ROOT)
    if testing:  # colcon tests the installed copy of the code
        (INSTALL / "colossumo_ros/built").unlink(missing_ok=True)
    for package, sources in _BUILT_FROM.items():
        stamp = INSTALL / package / "built"
        state = identity + _digest(ROOT / source for source in sources)
        _stage(stamp, state, f"colcon build: {package}", partial(_colcon_build, package, wheels))


@contextlib.contextmanager
def _set_up_lock() -> Iterator[None]:
    """Keeps two set-ups apart. Who may only read the checkout waits for its owner's to end."""
    file = BUILD / "setup.lock"
    may_write = os.access(file if file.exists() else BUILD, os.W_OK)
    with file.open("w" if may_write else "r") as lock:
        _take_lock(lock.fileno(), fcntl.LOCK_EX if may_write else fcntl.LOCK_SH)
        yield


def _take_lock(descriptor: int, kind: int) -> None:
    # pip and colcon go on if we are killed, so they hold the lock too, and the next call waits.
    os.set_inheritable(descriptor, True)
    for tenths in range(_STAGE_SECONDS * 10):
        try:
            return fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            if tenths == 20:
                say("waiting for another ./colossumo to finish setting up")
            time.sleep(0.1)
    raise SetupError("another ./colossumo has been setting up for an hour; end it and try again")


def _stage(stamp: Path, state: str, doing: str, work: Callable[[], None]) -> None:
    """Does the `work`, unless the stamp shows that it was finished with the same `state`."""
    if stamp.exists() and stamp.read_text() == state:
        return
    if not os.access(BUILD, os.W_OK):
        raise SetupError(
            f"{ROOT} is read-only, and this step of its set-up is due: {doing}. "
            "Have its owner run the same command, or use a copy of your own"
        )
    say(doing)
    stamp.unlink(missing_ok=True)
    work()
    stamp.write_text(state)


def _digest(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and "__pycache__" not in file.parts:
                digest.update(file.name.encode() + file.read_bytes())
    return digest.hexdigest()


def _make_venv(see_system: bool) -> None:
    # A sourced ROS 2 imports Python packages that came from the system's package manager.
    options = ["--clear", "--system-site-packages"] if see_system else ["--clear"]
    _run([sys.executable, "-m", "venv", *options, str(VENV.resolve())], dict(os.environ))


def _pip_install(lock: Path) -> None:
    options = ["--require-hashes", "--no-deps", "--no-compile", "--disable-pip-version-check"]
    _run([_PYTHON, "-m", "pip", "install", *options, "-r", str(lock)], dict(os.environ))
    # The wheels name include folders of the machine that built them, and CMake stops on those.
    for file in VENV.glob("share/*/cmake/export_*__rosidl_generator_pyExport.cmake"):
        file.write_text(re.sub(r'(INTERFACE_INCLUDE_DIRECTORIES )".*"', r'\1""', file.read_text()))


def _colcon_build(package: str, wheels: bool) -> None:
    # From nothing, because neither CMake nor setuptools removes what the source no longer has.
    for folder in (BUILD / package, INSTALL / package):
        shutil.rmtree(folder, ignore_errors=True)
    cmake = ["--cmake-args", "-DBUILD_TESTING=OFF", f"-DPython3_EXECUTABLE={_PYTHON}"]
    # A unity build reads the headers once for each library. A sourced ROS 2 may have other code
    # generators, whose output may not suit one.
    if wheels:
        cmake += ["-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0"]
    command = [_PYTHON, "-m", "colcon", "build", "--packages-select", package, *cmake]
    _run(command, _environment(wheels, built=False))


def _environment(wheels: bool, built: bool = True) -> dict[str, str]:
    environment = dict(os.environ, VIRTUAL_ENV=str(VENV))
    # Libraries are installed uncompiled, for a quick set-up, so Python must keep what it compiles.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    environment.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    _prepend(environment, "PATH", VENV / "bin")
    if wheels:
        _prepend(environment, "AMENT_PREFIX_PATH", VENV)
        _prepend(environment, "CMAKE_PREFIX_PATH", VENV)
    for prefix in (INSTALL / "colossumo_msgs", INSTALL / "colossumo_ros") if built else ():
        _prepend(environment, "AMENT_PREFIX_PATH", prefix)
        _prepend(environment, "LD_LIBRARY_PATH", prefix / "lib")
        _prepend(environment, "PATH", prefix / "bin")
        for packages in prefix.glob("lib/python3*/*-packages"):
            _prepend(environment, "PYTHONPATH", packages)
    return environment


def _prepend(environment: dict[str, str], name: str, folder: Path) -> None:
    environment[name] = os.pathsep.join(filter(None, [str(folder), environment.get(name)]))


def _run(command: list[str], environment: dict[str, str]) -> None:
    log = BUILD / "setup.log"
    with log.open("w") as output:
        try:
            subprocess.run(
                command,
                cwd=ROOT,
                env=environment,
                stdout=output,
                stderr=subprocess.STDOUT,
                close_fds=False,  # for the lock
                timeout=_STAGE_SECONDS,
                check=True,
            )
        except subprocess.SubprocessError:
            tail = "\n".join(log.read_text(errors="replace").splitlines()[-15:])
            raise SetupError(f"that failed; the whole output is in {log}\n{tail}") from None
