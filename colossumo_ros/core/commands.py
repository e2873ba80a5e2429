"""Vehicle commands, and the one check that their values pass on every way in.

SUMO's Plexe model reads NaN as 0 and crashes on some values, so nothing reaches it unchecked.
"""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from colossumo_ros.core.errors import CommandError, suggestion

ControllerName = Literal["driver", "acc", "path", "ploeg", "flatbed", "consensus", "custom"]

Speed = Annotated[float, Meta(ge=0, le=150)]
Acceleration = Annotated[float, Meta(ge=-100, le=100)]
Spacing = Annotated[float, Meta(gt=0, le=250)]
Headway = Annotated[float, Meta(gt=0, le=10)]
Lane = Annotated[int, Meta(ge=0, le=63)]
_Number = Annotated[float, Meta(ge=-1e9, le=1e9)]
_Route = Annotated[list[Annotated[str, Meta(max_length=1000)]], Meta(min_length=1, max_length=9999)]
_Mates = Annotated[list[Annotated[str, Meta(max_length=1000)]], Meta(max_length=20_000)]
# A standing car's reported speed can be below zero once noise is added.
_Feed = tuple[Annotated[float, Meta(ge=-150, le=150)], _Number, _Number, _Number, _Number, _Number]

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
    "feed_leader": _Feed,
    "feed_front": _Feed,
}
_DECODERS = {
    name: msgspec.json.Decoder(types) for name, types in (_ANY_VEHICLE | _PLATOON_CARS).items()
}
COMMAND_NAMES = frozenset(_DECODERS)

Kind = Literal["platoon", "vehicle", "roadside"]


class Command(Struct, frozen=True, gc=False):
    vehicle: str
    name: str
    arguments: str = "[]"  # JSON, so that it is the same on every transport


def checked_arguments(command: Command, kind: Kind) -> Any:
    """The command's decoded arguments, if a vehicle of this kind can be given it."""
    name = command.name
    decoder = _DECODERS.get(name)
    if decoder is None:
        raise CommandError(f"unknown command '{name}'; {suggestion(name, _DECODERS)}")
    if kind == "roadside":
        raise CommandError(f"{name}: {command.vehicle} is a roadside station and cannot drive")
    if kind == "vehicle" and name in _PLATOON_CARS:
        raise CommandError(f"{name}: {command.vehicle} is not a platoon car")
    try:
        return decoder.decode(command.arguments)
    except (msgspec.DecodeError, RecursionError) as error:
        raise CommandError(f"{name}{command.arguments[:200]}: {error}") from None
