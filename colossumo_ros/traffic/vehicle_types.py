"""What kinds of vehicle there are: the built-in ones, and those of a scenario."""

from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from colossumo_ros.core.errors import suggestion
from colossumo_ros.core.settings import Section

GRAVITY, AIR_DENSITY = 9.81, 1.2  # m/s^2, kg/m^3
_AT_THE_WHEELS = 0.9  # of the engine's power
Fuel = Literal["petrol", "diesel", "none"]
EngineLag = Annotated[float, Meta(ge=0, le=5)]


class VehicleType(Struct, frozen=True):
    """A vehicle's size, engine and road load, in SI units unless a field says otherwise."""

    name: str
    length: float
    width: float
    height: float
    mass: float
    power: float | None  # kW; None: only `acceleration` limits it
    acceleration: float
    deceleration: float
    engine_lag: float
    max_speed: float | None  # of its driver
    drag_area: float  # the drag coefficient times the frontal area
    rolling_resistance: float
    fuel: Fuel
    efficiency: float  # the share of each further litre's energy that reaches the wheels
    idle_fuel: float  # l/h
    vehicle_class: str = "passenger"  # SUMO's, which decides the lanes that it may use

    def resistance(self, speed: float, slope: float = 0.0) -> float:
        """Returns a lone vehicle's road load in N. A slope is the rise for each metre driven."""
        drag = AIR_DENSITY * self.drag_area * speed * speed / 2
        return drag + (self.rolling_resistance + slope) * self.mass * GRAVITY

    def most_acceleration(self, speed: float, slope: float) -> float:
        """Returns the acceleration at full power, which is negative on too steep a climb."""
        if self.power is None:
            return self.acceleration
        pull = _AT_THE_WHEELS * 1000 * self.power / max(speed, 0.1)
        return min((pull - self.resistance(speed, slope)) / self.mass, self.acceleration)


CAR = VehicleType(
    name="car",
    length=4.0,
    width=1.8,
    height=1.5,
    mass=1500.0,
    power=None,
    acceleration=2.5,
    deceleration=8.0,
    engine_lag=0.5,
    max_speed=None,
    drag_area=0.65,
    rolling_resistance=0.01,
    fuel="petrol",
    efficiency=0.3,
    idle_fuel=0.8,
)
TRUCK = VehicleType(
    name="truck",
    length=16.5,
    width=2.55,
    height=4.0,
    mass=40_000.0,
    power=340.0,
    acceleration=1.0,
    deceleration=6.0,
    engine_lag=0.5,
    max_speed=25.0,
    drag_area=5.5,
    rolling_resistance=0.0055,
    fuel="diesel",
    efficiency=0.4,
    idle_fuel=2.5,
    vehicle_class="truck",
)
SUMO_CAR = replace(CAR, name="sumo_car", length=5.0, acceleration=2.6)  # a flow's default
BICYCLE = replace(
    CAR,
    name="bicycle",
    length=1.6,
    width=0.65,
    height=1.7,
    mass=90.0,
    acceleration=1.2,
    deceleration=5.0,
    max_speed=5.56,
    drag_area=0.5,
    fuel="none",
    vehicle_class="bicycle",
)
BUILT_IN = {kind.name: kind for kind in (CAR, TRUCK, SUMO_CAR, BICYCLE)}
VehicleTypes = Mapping[str, VehicleType]


class TypeSettings(Section, frozen=True, omit_defaults=True):
    """What differs from `base`, which by default is the built-in type of this name, or `car`."""

    base: str | None = None
    length: Annotated[float, Meta(ge=2.5, le=30)] | None = None
    width: Annotated[float, Meta(ge=0.5, le=3.2)] | None = None
    height: Annotated[float, Meta(ge=0.5, le=5)] | None = None
    mass: Annotated[float, Meta(ge=100, le=200_000)] | None = None
    power: Annotated[float, Meta(ge=1, le=2000)] | None = None
    acceleration: Annotated[float, Meta(ge=0.1, le=10)] | None = None
    deceleration: Annotated[float, Meta(ge=3, le=12)] | None = None
    engine_lag: EngineLag | None = None
    max_speed: Annotated[float, Meta(ge=1, le=150)] | None = None
    drag_area: Annotated[float, Meta(ge=0, le=20)] | None = None
    rolling_resistance: Annotated[float, Meta(ge=0, le=0.1)] | None = None
    fuel: Fuel | None = None
    efficiency: Annotated[float, Meta(ge=0.05, le=1)] | None = None
    idle_fuel: Annotated[float, Meta(ge=0, le=20)] | None = None


def resolved(own: Mapping[str, TypeSettings]) -> dict[str, VehicleType]:
    """Returns the built-in types and these. Raises ValueError for a base that leads nowhere."""

    def resolve(name: str, through: tuple[str, ...]) -> VehicleType:
        if name in through:
            raise ValueError(f"vehicle_types.{name} is its own base")
        if name not in own:
            if name not in BUILT_IN:
                hint = suggestion(name, [*BUILT_IN, *own])
                raise ValueError(f"vehicle_types.{through[-1]}: no base is named '{name}'; {hint}")
            return BUILT_IN[name]
        changes = {key: value for key, value in asdict(own[name]).items() if value is not None}
        base = changes.pop("base", name if name in BUILT_IN else CAR.name)
        itself = base == name and name in BUILT_IN
        start = BUILT_IN[name] if itself else resolve(base, (*through, name))
        return replace(start, name=name, **changes)

    return BUILT_IN | {name: resolve(name, ()) for name in own}
