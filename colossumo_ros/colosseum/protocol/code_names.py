"""The names by which the relay and the agents know applications and controllers."""

from collections.abc import Sequence

import msgspec

from colossumo_ros.code.plugins import source_file
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import Arrival
from colossumo_ros.core.spacing import IN_SUMO

ANOTHER_VERSION = "has another version of {} than the run's machine"
MEND = "copy the files to the node, and start its agent again"
MEND_DATA = f"{MEND}. If it is an output, remove it from the run's machine"


def wire_name(name: str) -> str:
    """Drops the folder, which differs on a node. `a/b.py:C` is `b.C`, as ColosSUMO writes it."""
    file = source_file(name)
    if file is None:
        return name
    return f"{file.stem}.{name.rpartition(':')[2]}" if ".py:" in name else file.name


def check_distinct(names: Sequence[str]) -> None:
    """Raises InputError if a node could not tell two of them apart."""
    first: dict[str, str] = {}
    for name in names:
        other = first.setdefault(wire_name(name), name)
        files = source_file(name), source_file(other)
        if files[0] and files[1] and files[0].resolve() != files[1].resolve():
            raise InputError(f"a node knows no folders, so rename one of {other} and {name}")


def applications_of(arrival: Arrival) -> list[str]:
    """Returns a vehicle's application and, if it is a user's own, its attack."""
    attack = arrival.setup.attack
    own = [attack.kind] if attack and not attack.is_bundled else []
    return [arrival.application, *own]


def controllers_of(arrival: Arrival) -> list[str]:
    """Returns a vehicle's controller, if it has one in Python."""
    platoon = msgspec.json.decode(arrival.parameters).get("platoon")
    if arrival.kind != "platoon" or not isinstance(platoon, dict):
        return []
    controller = str(platoon.get("controller"))
    return [] if controller in IN_SUMO else [controller]
