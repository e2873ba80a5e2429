"""The human drivers of a scenario's flows.

Their defaults are a calibration: at any step from 0.01 to 0.1 s, a lane of them passes 1,800 to
2,300 cars an hour at a motorway bottleneck, and 1,700 to 2,000 at a signal.
"""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from colossumo_ros.core.settings import Section, Share
from colossumo_ros.core.state import DRIVER_BRAKING
from colossumo_ros.traffic.vehicle_types import VehicleType

Model = Literal["krauss", "idm"]
LONGEST_CAR = 7.0  # m
_LONG_VEHICLES_MARGIN = 0.5  # s of headway
_BICYCLES_GAP = 0.5  # m


class _Usual(NamedTuple):
    headway: float
    min_gap: float
    acceleration: float
    imperfection: float
    # Plexe's driver is a Krauss that never dawdles. It needs this much more headway, in seconds,
    # to pass as few cars as the model does.
    plexe_margin: float


_USUAL = {
    "krauss": _Usual(
        headway=1.4, min_gap=2.5, acceleration=1.5, imperfection=0.1, plexe_margin=0.1
    ),
    "idm": _Usual(headway=1.0, min_gap=2.0, acceleration=2.3, imperfection=0.0, plexe_margin=0.5),
}


class Habits(NamedTuple):
    """How a driver drives one type of vehicle, in SI units."""

    headway: float
    min_gap: float
    acceleration: float
    deceleration: float
    imperfection: float
    plexe_headway: float  # while it leads a platoon


class DriverSettings(Section, frozen=True, omit_defaults=True):
    """A car-following model, and what differs from its calibration."""

    model: Model = "krauss"
    headway: Annotated[float, Meta(ge=0.1, le=10)] | None = None
    min_gap: Annotated[float, Meta(ge=0.1, le=20)] | None = None
    acceleration: Annotated[float, Meta(ge=0.1, le=10)] | None = None
    deceleration: Annotated[float, Meta(ge=0.5, le=12)] | None = None
    imperfection: Share | None = None
    speed_spread: Annotated[float, Meta(ge=0, le=0.5)] | None = None

    def __post_init__(self) -> None:
        if self.model == "idm" and self.imperfection:
            raise ValueError("imperfection is for krauss, since idm never dawdles")

    def habits(self, kind: VehicleType) -> Habits:
        """Fills in the defaults, and keeps to what the vehicle can do."""
        usual = _USUAL[self.model]
        margin = _LONG_VEHICLES_MARGIN if kind.length > LONGEST_CAR else 0.0
        headway = self.headway or usual.headway + margin
        return Habits(
            headway,
            self.min_gap or (_BICYCLES_GAP if kind.vehicle_class == "bicycle" else usual.min_gap),
            min(self.acceleration or usual.acceleration, kind.acceleration),
            min(self.deceleration or DRIVER_BRAKING, kind.deceleration),
            usual.imperfection if self.imperfection is None else self.imperfection,
            headway + usual.plexe_margin,
        )
