"""One process's place in the ROS graph: its context, its executor and its nodes."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import rclpy
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions

# Reliable and volatile. One step is in flight at a time, and the rest is room for handshakes.
LOCKSTEP = QoSProfile(depth=10)


class Member:
    def __init__(self, context: Any) -> None:
        self._context = context
        # The default executor takes four times as long over a round trip.
        self._executor = EventsExecutor(context=context)
        self._nodes: list[Any] = []

    def node(self, name: str, namespace: str = "") -> Any:
        """A node whose callbacks `spin` serves."""
        node = Node(name, namespace=namespace, context=self._context)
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

    def spin(self, seconds: float) -> None:
        """Serves what is waiting, or else the first thing that comes within `seconds`."""
        self._executor.spin_once(timeout_sec=seconds)

    def close(self) -> None:
        self._executor.shutdown(1)
        for node in self._nodes:
            node.destroy_node()


@contextlib.contextmanager
def joined(arguments: Sequence[str] = (), domain: int | None = None) -> Iterator[Member]:
    """`arguments` may hold --ros-args. Signals stay ours, so that results are written first."""
    context = rclpy.Context()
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
