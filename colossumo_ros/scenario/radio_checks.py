"""Checks the `v2x` settings against the scenario's vehicles and its road."""

import bisect
from collections.abc import Iterator

from msgspec.structs import replace

from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.core.settings import Place
from colossumo_ros.radio.technologies.recorded_settings import replay_warnings
from colossumo_ros.radio.technologies.registry import check_channel, idle_settings, leader_range
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.traffic.demand.placement import Platoon, car_names, offsets
from colossumo_ros.traffic.network.roads import Roads


def check_radio(scenario: Scenario) -> None:
    check_channel(scenario.v2x)
    if scenario.sumo.config or scenario.script or not scenario.v2x.outages:
        return  # the ids of a config's vehicles, or a script's, are not known yet
    known = set(scenario.roadside)
    for name, platoon in scenario.platoons.items():
        known.update(*car_names(name, platoon).values())
    flows = {*scenario.traffic, *scenario.pedestrians}
    for index, outage in enumerate(scenario.v2x.outages):
        for name in outage.vehicles or ():
            if name not in known and name.rpartition(".")[0] not in flows:
                hint = suggestion(name, known)
                raise InputError(f"v2x.outages[{index}]: there is no vehicle '{name}'; {hint}")


def on_network(settings: V2XSettings, roads: Roads) -> V2XSettings:
    """Puts the outages' areas in network metres, since a testbed node has no projection."""
    outages = list(settings.outages)
    for index, outage in enumerate(outages):
        if outage.position:
            try:
                x, y = roads.point(outage.position)
            except InputError as error:
                raise InputError(f"v2x.outages[{index}]: {error}") from None
            outages[index] = replace(outage, position=Place(x=x, y=y))
    return replace(settings, outages=tuple(outages))


def radio_warnings(scenario: Scenario, platoons: list[Platoon], walls: bool) -> Iterator[str]:
    if walls and scenario.v2x.model in ("80211p", "cv2x") and not scenario.v2x.at_packet_level:
        yield "buildings weaken the radio only with `v2x.level: packet`"
    yield from idle_settings(scenario.v2x, scenario.parameters["beacon_bytes"])
    yield from replay_warnings(scenario.v2x)
    reach = leader_range(scenario.v2x)
    for platoon in platoons:
        if platoon.name not in scenario.platoons or not platoon.types:
            continue  # its copies are alike, and a script places its own cars
        behind = offsets(platoon.settings, platoon.types, platoon.settings.speed or platoon.speed)
        length = behind[-1]
        if length > reach:
            first = platoon.cars[bisect.bisect(behind, reach)]
            yield (
                f"platoon {platoon.name} is {length:.0f} m long, but its leader's range is "
                f"{reach:g} m, so {first} and the cars behind it "
                f"will not hear the leader; raise v2x.{_limiting_key(scenario.v2x, reach)}"
            )


def _limiting_key(settings: V2XSettings, reach: float) -> str:
    return "platoon.leader_range" if reach == settings.leader_reach else "tx_power"
