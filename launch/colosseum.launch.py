"""A run with the relay to Colosseum. It takes the arguments of scenario.launch.py."""

from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription


def generate_launch_description() -> Any:
    broker = DeclareLaunchArgument("broker", description="The host of the testbed's MQTT broker.")
    shared = IncludeLaunchDescription(str(Path(__file__).with_name("scenario.launch.py")))
    return LaunchDescription([broker, shared])
