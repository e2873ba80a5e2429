"""The relay's node: shows what the testbed's radios carried. It shares the bridge's process."""

from typing import TYPE_CHECKING, Any

from colossumo_msgs import msg

from colossumo_ros.core.packets import Link
from colossumo_ros.ros.bridge.diagnostics import ERROR, OK, WARN, Status
from colossumo_ros.ros.lockstep.conversions import packets_message
from colossumo_ros.ros.qos import EVENTS

if TYPE_CHECKING:
    from colossumo_ros.colosseum.relay.relay import Relay


class RelayNode:
    def __init__(self, node: Any, relay: "Relay") -> None:
        self._packets = node.create_publisher(msg.Packets, "v2x/packets", EVENTS)
        self._relay = relay
        relay.on_links.append(self._show)

    def status(self) -> Status:
        relay = self._relay
        drops = {f"dropped: {why}": count for why, count in sorted(relay.drops.counts.items())}
        figures = {
            "broker": relay.settings.broker,
            "outages": relay.summary.broker_outages,
            **drops,
        }
        if not relay.connection.up:
            return ERROR, f"away: {relay.connection.problem}", figures
        state = "connected" if relay.started else "connected, waiting for the start signal"
        return WARN if drops else OK, state, figures

    def _show(self, links: list[Link]) -> None:
        if self._packets.get_subscription_count():
            self._packets.publish(packets_message(links))
