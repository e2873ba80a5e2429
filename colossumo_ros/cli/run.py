"""colossumo run"""

import argparse
from pathlib import Path

from colossumo_ros.cli.arguments import add_scenario_flags, between, scenario_changes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", help="a name from `colossumo list`, or a YAML file")
    add_scenario_flags(parser)
    parser.add_argument(
        "--pace",
        type=between(float, 0, 1e6),
        metavar="X",
        help="1 is real time and 0 flat out (default: 0, or 1 with a window or a broker)",
    )
    parser.add_argument("--gui", action="store_true", help="watch in SUMO's window")
    transport = parser.add_mutually_exclusive_group()
    transport.add_argument(
        "--hosts",
        type=between(int, 1, 64),
        default=1,
        metavar="N",
        help="spread the application nodes over N processes",
    )
    transport.add_argument("--no-ros", action="store_true", help="run without the ROS graph")


def main(arguments: argparse.Namespace) -> int:
    from colossumo_ros.cli.console import Progress, conclude, say, warn
    from colossumo_ros.ros.availability import missing_for_graph
    from colossumo_ros.simulation.loading import load_scenario
    from colossumo_ros.simulation.run import run_locally
    from colossumo_ros.simulation.simulation import Options

    scenario = load_scenario(arguments.scenario, scenario_changes(arguments))
    pace = float(arguments.gui) if arguments.pace is None else arguments.pace
    options = Options(Path(arguments.scenario).stem, arguments.out, pace, arguments.gui, warn)
    progress = Progress()
    missing = None if arguments.no_ros else missing_for_graph()
    if missing:
        say(f"{missing}, so this run goes without the ROS graph; its results are the same")
    if missing or arguments.no_ros:
        summary = run_locally(scenario, options, [progress])
    else:
        from colossumo_ros.ros.graph import run_on_graph

        summary = run_on_graph(scenario, options, arguments.hosts, [progress], say)
    return conclude(options.name, summary, progress.folder)
