"""install.sh: checks that a kit can run on this node, and puts its control scripts in place."""

import argparse
import re
import shlex
import socket
import subprocess
import sys

from colossumo_ros.colosseum.job.layout import RADIO_API, RADIO_CONF, Kit
from colossumo_ros.colosseum.node.allowed_code import AllowedCode
from colossumo_ros.core.errors import InputError
from colossumo_ros.system.folders import working_in
from colossumo_ros.system.whole_files import drafting, write_whole

_CONTROL = "colossumo_ros.colosseum.job.control"
_MARK = "# Written by a ColosSUMO ROS kit."
_ACTIVE = ("start", "stop", "status")
# Colosseum wants these to exist too.
_IDLE = ("statistics", "update_environment", "update_outcomes", "scenario_discontinuity")
_CHECK_SECONDS = 600


def main() -> int:
    kit = Kit()
    parser = argparse.ArgumentParser(prog="install.sh")
    parser.add_argument("node", nargs="?", type=int, choices=kit.job.nodes, help="this node's id")
    parser.add_argument("--check", action="store_true", help="install nothing")
    arguments = parser.parse_args()
    try:
        _check(kit, with_bridge=arguments.node in (None, kit.job.bridge))
        if not arguments.check:
            _check_srn(kit, arguments.node)
            _install(kit, arguments.node)
    except (InputError, OSError, subprocess.TimeoutExpired) as error:
        print(f"install.sh: {error}", file=sys.stderr)
        return 1
    print(f"Kit {kit.job.identity} {'can run here' if arguments.check else 'is installed'}.")
    return 0


def _check(kit: Kit, with_bridge: bool) -> None:
    with working_in(kit.working_folder):
        AllowedCode(kit.job.applications, kit.job.controllers)
    if with_bridge:
        trial = _run(kit.command("sumo", "colossumo_ros.colosseum.job.trial"))
        if trial.returncode:
            raise InputError(f"SUMO cannot load the scenario here:\n{trial.stdout[-2000:]}")
        if "mosquitto version" not in (said := _run(kit.command("broker", "-h")).stdout):
            raise InputError(f"mosquitto does not run here: {said}")


def _check_srn(kit: Kit, node: int | None) -> None:
    """Refuses another machine's id, with which the radio map would give it that one's channel."""
    srn = re.search(r"srn-?(\d+)$", socket.gethostname())
    if kit.job.lead_in and srn and node not in (None, int(srn[1])):
        raise InputError(
            f"this is SRN {int(srn[1])}, so as node {node} it would not get its vehicle's channel; "
            "the ids in the nodes file must be the reservation's SRN numbers"
        )


def _run(command: list[str]) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=_CHECK_SECONDS,
        check=False,
    )


def _install(kit: Kit, node: int | None) -> None:
    RADIO_API.mkdir(exist_ok=True)
    for word in _ACTIVE:
        _write_script(word, f"exec {shlex.join(kit.command('python', _CONTROL, word))}")
    for word in _IDLE:
        if not (RADIO_API / f"{word}.sh").exists():
            _write_script(word, "exit 0")
    if node is not None:
        if RADIO_CONF.exists() and b"\nKIT=" not in RADIO_CONF.read_bytes():
            RADIO_CONF.rename(f"{RADIO_CONF}.original")
        write_whole(RADIO_CONF, (kit.folder / "config" / kit.job.config_name(node)).read_bytes())


def _write_script(word: str, line: str) -> None:
    """Writes a control script, and keeps the image's own so that radio.sh can still call it."""
    script = RADIO_API / f"{word}.sh"
    if script.exists() and _MARK.encode() not in script.read_bytes():
        print(f"The image's own {script.name} is now {script.rename(f'{script}.original')}.")
    with drafting(script) as draft:
        draft.write_text(f"#!/bin/sh\n{_MARK}\n{line}\n")
        draft.chmod(0o755)


if __name__ == "__main__":
    sys.exit(main())
