"""Decides which vehicles have a radio, and what their applications are told."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import msgspec

from colossumo_ros.core.commands import Kind
from colossumo_ros.core.exchange import Arrival, Setup
from colossumo_ros.core.packets import to_json
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.scenario.attacks import attack_of
from colossumo_ros.scenario.platooning import CONFIGS_OWN, is_cacc, platooning_of
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.options import Warn
from colossumo_ros.traffic.demand.entering_platoons import EnteringPlatoons
from colossumo_ros.traffic.demand.placement import Platoon
from colossumo_ros.traffic.road_users.its_stations import ItsStations
from colossumo_ros.traffic.vehicle_types import CAR
from colossumo_ros.traffic.world import World


class Equipment:
    def __init__(
        self,
        scenario: Scenario,
        world: World,
        setup: Setup,
        warn: Warn,
        applications: Mapping[str, str],
    ) -> None:
        self._applications = applications  # as in `Options`
        self._cars, self._pedestrians = world.vehicles.cars, world.pedestrians
        self._stations = ItsStations(
            world.session, self._cars, world.pedestrians, world.station_signals
        )
        self._warn = warn
        self._platooning = platooning_of(scenario)
        self._automation = world.automation
        self._scenario = scenario
        self._script = world.script
        self._setup = setup
        self._platoons = {car: platoon for platoon in world.platoons for car in platoon.cars}
        self._flows, self._set_formation = world.flows, world.set_formation
        for name, flow in world.flows.items():
            if is_cacc(flow.settings.application):
                may_join = partial(self._may_enter_in_a_platoon, flow.settings.equipped_share)
                flow.platoons = EnteringPlatoons(world.session, self._platooning[name], may_join)

    def arrival(self, name: str) -> Arrival | None:
        """Returns what a vehicle or station that has just entered runs, if anything."""
        scenario = self._scenario
        if platoon := (self._script and self._script.platoon_of(name)) or self._platoons.get(name):
            place = platoon.cars.index(name)
            car, platoon = platoon.settings.cars.get(str(place)), platoon.of_car(place)
            application = platoon.settings.application  # a script's cars may have none
            told = _laid_over(scenario.parameters, car.parameters if car else {}) | _told(
                platoon, place
            )
            told["maneuvers"] = self._maneuvers(name)
            return self._arrival(name, "platoon", application, told) if application else None
        if name in scenario.roadside:
            return self._arrival(name, "roadside", scenario.roadside[name].application, {})
        if name in self._pedestrians.present:
            return self._pedestrian(name)
        source = name.rpartition(".")[0]
        if flow := scenario.traffic.get(source):
            share, application = flow.equipped_share, flow.application or "awareness"
        elif scenario.equipped:
            share, application = scenario.equipped.share, scenario.equipped.application
            source = CONFIGS_OWN
        elif name in self._applications:
            share, application = 1.0, self._applications[name]
        else:
            return None
        if not (name in self._applications or self._is_among(share, name)):
            return None
        kind: Kind = "platoon" if self._cars[name].control.plexe else "vehicle"
        if (settings := self._platooning.get(source)) is None:
            return self._arrival(name, kind, application, {})
        alone, able = self._automation.equip(name, settings)
        if not able:
            self._warn(
                f"{name} will join no platoon, nor will any other vehicle that has stops, is no "
                "car, van, bus or truck, or has Plexe's car-following model in its own type",
                "cannot platoon",
            )
        told = _told(self._with_its_mates(alone, source), 0)
        told["platoon"]["max_size"] = settings.max_size if able else 1
        told["platoon"]["seek"] = settings.seek
        return self._arrival(name, "platoon" if able else kind, application, told)

    def _may_enter_in_a_platoon(self, share: float, name: str) -> bool:
        runs_cacc = name not in self._applications or is_cacc(self._applications[name])
        return runs_cacc and self._is_among(share, name)

    def _with_its_mates(self, alone: Platoon, source: str) -> Platoon:
        """Returns the platoon in which a car has just entered, and sets the car up for it."""
        name, flow = alone.name, self._flows.get(source)
        if not (flow and flow.platoons and (cars := flow.platoons.entered.get(name))):
            return alone
        self._set_formation(name, tuple(cars))
        if name != cars[0]:
            self._automation.start_following(name)
        return msgspec.structs.replace(alone, name=cars[0], cars=cars)

    def server(self, name: str) -> Arrival:
        application, parameters = (
            self._scenario.servers[name].application,
            self._scenario.parameters,
        )
        return Arrival(name, "server", application, to_json(parameters), self._setup)

    def _pedestrian(self, name: str) -> Arrival | None:
        scenario = self._scenario
        if flow := scenario.pedestrians.get(name.rpartition(".")[0]):
            share, application = flow.equipped_share, flow.application or "awareness"
        elif own := scenario.equipped and scenario.equipped.pedestrians:
            share, application = own.share, own.application
        else:
            return None
        equipped = self._is_among(share, name)
        return self._arrival(name, "pedestrian", application, {}) if equipped else None

    def _is_among(self, share: float, name: str) -> bool:
        """Says whether it has a radio. Its id decides, so a larger share keeps the same ones."""
        return derive_seed(self._scenario.seed, f"equipped/{name}") / 2**64 < share

    def _maneuvers(self, name: str) -> list[dict[str, Any]]:
        """Returns this car's scheduled manoeuvres, with their times on its clock."""
        return [
            {**msgspec.structs.asdict(maneuver), "time": self._setup.clock.begin + maneuver.time}
            for maneuver in self._scenario.maneuvers
            if maneuver.vehicle == name
        ]

    def _arrival(self, name: str, kind: Kind, application: str, own: dict[str, Any]) -> Arrival:
        parameters = to_json(self._scenario.parameters | own)
        attack = attack_of(self._scenario.attacks, self._scenario.seed, name, name in self._cars)
        station = self._stations.enter(name)
        setup = msgspec.structs.replace(self._setup, station=station, attack=attack)
        return Arrival(name, kind, self._applications.get(name, application), parameters, setup)


def _laid_over(usual: Any, own: Any) -> Any:
    """Merges at any depth, so that a key that the car does not give keeps the scenario's value."""
    if not (isinstance(usual, dict) and isinstance(own, dict)):
        return own
    return usual | {key: _laid_over(usual.get(key), value) for key, value in own.items()}


def _told(platoon: Platoon, place: int) -> dict[str, Any]:
    settings, kind = platoon.settings, platoon.type_of(place)
    return {
        "platoon_formation": platoon.cars,  # ColosSUMO's name for it
        "platoon": {
            "id": platoon.name,
            "controller": settings.controller,
            "gains": platoon.gains,
            "spacing": settings.spacing,
            "headway": settings.law[1] or None,
            "speed": platoon.speed if settings.speed is None else settings.speed,
            "profile": platoon.profile,
            "deceleration": kind.deceleration,
            "weak_engine": bool(kind.power) or kind.acceleration < CAR.acceleration,
        },
    }
