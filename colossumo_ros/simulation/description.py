"""What a results folder says of its run before the first step: run.json and road.json."""

from typing import Any

from colossumo_ros.scenario.provenance import input_hashes, versions
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.traffic.buildings import Buildings
from colossumo_ros.traffic.world import World


def describe_run(name: str, scenario: Scenario, world: World) -> dict[str, Any]:
    return {
        "name": name,
        "scenario": scenario,
        "seed": scenario.seed,
        "begin": world.session.clock.begin,
        "step": world.session.clock.step_length,
        "platoons": {platoon.name: platoon.cars for platoon in world.platoons},
        "roadside": world.vehicles.stations,
        "versions": versions(),
        "inputs": input_hashes(scenario, world.session.inputs),
    }


def describe_road(world: World, buildings: Buildings) -> dict[str, Any]:
    road: dict[str, Any] = {"lanes": world.roads.geometry(), "lights": world.signals.geometry()}
    if buildings.footprints:
        road["buildings"] = buildings.footprints
    return road
