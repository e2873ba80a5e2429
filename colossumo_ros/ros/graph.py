"""Runs a scenario on a ROS graph: the bridge in this process, and vehicle hosts in others."""

import contextlib
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import EXTERNAL
from colossumo_ros.core.processes import Child, children, how_it_ended, start_child
from colossumo_ros.results.summary import Summary
from colossumo_ros.ros.bridge.parameters import Parameters, declare
from colossumo_ros.ros.domain import Site, claimed
from colossumo_ros.ros.names import Names
from colossumo_ros.ros.viz.rviz import rviz_command
from colossumo_ros.scenario.checks import check_applications
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.barrier import Assign, Participant, in_turn
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import Attachment, Run

if TYPE_CHECKING:
    from colossumo_ros.colosseum.relay.relay import Relay
    from colossumo_ros.ros.membership import Member

_HOST = [sys.executable, "-P", "-m", "colossumo_ros.ros.lockstep.host_node"]


class Wiring(Struct, frozen=True):
    """What is on the graph beside the bridge."""

    parameters: Parameters
    rviz: bool = False
    # The --ros-args of a bridge that someone else started, who starts the other nodes too.
    launched: Sequence[str] | None = None
    relay: "Relay | None" = None

    @property
    def on_testbed(self) -> bool:
        return bool(self.relay and not self.relay.settings.test)

    @property
    def hosts(self) -> list[str]:
        return [] if self.on_testbed else [f"host_{n}" for n in range(self.parameters.hosts)]


def run_on_graph(
    scenario: Scenario,
    options: Options,
    wiring: Wiring,
    attachments: Sequence[Attachment],
    say: Callable[[str], None],
) -> Summary:
    if not wiring.on_testbed:
        check_applications(scenario, on_graph=True)
    window = rviz_command() if wiring.rviz else None
    with contextlib.ExitStack() as stack:
        if wiring.relay:
            stack.enter_context(wiring.relay)
        arguments, site, hosts = wiring.launched, None, {}
        if arguments is None:
            site = stack.enter_context(claimed())
            arguments = site.ros_arguments
            start = partial(_start, stack.enter_context(children()), site, options.home)
            hosts = {name: start(_HOST, "-r", f"__node:={name}") for name in wiring.hosts}
            if window:
                start(window)
        # Imported only now, while the hosts are starting too.
        from colossumo_ros.ros.membership import joined

        member = stack.enter_context(joined(arguments, site.domain if site else None))
        lines = [f"on the ROS graph, with {site}"] if site else []
        if EXTERNAL in scenario.applications:
            lines.append(f"waiting for a node to answer on lockstep/{EXTERNAL}/output")
        attached = [_Greeting(lines, say), *attachments]
        return _assemble(member, scenario, options, wiring, attached, hosts).drive()


class _Greeting(Attachment):
    """Speaks once SUMO has taken the scenario, so that bad input gets only its own message."""

    def __init__(self, lines: list[str], say: Callable[[str], None]) -> None:
        self._lines, self._say = lines, say

    def on_start(self, run: Run) -> None:
        for line in self._lines:
            self._say(line)


def _start(
    started: list[Child], site: Site, home: Path, command: list[str], *ros_arguments: str
) -> Child:
    environment = dict(os.environ, ROS_DOMAIN_ID=str(site.domain))
    words = [*command, *site.ros_arguments, *ros_arguments]
    started.append(start_child(words, env=environment, cwd=home))
    return started[-1]


def _assemble(
    member: "Member",
    scenario: Scenario,
    options: Options,
    wiring: Wiring,
    attachments: Sequence[Attachment],
    processes: Mapping[str, Child],
) -> Run:
    from colossumo_ros.ros.bridge.bridge import Bridge
    from colossumo_ros.ros.bridge.relay_node import RelayNode
    from colossumo_ros.ros.lockstep.participant import (
        ChildHost,
        ExternalParticipant,
        RemoteParticipant,
    )

    node, names, relay = _bridge_node(member), Names(), wiring.relay
    parameters = declare(node, wiring.parameters)
    kind = ChildHost if processes else RemoteParticipant
    participants = [kind(name, member, node, names) for name in wiring.hosts]
    for host in participants if processes else ():
        host.fate = partial(how_it_ended, processes[host.name])
    assign = in_turn([relay] if relay and wiring.on_testbed else tuple(participants))
    if EXTERNAL in scenario.applications:
        participants.append(ExternalParticipant(member, node, names))
        assign = _with_external(participants[-1], assign)
    simulation = Engine(scenario, options, assign)
    bridge = Bridge(member, node, parameters, names, participants)
    if not relay:
        return Run(simulation, [*attachments, bridge], member.spin)
    bridge.checks = {"broker": RelayNode(member.node("relay"), relay).status}
    relay.on_links.append(bridge.show_testbed_links)
    return Run(simulation, [*attachments, bridge, relay], relay.idle)


def _bridge_node(member: "Member") -> Any:
    """`ros2 run` claims no place on the graph, so the bridge takes the claims that are free."""
    node = member.node("bridge")
    namespace = node.get_namespace()
    if not member.claim(f"{namespace}:bridge"):
        raise InputError(
            f"another run has the namespace {namespace} in this ROS domain, and would share this "
            "one's services; set another ROS_DOMAIN_ID for this bridge and its hosts"
        )
    member.claim(namespace)
    if node.resolve_topic_name("/clock") == "/clock":
        member.claim(":clock")
    return node


def _with_external(external: Participant, others: Assign) -> Assign:
    return lambda arrival: external if arrival.application == EXTERNAL else others(arrival)
