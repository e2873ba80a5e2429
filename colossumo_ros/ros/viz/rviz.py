"""Opens rviz2 on a run. It imports no ROS."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from colossumo_ros.core.errors import InputError

CONFIG = Path(__file__).with_name("colossumo.rviz")
NO_TF = (
    "rviz2's camera cannot follow the cars, because this Python has no tf2_msgs; "
    "install ros-jazzy-tf2-msgs, and source ROS 2 before you start the run"
)


def rviz_command(config: Path | None) -> list[str]:
    """Returns the command that opens rviz2. It ends in ROS's arguments, so that more can follow."""
    program = shutil.which("rviz2")
    if not program:
        raise InputError(
            "--rviz needs rviz2, which comes only with a ROS 2 installation: install ROS 2 Jazzy "
            "and ros-jazzy-rviz2, and source /opt/ros/jazzy/setup.bash. "
            "--gui and --record work without it"
        )
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError("--rviz needs a screen, and DISPLAY is not set")
    if config and not config.is_file():  # rviz2 would open its own, and show nothing
        raise InputError(f"there is no rviz2 config {config}")
    if not (config or find_spec("tf2_msgs")):
        raise InputError(NO_TF)
    file = (config or CONFIG).resolve()
    return [program, "-d", str(file), "--ros-args", "-p", "use_sim_time:=true"]
