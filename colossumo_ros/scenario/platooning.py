"""Finds which of a scenario's ordinary traffic can form platoons as it drives."""

import contextlib
from collections.abc import Mapping

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import EXTERNAL
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.traffic.settings import Platooning
from colossumo_ros.vehicle.host import load_application

CONFIGS_OWN = "<config>"  # stands for a config's vehicles; no flow's name has these brackets
COARSEST_PLATOON_STEP = 0.1  # s


def platooning_of(scenario: Scenario) -> dict[str, Platooning]:
    """Returns the settings of each flow that has `platooning`, or runs cacc or a subclass."""
    sources = {name: (f.application, f.platooning) for name, f in scenario.traffic.items()}
    if (equipped := scenario.equipped) and (equipped.platooning or not scenario.script):
        sources[CONFIGS_OWN] = equipped.application, equipped.platooning
    return {
        name: settings or Platooning()
        for name, (application, settings) in sources.items()
        if settings or is_cacc(application)
    }


def check_step(platooning: Mapping[str, Platooning], clock: Clock) -> None:
    if platooning and clock.step_length > COARSEST_PLATOON_STEP:
        raise InputError(
            f"platoons need steps of {COARSEST_PLATOON_STEP} s or less, and these are "
            f"{clock.step_length:g} s; set sumo.step"
        )


def is_cacc(application: str | None) -> bool:
    with contextlib.suppress(InputError):  # on a testbed, only the nodes may be able to load it
        if application not in (None, EXTERNAL):
            return hasattr(load_application(str(application)), "start_maneuver")
    return False
