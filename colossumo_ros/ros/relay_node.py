"""The relay's node: shows what the testbed's radios carried. It shares the bridge's process."""

from typing import TYPE_CHECKING, Any

from colossumo_msgs import msg

from colossumo_ros.core.packets import Link
from colossumo_ros.ros.conversions import packets_message

if TYPE_CHECKING:
    from colossumo_ros.colosseum.relay import Relay


class RelayNode:
    def __init__(self, node: Any, relay: "Relay") -> None:
        self._packets = node.create_publisher(msg.Packets, "v2x/packets", 100)
        relay.on_links.append(self._show)

    def _show(self, links: list[Link]) -> None:
        if self._packets.get_subscription_count():
            self._packets.publish(packets_message(links))
