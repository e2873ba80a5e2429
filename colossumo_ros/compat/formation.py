"""The keys of ColosSUMO's parameters that describe its platoon."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from colossumo_ros.core.commands import Speed
from colossumo_ros.core.errors import InputError


class Formation(Struct, frozen=True):
    cars: Annotated[list[str], Meta(min_length=1)] | None = msgspec.field(
        default=None, name="platoon_formation"
    )
    min_speed: Speed | None = None
    max_speed: Speed | None = None

    def __post_init__(self) -> None:
        if self.cars and len(set(self.cars)) < len(self.cars):
            raise ValueError("platoon_formation names a car twice")
        if (self.min_speed or 0) > (self.max_speed or 0) and self.max_speed is not None:
            raise ValueError("min_speed is above max_speed")


def read_formation(parameters: Mapping[str, Any]) -> Formation:
    try:
        return msgspec.convert(parameters, Formation, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"parameters: {str(error).replace('$.', '')}") from None
