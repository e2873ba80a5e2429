"""Picks the command from the first word, and turns its failures into an exit status."""

import argparse
import importlib
from collections.abc import Sequence
from types import ModuleType

from colossumo_ros.cli.messages import say
from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.core.version import VERSION
from colossumo_ros.system.garbage import never_collected
from colossumo_ros.system.interrupts import uninterrupted

# Each word's module, and its line in the help.
_COMMANDS = {
    "run": ("run", "run a bundled scenario or a YAML file"),
    "testbed": ("testbed", "rehearse a run on Colosseum, with a broker and node agents here"),
    "node": ("node", "run a vehicle's application on a testbed node"),
    "kit": ("kit", "write all that a Colosseum reservation needs, as one folder to copy"),
    "sweep": ("sweep", "run a scenario with many settings and seeds, and plot the results"),
    "report": ("report", "draw a run's or a sweep's report"),
    "compare": ("compare", "put runs side by side in one report"),
    "export": (
        "export",
        "write a run's path gains as a Colosseum RF scenario, or a VeReMi data set",
    ),
    "list": ("listing", "show the bundled scenarios and applications"),
    "doctor": ("doctor", "find what is missing or wrong, and say how to mend it"),
}


def main(arguments: Sequence[str]) -> int:
    try:
        return _dispatch(arguments)
    except (InputError, RunError, OSError) as error:
        say(str(error))
        return 2 if isinstance(error, InputError) else 1


def _dispatch(arguments: Sequence[str]) -> int:
    if arguments and arguments[0].startswith("--") and arguments[0] not in ("--help", "--version"):
        return _as_colossumo_py(arguments)
    parser = argparse.ArgumentParser(
        prog="colossumo",
        description="Cooperative driving on SUMO, ROS 2 and Colosseum.",
        epilog="With no COMMAND it takes ColosSUMO's own flags; see: colossumo --test --help",
    )
    parser.add_argument("--version", action="version", version=VERSION)
    words = parser.add_subparsers(metavar="COMMAND", required=True)
    for word, (module_name, summary) in _COMMANDS.items():
        command = words.add_parser(word, help=summary, description=summary, allow_abbrev=False)
        if word in arguments[:1]:
            module = _imported(module_name)
            module.add_arguments(command)
            command.set_defaults(main=module.main)
    parsed = parser.parse_args(arguments or ["--help"])
    return int(parsed.main(parsed))


def _as_colossumo_py(arguments: Sequence[str]) -> int:
    colossumo_py = _imported("colossumo_py")
    parser = argparse.ArgumentParser(prog="colossumo", description="ColosSUMO's command line.")
    colossumo_py.add_arguments(parser)
    return int(colossumo_py.main(parser.parse_args(arguments)))


def _imported(command: str) -> ModuleType:
    # Half imported, matplotlib aborts the process, and others turn a Ctrl-C into other errors.
    with uninterrupted, never_collected():
        return importlib.import_module(f"colossumo_ros.cli.{command}")
