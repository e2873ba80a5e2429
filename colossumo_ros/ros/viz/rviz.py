"""Opens rviz2 on a run. It imports no ROS."""

import os
import shutil
from pathlib import Path

from colossumo_ros.core.errors import InputError

CONFIG = Path(__file__).with_name("colossumo.rviz")


def rviz_command() -> list[str]:
    program = shutil.which("rviz2")
    if not program:
        raise InputError(
            "--rviz needs rviz2, which comes only with a ROS 2 installation: install ROS 2 Jazzy "
            "and ros-jazzy-rviz2, and source /opt/ros/jazzy/setup.bash. "
            "--gui and --record work without it"
        )
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError("--rviz needs a screen, and DISPLAY is not set")
    return [program, "-d", str(CONFIG), "--ros-args", "-p", "use_sim_time:=true"]
