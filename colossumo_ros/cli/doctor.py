"""colossumo doctor: checks the installation and, given a broker, the agents on it."""

import argparse
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from colossumo_ros.cli.broker_flags import (
    add_broker_flags,
    add_code_flags,
    add_nodes_flag,
    broker_from,
    wants_broker,
)
from colossumo_ros.cli.doctor_install import check_install
from colossumo_ros.core.errors import InputError

if TYPE_CHECKING:
    from colossumo_ros.colosseum.relay.checkup import Finding

_HEADINGS = ("node", "state", "radio", "clock offset", "UDP reach", "applications")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_broker_flags(parser, "check this MQTT broker, and the node agents on it")
    add_nodes_flag(parser, "of the nodes that should be there")
    add_code_flags(parser, "compare the agents' copies with")


def main(arguments: argparse.Namespace) -> int:
    # A kit has only part of an installation, which its install.sh checks.
    problems = [
        *(() if "COLOSSUMO_KIT" in os.environ else check_install()),
        *_check_broker(arguments),
    ]
    for problem in problems:
        print(f"problem: {problem}")
    if not problems:
        print("No problem was found.")
    return 1 if problems else 0


def _check_broker(arguments: argparse.Namespace) -> Iterator[str]:
    """Prints a row for each agent, and yields their problems."""
    if not wants_broker(arguments):
        return
    from colossumo_ros.colosseum.node.allowed_code import AllowedCode
    from colossumo_ros.colosseum.relay.checkup import Checkup
    from colossumo_ros.colosseum.relay.nodes import load_nodes

    broker = broker_from(arguments)
    own = AllowedCode(arguments.application, arguments.controller)
    checkup = Checkup(broker, load_nodes(arguments.nodes) if arguments.nodes else ())
    try:
        checkup.carry_out()
    except InputError as error:
        yield str(error)
        return
    findings = checkup.findings.values()
    print(f"The broker at {broker} answers, and has {len(findings)} node agents.")
    if findings:
        rows = [_HEADINGS, *(_row(finding, len(findings) - 1) for finding in findings)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())
    yield from checkup.problems(own.manifests())


def _row(finding: "Finding", others: int) -> tuple[str, ...]:
    answer, clock = finding.answer, finding.clock
    if not answer or clock.offset is None:
        return finding.key, "silent", finding.address or "unknown", "", "", ""
    return (
        finding.key,
        "in a run" if answer.allocation else "ready",
        finding.address or "unknown",
        f"{clock.offset * 1e3:+.1f} ms (±{clock.round_trip * 500:.1f})",
        f"{len(finding.reaches)} of {others}",
        ", ".join(f"{name} {version}" for name, version in answer.applications.items()),
    )
