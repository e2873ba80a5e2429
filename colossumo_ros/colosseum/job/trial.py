"""Has SUMO load a kit's scenario, so that a file or a library that is missing shows early."""

import sys

from msgspec.structs import replace

from colossumo_ros.colosseum.job.layout import Kit
from colossumo_ros.core.errors import InputError
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.barrier import LocalHost, in_turn
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.simulation.options import Options
from colossumo_ros.system.folders import working_in


def load_in_sumo(scenario: Scenario) -> float | None:
    """Loads a scenario with no applications, and returns its duration. Raises InputError."""
    options = Options(on_warning=lambda _: None, recorded=False)
    with Engine(replace(scenario, script=None), options, in_turn([LocalHost()])) as engine:
        return engine.duration


if __name__ == "__main__":
    _kit = Kit()
    try:
        with working_in(_kit.working_folder):
            load_in_sumo(load_scenario(str(_kit.folder / _kit.job.scenario)))
    except InputError as error:
        sys.exit(str(error))
