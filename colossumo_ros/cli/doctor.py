"""colossumo doctor: checks the installation and, given a broker, the agents on it."""

import argparse
import os

from colossumo_ros.cli.broker_flags import add_broker_flags, add_code_flags, add_nodes_flag
from colossumo_ros.cli.doctor_broker import check_broker
from colossumo_ros.cli.doctor_install import check_install


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_broker_flags(parser, "check this MQTT broker, and the node agents on it")
    add_nodes_flag(parser, "of the nodes that should be there")
    add_code_flags(parser, "compare the agents' copies with")


def main(arguments: argparse.Namespace) -> int:
    # A kit has only part of an installation, which its install.sh checks.
    problems = [
        *(() if "COLOSSUMO_KIT" in os.environ else check_install()),
        *check_broker(arguments),
    ]
    for problem in problems:
        print(f"problem: {problem}")
    if not problems:
        print("No problem was found.")
    return int(bool(problems))
