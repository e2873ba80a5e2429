"""What a platoon car is told in its application's `parameters`."""

from collections.abc import Mapping
from typing import Any

import msgspec

_MISSES = 3  # beacons in a row that may be lost
_LATENESS = 0.15  # s that the next one may be late


class Settings(msgspec.Struct, frozen=True):
    """One car's settings. The defaults are for a car that a script has put on the road."""

    platoon_formation: tuple[str, ...] = ()  # at the start
    beacon_interval: float = 0.1
    fallback: bool = True
    braking_agreement: bool = True
    id: str = ""  # the platoon's
    controller: str = "path"
    spacing: float = 5.0
    headway: float | None = None
    speed: float | None = None
    profile: str | None = None  # the leader's
    deceleration: float = 8.0
    weak_engine: bool = False
    max_size: int = 0  # 0, unless the car forms platoons as it drives
    seek: bool = False

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> "Settings":
        general = ("platoon_formation", "beacon_interval", "fallback", "braking_agreement")
        given = {key: parameters[key] for key in general if key in parameters}
        return msgspec.convert(given | parameters.get("platoon", {}), cls, strict=False)

    @property
    def limit(self) -> float:
        """The seconds of silence after which a link counts as broken."""
        return _MISSES * self.beacon_interval + _LATENESS

    @property
    def obeys_the_road(self) -> bool:
        """Whether the car heeds signals and priority, which it does if its leader does."""
        return self.profile == "driver"

    @property
    def can_regroup(self) -> bool:
        """Whether the formation may change. `consensus` knows each car by a fixed place."""
        return self.controller != "consensus"
