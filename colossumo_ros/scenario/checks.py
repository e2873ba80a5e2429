"""Finds what is wrong with a scenario before it runs."""

import difflib
from collections.abc import Iterator

from colossumo_ros.controllers.catalogue import checked_gains, load_controller
from colossumo_ros.core.clock import Clock
from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.core.exchange import EXTERNAL
from colossumo_ros.core.settings import RadarSettings
from colossumo_ros.scenario.maneuvers import BUNDLED_KINDS, platoons_by_car
from colossumo_ros.scenario.platooning import COARSEST_PLATOON_STEP, CONFIGS_OWN, platooning_of
from colossumo_ros.scenario.radio_checks import check_radio
from colossumo_ros.scenario.schema import DEFAULT_PARAMETERS, USUAL_SAMPLE_RATE, Scenario
from colossumo_ros.traffic.network.roads import Roads
from colossumo_ros.vehicle.host import load_application, load_attack

_OFF_THE_MAP = 1000.0  # m, which is about as far as a radio carries


def check_applications(scenario: Scenario, on_graph: bool = False) -> None:
    """Loads the applications and controllers, and refuses those that cannot run as set."""
    check_radio(scenario)
    for name in scenario.applications:
        if name != EXTERNAL:
            load_application(name)
        elif not on_graph:
            raise InputError(f"`application: {name}` is a ROS node, so it needs the ROS graph")
    for attack in scenario.attacks.values():
        load_attack(attack)
    formed = [settings.as_platoon for settings in platooning_of(scenario).values()]
    for platoon in scenario.platoon_cars + formed:
        if platoon.controller_in_sumo == "custom":
            checked_gains(load_controller(platoon.controller), platoon.gains)
    _check_cacc(scenario)
    _check_maneuvering(scenario)


def _check_cacc(scenario: Scenario) -> None:
    for name, station in scenario.roadside.items():
        if station.application == "cacc":
            raise InputError(
                f"roadside.{name}.application: cacc drives a car, and a station is none"
            )
    for name, people in scenario.pedestrians.items():
        if people.application == "cacc":
            raise InputError(f"pedestrians.{name}.application: cacc drives a car")
    for name in platooning_of(scenario).keys() & scenario.traffic.keys():
        kinds = scenario.traffic[name].type_shares
        if any(scenario.types[kind].vehicle_class == "bicycle" for kind in kinds):
            raise InputError(f"traffic.{name}: cyclists cannot form platoons")
    listed = "platoon_formation" in scenario.parameters and not scenario.script
    if listed and CONFIGS_OWN in platooning_of(scenario):
        raise InputError(
            "parameters.platoon_formation makes no platoon of a config's vehicles. Without it they "
            "form their own as they drive. To make a platoon, add one under `platoons`"
        )


def _check_maneuvering(scenario: Scenario) -> None:
    cars = platoons_by_car(scenario.platoons) if scenario.maneuvers else {}
    for maneuver in scenario.maneuvers:
        name = cars[maneuver.vehicle].application
        if name == EXTERNAL:
            continue
        application = load_application(name)
        if not hasattr(application, "start_maneuver"):
            raise InputError(
                f"maneuvers: {maneuver.vehicle} runs {name}, which would not carry out its "
                f"{maneuver.kind}; it must run cacc or a subclass of it"
            )
        if maneuver.kind not in (kinds := getattr(application, "maneuvers", BUNDLED_KINDS)):
            raise InputError(
                f"maneuvers: {maneuver.vehicle} runs {name}, which has no manoeuvre "
                f"'{maneuver.kind}'; {suggestion(maneuver.kind, kinds)}"
            )


def scenario_warnings(scenario: Scenario, clock: Clock) -> Iterator[str]:
    """Yields a warning for each setting that will run, but perhaps not as the user means."""
    step = clock.step_length
    if step > COARSEST_PLATOON_STEP and any(p.size > 1 for p in scenario.platoons.values()):
        yield (
            f"platoon controllers need steps of {COARSEST_PLATOON_STEP} s or less, and these are "
            f"{step:g} s, so their gaps mean little; set sumo.step"
        )
    steps = 1 / scenario.sample_rate / step
    if steps > 1 and abs(steps - round(steps)) > 1e-6:
        yield (
            f"a sample_rate of {scenario.sample_rate:g} is no whole number of {step:g} s steps, "
            "so the rows of vehicles.csv are unevenly spaced"
        )
    elif steps < 1 - 1e-6 and scenario.sample_rate != USUAL_SAMPLE_RATE:
        yield f"sample_rate is {scenario.sample_rate:g}, but {step:g} s steps allow {1 / step:g}"
    for name, platoon in scenario.platoons.items():
        if (leader := platoon.cars.get("0")) and leader.controller and not scenario.maneuvers:
            yield f"{name}.0 leads, so it drives by its profile, and its controller has no effect"
    if scenario.script and scenario.radar != RadarSettings():
        yield "radar noise does not reach the controllers of the cars that a script adds"
    for maneuver in scenario.maneuvers:
        if scenario.time and maneuver.time >= scenario.time:
            yield f"the {maneuver.kind} of {maneuver.vehicle} was to start after the run's end"
    given = {name for parameters in scenario.all_parameters for name in parameters}
    for name in sorted(given - DEFAULT_PARAMETERS.keys()):
        for known in difflib.get_close_matches(name, DEFAULT_PARAMETERS, n=1, cutoff=0.85):
            yield f"parameters.{name} is not read by bundled applications; did you mean {known}?"


def place_warnings(scenario: Scenario, roads: Roads) -> Iterator[str]:
    """Yields a warning for each station, jammer and outage's area that is far off the map."""
    places = [(f"roadside.{name}", each.position, 0.0) for name, each in scenario.roadside.items()]
    places += [(f"jammers.{name}", each.position, 0.0) for name, each in scenario.jammers.items()]
    for key, outage in scenario.outages.items():
        if outage.position and outage.radius:
            places.append((key, outage.position, outage.radius))
    for key, place, radius in places:
        if (distance := roads.distance_outside(place) - radius) > _OFF_THE_MAP:
            yield (
                f"{key} is {distance / 1000:,.1f} km off the map, at {place}; "
                "a place is {x, y} in the network's own metres, or {lon, lat}"
            )
