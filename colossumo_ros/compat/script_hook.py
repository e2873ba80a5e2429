"""The `start_script` of a run's Options. It imports traci late, since most runs do without."""

from colossumo_ros.core.events import Report
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.options import Warn
from colossumo_ros.traffic.world import Script, World


def start_script(scenario: Scenario, world: World, report: Report, warn: Warn) -> Script:
    from colossumo_ros.scripting import script
    from colossumo_ros.scripting.scripted_cars import ScriptedCars

    assert scenario.script
    application = scenario.equipped.application if scenario.equipped else ""
    cars = ScriptedCars(world, scenario.parameters, application, report, warn)
    return script.Script(scenario.script, world.session, cars, scenario.parameters, scenario.seed)
