"""Runs any scenario: the bridge, its vehicle hosts and, if asked, rviz2, which the bridge opens.

Include this in your own launch files. It imports nothing of ours, because `ros2` may run on
another Python than the one that has our dependencies.
"""

import json
import secrets
import shlex
import socket
import tempfile
from pathlib import Path
from typing import Any

import yaml
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node

# Each argument's default and description. An empty one leaves the choice to params_file.
ARGUMENTS = {
    "scenario": ("", "A bundled scenario's name, or a YAML file. Empty: freeway."),
    "namespace": ("", "The namespace of the nodes and their topics."),
    "use_rviz": ("false", "Whether to open rviz2."),
    "rviz_config": ("", "An rviz2 config of your own. With one, rviz2 opens."),
    "follow": ("", "The vehicle, station or edge that rviz2 follows. Empty: the scenario's."),
    "keep_open": ("", "Whether to stay after the run, until rviz2 is closed. Empty: false."),
    "gui": ("", "Whether to open SUMO's window. Empty: false."),
    "pace": ("", "1 is real time and 0 flat out. Empty: 1."),
    "hosts": ("1", "How many processes run the vehicles' applications."),
    "broker": ("", "An MQTT broker's host. With one, the applications run on Colosseum nodes."),
    "port": ("", "The broker's port. Empty: 12345."),
    "set": ("", "Changes to the scenario, as KEY=VALUE with spaces between them."),
    "time": ("", "Simulated seconds to run for. Empty: the scenario's."),
    "out": ("", "The results folder. Empty: a new one under results/."),
    "record": ("", "Whether to write a rosbag2 in the results folder. Empty: false."),
    "autostart": ("", "If false, the run waits for the start or step service. Empty: true."),
    "params_file": ("", "A ROS parameters file for the bridge. Arguments override it."),
    "log_level": ("info", "The nodes' log level."),
}
_TEXTS = ("scenario", "broker", "out", "rviz_config", "follow")
_MOST_HOSTS = 30  # as for `colossumo run`
_VALUES = ("gui", "pace", "hosts", "port", "time", "record", "autostart", "keep_open")
# ROS merges the entries that files have for one node name, and of 99 and a later 8.5 keeps the 99.
# This name matches every node and is in no user's file, so it stays apart and is applied last.
_LAST_WORD = "/**/**"
_held: list[Any] = []  # claims and files, until this process ends


def generate_launch_description() -> Any:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_nodes)])


def _nodes(context: Any) -> list[Any]:
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}
    if not given["hosts"].isdecimal() or not 1 <= int(given["hosts"]) <= 64:
        raise ValueError(f"hosts must be a number from 1 to 64, not '{given['hosts']}'")
    asked, given["hosts"] = int(given["hosts"]), str(min(int(given["hosts"]), _MOST_HOSTS))
    namespace, first = _place(context, given["namespace"])
    common = {
        "namespace": namespace or None,
        # A second /clock would make time jump for the first run's listeners.
        "remappings": [] if first else [("/clock", "clock"), ("/tf", "tf")],
        "ros_arguments": ["--log-level", given["log_level"]],
        # As in colossumo_ros/ros/run_keys.py. With such a key the nodes stay on this machine.
        "additional_env": {"COLOSSUMO_RUN_KEY": str(1 << 47 | secrets.randbits(47))},
        "output": "screen",
    }
    ours = {"package": "colossumo_ros", **common}
    actions = [
        Node(executable="bridge", parameters=_parameters(given), on_exit=_end, **ours),
        *[Node(executable="host", name=f"host_{n}", **ours) for n in range(int(given["hosts"]))],
    ]
    if asked > _MOST_HOSTS:
        actions.append(LogInfo(msg=f"one machine's graph has room for {_MOST_HOSTS} hosts"))
    if namespace != given["namespace"]:
        actions.append(LogInfo(msg=f"another run is in this ROS domain, so this is {namespace}"))
    return actions


def _parameters(given: dict[str, str]) -> list[Any]:
    # launch_ros would pass over a missing file with a warning, and the run would look fine.
    if given["params_file"] and not Path(given["params_file"]).is_file():
        raise FileNotFoundError(f"there is no params_file {given['params_file']}")
    values = {name: _value(given, name) for name in _VALUES if given[name]}
    values |= {name: given[name] for name in _TEXTS if given[name]}
    if _value(given, "use_rviz"):
        values["rviz"] = True
    if changes := shlex.split(given["set"]):
        values["set"] = changes
    file = tempfile.NamedTemporaryFile(suffix=".yaml", buffering=0)  # noqa: SIM115 - held
    _held.append(file)
    # JSON is YAML with all its text in quotes, so a folder named 1e3 stays text.
    file.write(json.dumps({_LAST_WORD: {"ros__parameters": values}}, ensure_ascii=False).encode())
    return [*filter(None, [given["params_file"]]), file.name]


def _value(given: dict[str, str], name: str) -> Any:
    value = yaml.safe_load(given[name])
    if isinstance(value, int | float):
        return value
    try:
        return float(given[name])  # YAML does not take 1e-2 for a number
    except ValueError:
        raise ValueError(f"{name} must be a number, true or false, not '{given[name]}'") from None


def _place(context: Any, wanted: str) -> tuple[str, bool]:
    """A namespace that no other run on this machine has, and whether /clock is free too."""
    domain = int(context.environment.get("ROS_DOMAIN_ID") or 0)
    outer = "" if wanted.startswith("/") else context.launch_configurations.get("ros_namespace", "")
    first = _claim(domain, ":clock")
    spare = [f"{wanted}/run_{n}" if wanted else f"run_{n}" for n in range(2, 100)]
    for namespace in [wanted, *spare]:
        whole = f"{outer}/{namespace}".strip("/")
        if (first or whole) and _claim(domain, whole):
            return namespace, first
    raise RuntimeError("too many runs are in this ROS domain")


def _claim(domain: int, name: str) -> bool:
    """The same claim as `hold` in colossumo_ros/ros/domain.py."""
    _held.append(socket.socket(socket.AF_UNIX))
    try:
        _held[-1].bind(f"\0colossumo/{domain}/{name}")
    except OSError:
        return False
    return True


def _end(event: Any, context: Any) -> Any:
    # Only an exception gives `ros2 launch` a failing exit status.
    if event.returncode and not context.is_shutdown:
        raise RuntimeError(f"the run failed: the bridge exited with status {event.returncode}")
    return Shutdown(reason="the run has ended")
