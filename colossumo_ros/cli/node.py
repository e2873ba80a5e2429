"""colossumo node: runs an agent on a testbed node."""

import argparse
import os
import sys
from typing import Any

from colossumo_ros.cli.arguments import add_repeatable, between
from colossumo_ros.cli.broker_flags import add_broker_flags, add_code_flags, broker_from
from colossumo_ros.colosseum.job.layout import KIT_VARIABLE, Kit
from colossumo_ros.colosseum.node.agent import Agent, AgentSettings
from colossumo_ros.colosseum.node.allowed_code import AllowedCode
from colossumo_ros.colosseum.node.its_gateway import GatewaySettings
from colossumo_ros.colosseum.protocol.addresses import (
    EVERY_INTERFACE,
    RADIO_PORT,
    Address,
    parse_address,
)
from colossumo_ros.colosseum.protocol.wire import Malformed, parse
from colossumo_ros.core.errors import InputError, naming


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--colosseumid",
        type=between(int, 0, 1_000_000),
        metavar="N",
        help="this node's id; it runs each vehicle that the node is given",
    )
    parser.add_argument(
        "--sumoid", metavar="ID", help="run this one vehicle, and end when it leaves"
    )
    add_broker_flags(parser, "the MQTT broker (127.0.0.1)", "127.0.0.1")
    add_code_flags(parser)
    parser.add_argument(
        "--params", default="{}", metavar="JSON", help="parameters that replace the scenario's"
    )
    parser.add_argument(
        "--listen",
        type=_address,
        default=(EVERY_INTERFACE, RADIO_PORT),
        metavar="ADDRESS[:PORT]",
        help=f"the radio's interface and UDP port ({EVERY_INTERFACE}:{RADIO_PORT})",
    )
    add_repeatable(
        parser,
        "--addresses",
        "ADDRESS[:PORT]",
        "send every packet here, not to the nodes file's addresses",
        type=_address,
    )
    parser.add_argument(
        "--its-listen",
        type=_address,
        metavar="ADDRESS:PORT",
        help="take ETSI's messages from another stack here",
    )
    add_repeatable(
        parser,
        "--its-send",
        "ADDRESS:PORT",
        "send the vehicle's ETSI messages to another stack too",
        type=_address,
    )
    parser.add_argument(
        "--its-framing",
        choices=["btp", "ethernet"],
        default="btp",
        help="that stack's datagrams: BTP-B and the message (the default), or whole frames",
    )
    parser.add_argument("--quiet", action="store_true", help="print only warnings and errors")


def main(arguments: argparse.Namespace) -> int:
    if arguments.its_send and not arguments.its_listen:
        raise InputError("--its-send needs --its-listen, the address to send from; port 0 is any")
    if arguments.colosseumid is None and not arguments.sumoid:
        raise InputError("give this node's --colosseumid, or its vehicle's --sumoid")
    names = arguments.application
    # As with ColosSUMO's launcher, which is told both the vehicle and what to run in it.
    only = names[0] if arguments.sumoid and len(names) == 1 else None
    allowed = AllowedCode(names, arguments.controller, only, _parameters(arguments.params))
    if KIT_VARIABLE in os.environ:
        kit = Kit()
        allowed.outputs = {(kit.folder / name).resolve() for name in kit.job.outputs}
    settings = AgentSettings(
        broker_from(arguments),
        arguments.listen,
        arguments.colosseumid,
        arguments.sumoid,
        arguments.addresses,
        arguments.its_listen
        and GatewaySettings(arguments.its_listen, arguments.its_send, arguments.its_framing),
    )
    return serve(settings, allowed, arguments.quiet)


def serve(settings: AgentSettings, allowed: AllowedCode, quiet: bool) -> int:
    """Runs an agent, and returns the exit status."""

    def warn(text: str) -> None:
        print(f"colossumo: node {settings.key}: {text}", file=sys.stderr, flush=True)

    say = (lambda _: None) if quiet else warn
    try:
        return 0 if Agent(settings, allowed, say, warn).serve() else 1
    except KeyboardInterrupt:
        return 130


def _address(text: str) -> Address:
    try:
        return parse_address(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _parameters(text: str) -> Any:
    with naming("--params must be a JSON object", Malformed):
        return parse(text, dict[str, Any])
