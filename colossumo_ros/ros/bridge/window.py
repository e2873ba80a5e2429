"""The rviz2 window that a run opens."""

import os
import time
from collections.abc import Callable
from typing import Any

from colossumo_ros.ros.bridge.bridge import Bridge
from colossumo_ros.ros.membership import Member
from colossumo_ros.simulation.run import Attachment, Run
from colossumo_ros.system.processes import Child, how_it_ended, start_child

_LONGEST_WAIT = 30.0  # s of wall time
_LOADING = 5.0  # s from joining the graph; a user's config may never subscribe to the markers


class Window(Attachment):
    """Holds the first step back until the window shows, or the start would pass unseen."""

    def __init__(
        self, command: list[str], member: Member, node: Any, bridge: Bridge, started: list[Child]
    ) -> None:
        self._member, self._node, self._bridge = member, node, bridge
        self._started = started
        self._command = [*command, "-r", f"__ns:={node.get_namespace()}"]
        for topic in ("/clock", "/tf"):
            self._command += ["-r", f"{topic}:={node.resolve_topic_name(topic)}"]
        self._process: Child | None = None

    @property
    def closed(self) -> bool:
        return bool(self._process and how_it_ended(self._process))

    def on_start(self, run: Run) -> None:
        if self._process:
            return
        environment = dict(os.environ, ROS_DOMAIN_ID=str(self._node.context.get_domain_id()))
        self._process = start_child(self._command, env=environment)
        self._started.append(self._process)
        self._wait(run, lambda: any("rviz" in name for name in self._node.get_node_names()))
        self._wait(run, lambda: self._bridge.visualizer.watched, _LOADING)
        if self._process.poll():
            fate = how_it_ended(self._process)
            self._node.get_logger().warning(f"rviz2 {fate}, so the run goes on without it")

    def _wait(self, run: Run, ready: Callable[[], bool], seconds: float = _LONGEST_WAIT) -> None:
        deadline = time.monotonic() + seconds
        while not (ready() or self.closed or run.stopping) and time.monotonic() < deadline:
            self._member.spin(0.05)
            self._bridge.on_tick(run)
