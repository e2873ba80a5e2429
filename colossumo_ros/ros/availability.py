"""Tells whether this Python can join a ROS graph.

It imports no ROS and nothing else of ours, since ./colossumo asks before there is an environment.
"""

import os
import platform
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path


def missing_for_graph() -> str | None:
    rclpy = find_spec("rclpy")
    if not rclpy or not rclpy.origin:
        return "ROS 2 is not installed or not sourced"
    if problem := unfit(Path(rclpy.origin).parent) or absent_middleware():
        return problem
    # In a checkout the unbuilt source folder imports as an empty namespace package.
    messages = find_spec("colossumo_msgs")
    if not messages or not messages.origin:
        return "colossumo_msgs is not built or not sourced"
    return None


def unfit(rclpy: Path) -> str | None:
    """Returns why the rclpy in this folder cannot serve, or None if it can."""
    if not (rclpy / "experimental").is_dir():
        return "the sourced ROS 2 is too old (an up-to-date Jazzy is needed, or a later release)"
    if not any((rclpy / f"_rclpy_pybind11{suffix}").exists() for suffix in EXTENSION_SUFFIXES):
        return f"the sourced ROS 2 was built for another Python than {platform.python_version()}"
    return None


def absent_middleware() -> str | None:
    """Reports an RMW_IMPLEMENTATION that is not installed, for which ROS would end the process."""
    wanted = os.environ.get("RMW_IMPLEMENTATION")
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    index = "share/ament_index/resource_index/rmw_typesupport"
    there = sorted({file.name for prefix in prefixes for file in Path(prefix, index).glob("*")})
    there = [name for name in there if name != "rmw_implementation"]  # only the one that chooses
    if wanted and wanted not in there:
        return f"RMW_IMPLEMENTATION is {wanted}, and ROS 2 here has {', '.join(there) or 'none'}"
    return None
