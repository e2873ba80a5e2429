"""What a scenario may say."""

import re
from collections import Counter
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from colossumo_ros.core.beliefs import AttackSettings, AwarenessSettings
from colossumo_ros.core.cellular_settings import CellularSettings, ServerSettings
from colossumo_ros.core.errors import suggestion
from colossumo_ros.core.radio_settings import Jammer, Outage, V2XSettings
from colossumo_ros.core.settings import (
    NonNegative,
    Positive,
    RadarSettings,
    Section,
    SensorSettings,
)
from colossumo_ros.scenario.attacks import check_attacks
from colossumo_ros.scenario.maneuvers import ManeuverSettings, check_maneuvers
from colossumo_ros.traffic.demand.placement import car_names
from colossumo_ros.traffic.settings import (
    MOST_PLATOON_CARS,
    DetectorSettings,
    EquippedSettings,
    FlowSettings,
    PedestrianSettings,
    PlatoonSettings,
    StationSettings,
    SumoSettings,
)
from colossumo_ros.traffic.vehicle_types import TypeSettings, VehicleTypes, resolved

USUAL_SAMPLE_RATE = 10.0  # Hz
# What SUMO allows in an id.
Name = Annotated[str, Meta(pattern=r"""\A[^\x00-\x20|\\;,'"&<>]{1,100}\Z""")]


class KnownParameters(Struct, frozen=True):
    """The keys of `parameters` that bundled applications read. Users add their own."""

    beacon_interval: Positive = 0.1
    beacon_bytes: Annotated[int, Meta(ge=1, le=60_000)] = 190
    fallback: bool = True
    one_shot_beacons: bool = True
    braking_agreement: bool = True
    etsi: bool = False


DEFAULT_PARAMETERS: dict[str, Any] = msgspec.structs.asdict(KnownParameters())


class Scenario(Section, frozen=True):
    sumo: SumoSettings
    time: Positive | None = None
    seed: Annotated[int, Meta(ge=0)] = 1
    sample_rate: Positive = USUAL_SAMPLE_RATE
    platoons: dict[str, PlatoonSettings] = {}
    maneuvers: list[ManeuverSettings] = []
    traffic: dict[str, FlowSettings] = {}
    equipped: EquippedSettings | None = None
    roadside: dict[str, StationSettings] = {}
    script: str | None = None
    parameters: dict[str, Any] = msgspec.field(default_factory=DEFAULT_PARAMETERS.copy)
    v2x: V2XSettings = V2XSettings()
    sensor: SensorSettings = SensorSettings()
    packet_log: Literal["links", "content", "none"] = "links"
    follow: str | int | None = None  # for rviz2's camera alone; an edge's id may be a number
    warm_up: NonNegative = 0.0
    vehicle_types: dict[str, TypeSettings] = {}
    detector: DetectorSettings | None = None
    radar: RadarSettings = RadarSettings()
    buildings: str | bool = True  # a file; or whether to take the map's own
    pedestrians: dict[str, PedestrianSettings] = {}
    include: list[str] = []  # files and folders that the code needs, beyond those seen to be opened
    jammers: dict[str, Jammer] = {}
    cellular: CellularSettings | None = None
    servers: dict[Name, ServerSettings] = {}
    attacks: dict[str, AttackSettings] = {}
    awareness: AwarenessSettings = AwarenessSettings()

    def __post_init__(self) -> None:
        if sum(p.size * p.copies for p in self.platoons.values()) > MOST_PLATOON_CARS:
            raise ValueError(f"a scenario may have {MOST_PLATOON_CARS} platoon cars at most")
        platoons = [copy for name, p in self.platoons.items() for copy in car_names(name, p)]
        names = [*platoons, *self.traffic, *self.pedestrians, *self.roadside, *self.servers]
        for name, count in Counter(names).items():
            if count > 1:
                raise ValueError(
                    f"two platoons, copies, flows, stations or servers are named '{name}'"
                )
        self._check_station_names()
        self._check_types()
        check_attacks(self.attacks)
        for name in [*self.platoons, *self.traffic, *self.pedestrians, *self.vehicle_types]:
            try:
                msgspec.convert(name, Name)
            except msgspec.ValidationError:
                raise ValueError(
                    f"SUMO does not allow the name {name!r}: leave out spaces and |\\;,'\"&<>"
                ) from None
        check_maneuvers(self.maneuvers, self.platoons, self.v2x.platoon.update_frequency)

    def _check_types(self) -> None:
        known = self.types
        used = [(f"traffic.{n}", kind) for n, f in self.traffic.items() for kind in f.type_shares]
        used += [
            (f"platoons.{n}", car.type) for n, p in self.platoons.items() for car in p.kinds_of_car
        ]
        for key, kind in used:
            if kind not in known:
                raise ValueError(
                    f"{key}: no vehicle type is named '{kind}'; {suggestion(kind, known)}"
                )
            if key.startswith("platoons") and known[kind].vehicle_class == "bicycle":
                raise ValueError(f"{key}: a platoon cannot have a bicycle")
        for name, flow in self.traffic.items():
            if len({known[kind].vehicle_class == "bicycle" for kind in flow.type_shares}) > 1:
                raise ValueError(f"traffic.{name}: cyclists take other lanes, so give them a flow")
        if odd := [name for name in self.vehicle_types if "@" in name]:
            raise ValueError(f"SUMO does not allow an @ in the name of the type '{odd[0]}'")

    @property
    def types(self) -> VehicleTypes:
        return resolved(self.vehicle_types)

    @property
    def cellular_link(self) -> CellularSettings | None:
        """The settings in force. A scenario with servers has the link without asking for it."""
        return self.cellular or (CellularSettings() if self.servers else None)

    @property
    def outages(self) -> dict[str, Outage]:
        """Those of both links, by their keys."""
        links = {
            "v2x": self.v2x.outages,
            "cellular": self.cellular.outages if self.cellular else (),
        }
        return {
            f"{key}.outages[{index}]": outage
            for key in links
            for index, outage in enumerate(links[key])
        }

    def _check_station_names(self) -> None:
        """Refuses a station or server with a car's name, since packets go by name alone."""
        sizes = {copy: p.size for name, p in self.platoons.items() for copy in car_names(name, p)}
        for name in [*self.roadside, *self.servers]:
            what = "server" if name in self.servers else "station"
            group, _, number = name.rpartition(".")
            if re.fullmatch("0|[1-9][0-9]*", number) and (
                group in self.traffic | self.pedestrians or int(number) < sizes.get(group, 0)
            ):
                raise ValueError(
                    f"the {what} '{name}' has the name of a car of '{group}'; rename the {what}"
                )

    @property
    def platoon_cars(self) -> list[PlatoonSettings]:
        """The settings of each kind of platoon car that there is."""
        return [car for platoon in self.platoons.values() for car in platoon.kinds_of_car]

    @property
    def controllers(self) -> list[str]:
        """Every controller that is named, for platoons and for traffic that forms its own."""
        formed = [flow.platooning for flow in self.traffic.values()]
        if self.equipped:
            formed.append(self.equipped.platooning)
        names = {settings.controller for settings in formed if settings}
        return sorted(names | {car.controller for car in self.platoon_cars})

    @property
    def all_parameters(self) -> list[dict[str, Any]]:
        """The scenario's own, and those that single cars are given."""
        cars = [car for platoon in self.platoons.values() for car in platoon.cars.values()]
        return [self.parameters, *(car.parameters for car in cars)]

    @property
    def applications(self) -> list[str]:
        """Every application that a vehicle or station may run. A user's attack is one too."""
        users: list[Any] = [*self.platoon_cars, *self.roadside.values(), *self.servers.values()]
        if self.equipped:
            users += [self.equipped, self.equipped.pedestrians]
        flows: list[Any] = [*self.traffic.values(), *self.pedestrians.values()]
        names = {user.application for user in users if user}
        names |= {flow.application or "awareness" for flow in flows if flow.equipped_share}
        names |= {attack.kind for attack in self.attacks.values() if not attack.is_bundled}
        return sorted(names)
