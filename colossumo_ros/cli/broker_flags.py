"""The flags that say which broker to use, and what to tell it."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from colossumo_ros.cli.arguments import add_repeatable, between
from colossumo_ros.core.errors import InputError, naming

if TYPE_CHECKING:
    from colossumo_ros.colosseum.protocol.connection import Broker
    from colossumo_ros.colosseum.relay.relay import RelaySettings

_PASSWORD = "COLOSSUMO_PASSWORD"
_NEED_A_BROKER = ["port", "username", "password_file", "tls", "ca_file"]
_NEED_A_BROKER += ["nodes", "dialect", "position_rate", "test", "start_when_ready"]
_NEED_A_BROKER += ["application", "controller"]


def add_port_flag(parser: argparse.ArgumentParser, text: str = "the broker's (12345)") -> None:
    parser.add_argument("--port", type=between(int, 1, 65535), metavar="N", help=text)


def add_broker_flags(parser: argparse.ArgumentParser, text: str, host: str | None = None) -> None:
    parser.add_argument("--broker", default=host, metavar="HOST", help=text)
    add_port_flag(parser)
    parser.add_argument(
        "--username", metavar="NAME", help=f"for the broker; the password is read from {_PASSWORD}"
    )
    parser.add_argument("--password-file", type=Path, metavar="FILE", help="or from this file")
    parser.add_argument("--tls", action="store_true", help="encrypt, and verify the certificate")
    parser.add_argument(
        "--ca-file", type=Path, metavar="FILE", help="as --tls, trusting these certificates alone"
    )


def add_nodes_flag(parser: argparse.ArgumentParser, text: str = "(32)") -> None:
    parser.add_argument("--nodes", metavar="N|FILE", help=f"a count, or a nodes file {text}")


def add_relay_flags(parser: argparse.ArgumentParser, dialect: str | None = None) -> None:
    add_nodes_flag(parser)
    add_update_flags(parser, dialect)
    parser.add_argument(
        "--start-when-ready",
        action="store_true",
        help="send the start signal once every vehicle's agent is ready",
    )
    parser.add_argument("--start-at", type=float, help=argparse.SUPPRESS)  # a kit's job gives it


def add_update_flags(parser: argparse.ArgumentParser, dialect: str | None = None) -> None:
    parser.add_argument(
        "--dialect",
        choices=("array", "envelope", "latlng"),
        default=dialect,
        help=f"the form of updates ({dialect or 'array'})",
    )
    parser.add_argument(
        "--position-rate",
        type=between(float, 0.001, 1000),
        metavar="HZ",
        help="how often positions are sent (every step)",
    )


def add_code_flags(parser: argparse.ArgumentParser, what: str = "let the node load") -> None:
    for kind in ("application", "controller"):
        add_repeatable(
            parser, f"--{kind}", "FILE.py:CLASS", f"{what} this {kind}, beside the bundled ones"
        )


def wants_broker(arguments: argparse.Namespace) -> bool:
    """Whether --broker was given. Raises InputError for a flag that is useless without it."""
    if arguments.broker is not None:
        return True
    for name in _NEED_A_BROKER:
        if getattr(arguments, name, None):
            raise InputError(f"--{name.replace('_', '-')} needs --broker")
    return False


def broker_from(arguments: argparse.Namespace) -> "Broker":
    from colossumo_ros.colosseum.protocol.connection import DEFAULT_PORT, Broker

    if arguments.broker.count(":") == 1 or "/" in arguments.broker:
        raise InputError("--broker is a host's name or address alone; give the port with --port")
    password = os.environ.get(_PASSWORD)
    if file := arguments.password_file:
        if not arguments.username:
            raise InputError("--password-file needs --username")
        with naming(f"cannot read the password in {file}", OSError, UnicodeError):
            password = file.read_text(encoding="utf-8-sig").rstrip("\n")
    tls = arguments.tls or bool(arguments.ca_file)
    port = arguments.port or DEFAULT_PORT
    return Broker(arguments.broker, port, arguments.username, password, tls, arguments.ca_file)


def relay_settings(arguments: argparse.Namespace, broker: "Broker") -> "RelaySettings":
    from colossumo_ros.colosseum.relay.nodes import load_nodes
    from colossumo_ros.colosseum.relay.relay import RelaySettings

    return RelaySettings(
        broker,
        load_nodes(arguments.nodes or "32"),
        arguments.dialect or "array",
        getattr(arguments, "test", False),
        arguments.position_rate,
        start_when_ready=getattr(arguments, "start_when_ready", False),
        start_at=getattr(arguments, "start_at", None),
    )
