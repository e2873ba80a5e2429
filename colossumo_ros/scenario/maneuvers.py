"""Describes and checks the scenario's `maneuvers`, which each vehicle's application carries out."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta

from colossumo_ros.core.errors import suggestion
from colossumo_ros.core.settings import NonNegative, Section
from colossumo_ros.traffic.demand.placement import car_names
from colossumo_ros.traffic.settings import PlatoonSettings

BUNDLED_KINDS = ("join", "leave", "split", "merge", "lane_change")
_KINDS_WITH = {
    "platoon": ("join", "merge"),
    "position": ("join",),
    "direction": ("leave", "lane_change"),
}


class ManeuverSettings(Section, frozen=True):
    time: NonNegative  # since the run began
    kind: str  # a key of its application's `maneuvers`
    vehicle: str
    platoon: str | None = None  # None: the nearest
    position: Annotated[int, Meta(ge=1)] | None = None  # None: at the back
    direction: Literal["left", "right"] | None = None
    parameters: dict[str, Any] | None = None  # for a user's own class

    def __post_init__(self) -> None:
        for key, kinds in _KINDS_WITH.items():
            misplaced = self.kind in BUNDLED_KINDS and self.kind not in kinds
            if misplaced and getattr(self, key) is not None:
                raise ValueError(f"{key} is for {' and '.join(kinds)}, not for {self.kind}")


def platoons_by_car(platoons: Mapping[str, PlatoonSettings]) -> dict[str, PlatoonSettings]:
    return {
        car: settings.of_car(place)
        for name, settings in platoons.items()
        for cars in car_names(name, settings).values()
        for place, car in enumerate(cars)
    }


def check_maneuvers(
    maneuvers: Sequence[ManeuverSettings], platoons: Mapping[str, PlatoonSettings], frequency: float
) -> None:
    if not maneuvers:
        return
    if not frequency:
        raise ValueError("maneuvers need platoon messages, and v2x.platoon.update_frequency is 0")
    for name, settings in platoons.items():
        if settings.controller == "consensus":
            raise ValueError(
                f"maneuvers cannot be used with platoons.{name}.controller consensus, which knows "
                "each car by a fixed place in its platoon; choose another controller"
            )
    cars = platoons_by_car(platoons)
    names = [copy for name, settings in platoons.items() for copy in car_names(name, settings)]
    for index, maneuver in enumerate(maneuvers):
        key, vehicle, platoon = f"maneuvers[{index}]", maneuver.vehicle, maneuver.platoon
        if vehicle not in cars:
            raise ValueError(
                f"{key}: no platoon has a car '{vehicle}'; {suggestion(vehicle, cars)}"
            )
        if platoon is not None and platoon not in names and platoon not in cars:
            raise ValueError(
                f"{key}: there is no platoon '{platoon}'; {suggestion(platoon, names)}"
            )
