"""Runs a scenario on a ROS graph of its own: the bridge here, and hosts in child processes."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING

from colossumo_ros.core.processes import Child, children, how_it_ended, start_child
from colossumo_ros.results.summary import Summary
from colossumo_ros.ros.domain import claimed
from colossumo_ros.ros.names import Names
from colossumo_ros.simulation.barrier import in_turn
from colossumo_ros.simulation.checks import check_applications
from colossumo_ros.simulation.run import Attachment, Run
from colossumo_ros.simulation.scenario import Scenario
from colossumo_ros.simulation.simulation import Options, Simulation

if TYPE_CHECKING:
    from colossumo_ros.colosseum.relay import Relay


def run_on_graph(
    scenario: Scenario,
    options: Options,
    hosts: int,
    attachments: Sequence[Attachment],
    say: Callable[[str], None],
    relay: "Relay | None" = None,
) -> Summary:
    """With a relay the applications run on testbed nodes, unless it is in test mode."""
    on_nodes = [relay] if relay and not relay.settings.test else []
    if on_nodes:
        hosts = 0
    else:
        check_applications(scenario)
    with claimed() as (domain, namespace), children() as started, relay or nullcontext():
        say(
            f"on the ROS graph, with ROS_DOMAIN_ID={domain}"
            + f", under {namespace}" * bool(namespace)
        )
        host_names = [f"host_{number}" for number in range(hosts)]
        started.extend(_start_host(name, domain, namespace) for name in host_names)
        # Imported only now, while the hosts are starting too.
        from colossumo_ros.ros.bridge import Bridge
        from colossumo_ros.ros.membership import joined
        from colossumo_ros.ros.participant import RemoteParticipant
        from colossumo_ros.ros.relay_node import RelayNode

        with joined(domain=domain) as member:
            node, names = member.node("bridge", namespace), Names()
            participants = [
                RemoteParticipant(name, member, node, names, partial(how_it_ended, child))
                for name, child in zip(host_names, started, strict=True)
            ]
            simulation = Simulation(scenario, options, in_turn(on_nodes or participants))
            bridge = Bridge(member, node, names, participants)
            if relay:
                RelayNode(member.node("relay", namespace), relay)
                return Run(simulation, [*attachments, bridge, relay], relay.idle).drive()
            return Run(simulation, [*attachments, bridge], member.spin).drive()


def _start_host(name: str, domain: int, namespace: str) -> Child:
    remappings = ["--ros-args", "-r", f"__node:={name}", "-r", f"__ns:={namespace or '/'}"]
    command = [sys.executable, "-P", "-m", "colossumo_ros.ros.host_node", *remappings]
    return start_child(command, env=dict(os.environ, ROS_DOMAIN_ID=str(domain)))
