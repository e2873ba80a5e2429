"""Defines the parts of the scenario's sections, and the sections that vehicles read too."""

import hashlib
from typing import Annotated

from msgspec import Meta, Struct

Positive = Annotated[float, Meta(gt=0, le=1e9)]
NonNegative = Annotated[float, Meta(ge=0, le=1e9)]
Share = Annotated[float, Meta(ge=0, le=1)]
_Noise = Annotated[float, Meta(ge=0, le=10)]  # a standard deviation


class Section(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A part of the scenario file."""


class Place(Section, frozen=True, omit_defaults=True):
    lon: Annotated[float, Meta(ge=-180, le=180)] | None = None
    lat: Annotated[float, Meta(ge=-90, le=90)] | None = None
    x: float | None = None
    y: float | None = None

    def __post_init__(self) -> None:
        given = [value is not None for value in (self.lon, self.lat, self.x, self.y)]
        if given not in ([True, True, False, False], [False, False, True, True]):
            raise ValueError("a place is {lon, lat} or {x, y}")

    def __str__(self) -> str:
        if self.x is None:
            return f"{{lon: {self.lon}, lat: {self.lat}}}"
        return f"{{x: {self.x}, y: {self.y}}}"


class SensorSettings(Section, frozen=True):
    range: Positive = 60.0
    field_of_view: Annotated[float, Meta(gt=0, le=6.2832)] = 6.2832
    position_noise: _Noise = 0.0  # m
    speed_noise: _Noise = 0.0  # m/s
    miss_rate: Share = 0.0


class RadarSettings(Section, frozen=True):
    gap_noise: _Noise = 0.0  # m
    speed_noise: _Noise = 0.0  # m/s


def derive_seed(seed: int, name: str) -> int:
    """Makes the seed of one named random stream, so that none depends on another's draws."""
    return int.from_bytes(hashlib.sha256(f"{seed}:{name}".encode()).digest()[:8], "big")
