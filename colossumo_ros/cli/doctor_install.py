"""colossumo doctor's checks of this machine.

Each prints what it finds, and yields a sentence for each problem, with the command that mends it.
What no run needs is a note, and not a problem.
"""

import importlib.metadata
import os
import platform
import shlex
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from colossumo_ros.code.plugins import bundled
from colossumo_ros.colosseum.rehearsal.mosquitto import find_mosquitto
from colossumo_ros.core.version import VERSION
from colossumo_ros.ros.availability import absent_middleware, missing_for_graph, unfit
from colossumo_ros.scripting.plexe_api import installed_plexe, plexe_advice

SUMO_VERSION = "1.28.0"  # the same as in requirements/run.in
# Each of SUMO's packages, and the module that it installs.
SUMO_PACKAGES = {
    "eclipse-sumo": "sumo",
    "libsumo": "libsumo",
    "sumo-data": "sumo_data",
    "sumolib": "sumolib",
    "traci": "traci",
}
_SUMO_LIBRARIES = "libgl1 libx11-6 libxext6 libxrender1 libexpat1 libatomic1"
_LOAD_MESSAGES = """
from colossumo_msgs.msg import Fleet
from rclpy.type_support import check_for_type_support
import rclpy.node
check_for_type_support(Fleet)
"""
_BUILD_MESSAGES = (
    "in a checkout, delete install/ and use ./colossumo; in a ROS workspace, run:\n"
    "  colcon build --base-paths src/colossumo_ros/colossumo_msgs"
    " && source install/setup.bash"
)
_LOAD_SECONDS = 120


def check_install() -> Iterator[str]:
    python = f"Python {platform.python_version()} at {sys.executable}"
    print(f"colossumo_ros {VERSION}, on {python}.")
    versions = {package: _version(package) for package in SUMO_PACKAGES}
    if not any(versions.values()) and not find_spec("rclpy"):
        _note(
            "with neither SUMO nor ROS 2, this machine can only be a testbed node; to run "
            "scenarios on it, install colossumo_ros with its dependencies"
        )
        return
    yield from list(_check_sumo_packages(versions)) or _check_sumo_loads()
    _check_sumo_home()
    yield from _check_messages()
    yield from _check_plexe()
    _check_mosquitto()


def _check_sumo_packages(versions: dict[str, str | None]) -> Iterator[str]:
    wrong = [package for package, version in versions.items() if version != SUMO_VERSION]
    if wrong:
        found = ", ".join(f"{package} is {versions[package] or 'missing'}" for package in wrong)
        pins = [f"{package}=={SUMO_VERSION}" for package in wrong]
        mend = shlex.join([sys.executable, "-m", "pip", "install", *pins])
        yield f"SUMO {SUMO_VERSION} is needed, but {found}; run:\n  {mend}"
    # SUMO's own guide puts $SUMO_HOME/tools on PYTHONPATH, where it comes before pip's packages.
    for package, module in SUMO_PACKAGES.items():
        folder = _folder(module)
        if package not in wrong and folder and folder.resolve() != _pip_folder(package):
            yield f"{folder} hides pip's {package}; take {folder.parent} out of PYTHONPATH"


def _check_sumo_loads() -> Iterator[str]:
    if not (error := _error_of("import libsumo")):
        print(f"SUMO {SUMO_VERSION} loads.")
        return
    if "cannot open shared object file" in error:
        mend = f"sudo apt-get install {_SUMO_LIBRARIES}"
    else:
        pip = [sys.executable, "-m", "pip", "install", "--force-reinstall"]
        mend = shlex.join([*pip, f"libsumo=={SUMO_VERSION}"])
    yield f"SUMO does not load ({error}); run:\n  {mend}"


def _check_sumo_home() -> None:
    home = os.environ.get("SUMO_HOME")
    own = [_pip_folder(package) for package in ("eclipse-sumo", "sumo-data") if _version(package)]
    if home and Path(home).resolve() not in own:
        _note(
            f"SUMO_HOME is {home}, which is not this installation's SUMO. Runs ignore it, but "
            "netconvert and SUMO's other tools obey it; run:\n  unset SUMO_HOME"
        )


def _check_messages() -> Iterator[str]:
    if not (rclpy := _folder("rclpy")):
        _note(
            f"{missing_for_graph()}, so runs go without the graph; to have it, use ./colossumo "
            "in a checkout, or a ROS workspace"
        )
    elif problem := unfit(rclpy):
        yield f"{problem}, so runs go without the graph; ./colossumo in a checkout brings its own"
    elif problem := absent_middleware():
        yield f"{problem}, so runs go without the graph; run:\n  unset RMW_IMPLEMENTATION"
    elif missing := missing_for_graph():
        yield f"{missing}, so runs go without the graph; {_BUILD_MESSAGES}"
    elif changed := _changed_interfaces():
        where = _folder("colossumo_msgs")
        yield f"{where} is out of date in {', '.join(changed)}; {_BUILD_MESSAGES}"
    elif error := _error_of(_LOAD_MESSAGES):
        yield f"ROS 2 or colossumo_msgs does not load ({error}); {_BUILD_MESSAGES}"
    else:
        print("ROS 2 loads, and colossumo_msgs is up to date.")


def _changed_interfaces() -> list[str]:
    """Lists the messages and services that were built from other definitions than this code's."""
    package = _folder("colossumo_msgs")
    shares = [parent / "share/colossumo_msgs" for parent in (package.parents if package else [])]
    share = next(filter(Path.is_dir, shares), None)
    return [
        file.name
        for kind in ("msg", "srv")
        for file in bundled(f"colossumo_msgs/{kind}", f".{kind}").values()
        if not share or _fields(file) != _fields(share / kind / file.name)
    ]


def _fields(definition: Path) -> list[str] | None:
    if not definition.is_file():
        return None
    lines = definition.read_text(encoding="utf-8").splitlines()
    return [word for line in lines for word in line.partition("#")[0].split()]


def _check_plexe() -> Iterator[str]:
    if not (advice := plexe_advice()):
        print("Plexe's Python API is installed.")
    elif installed_plexe() == "wrong":
        yield advice
    else:
        _note(f"for ColosSUMO's scenario scripts alone: {advice}")


def _check_mosquitto() -> None:
    if program := find_mosquitto():
        print(f"mosquitto is at {program}.")
    else:
        _note(
            "for `colossumo testbed` alone: mosquitto is not installed; run:\n"
            "  sudo apt-get install mosquitto"
        )


def _note(text: str) -> None:
    print(f"note: {text}")


def _version(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None


def _pip_folder(package: str) -> Path:
    folder = importlib.metadata.distribution(package).locate_file(SUMO_PACKAGES[package])
    return Path(str(folder)).resolve()


def _folder(module: str) -> Path | None:
    """Returns the folder of the package that an import would find, without importing it."""
    spec = find_spec(module)
    return Path(spec.origin).parent if spec and spec.origin else None


def _error_of(code: str) -> str | None:
    """Runs code and returns its error, in another process since an unfit library may crash."""
    command = [sys.executable, "-P", "-c", code]
    try:
        done = subprocess.run(
            command, capture_output=True, errors="replace", timeout=_LOAD_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        return f"no answer in {_LOAD_SECONDS} s"
    if not done.returncode:
        return None
    errors = [line for line in done.stderr.splitlines() if "Error: " in line]
    return errors[0].strip() if errors else f"exit status {done.returncode}"
