"""Defines the vehicle commands, and checks their values alike on every transport.

SUMO's Plexe model reads NaN as 0 and crashes on some values, so nothing reaches it unchecked.
"""

from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from colossumo_ros.core.errors import CommandError, suggestion
from colossumo_ros.core.packets import plain_value, to_json

ControllerName = Literal["driver", "acc", "path", "ploeg", "flatbed", "consensus", "custom"]

Speed = Annotated[float, Meta(ge=0, le=150)]
Acceleration = Annotated[float, Meta(ge=-100, le=100)]
Spacing = Annotated[float, Meta(gt=0, le=250)]
Headway = Annotated[float, Meta(gt=0, le=10)]
Lane = Annotated[int, Meta(ge=0, le=63)]
_Number = Annotated[float, Meta(ge=-1e9, le=1e9)]
_Route = Annotated[list[Annotated[str, Meta(max_length=1000)]], Meta(min_length=1, max_length=9999)]
_Mates = Annotated[list[Annotated[str, Meta(max_length=1000)]], Meta(max_length=20_000)]
# A feed's speed may be negative, because noise is added to that of a standing car too.
_Feed = tuple[Annotated[float, Meta(ge=-150, le=150)], _Number, _Number, _Number, _Number, _Number]

# Plexe's number for each controller. SUMO and ColosSUMO's calls both use these numbers.
PLEXE_CONTROLLERS = {
    "0": "driver",
    "1": "acc",
    "2": "path",
    "4": "ploeg",
    "5": "consensus",
    "6": "flatbed",
}
FEEDS = frozenset({"feed_leader", "feed_front"})
FEED_FIELDS = ("speed", "acceleration", "controller_acceleration", "x", "y", "time")

_ANY_VEHICLE: dict[str, Any] = {
    "set_cruise_speed": tuple[Speed],
    "set_acceleration": tuple[Acceleration],
    "release": tuple[()],
    "change_lane": tuple[Lane],
    "try_lane_change": tuple[Lane, _Mates],
    "set_route": _Route,
    "set_safety_checks": tuple[bool],
}
_PLATOON_CARS: dict[str, Any] = {
    "set_controller": tuple[ControllerName],
    "set_spacing": tuple[Spacing | None, Headway | None],
    "set_braking_limit": tuple[Annotated[float, Meta(gt=0, le=100)] | None],
    "feed_leader": _Feed,
    "feed_front": _Feed,
}
_Seconds = Annotated[float, Meta(gt=0, le=3600)]
_Phase = Annotated[int, Meta(ge=0, le=9999)]


class _PhaseChange(NamedTuple):
    seconds: _Seconds
    phase: _Phase | None = None  # the one that it is meant for


_SIGNALS: dict[str, Any] = {
    "extend_phase": _PhaseChange,
    "shorten_phase": _PhaseChange,
    "request_phase": tuple[_Phase | None],
}
_PEDESTRIANS = ("set_cruise_speed", "release")
# msgspec prepares its checks once for a Struct, but at every call for a bare tuple.
_CHECKS: dict[str, Any] = {
    name: msgspec.defstruct(name, [("arguments", types)], array_like=True)
    for name, types in (_ANY_VEHICLE | _PLATOON_CARS | _SIGNALS).items()
}
COMMAND_NAMES = frozenset(_CHECKS)
PLATOON_COMMANDS = frozenset(_PLATOON_CARS)

Kind = Literal["platoon", "vehicle", "roadside", "pedestrian", "server"]


class Command(Struct, frozen=True, gc=False, array_like=True):
    """An order to one vehicle. Make it with `checked_command` or `parsed_command`."""

    vehicle: str
    name: str
    arguments: tuple[Any, ...] = ()


def checked_command(vehicle: str, name: str, arguments: Any) -> Command:
    if name not in _CHECKS:
        raise CommandError(f"unknown command '{name}'; {suggestion(name, _CHECKS)}")
    plain = msgspec.to_builtins(arguments, enc_hook=plain_value)
    try:
        return Command(vehicle, name, tuple(msgspec.convert((plain,), _CHECKS[name]).arguments))
    except msgspec.ValidationError as error:
        problem = str(error).replace("$[0]", "$").removesuffix(" - at `$`")
        raise CommandError(f"{name}{to_json(plain)[:200]}: {problem}") from None


def parsed_command(vehicle: str, name: str, text: str) -> Command:
    """Checks a command from a transport, whose arguments are a JSON array."""
    try:
        arguments = msgspec.json.decode(text) if name in _CHECKS else ()
    except (msgspec.DecodeError, RecursionError) as error:
        raise CommandError(f"{name}{text[:200]}: {error}") from None
    return checked_command(vehicle, name, arguments)


def check_kind(command: Command, kind: Kind) -> None:
    """Raises CommandError if a vehicle of this kind cannot be given the command."""
    name = command.name
    if kind == "server":
        raise CommandError(f"{name}: {command.vehicle} is a server, which can only send packets")
    if kind == "roadside" and name not in _SIGNALS:
        raise CommandError(f"{name}: {command.vehicle} is a roadside station and cannot drive")
    if kind != "roadside" and name in _SIGNALS:
        raise CommandError(f"{name}: {command.vehicle} is not a roadside station")
    if kind == "pedestrian" and name not in _PEDESTRIANS:
        raise CommandError(f"{name}: {command.vehicle} is a pedestrian, who can only change speed")
    if kind == "vehicle" and name in _PLATOON_CARS:
        raise CommandError(f"{name}: {command.vehicle} is not a platoon car")
