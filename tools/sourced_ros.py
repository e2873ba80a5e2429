"""Decides whether a sourced ROS 2 can serve, and takes one that cannot out of the environment."""

import os
import runpy
from collections.abc import Callable
from pathlib import Path

from system_packages import SetupError

_AVAILABILITY = Path(__file__).resolve().parent.parent / "colossumo_ros/ros/availability.py"
_PATHS = (
    "AMENT_PREFIX_PATH",
    "CMAKE_PREFIX_PATH",
    "COLCON_PREFIX_PATH",
    "LD_LIBRARY_PATH",
    "PYTHONPATH",
    "PATH",
)
_WHEELS_MIDDLEWARE = "rmw_fastrtps_cpp"


def usable_ros(say: Callable[[str], None]) -> str:
    """Returns the prefix of a sourced ROS 2 that can serve, or "". Our wheels do not count."""
    checks = runpy.run_path(str(_AVAILABILITY))
    prefixes = _listed("AMENT_PREFIX_PATH")
    for prefix in prefixes:
        if not (prefix / "share/rclpy").is_dir() or (prefix / "has-ros-wheels").exists():
            continue
        # Humble's packages keep Python's files under local/.
        roots = prefix, prefix / "local"
        folders = [f for root in roots for f in root.glob("lib/python3*/*-packages/rclpy")]
        if problem := checks["unfit"](folders[0]) if folders else None:
            say(f"{problem}, so it is set aside, and with it `ros2` and rviz2")
            _set_aside(prefixes)
            break
        if problem := checks["absent_middleware"]():
            raise SetupError(f"{problem}; install it, or run: unset RMW_IMPLEMENTATION")
        return str(prefix)
    if (wanted := os.environ.get("RMW_IMPLEMENTATION")) not in (None, "", _WHEELS_MIDDLEWARE):
        say(f"RMW_IMPLEMENTATION is {wanted}, but ROS 2's wheels have only Fast DDS, and use that")
        del os.environ["RMW_IMPLEMENTATION"]
    return ""


def _set_aside(prefixes: list[Path]) -> None:
    """Takes a ROS 2 and the workspaces on top of it out of the environment.

    Their libraries would otherwise be taken for the wheels' own.
    """
    prefixes = [prefix for prefix in prefixes if prefix != Path("/usr")]
    for name in _PATHS:
        kept = [path for path in _listed(name) if not any(map(path.is_relative_to, prefixes))]
        os.environ[name] = os.pathsep.join(map(str, kept))
    os.environ.pop("ROS_DISTRO", None)


def _listed(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]
