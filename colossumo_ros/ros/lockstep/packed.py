"""A cheaper form of the step exchange, for when no other node would read the typed messages.

rclpy converts a message field by field and DDS acknowledges it, which for a few cars costs more
than SUMO's step. This form is one field, already serialised, and never acknowledged: the bridge
repeats an unanswered step in the typed form. Both ends must be the same release.
"""

import struct
from collections.abc import Callable
from typing import Any

from colossumo_msgs import msg
from msgspec import Struct, msgpack

from colossumo_ros.core.exchange import StepInput, StepOutput
from colossumo_ros.ros.qos import UNACKNOWLEDGED

_MOST_BYTES = 60_000  # DDS would split a longer message, and a burst of parts is easily dropped
# A Packed message up to its data, as little-endian CDR.
_HEAD, _CDR = struct.Struct("<4sQQI"), b"\0\1\0\0"


class Packed(Struct, frozen=True, gc=False):
    run: int
    step: int
    data: bytes


def _plain(value: Any) -> Any:
    """A platoon's formation may name its cars by a subclass of str, such as numpy's."""
    return str.__str__(value) if isinstance(value, str) else value.tolist()


pack = msgpack.Encoder(enc_hook=_plain).encode
unpack_input = msgpack.Decoder(StepInput).decode
unpack_output = msgpack.Decoder(StepOutput).decode


class Shortcut:
    """A pair of topics beside those of a typed publisher and subscription."""

    def __init__(
        self, node: Any, publisher: Any, subscription: Any, hear: Callable[[Packed], None]
    ) -> None:
        self._typed = publisher
        self._hear = hear
        # The underscore hides them from ROS's tools.
        out, back = (f"{typed.topic_name}/_packed" for typed in (publisher, subscription))
        self._publisher = node.create_publisher(msg.Packed, out, UNACKNOWLEDGED)
        node.create_subscription(msg.Packed, back, self._take, UNACKNOWLEDGED, raw=True)

    def send(self, step: StepInput | StepOutput, run: int) -> bool:
        """Returns False, having sent nothing, if this step must go in the typed form."""
        if self._typed.get_subscription_count() != 1 or len(data := pack(step)) > _MOST_BYTES:
            return False
        self._publisher.publish(_HEAD.pack(_CDR, run, step.step, len(data)) + data)
        return True

    def _take(self, serialised: bytes) -> None:
        _, run, step, size = _HEAD.unpack_from(serialised)
        self._hear(Packed(run, step, serialised[_HEAD.size : _HEAD.size + size]))
