"""Finds what is wrong with a run on nodes before it begins."""

from collections.abc import Sequence

from colossumo_ros.code.plugins import bundled, source_file
from colossumo_ros.colosseum.protocol.code_names import check_distinct
from colossumo_ros.colosseum.relay.nodes import Node, Pool
from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.core.exchange import EXTERNAL
from colossumo_ros.radio.impairments.real import check_for_real_radios
from colossumo_ros.scenario.maneuvers import platoons_by_car
from colossumo_ros.scenario.schema import Scenario


def checked_pool(scenario: Scenario, nodes: Sequence[Node], test: bool) -> Pool:
    """Returns the nodes, keeping one for each platoon car, station and server, or raises."""
    if not test:
        if scenario.jammers:
            raise InputError(
                "on testbed nodes the radio is real, and jammers exist only in the simulated one; "
                "leave them out, or silence an area with v2x.outages"
            )
        check_for_real_radios(scenario.v2x, scenario.cellular)
        for name in scenario.applications:
            _check_name(name)
        for names in code_for_nodes(scenario):
            check_distinct(names)
    return pool_for(scenario, nodes, test)


def pool_for(scenario: Scenario, nodes: Sequence[Node], test: bool) -> Pool:
    """As `checked_pool`, but checks only the nodes. A run and an export both number by it."""
    cars = platoons_by_car(scenario.platoons)
    # An external application is run by another ROS node, so it takes no testbed node.
    essential = [name for name, car in cars.items() if test or car.application != EXTERNAL]
    essential += [n for n, s in scenario.roadside.items() if test or s.application != EXTERNAL]
    essential += [n for n, s in scenario.servers.items() if test or s.application != EXTERNAL]
    pool = Pool(nodes, essential)
    more_may_come = scenario.traffic or scenario.pedestrians or scenario.equipped or scenario.script
    if not more_may_come and (unknown := sorted(pool.kept.keys() - set(essential))):
        hint = suggestion(unknown[0], essential)
        raise InputError(f"a node is pinned to '{unknown[0]}', which is no vehicle; {hint}")
    return pool


def code_for_nodes(scenario: Scenario) -> tuple[list[str], list[str]]:
    """Returns the applications and the controllers that an agent must be started with."""
    controllers = scenario.controllers
    return [n for n in scenario.applications if "." in n], [n for n in controllers if "." in n]


def _check_name(name: str) -> None:
    """Checks a class's name without loading it: it may be ColosSUMO's, or need a node's library."""
    known = [*bundled("applications", ".py"), EXTERNAL]
    if (file := source_file(name)) and not file.is_file():
        raise InputError(f"there is no file {file}")
    if "." not in name and name not in known:
        hint = suggestion(name, known)
        raise InputError(f"'{name}' is not bundled, file.py:Class or module.Class; {hint}")
