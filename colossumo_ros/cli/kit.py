"""colossumo kit: writes the folder that a Colosseum reservation needs."""

import argparse
from pathlib import Path

from colossumo_ros.cli.arguments import (
    add_repeatable,
    add_scenario_changes,
    between,
    scenario_changes,
)
from colossumo_ros.cli.broker_flags import add_update_flags
from colossumo_ros.cli.messages import say, warn
from colossumo_ros.colosseum.kit.batch import RADIO_MAP, TEST_SCENARIO, TEST_TRAFFIC
from colossumo_ros.colosseum.kit.writing import KitSettings, KitWriter
from colossumo_ros.colosseum.relay.nodes import load_all_nodes
from colossumo_ros.scenario.loading import load_scenario, title_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", help="a name from `colossumo list`, or a YAML file")
    parser.add_argument(
        "--nodes", required=True, metavar="FILE", help="the nodes file; the first runs SUMO too"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="the folder to write (kit-SCENARIO)"
    )
    parser.add_argument(
        "--radio", type=Path, metavar="FILE", help="the script that sets up a radio"
    )
    parser.add_argument("--image", metavar="NAME", help="for the batch file (colossumo-SCENARIO)")
    parser.add_argument(
        "--rf-scenario",
        type=between(int, 1, 10**9),
        default=TEST_SCENARIO,
        metavar="N",
        help="Colosseum's RF scenario, such as an export (52006: no path loss, at 5.9 GHz)",
    )
    parser.add_argument(
        "--traffic-scenario",
        type=between(int, 0, 10**9),
        default=TEST_TRAFFIC,
        metavar="N",
        help="its traffic scenario, which a batch file must name (10090)",
    )
    add_repeatable(parser, "--include", "PATH", "copy this file or folder too", type=Path)
    add_repeatable(
        parser,
        "--with",
        "PACKAGE",
        "a library that the application imports, as pip names it",
        dest="libraries",
    )
    add_scenario_changes(parser)
    add_update_flags(parser)


def main(arguments: argparse.Namespace) -> int:
    scenario = load_scenario(arguments.scenario, scenario_changes(arguments))
    updates = {"--dialect": arguments.dialect, "--position-rate": arguments.position_rate}
    settings = KitSettings(
        title_of(arguments.scenario),
        load_all_nodes(arguments.nodes),
        arguments.image,
        arguments.rf_scenario,
        arguments.traffic_scenario,
        arguments.radio,
        arguments.include,
        arguments.libraries,
        [f"{flag}={value}" for flag, value in updates.items() if value],
    )
    writer = KitWriter(scenario, settings, warn)
    out = arguments.out or Path(f"kit-{settings.name}")
    job = writer.write(out, say)
    print(f"Kit {job.identity}: {out}")
    print(f"  {len(job.nodes)} nodes, with SUMO and the broker on node {job.bridge}")
    print(f"  batch/{job.name}.json: image {writer.image}, RF scenario {settings.rf_scenario}")
    if writer.channel:
        print(f"  Its channel is constant; tune the radios to {writer.channel.gigahertz:g} GHz")
    else:
        print(f"  The drive begins {job.lead_in} s after start.sh, as an export's does")
    print("  On a node, run: sh install.sh NODE_ID")
    print(
        f"  Start the channel with: colosseumcli rf start {settings.rf_scenario} -c -m {RADIO_MAP}"
    )
    return 0
