"""The arrays that the compiled loops share, and what a kind of channel access must offer.

Times are whole microseconds since the run began. A radio has a *slot*, its place in such arrays.
"""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from colossumo_ros.radio.layout import Floats, Ints

Records = NDArray[Any]

LIFETIME = 1_000_000  # µs that a packet may wait in a queue
QUEUE_LENGTH = 64  # packets

# A packet. One that is too large for a frame is sent in parts, and arrives only if all do.
FRAME = np.dtype(
    [
        ("sender", "i8"),
        ("serial", "i8"),  # in order of submission
        ("priority", "i8"),  # 0 goes first
        ("unsent", "i8"),  # bytes
        ("rate", "f8"),  # Mbit/s, on a technology that has a choice
        ("first", "i8"),  # of its links
        ("last", "i8"),  # one beyond them
        ("born", "i8"),  # when its application handed it over
        ("ready", "i8"),  # when congestion control let it go on; -1 before that
        ("start", "i8"),  # of its first part; -1 before that
        ("end", "i8"),  # of its latest part
        ("due", "i8"),  # it cannot be done before this
        ("next", "i8"),  # the frame behind it in a list, or -1
        ("subchannel", "i8"),  # on C-V2X, the first that it takes
        ("width", "i8"),  # and how many
        ("reserves", "?"),  # and whether it announces the same for a period later
        ("one_shot", "?"),  # it neither uses a reservation nor makes one
        ("live", "?"),  # false where the place is free
        ("taken", "?"),  # by the channel access
        ("done", "?"),
        ("dropped", "?"),
    ],
    align=True,
)
# A frame at one radio.
LINK = np.dtype(
    [
        ("receiver", "i4"),
        ("power", "f4"),  # mW
        ("tolerance", "f4"),  # the most interference that it survives; below 0 if it is too weak
        ("interference", "f4"),  # the most that it met; infinite if the receiver was on another
        ("deaf", "?"),  # the receiver was sending
    ],
    align=True,
)


class Access(Protocol):
    """A kind of channel access (a MAC), with the receivers that go with it."""

    largest: int  # bytes in a frame
    jitter: int  # µs either way by which the handing over of a radio's packets varies

    def switch_on(self, slot: int, key: int, now: int) -> None:
        """Adds a radio. Its slot is either the next one, or one that no frame refers to."""

    def switch_off(self, slot: int) -> None:
        """Removes a radio. Its waiting frames will be dropped."""

    def widths(self, sizes: Ints) -> Ints:
        """Returns the subchannels that a packet of each size takes, which multiply its noise."""

    def airtimes(self, sizes: Ints, rates: Floats) -> Floats:
        """Returns the µs for which a packet of each size and rate would fill the whole channel."""

    def advance(self, frames: Records, links: Records, ready: Ints, now: int, until: int) -> None:
        """Takes the frames that are `ready` before `until`, in that order, and runs until then."""

    def busy_times(self, now: int) -> Floats:
        """Returns, for each slot, how long its radio has sensed the channel busy in all."""


def with_room(array: Records, size: int, axis: int = 0) -> Records:
    """Returns the array or, if it is shorter than `size`, a copy with zeros added."""
    if array.shape[axis] >= size:
        return array
    shape = list(array.shape)
    shape[axis] = max(size, shape[axis] * 3 // 2)
    # Copied as plain bytes, since numpy is slow to copy records field by field.
    grown, plain = np.zeros(shape, array.dtype), f"V{array.itemsize}"
    grown.view(plain)[tuple(map(slice, array.shape))] = array.view(plain)
    return grown
