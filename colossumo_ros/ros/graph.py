"""Runs a scenario on a ROS graph: the bridge in this process, and vehicle hosts in others."""

import contextlib
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import EXTERNAL
from colossumo_ros.results.summary import Summary
from colossumo_ros.ros import run_keys
from colossumo_ros.ros.domain import Site, claimed
from colossumo_ros.ros.reach import limit_reach
from colossumo_ros.ros.viz.rviz import rviz_command
from colossumo_ros.ros.wiring import Wiring
from colossumo_ros.scenario.checks import check_applications
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import Attachment, Run
from colossumo_ros.system.processes import Child, children, start_child

if TYPE_CHECKING:
    from colossumo_ros.ros.membership import Member

_HOST = [sys.executable, "-P", "-m", "colossumo_ros.ros.lockstep.host_node"]


def run_on_graph(
    scenario: Scenario,
    options: Options,
    wiring: Wiring,
    attachments: Sequence[Attachment],
    say: Callable[[str], None],
) -> Summary:
    """Runs it, and any more runs that `reset` starts. Returns the last one's summary."""
    given = wiring.parameters
    if not wiring.on_testbed:
        check_applications(scenario, on_graph=True)
    config = Path(given.rviz_config) if given.rviz_config else None
    window = rviz_command(config and options.home / config) if given.rviz else None
    with contextlib.ExitStack() as stack:
        if wiring.relay:
            stack.enter_context(wiring.relay)
        arguments, site, hosts = wiring.launched, None, {}
        if arguments is None:
            site = stack.enter_context(claimed())
            arguments, key = site.ros_arguments, run_keys.new_key(owns_hosts=True)
        else:
            key = run_keys.given_key() or run_keys.new_key(owns_hosts=False)
        exposure = limit_reach(run_keys.by_hand(key))
        started = stack.enter_context(children())
        if site:
            hosts = {name: _start_host(started, name, site, key, options) for name in wiring.hosts}
        # Imported only now, while the hosts are starting too.
        from colossumo_ros.ros.membership import joined

        member = stack.enter_context(joined(arguments, site.domain if site else None))
        node = _bridge_node(member)
        stack.enter_context(run_keys.announced(key))
        lines = [f"on the ROS graph, with {site}"] if site else []
        if exposure:
            lines.append(exposure)
        if EXTERNAL in scenario.applications:
            lines.append(f"waiting for a node to answer on lockstep/{EXTERNAL}/output")
        from colossumo_ros.ros.runs import Runs

        runs = Runs(member, node, wiring, key, hosts, EXTERNAL in scenario.applications)
        if window:
            runs.open_window(window, started)
        summary = runs.drive(scenario, options, [_Greeting(lines, say), *attachments], say)
        if summary.status != "interrupted":
            wiring.on_results()
        return summary


class _Greeting(Attachment):
    """Speaks once SUMO has taken the scenario, so that bad input gets only its own message."""

    def __init__(self, lines: list[str], say: Callable[[str], None]) -> None:
        self._lines, self._say = lines, say

    def on_start(self, run: Run) -> None:
        while self._lines:
            self._say(self._lines.pop(0))


def _start_host(started: list[Child], name: str, site: Site, key: int, options: Options) -> Child:
    environment = {**os.environ, "ROS_DOMAIN_ID": str(site.domain), run_keys.VARIABLE: str(key)}
    command = [*_HOST, *site.ros_arguments, "-r", f"__node:={name}"]
    started.append(start_child(command, env=environment, cwd=options.home))
    return started[-1]


def _bridge_node(member: "Member") -> Any:
    """Makes the node, and claims its namespace and /clock, which `ros2 run` does not do."""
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
