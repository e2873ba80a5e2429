"""Checks both links' settings against the scenario's vehicles and its road."""

import bisect
import math
from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import replace

from colossumo_ros.code.plugins import source_file
from colossumo_ros.core.cellular_settings import DELAY_KEYS, CellularSettings
from colossumo_ros.core.errors import InputError, naming, suggestion
from colossumo_ros.core.radio_settings import Jammer, V2XSettings
from colossumo_ros.core.settings import Place
from colossumo_ros.radio.cellular.legs import legs_of
from colossumo_ros.radio.models.custom import load_channel
from colossumo_ros.radio.technologies.base import Technology
from colossumo_ros.radio.technologies.registry import TECHNOLOGIES, idle_keys, technology_of
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.traffic.demand.placement import Platoon, car_names, offsets
from colossumo_ros.traffic.network.roads import Roads

Settings = TypeVar("Settings", V2XSettings, CellularSettings)


def check_radio(scenario: Scenario) -> None:
    _check_models(scenario.v2x)
    if scenario.jammers and not technology_of(scenario.v2x).settings.at_packet_level:
        raise InputError(
            "jammers act through the SINR, which only the simulated radio at packet level has; "
            "set v2x.model to nr, or to 80211p or cv2x with `v2x.level: packet`"
        )
    if scenario.cellular:
        with naming("cellular.trace"):
            legs_of(scenario.cellular, scenario.seed)
    if scenario.sumo.config or scenario.script or not scenario.outages:
        return  # the ids of a config's vehicles, or a script's, are not known yet
    known = set(scenario.roadside)
    for name, platoon in scenario.platoons.items():
        known.update(*car_names(name, platoon).values())
    flows = {*scenario.traffic, *scenario.pedestrians}
    for key, outage in scenario.outages.items():
        allowed = known.union(scenario.servers) if key.startswith("cellular") else known
        for name in outage.vehicles or ():
            if name not in allowed and name.rpartition(".")[0] not in flows:
                hint = suggestion(name, allowed)
                raise InputError(f"{key}: there is no vehicle '{name}'; {hint}")


def on_network(key: str, settings: Settings, roads: Roads) -> Settings:
    """Puts the areas of a link's outages in network metres, since a node has no projection."""
    outages = list(settings.outages)
    for index, outage in enumerate(outages):
        if outage.position:
            with naming(f"{key}.outages[{index}]"):
                x, y = roads.point(outage.position)
            outages[index] = replace(outage, position=Place(x=x, y=y))
    return replace(settings, outages=tuple(outages))


def jammers_on_network(scenario: Scenario, roads: Roads) -> dict[str, Jammer]:
    """Returns the jammers with their positions in network metres."""
    placed = {}
    for name, jammer in scenario.jammers.items():
        with naming(f"jammers.{name}"):
            x, y = roads.point(jammer.position)
        placed[name] = replace(jammer, position=Place(x=x, y=y))
    return placed


def radio_warnings(scenario: Scenario, platoons: list[Platoon], walls: bool) -> Iterator[str]:
    given, technology = scenario.v2x, technology_of(scenario.v2x)
    settings = technology.settings
    if walls and "level" in technology.keys and not settings.at_packet_level:
        yield "buildings weaken the radio only with `v2x.level: packet`"
    yield from idle_keys(given)
    if scenario.cellular and scenario.cellular.trace:
        for key in scenario.cellular.changed(*DELAY_KEYS):
            yield f"{key} has no effect on a trace"
    for key in ("burst_length", "loss_until"):
        if getattr(given, key) and not settings.message_loss_rate:
            yield f"v2x.{key} has no effect without a v2x.message_loss_rate"
    for key in ("reactive", "adaptive"):
        if (
            getattr(settings, key) != getattr(V2XSettings(), key)
            and given.congestion_control != key
        ):
            yield f"v2x.{key} has no effect unless v2x.congestion_control is {key}"
    if (given.platoon.leader_range or math.inf) < settings.reach:
        yield "v2x.platoon.leader_range has no effect: it can only extend v2x.communication_range"
    for name, jammer in scenario.jammers.items():
        if scenario.time and jammer.start >= scenario.time:
            yield f"jammers.{name} was to start after the run's end"
    yield from technology.warnings(scenario.parameters)
    yield from _range_warnings(scenario, platoons, technology)


def _range_warnings(
    scenario: Scenario, platoons: list[Platoon], technology: Technology
) -> Iterator[str]:
    settings = technology.settings
    reach = min(settings.leader_reach, technology.usual_range())
    advice = "; raise v2x.tx_power" if "tx_power" in technology.keys else ""
    if reach == settings.leader_reach:
        advice = "; raise v2x.platoon.leader_range"
    for platoon in platoons:
        if platoon.name not in scenario.platoons or not platoon.types:
            continue  # its copies are alike, and a script places its own cars
        if all(car.application == "awareness" for car in platoon.settings.kinds_of_car):
            continue  # none of its cars listens
        behind = offsets(platoon.settings, platoon.types, platoon.settings.speed or platoon.speed)
        length = behind[-1]
        if length > reach:
            first = platoon.cars[bisect.bisect(behind, reach)]
            yield (
                f"platoon {platoon.name} is {length:.0f} m long, but its leader's range is "
                f"{reach:g} m, so {first} and the cars behind it "
                f"will not hear the leader{advice}"
            )


def _check_models(given: V2XSettings) -> None:
    """Raises InputError for a model that cannot be loaded, or a trace that cannot be read."""
    name, technology = given.model, technology_of(given)
    module, _, class_name = name.rpartition(".")
    if not (name in TECHNOLOGIES or source_file(name) or (module and class_name.isidentifier())):
        raise InputError(
            f"v2x.model: '{name}' is not a bundled model, file.py:Class or module.Class; "
            f"{suggestion(name, TECHNOLOGIES)}"
        )
    technology.check()
    if given.channel:
        load_channel(technology.settings)
