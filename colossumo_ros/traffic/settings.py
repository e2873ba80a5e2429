"""The scenario's sections that describe the road and what drives on it."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from colossumo_ros.core.commands import Headway, Lane, Spacing, Speed
from colossumo_ros.core.errors import suggestion
from colossumo_ros.core.settings import NonNegative, Place, Positive, Section, Share
from colossumo_ros.core.spacing import spacing_law
from colossumo_ros.traffic.plexe import GAINS, MOST_CONSENSUS_CARS

MOST_PLATOON_CARS = 20_000
_BUNDLED_CONTROLLER = "python_path"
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

    @property
    def option_names(self) -> set[str]:
        flags = [str(item) for item in self.options if str(item).startswith("--")]
        return {flag.removeprefix("--").partition("=")[0] for flag in flags}


class LeaderSettings(Section, frozen=True):
    profile: Literal["constant", "sine", "square", "brake", "trace", "driver"] | None = None
    start: NonNegative | None = None
    frequency: Positive = 0.2
    amplitude: Speed = 2.78
    deceleration: Annotated[float, Meta(gt=0, le=8)] = 8.0
    file: str | None = None

    def __post_init__(self) -> None:
        if (self.profile == "trace") != bool(self.file):
            raise ValueError("the trace profile and a file go together")

    @property
    def begins(self) -> float:
        usual = 0.0 if self.profile == "trace" else 5.0
        return usual if self.start is None else self.start


class CarSettings(Section, frozen=True, omit_defaults=True):
    """What differs in one car from its platoon."""

    application: str | None = None
    controller: str | None = None
    gains: dict[str, float] = {}
    spacing: Spacing | None = None
    headway: Headway | None = None
    parameters: dict[str, Any] = {}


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
    engine_lag: Annotated[float, Meta(ge=0, le=5)] = 0.5
    spacing: Spacing = 5.0
    headway: Headway | None = None
    application: str = "cacc"
    leader: LeaderSettings = LeaderSettings()
    cars: dict[str, CarSettings] = {}  # by place

    def __post_init__(self) -> None:
        if self.speed is None and self.leader.profile in ("sine", "square"):
            raise ValueError(f"the {self.leader.profile} profile needs the platoon's speed")
        if self.controller == "consensus" and self.size > MOST_CONSENSUS_CARS:
            raise ValueError(f"SUMO's consensus takes {MOST_CONSENSUS_CARS} cars at most")
        if self.controller in GAINS:
            self._check_gains(GAINS[self.controller])
        elif "." not in self.controller and self.controller != _BUNDLED_CONTROLLER:
            hint = suggestion(self.controller, [*GAINS, _BUNDLED_CONTROLLER])
            raise ValueError(f"unknown controller '{self.controller}'; {hint}")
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
        """The platoon's gains and headway belong to its controller, and pass to no other."""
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
            "cars": {},
        }
        return PlatoonSettings(**msgspec.structs.asdict(self) | own)

    @property
    def kinds_of_car(self) -> list["PlatoonSettings"]:
        listed = [self.of_car(int(place)) for place in self.cars]
        return [self] * (len(listed) < self.size) + listed

    def _check_gains(self, gains: dict[str, tuple[str, float, float]]) -> None:
        for name, value in self.gains.items():
            if name not in gains:
                raise ValueError(
                    f"{self.controller} has no gain '{name}'; {suggestion(name, gains)}"
                )
            _, low, high = gains[name]
            if not low <= value <= high:
                raise ValueError(f"the gain {name} must be from {low} to {high}, not {value}")

    @property
    def controller_in_sumo(self) -> str:
        return self.controller if self.controller in GAINS else "custom"

    @property
    def law(self) -> tuple[float, float]:
        """(d, h) such that the target gap at speed v is d + h v."""
        return spacing_law(self.controller, self.spacing, self.headway)


class FlowSettings(Section, frozen=True):
    per_hour: Annotated[float, Meta(ge=0, le=100_000)] = 600.0
    route: Route | None = None
    lane: Lane | None = None
    share: Share | None = None
    application: str | None = None

    @property
    def equipped_share(self) -> float:
        return float(self.application is not None) if self.share is None else self.share


class EquippedSettings(Section, frozen=True):
    share: Share = 1.0
    application: str = "awareness"


class StationSettings(Section, frozen=True):
    position: Place
    application: str = "awareness"
