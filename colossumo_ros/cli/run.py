"""colossumo run"""

import argparse
import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from colossumo_ros.cli.arguments import add_scenario_flags, between, scenario_changes
from colossumo_ros.cli.broker_flags import (
    add_broker_flags,
    add_relay_flags,
    broker_from,
    relay_settings,
    wants_broker,
)
from colossumo_ros.cli.console import EXIT_STATUS, Progress, print_summary
from colossumo_ros.cli.drawer import Drawer
from colossumo_ros.cli.messages import say, warn
from colossumo_ros.cli.repeat import Repeat, is_record
from colossumo_ros.cli.report import draw_afterwards
from colossumo_ros.core.errors import InputError
from colossumo_ros.results.summary import Summary
from colossumo_ros.ros.availability import missing_for_graph
from colossumo_ros.scenario.loading import load_scenario, title_of
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import Attachment, run_locally

if TYPE_CHECKING:
    from colossumo_ros.colosseum.relay.relay import RelaySettings

# Local discovery reaches 32 processes, and far more can deadlock Fast DDS's shared memory.
_MOST_OWN_HOSTS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", help="a name from `colossumo list`, a YAML file, or a run.json")
    add_run_flags(parser)
    add_broker_flags(parser, "run the applications on Colosseum nodes, through this MQTT broker")
    add_relay_flags(parser)
    parser.add_argument(
        "--test",
        action="store_true",
        help="tell the broker about the run, but keep the applications here and start at once",
    )


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    add_scenario_flags(parser)
    parser.add_argument(
        "--pace",
        type=between(float, 0, 1e6),
        metavar="X",
        help="1 is real time and 0 flat out (default: 0, or 1 with a window or a broker)",
    )
    parser.add_argument("--gui", action="store_true", help="watch in SUMO's window")
    parser.add_argument("--rviz", action="store_true", help="watch in rviz2")
    parser.add_argument(
        "--rviz-config", type=Path, metavar="FILE", help="watch in rviz2, with this config"
    )
    parser.add_argument(
        "--follow", metavar="ID", help="the vehicle, station or edge that rviz2 follows"
    )
    parser.add_argument(
        "--keep-open",
        action="store_true",
        help="stay on the ROS graph after the run, until rviz2 is closed or Ctrl-C",
    )
    parser.add_argument("--record", action="store_true", help="write a rosbag2 with the results")
    parser.add_argument(
        "--pcap", action="store_true", help="write ETSI's messages to packets.pcap, for Wireshark"
    )
    parser.add_argument("--launched", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)  # bridge.py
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
    file, changes = Path(arguments.scenario), scenario_changes(arguments)
    repeat = Repeat(file, changes) if is_record(file) else None
    scenario = repeat.scenario if repeat else load_scenario(arguments.scenario, changes)
    relayed = relay_settings(arguments, broker_from(arguments)) if wants_broker(arguments) else None
    if not repeat:
        return carry_out(arguments, scenario, relayed)
    status = carry_out(arguments, scenario, relayed, [repeat], repeat.name)
    repeat.compare()
    return status


def carry_out(
    arguments: argparse.Namespace,
    scenario: Scenario,
    relayed: "RelaySettings | None" = None,
    extras: Sequence[Attachment] = (),
    name: str = "",
) -> int:
    """Runs the scenario as the flags of `add_run_flags` say, and returns the exit status."""
    relay, home = None, Path.cwd()
    if relayed:
        from colossumo_ros.colosseum.relay.relay import Relay

        relay = Relay(scenario, relayed, say)
    rviz = bool(arguments.rviz or arguments.rviz_config)
    usual_pace = 1.0 if arguments.gui or rviz or relay else 0.0
    pace = usual_pace if arguments.pace is None else arguments.pace
    name = name or title_of(arguments.scenario)
    options = Options(name, arguments.out, pace, arguments.gui, warn, home, pcap=arguments.pcap)
    progress, drawer = Progress(), Drawer()
    attachments = [progress, *extras] if arguments.no_report else [progress, *extras, drawer]

    def end(summary: Summary, report: bool = True) -> int:
        os.chdir(home)  # an application may have left it
        print_summary(name, summary, progress.folder)
        if report and not arguments.no_report and summary.status != "interrupted":
            draw_afterwards(progress.folder, drawer)
        return EXIT_STATUS.get(summary.status, 1)

    why_not = "--no-ros was given" if arguments.no_ros else missing_for_graph()
    if why_not:
        if rviz or arguments.record or arguments.keep_open:
            raise InputError(f"--rviz, --record and --keep-open need the ROS graph, but {why_not}")
        if not arguments.no_ros:
            say(f"{why_not}, so this run goes without the ROS graph; its results are the same")
        with contextlib.closing(drawer):
            return end((relay.run if relay else run_locally)(scenario, options, attachments))

    from colossumo_ros.ros.bridge.parameters import parameters_from_flags
    from colossumo_ros.ros.graph import run_on_graph
    from colossumo_ros.ros.wiring import Wiring

    parameters = parameters_from_flags(vars(arguments) | {"pace": pace, "rviz": rviz})
    if arguments.launched is None and parameters.hosts > _MOST_OWN_HOSTS:
        warn(f"one machine's graph has room for {_MOST_OWN_HOSTS} hosts, so this run uses those")
        parameters = replace(parameters, hosts=_MOST_OWN_HOSTS)
    wiring = Wiring(parameters, arguments.launched, relay, end, drawer.begin)
    with contextlib.closing(drawer):
        summary = run_on_graph(scenario, options, wiring, attachments, say)
        return EXIT_STATUS.get(summary.status, 1) if arguments.keep_open else end(summary)
