"""A process that runs vehicles' applications, each with a node of its own.

The node's name is the participant's: `host_0` answers `lockstep/host_0/input`.
"""

import sys
from typing import Any

from colossumo_msgs import msg

from colossumo_ros.core.processes import interrupt_on_signals
from colossumo_ros.ros.conversions import input_from, output_message
from colossumo_ros.ros.membership import LOCKSTEP, Member, joined
from colossumo_ros.vehicle.host import Host


class HostNode:
    def __init__(self, member: Member) -> None:
        self._member = member
        self._node = node = member.node("host_0")
        self._host = Host()
        self._applications: dict[str, Any] = {}
        self._greeted = self._running = self._dismissed = False
        topics = f"lockstep/{node.get_name()}"
        self._outputs = node.create_publisher(msg.StepOutput, f"{topics}/output", LOCKSTEP)
        node.create_subscription(msg.StepInput, f"{topics}/input", self._advance, LOCKSTEP)

    def serve(self) -> int:
        """Until the run ends or its bridge is gone. Returns the exit status."""
        while not self._dismissed:
            self._member.spin(0.1)
            if self._running and not self._outputs.get_subscription_count():
                self._member.spin(0.1)
                return 0 if self._dismissed else 1
        return 0

    def _advance(self, message: Any) -> None:
        # Without the handshake, this is a run that some other host has been serving.
        self._greeted |= message.step == 0
        if not self._greeted:
            return
        self._running, self._dismissed = message.step > 0, message.last
        for vehicle in message.departures:
            self._applications.pop(vehicle).destroy_node()
        for arrival in message.arrivals:
            namespace = f"{self._node.get_namespace().rstrip('/')}/vehicles/{arrival.name}"
            self._applications[arrival.vehicle] = self._member.light_node("application", namespace)
        self._outputs.publish(output_message(self._host.advance(input_from(message))))


def main() -> int:
    interrupt_on_signals()
    try:
        with joined(sys.argv[1:]) as member:
            return HostNode(member).serve()
    except KeyboardInterrupt:
        return 0


if __name__ == "__main__":
    sys.exit(main())
