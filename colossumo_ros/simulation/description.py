"""What a results folder says of its run before the first step: run.json and road.json."""

import contextlib
from typing import Any

from colossumo_ros.controllers.catalogue import load_controller
from colossumo_ros.core.errors import InputError
from colossumo_ros.scenario.platooning import platooning_of
from colossumo_ros.scenario.provenance import input_hashes, versions
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.traffic.demand.placement import Platoon
from colossumo_ros.traffic.network.buildings import Buildings
from colossumo_ros.traffic.world import World


def describe_run(name: str, scenario: Scenario, world: World) -> dict[str, Any]:
    return {
        "name": name,
        "scenario": scenario,
        "seed": scenario.seed,
        "sumo_seed": world.session.seed,
        "gains": _gains(scenario, world),
        "begin": world.session.clock.begin,
        "step": world.session.clock.step_length,
        "platoons": {platoon.name: platoon.cars for platoon in world.platoons},
        "roadside": world.stations,
        "jammers": {name: world.roads.point(j.position) for name, j in scenario.jammers.items()},
        "versions": versions(),
        "inputs": input_hashes(scenario, world.session.inputs),
    }


def describe_road(world: World, buildings: Buildings) -> dict[str, Any]:
    road: dict[str, Any] = {"lanes": world.roads.geometry(), "lights": world.signals.geometry()}
    if buildings.footprints:
        road["buildings"] = buildings.footprints
    return road


def _gains(scenario: Scenario, world: World) -> dict[str, dict[str, float]]:
    """Returns the gains in force, for each platoon car and each flow that forms platoons."""
    cars = {
        car: platoon.of_car(place)
        for platoon in world.platoons
        if platoon.types  # a script sets its own cars' gains
        for place, car in enumerate(platoon.cars)
    }
    for flow, settings in platooning_of(scenario).items():
        cars[flow] = Platoon(flow, settings.as_platoon, [], [], 0, [], 0.0, "driver")
    usual = {
        name: _usual_gains(name) for name in {car.settings.controller for car in cars.values()}
    }
    return {name: usual[car.settings.controller] | car.gains for name, car in cars.items()}


def _usual_gains(controller: str) -> dict[str, float]:
    with contextlib.suppress(InputError):  # on a testbed, only the nodes may be able to load it
        return dict(load_controller(controller).gains)
    return {}
