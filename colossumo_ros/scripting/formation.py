"""The keys of ColosSUMO's parameters that describe its platoon."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from colossumo_ros.core.commands import Speed
from colossumo_ros.core.errors import InputError

T = TypeVar("T")


class Formation(Struct, frozen=True):
    cars: Annotated[list[str], Meta(min_length=1)] | None = msgspec.field(
        default=None, name="platoon_formation"
    )
    min_speed: Speed | None = None
    max_speed: Speed | None = None

    def __post_init__(self) -> None:
        if self.cars and len(set(self.cars)) < len(self.cars):
            raise ValueError("platoon_formation names a car twice")
        if self.max_speed is not None and (self.min_speed or 0) > self.max_speed:
            raise ValueError("min_speed is above max_speed")


def read_as(kind: type[T], parameters: Mapping[str, Any]) -> T:
    """Reads the keys that `kind` has. As in ColosSUMO, a number may be in quotes."""
    try:
        return msgspec.convert(parameters, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"parameters: {str(error).replace('$.', '')}") from None
