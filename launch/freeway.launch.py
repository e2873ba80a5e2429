"""Four cars on a motorway. It takes the arguments of scenario.launch.py."""

from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription


def generate_launch_description() -> Any:
    scenario = DeclareLaunchArgument(
        "scenario", default_value="freeway", description="What to run."
    )
    shared = IncludeLaunchDescription(str(Path(__file__).with_name("scenario.launch.py")))
    return LaunchDescription([scenario, shared])
