"""The bridge as a ROS executable: `colossumo run`, with parameters in place of flags."""

from collections.abc import Sequence

import msgspec

from colossumo_ros.cli.commands import main as colossumo
from colossumo_ros.cli.messages import say, warn
from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.ros import run_keys
from colossumo_ros.ros.bridge.parameters import DESCRIPTIONS, NO_FLAGS, Parameters, parameters_from
from colossumo_ros.ros.membership import joined
from colossumo_ros.ros.reach import limit_reach

_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def main(ros_arguments: Sequence[str]) -> int:
    limit_reach(run_keys.by_hand(run_keys.given_key()))
    try:
        parameters = _read(ros_arguments)
    except InputError as error:
        say(str(error))
        return 2
    return colossumo(["run", *_flags(parameters), "--launched", *ros_arguments])


def _read(ros_arguments: Sequence[str]) -> Parameters:
    """Reads the parameters through a node, as only a node can tell which are meant for it."""
    with joined(ros_arguments) as member:
        node = member.node(
            "bridge",
            automatically_declare_parameters_from_overrides=True,
            start_parameter_services=False,
        )
        given = {name: each.value for name, each in node.get_parameters_by_prefix("").items()}
    for name in sorted(given.keys() - DESCRIPTIONS.keys()):
        # No error, since a file may give one parameter to every node.
        if not name.startswith(_ROS_OWN):
            warn(f"the bridge has no parameter '{name}'; {suggestion(name, DESCRIPTIONS)}")
    return parameters_from(given)


def _flags(parameters: Parameters) -> list[str]:
    values = msgspec.structs.asdict(parameters)
    flags = [values.pop("scenario"), *[f"--set={change}" for change in values.pop("set")]]
    for name, value in values.items():
        if name not in NO_FLAGS and value is not None and value is not False:
            flag = f"--{name.replace('_', '-')}"
            flags.append(flag if value is True else f"{flag}={value}")
    return flags
