"""Wires up the parts of one run."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from colossumo_ros.core.exchange import Setup
from colossumo_ros.core.settings import RadarSettings
from colossumo_ros.core.state import Fleet
from colossumo_ros.its import uper
from colossumo_ros.monitors.catalogue import FIGURES
from colossumo_ros.monitors.suite import Monitors
from colossumo_ros.radio.levels import build_medium
from colossumo_ros.radio.medium import Medium
from colossumo_ros.radio.surroundings import Surroundings
from colossumo_ros.radio.technologies.registry import technology_of
from colossumo_ros.results.logbook import Logbook
from colossumo_ros.results.pcap import Capture
from colossumo_ros.results.recorder import new_folder
from colossumo_ros.results.totals import Member
from colossumo_ros.scenario.checks import place_warnings, scenario_warnings
from colossumo_ros.scenario.platooning import check_step, platooning_of
from colossumo_ros.scenario.provenance import InputWatch
from colossumo_ros.scenario.radio_checks import jammers_on_network, on_network, radio_warnings
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.sensing.sensor import noisy_radar
from colossumo_ros.simulation.barrier import Assign, Barrier
from colossumo_ros.simulation.description import describe_road, describe_run
from colossumo_ros.simulation.equipment import Equipment
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.schedule import Schedule
from colossumo_ros.system.folders import working_in
from colossumo_ros.traffic.network.buildings import Buildings
from colossumo_ros.traffic.road_users.its_stations import georeference
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.world import World

_LONGEST_GUESS = 3600.0  # s, for laying out loops when the run lasts until the road is empty


@dataclass
class Parts:
    schedule: Schedule
    world: World
    buildings: Buildings
    setup: Setup
    medium: Medium
    equipment: Equipment
    barrier: Barrier
    monitors: Monitors
    log: Logbook
    # These are only for a run that is recorded.
    folder: Path | None = None  # from `options.home`, if it is relative
    capture: Capture | None = None
    inputs: InputWatch | None = None


def assemble(scenario: Scenario, options: Options, assign: Assign) -> Parts:
    """Starts SUMO and all else. Bad input raises InputError before any folder is made."""
    if options.pcap:
        uper.check_installed("--pcap")
        uper.load()
    fine_steps = bool(scenario.platoons or scenario.script or platooning_of(scenario))
    drivers = [flow.driver_settings for flow in scenario.traffic.values()]
    with working_in(options.home):
        session = Session(
            scenario.sumo, scenario.seed, fine_steps, options.gui, scenario.types, drivers
        )
    try:
        parts = _wire(session, scenario, options, assign)
        if options.recorded:
            with working_in(options.home):
                _start_recording(parts, scenario, options)
        for warning in _warnings(parts, scenario):
            parts.log.warn(warning)
    except BaseException:
        session.close()
        raise
    return parts


def _wire(session: Session, scenario: Scenario, options: Options, assign: Assign) -> Parts:
    check_step(platooning_of(scenario), session.clock)
    schedule, log = (
        Schedule(scenario, session.clock, session.own_duration),
        Logbook(FIGURES.values(), options.on_warning),
    )
    world = World(
        session,
        scenario.platoons,
        scenario.traffic,
        scenario.roadside,
        scenario.pedestrians,
        schedule.duration or _LONGEST_GUESS,
        scenario.seed,
        log.event,
    )
    if scenario.script:
        from colossumo_ros.scripting.script import Script  # Most runs do without traci.

        world.script = Script(scenario, world, log.event, log.warn)
    if scenario.radar != RadarSettings():
        world.snapshots.radar_errors = partial(noisy_radar, scenario.radar, scenario.seed)
    technology = technology_of(scenario.v2x)
    v2x, place = on_network("v2x", technology.settings, world.roads), georeference(session)
    cellular = scenario.cellular_link
    setup = Setup(
        session.clock,
        scenario.seed,
        v2x,
        scenario.sensor,
        scenario.radar,
        place,
        airtime=technology.airtime(),
        adjustable=technology.adjustable,
        cellular=on_network("cellular", cellular, world.roads) if cellular else None,
        servers=tuple(scenario.servers),
    )
    world.snapshots.servers = setup.servers
    buildings = Buildings(session, scenario.buildings)

    def bodies() -> tuple[Fleet, list[float]]:
        fleet, cars = world.snapshots.fleet(world.time), world.vehicles.cars
        return fleet, [cars[name].height if name in cars else 0.0 for name in fleet.id]

    jammers = jammers_on_network(scenario, world.roads)
    around = Surroundings(buildings.walls, bodies, world.stations, jammers)
    medium = build_medium(setup, scenario.parameters, world.snapshots.positions, around)
    medium.on_withheld = lambda packets: log.tally.messages.withheld(packets)
    for name in world.stations:
        log.tally.enter(name, Member("station", name))
    return Parts(
        schedule,
        world,
        buildings,
        setup,
        medium,
        Equipment(scenario, world, setup, log.warn, options.applications),
        Barrier(session.clock, assign, world.snapshots, buildings.walls, medium.busy_ratio),
        Monitors(scenario, schedule.duration, world, log),
        log,
    )


def _start_recording(parts: Parts, scenario: Scenario, options: Options) -> None:
    parts.folder = folder = new_folder(options.out, options.name)
    parts.capture = Capture(folder, parts.log.warn) if options.pcap else None
    parts.inputs = InputWatch(scenario)
    road = describe_road(parts.world, parts.buildings)
    run = describe_run(options.name, scenario, parts.world)
    if scenario.packet_log == "content":  # A logged CAM gives its place only in degrees.
        run["georeference"] = parts.setup.georeference
    parts.log.recorder.open(folder, run, road, parts.log.summary)


def _warnings(parts: Parts, scenario: Scenario) -> list[str]:
    world, buildings = parts.world, parts.buildings
    return [
        *world.session.warnings,
        *world.warnings,
        *buildings.warnings(world.stations),
        *place_warnings(scenario, world.roads),
        *scenario_warnings(scenario, world.clock),
        *radio_warnings(scenario, world.platoons, bool(buildings.walls)),
    ]
