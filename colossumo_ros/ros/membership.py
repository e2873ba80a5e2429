"""One process's place in the ROS graph: its context, its executor and its nodes."""

import contextlib
import os
import socket
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import rclpy
from rclpy.experimental import EventsExecutor
from rclpy.logging import get_logging_directory
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from colossumo_ros.core.errors import naming
from colossumo_ros.ros.domain import hold
from colossumo_ros.system.cache import cache_folder, can_write_in
from colossumo_ros.system.interrupts import uninterrupted

_LONGEST_DRAIN = 200  # callbacks, so that a flood of requests cannot stop the run


class Member:
    def __init__(self, context: Any) -> None:
        self._context = context
        # The default executor takes four times as long over a round trip.
        self._executor = EventsExecutor(context=context)
        self._nodes: list[Any] = []
        self._claims: list[socket.socket] = []
        self._served = False

    def node(self, name: str, namespace: str = "", **options: Any) -> Any:
        """A node whose callbacks `spin` serves."""
        node = Node(name, namespace=namespace, context=self._context, **options)
        self._executor.add_node(node)
        self._nodes.append(node)
        return node

    def light_node(self, name: str, namespace: str) -> Any:
        """A node with no services and no callbacks, of which there may be thousands."""
        return Node(
            name,
            namespace=namespace,
            context=self._context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
            parameter_overrides=[Parameter("start_type_description_service", value=False)],
        )

    def claim(self, name: str) -> bool:
        """Holds a name in this domain until `close`, unless someone on this machine has it."""
        if claim := hold(self._context.get_domain_id(), name):
            self._claims.append(claim)
        return bool(claim)

    def spin(self, seconds: float) -> None:
        """Serves one callback, if one is waiting or comes within `seconds`."""
        # An exception while the executor takes stock of its nodes makes it abort the process.
        with uninterrupted:
            self._executor.spin_once(timeout_sec=seconds)

    def bursty(self, callback: Callable[..., Any]) -> Callable[..., Any]:
        """Marks a callback after which `drain` looks for more."""

        def noted(*arguments: Any) -> Any:
            self._served = True
            return callback(*arguments)

        return noted

    def drain(self) -> None:
        """Serves what is waiting. The executor does not say when that is nothing."""
        for _ in range(_LONGEST_DRAIN):
            self._served = False
            self.spin(0)
            if not self._served:
                return

    def close(self) -> None:
        with uninterrupted:
            self._executor.shutdown(1)
            for node in self._nodes:
                node.destroy_node()
            for claim in self._claims:
                claim.close()


@contextlib.contextmanager
def joined(arguments: Sequence[str] = (), domain: int | None = None) -> Iterator[Member]:
    """Joins the graph, with any --ros-args. Signals stay ours, so results are written first."""
    if not can_write_in(Path(get_logging_directory())):  # ROS would refuse to start
        os.environ["ROS_LOG_DIR"] = str(cache_folder() / "ros-log")
    context = rclpy.Context()
    with naming("cannot join the ROS graph", RuntimeError):
        rclpy.init(
            args=["colossumo", *arguments],
            context=context,
            domain_id=domain,
            signal_handler_options=SignalHandlerOptions.NO,
        )
    try:
        with contextlib.closing(Member(context)) as member:
            yield member
    finally:
        context.try_shutdown()
