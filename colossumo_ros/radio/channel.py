"""`Channel`: the base class of a user's own radio model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # every application imports this module, and most need no numpy
    import numpy as np
    from numpy.typing import ArrayLike

    from colossumo_ros.radio.batch import Links


class Channel:
    """Decides the fate of packets. One instance serves a whole run.

    `parameters` and `random` are ready before `__init__` is called.
    """

    parameters: dict[str, Any]  # the scenario's
    random: np.random.Generator  # seeded from the run's seed

    def transmit(self, links: Links) -> ArrayLike:
        """Returns each link's delay in seconds, or infinity where the packet is lost.

        It is called once for each step in which packets are sent. A link is one packet at one
        receiver. `links.time` is a number, and these are arrays with one entry a link: `sender`,
        `receiver`, `type`, `size`, `distance`, `sender_x`, `sender_y`, `receiver_x`, `receiver_y`
        and `draw`. `draw` is a uniform random number in [0, 1) which, unlike those of
        `self.random`, stays the same whatever other links there are.
        """
        raise NotImplementedError

    def attenuation(self, links: Links) -> ArrayLike:
        """Returns the dB that each link loses beyond its path loss.

        It is called only for a `v2x.channel` at packet level. The loss weakens the packet both as a
        signal and as interference. The links are those to every radio in reach, whether it listens
        or not.
        """
        raise NotImplementedError
