"""The bridge's parameters. All but those in NO_FLAGS are flags of `colossumo run`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from colossumo_ros.core.errors import naming

NO_FLAGS = ("autostart", "timeout", "cmd_vel_timeout")
_CHANGEABLE = ("pace", "timeout", "cmd_vel_timeout")


class Parameters(Struct, frozen=True):
    scenario: str = "freeway"
    set: list[str] = []
    time: float | None = None
    out: str | None = None
    pace: Annotated[float, Meta(ge=0, le=1e6)] = 1.0
    autostart: bool = True
    gui: bool = False
    hosts: int = 1
    timeout: Annotated[float, Meta(gt=0, le=1e6)] = 60.0
    record: bool = False
    broker: str | None = None
    port: int | None = None
    nodes: int | str | None = None
    dialect: str | None = None
    test: bool = False
    rviz: bool = False
    rviz_config: str | None = None
    follow: str | int | None = None
    keep_open: bool = False
    cmd_vel_timeout: Annotated[float, Meta(gt=0, le=1e6)] = 1.0


DESCRIPTIONS = {
    "scenario": "A bundled scenario's name, or a YAML file.",
    "set": "Changes to the scenario, each KEY=VALUE.",
    "time": "Simulated seconds to run for, in place of the scenario's.",
    "out": "The results folder.",
    "pace": "1 is real time and 0 flat out. It can change while running.",
    "autostart": "If false, the run waits for the start or step service.",
    "gui": "Whether to open SUMO's window.",
    "hosts": "How many vehicle hosts to wait for: host_0, host_1 and so on.",
    "timeout": "Wall seconds to wait for a participant's answer. It can change while running.",
    "record": "Whether to write a rosbag2 in the results folder.",
    "broker": "The MQTT broker's host. With one, applications run on Colosseum nodes.",
    "port": "The broker's port.",
    "nodes": "The testbed's nodes: a count, or a nodes file.",
    "dialect": "The form of the updates to the testbed.",
    "test": "With a broker: keep applications local, and need no start signal.",
    "rviz": "Whether to open rviz2.",
    "rviz_config": "An rviz2 config of your own, to open in place of the bundled one.",
    "follow": "The vehicle, station or edge that the camera follows at first.",
    "keep_open": "Whether to stay on the graph after the run, until rviz2 closes or `stop`.",
    "cmd_vel_timeout": "Simulated seconds for which a cmd_vel holds. It can change while running.",
}


def parameters_from(values: Mapping[str, Any]) -> Parameters:
    # `ros2 param dump` writes an unset parameter as null, which ROS reads back as text.
    given = {
        name: value
        for name, value in values.items()
        if value is not None and (value != "null" or name in _CHANGEABLE)
    }
    with naming("a parameter of the bridge is wrong", msgspec.ValidationError):
        return msgspec.convert(given, Parameters)


def parameters_from_flags(flags: Mapping[str, Any]) -> Parameters:
    """Makes the parameters from a command's flags, and passes over those that are none."""
    return parameters_from(
        {name: str(v) if isinstance(v, Path) else v for name, v in flags.items()}
    )


def declare(node: Any, defaults: Parameters) -> Parameters:
    """Declares them all, and returns their values, which --ros-args may have set."""
    # Not at the top, so that a command can fill in Parameters without loading ROS.
    from rcl_interfaces.msg import ParameterDescriptor

    values = {}
    for name, default in msgspec.structs.asdict(defaults).items():
        # Dynamic typing lets `pace:=2` mean 2.0, and the types are checked here.
        descriptor = ParameterDescriptor(
            description=DESCRIPTIONS[name], read_only=name not in _CHANGEABLE, dynamic_typing=True
        )
        values[name] = node.declare_parameter(
            name, None if default == [] else default, descriptor
        ).value
    return parameters_from(values)
