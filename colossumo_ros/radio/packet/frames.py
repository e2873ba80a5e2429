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
MOST_COPIES = 3  # of a packet on a sidelink, since a control message can announce no more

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
        ("band", "f8"),  # the subchannels that its signal fills, which multiply its noise
        # From here to `one_shot` is for a sidelink, and about the frame's latest part.
        ("width", "i8"),  # the whole subchannels that it takes
        ("subchannel", "i8"),  # the first of them
        ("deadline", "i8"),  # the last slot of time that it may choose
        ("slots", "i8", MOST_COPIES),  # of time, for each copy
        ("ends", "i8", MOST_COPIES),  # of those that have been sent
        ("subchannels", "i1", MOST_COPIES),  # the first that each takes
        ("copies", "i1"),
        ("copy", "i1"),  # the next to be sent, from 0
        ("reservation", "i1"),  # its place among its radio's, or -1
        ("unannounced", "?"),  # its resources are new, and have yet to be re-evaluated
        ("reserves", "?"),  # it announces the same resources for a period later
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
        ("receiver", "u2"),
        ("deaf", "?"),  # the receiver was sending
        ("decoded", "u1"),  # the copy, from 1, that decoded it ahead of the frame's last; or 0
        ("power", "f4"),  # mW
        ("tolerance", "f4"),  # the most interference that it survives; below 0 if it is too weak
        ("interference", "f4"),  # the most that it met; infinite if the receiver was on another
        ("gathered", "f4"),  # the sum of its copies' SINRs so far, over its power
    ],
    align=True,
)


class Access(Protocol):
    """A kind of channel access (a MAC), with the receivers that go with it."""

    largest: int  # bytes in a frame
    jitter: int  # µs either way by which the handing over of a radio's packets varies
    copies: int  # of each packet, whose SINRs are added
    channel_width: float  # in the unit of `bands`

    def switch_on(self, slot: int, key: int, now: int) -> None:
        """Adds a radio. Its slot is either the next one, or one that no frame refers to."""

    def switch_off(self, slot: int) -> None:
        """Removes a radio. Its waiting frames will be dropped."""

    def bands(self, sizes: Ints) -> Floats:
        """Returns the subchannels that a packet of each size fills, which need not be whole."""

    def jam(self, powers: Floats, now: int) -> None:
        """Sets the mW that jammers put in a subchannel at each slot's radio, from now on."""

    def airtimes(self, sizes: Ints, rates: Floats) -> Floats:
        """Returns the µs for which a packet of each size and rate would fill the whole channel."""

    def advance(self, frames: Records, links: Records, ready: Ints, now: int, until: int) -> None:
        """Takes the frames that are `ready` before `until`, in that order, and runs until then."""

    def busy_times(self, now: int) -> Floats:
        """Returns, for each slot, how long its radio has sensed the channel busy in all."""


def milliwatts(dbm: float) -> float:
    """Rounds as a link's power is rounded, so that a signal at a threshold reaches it."""
    return float(np.float32(10 ** (dbm / 10)))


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
