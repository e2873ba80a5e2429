"""colossumo --config ...: takes the command line of ColosSUMO's colossumo.py."""

import argparse
import sys
from pathlib import Path

from msgspec.structs import replace

from colossumo_ros.cli.arguments import scenario_changes
from colossumo_ros.cli.broker_flags import (
    add_broker_flags,
    add_relay_flags,
    broker_from,
    relay_settings,
)
from colossumo_ros.cli.messages import say
from colossumo_ros.cli.run import add_run_flags, carry_out
from colossumo_ros.compat.application_classes import is_ours
from colossumo_ros.compat.translation import read_parameters, translated
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.scenario.schema import Scenario

_IDLE_SCENARIO = "scenario.Scenario"
_LOGIN = {"username": "user", "password": "pwd"}  # ColosSUMO always gives these


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", required=True, metavar="FILE", help="the SUMO config")
    parser.add_argument(
        "--scenario",
        default=_IDLE_SCENARIO,
        metavar="MODULE.CLASS",
        help="adds and steers vehicles (%(default)s)",
    )
    parser.add_argument(
        "--application",
        default="application.Application",
        metavar="MODULE.CLASS",
        help="what each vehicle runs: one of ColosSUMO's, or ours such as cacc (%(default)s)",
    )
    parser.add_argument("--params", metavar="FILE", help="JSON for the scenario and applications")
    parser.add_argument("--test", action="store_true", help="run the applications on this machine")
    add_broker_flags(parser, "the MQTT broker (%(default)s)", "127.0.0.1")
    add_relay_flags(parser, dialect="envelope")
    add_run_flags(parser)


def main(arguments: argparse.Namespace) -> int:
    # As under `python colossumo.py`, the folder's own utils.py must win over an installed one.
    sys.path.insert(0, str(Path.cwd()))
    lock_step = arguments.test and is_ours(arguments.application)
    scenario = _scenario(arguments, lock_step)
    name = Path(arguments.config).name.partition(".")[0] or "run"
    if lock_step:
        return carry_out(arguments, scenario, name=name)
    broker = broker_from(arguments)
    relayed = relay_settings(arguments, broker if broker.username else replace(broker, **_LOGIN))
    if not arguments.test:
        return carry_out(arguments, scenario, relayed, name=name)

    from colossumo_ros.compat.local_nodes import given_or_own_broker, local_nodes

    if arguments.pace not in (None, 1):
        raise InputError("ColosSUMO's applications run on the wall clock, so --pace must be 1")
    if scenario.v2x != V2XSettings():
        raise InputError("ColosSUMO's applications send their own packets, so v2x has no effect")
    with (
        given_or_own_broker(relayed.broker, say) as broker,
        local_nodes(arguments.application, broker, say) as nodes,
    ):
        relayed = replace(relayed, broker=broker, test=False, expects_calls=False)
        return carry_out(arguments, scenario, relayed, [nodes], name)


def _scenario(arguments: argparse.Namespace, lock_step: bool) -> Scenario:
    # The default does nothing, so a folder need not have it.
    idle = arguments.scenario == _IDLE_SCENARIO and not Path("scenario.py").is_file()
    return translated(
        arguments.config,
        None if idle else arguments.scenario,
        arguments.application,
        read_parameters(Path(arguments.params)) if arguments.params else {},
        lock_step,
        scenario_changes(arguments),
    )
