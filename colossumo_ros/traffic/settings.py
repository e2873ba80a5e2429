"""The scenario's sections that describe the road and what drives on it."""

import builtins
import contextlib
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from colossumo_ros.controllers.catalogue import LAWS, checked_gains, law_of, load_controller
from colossumo_ros.controllers.controller import Controller
from colossumo_ros.core.commands import Headway, Lane, Spacing, Speed
from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.core.settings import NonNegative, Place, Positive, Section, Share
from colossumo_ros.core.spacing import spacing_law
from colossumo_ros.traffic.drivers import DriverSettings, Model
from colossumo_ros.traffic.vehicle_types import CAR, SUMO_CAR, EngineLag

MOST_PLATOON_CARS = 20_000
_BUNDLED_CONTROLLERS = (*LAWS, "python_path", "ovrv")
Route = Annotated[list[str | int | Place], Meta(min_length=1, max_length=9999)]


class SumoSettings(Section, frozen=True):
    config: str | None = None
    network: str | None = None
    sha256: Annotated[str, Meta(pattern="^[0-9a-fA-F]{64}$")] | None = None
    step: Annotated[float, Meta(ge=0.001, le=60)] | None = None
    options: list[str | int | float | bool] = []
    origin: Place | None = None

    def __post_init__(self) -> None:
        if not (self.config or self.network):
            raise ValueError("give a config or a network")
        if self.step and abs(self.step * 1000 - round(self.step * 1000)) > 1e-6:
            raise ValueError("step must be a whole number of milliseconds")
        if self.origin and self.origin.lon is None:
            raise ValueError("origin is the {lon, lat} of the network's point (0, 0)")


class LeaderSettings(Section, frozen=True):
    profile: Literal["constant", "sine", "square", "brake", "trace", "driver"] | None = None
    start: NonNegative | None = None
    frequency: Positive = 0.2
    amplitude: Speed = 2.78
    deceleration: Annotated[float, Meta(gt=0, le=8)] = 8.0
    file: str | None = None
    time_column: str | None = None
    speed_column: str | None = None
    speed_unit: str | None = None

    def __post_init__(self) -> None:
        if not self.file and (self.time_column or self.speed_column or self.speed_unit):
            raise ValueError("columns and a unit are for the trace profile's file")
        if (self.profile == "trace") != bool(self.file):
            raise ValueError("the trace profile and a file go together")

    @property
    def begins(self) -> float:
        usual = 0.0 if self.profile == "trace" else 5.0
        return usual if self.start is None else self.start


def _check_controller(controller: str, gains: dict[str, float]) -> None:
    """Checks a controller's name and gains. A Python class's gains are checked as it loads."""
    if controller not in _BUNDLED_CONTROLLERS and "." not in controller:
        hint = suggestion(controller, _BUNDLED_CONTROLLERS)
        raise ValueError(f"unknown controller '{controller}'; {hint}")
    if controller in LAWS:
        checked_gains(LAWS[controller], gains)


class CarSettings(Section, frozen=True, omit_defaults=True):
    """What differs in one car from its platoon."""

    application: str | None = None
    controller: str | None = None
    gains: dict[str, float] = {}
    spacing: Spacing | None = None
    headway: Headway | None = None
    parameters: dict[str, Any] = {}
    type: str | None = None


class PlatoonSettings(Section, frozen=True):
    size: Annotated[int, Meta(ge=1, le=MOST_PLATOON_CARS)] = 8
    copies: Annotated[int, Meta(ge=1, le=MOST_PLATOON_CARS)] = 1
    speed: Speed | None = None
    route: Route | None = None
    loop: bool = False
    lane: Lane | None = None
    position: NonNegative | None = None
    depart: NonNegative = 0.0
    controller: str = "path"
    gains: dict[str, float] = {}
    engine_lag: EngineLag | None = None  # None: each car's type's
    spacing: Spacing = 5.0
    headway: Headway | None = None
    application: str = "cacc"
    leader: LeaderSettings = LeaderSettings()
    cars: dict[str, CarSettings] = {}  # by place
    type: str = CAR.name

    def __post_init__(self) -> None:
        if self.speed is None and self.leader.profile in ("sine", "square"):
            raise ValueError(f"the {self.leader.profile} profile needs the platoon's speed")
        _check_controller(self.controller, self.gains)
        for place, car in self.cars.items():
            if not (place.isdecimal() and str(int(place)) == place and int(place) < self.size):
                raise ValueError(
                    f"cars are listed by place, 0 to {self.size - 1}, not as '{place}'"
                )
            if car.controller == "consensus" != self.controller:
                raise ValueError(f"cars.{place}: consensus is for a whole platoon")
            try:
                self.of_car(int(place))
            except ValueError as error:
                raise ValueError(f"cars.{place}: {error}") from None

    def of_car(self, place: int) -> "PlatoonSettings":
        """Returns one car's settings. With another controller, it inherits no gain or headway."""
        car = self.cars.get(str(place))
        if car is None:
            return self
        same = car.controller in (None, self.controller)
        own: dict[str, Any] = {
            "application": car.application or self.application,
            "controller": car.controller or self.controller,
            "gains": (self.gains if same else {}) | car.gains,
            "spacing": car.spacing or self.spacing,
            "headway": car.headway or (self.headway if same else None),
            "type": car.type or self.type,
            "cars": {},
        }
        return PlatoonSettings(**msgspec.structs.asdict(self) | own)

    @property
    def kinds_of_car(self) -> list["PlatoonSettings"]:
        listed = [self.of_car(int(place)) for place in self.cars]
        return [self, *listed] if len(listed) < self.size else listed

    @property
    def controller_in_sumo(self) -> str:
        return self.controller if self.controller in LAWS else "custom"

    @property
    def controller_class(self) -> builtins.type[Controller]:
        with contextlib.suppress(InputError):  # on a testbed, only the nodes may be able to load it
            return load_controller(self.controller)
        return Controller

    @property
    def law(self) -> tuple[float, float]:
        """(d, h) such that the target gap at speed v is d + h v."""
        inherited = None if self.controller in LAWS else law_of(self.controller_class)
        if not inherited:
            return spacing_law(self.controller, self.spacing, self.headway)
        standstill, headway = spacing_law(inherited, self.spacing, self.headway)
        return standstill, self.headway or headway

    def with_inherited_spacing(self) -> "PlatoonSettings":
        """Gives the subclass of a bundled law that law's gap at rest as its `spacing`."""
        if self.controller in LAWS or (standstill := self.law[0]) == self.spacing:
            return self
        return msgspec.structs.replace(self, spacing=standstill)


class Platooning(Section, frozen=True):
    """How vehicles follow in the platoons that they form as they drive."""

    controller: str = "ploeg"
    gains: dict[str, float] = {}
    spacing: Spacing = 5.0
    headway: Headway | None = None
    max_size: Annotated[int, Meta(ge=1, le=100)] = 8
    seek: bool = False  # whether a lone car changes lane and speed to find a platoon

    def __post_init__(self) -> None:
        if self.controller == "consensus":
            raise ValueError("consensus is for a platoon whose cars are fixed")
        _check_controller(self.controller, self.gains)

    @property
    def as_platoon(self) -> PlatoonSettings:
        return PlatoonSettings(
            size=1,
            controller=self.controller,
            gains=self.gains,
            spacing=self.spacing,
            headway=self.headway,
        ).with_inherited_spacing()


class FlowSettings(Section, frozen=True):
    per_hour: Annotated[float, Meta(ge=0, le=100_000)] = 600.0
    route: Route | None = None
    lane: Lane | Literal["any"] | None = None
    share: Share | None = None
    application: str | None = None
    type: str | dict[str, NonNegative] = SUMO_CAR.name  # or several, each with its share
    driver: Model | DriverSettings = "krauss"
    fill: bool = False  # its route is already flowing at the start
    platooning: Platooning | None = None  # None: the defaults for cacc, and none for others

    def __post_init__(self) -> None:
        if abs((total := sum(self.type_shares.values())) - 1) > 0.011:
            raise ValueError(f"the shares of the types must add up to 1, not {total:g}")
        # A run records its driver as a section. A bare name marks a record of uncalibrated drivers.
        msgspec.structs.force_setattr(self, "driver", self.driver_settings)

    @property
    def driver_settings(self) -> DriverSettings:
        return DriverSettings(model=self.driver) if isinstance(self.driver, str) else self.driver

    @property
    def type_shares(self) -> dict[str, float]:
        return {self.type: 1.0} if isinstance(self.type, str) else self.type

    @property
    def equipped_share(self) -> float:
        return float(self.application is not None) if self.share is None else self.share


class PedestrianSettings(Section, frozen=True):
    per_hour: Annotated[float, Meta(ge=0, le=100_000)] = 200.0
    route: Route | None = None
    share: Share | None = None
    application: str | None = None

    @property
    def equipped_share(self) -> float:
        return float(self.application is not None) if self.share is None else self.share


class EquippedPedestrians(Section, frozen=True):
    share: Share = 1.0
    application: str = "awareness"


class EquippedSettings(Section, frozen=True):
    share: Share = 1.0
    application: str = "awareness"
    platooning: Platooning | None = None
    pedestrians: EquippedPedestrians | None = None  # None: a config's people have no radio


class DetectorSettings(Section, frozen=True):
    """Where throughput is measured."""

    edge: str | int
    position: NonNegative | None = None  # m along it; None: its middle


class StationSettings(Section, frozen=True):
    position: Place
    application: str = "awareness"
    signal: str | int | None = None  # a traffic light's id, or "nearest"
