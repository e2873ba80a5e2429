"""C-V2X mode 4. Its analytical model is after Gonzalez-Martin et al.,
doi:10.1109/TVT.2018.2888704."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from colossumo_ros.core.radio_settings import Airtime
from colossumo_ros.radio.layout import Floats
from colossumo_ros.radio.models.budget import Budget, winner_b1
from colossumo_ros.radio.models.propagation import ROAD, Propagation, spared
from colossumo_ros.radio.packet.frames import Access
from colossumo_ros.radio.technologies.base import Standard

_PACKET_BYTES = 190  # in a subchannel, and the only size that the published model defines
_THRESHOLD = -90.5  # dBm
METER = -94.0  # dBm, from which a subchannel counts towards the busy ratio
_SUBFRAME = 0.001  # s
_PERIODS = 100, 50, 20  # ms
_BLOCKS = 50  # in the channel
_SINR = (-2, 0, 2, 4, 6, 8, 10, 12, 14, 16, 20)  # dB
# By the number of subchannels.
_BLOCK_ERRORS = {
    4: (1, 1, 0.9, 0.7, 0.4, 0.13, 0.045, 0.017, 0.007, 0.001, 0.001),
    2: (1, 0.9, 0.7, 0.3, 0.09, 0.02, 0.002, 0.001, 0.001, 0.001, 0.001),
}
_RESOURCE_BLOCKS = {4: 10, 2: 12}
_RAISES = np.arange(0, 60, 0.1)  # dB
# A radio raises its threshold until it rules out no more than a share of the resources.
_MOST_BY_RANKING = 0.8
# The published model never raises it for the exclusion, so an overloaded channel would seem to
# have room for everyone. This share is just beyond the busiest of its curves.
_MOST_BY_EXCLUSION = 0.87
# Past some share, the equations have two radios choose alike less often as the channel fills.
# Below 10 dBm that comes before the shares above, so they are held to this much beyond it.
_PAST_THE_TURN = 0.05


class Cv2x(Standard):
    keys = *Standard.keys, "subchannels", "keep_probability"
    packet_keys = *Standard.packet_keys, "keep_probability"

    def budget(self, width: float = 1) -> Budget:
        """Returns the budget of a packet that takes `width` subchannels."""
        # The noise is over the resource blocks that a packet takes of each subchannel.
        noise = -95 + 10 * math.log10(width * _RESOURCE_BLOCKS[self.settings.subchannels] / _BLOCKS)
        winner = winner_b1(height=1.5, frequency=5.91)
        return Budget(self.settings, _THRESHOLD, noise, self._errors, winner)

    def airtime(self) -> Airtime:
        return Airtime(1000 / self.settings.subchannels)  # one subchannel, the least

    def mode(self, size: int, data_rate: float | None) -> float:
        if self.settings.as_published:
            return 1
        return min(math.ceil(size / _PACKET_BYTES), self.settings.subchannels)

    def analytical_model(self, mode: float) -> "GonzalezMartin":
        settings = self.settings
        return GonzalezMartin(self.budget(mode), settings.subchannels, settings.as_published)

    def access(self, beacon_interval: float) -> Access:
        from colossumo_ros.radio.packet.sidelink import Pool, Sidelink

        count = self.settings.subchannels
        pool = Pool(
            subchannels=count,
            channel_width=_BLOCKS / _RESOURCE_BLOCKS[count],
            holds=[width * _PACKET_BYTES for width in range(1, count + 1)],
            period=next((each for each in _PERIODS if each <= beacon_interval * 1000 + 1e-6), 20),
            keep=self.settings.keep_probability,
            noise=self.budget().noise,
            threshold=_THRESHOLD,
            reserved_from=_THRESHOLD,
            meter=_THRESHOLD if self.settings.as_published else METER,
        )
        return Sidelink(pool)

    def warnings(self, parameters: dict[str, Any]) -> Iterator[str]:
        size = parameters["beacon_bytes"]
        settings = self.settings
        if settings.as_published and not settings.at_packet_level and size != _PACKET_BYTES:
            yield f"with `winner`, cv2x takes every packet for {_PACKET_BYTES} bytes, not {size}"

    def _errors(self, sinr: Floats) -> Floats:
        return block_errors(sinr, self.settings.subchannels)


def block_errors(sinr: Floats, subchannels: int) -> Floats:
    """Returns the share of the packets that are lost at each SINR in dB."""
    return np.interp(sinr, _SINR, _BLOCK_ERRORS[subchannels], right=1e-4)


class GonzalezMartin:
    def __init__(self, budget: Budget, subchannels: int, one_size: bool) -> None:
        self._subchannels, self._one_size = subchannels, one_size
        self.most_load = 1.5 * subchannels
        self.propagation = path = Propagation(budget)
        self._sensed_lengths = path.sensed(ROAD, _RAISES[:, None]).sum(axis=1)
        overlap = path.own_length / path.sensed_length
        self._most_share = overlap / (2 - overlap) + _PAST_THE_TURN

    def airtime(self, size: int) -> float:
        """Returns the seconds that such a packet takes, summed over its subchannels."""
        needed = 1 if self._one_size else math.ceil(size / _PACKET_BYTES)
        width = min(needed, self._subchannels)  # a later part is as wide as the first
        return _SUBFRAME * width * math.ceil(needed / width)

    def undisturbed(self, density: float, rate: float, airtime: float, longer: float) -> Floats:
        rate = max(rate, 1.0)  # a reservation comes round at least once a second
        resources = self._subchannels / airtime / rate
        sensed = density * self._sensed_lengths
        # A radio first rules out the resources that it senses in use, and then ranks the others.
        in_use = _excluded(sensed, resources)
        weight = min(max(2 * float(in_use[0]) / resources - 0.4, 0), 1)
        by_exclusion = self._spared(density, rate, resources, in_use, _MOST_BY_EXCLUSION)
        ranked = _excluded(2 * sensed, resources)
        by_ranking = self._spared(density, rate, resources, ranked, _MOST_BY_RANKING)
        width = min(max(airtime / _SUBFRAME, 1), self._subchannels)
        half_duplex = min(rate * airtime / width, 1)
        # A packet that is larger than the others covers several of their resources.
        each = weight * by_exclusion + (1 - weight) * by_ranking
        return np.asarray((1 - half_duplex) * each ** max(longer, 1))

    def _spared(
        self, density: float, rate: float, resources: float, counts: Floats, share: float
    ) -> Floats:
        """Returns, for each distance, the chance that no other radio's choice spoils a packet.

        `counts` holds how many resources are ruled out at each raise of the threshold, and `share`
        is the most that may be.
        """
        path, most = self.propagation, min(share, self._most_share) * resources
        raises = min(int((counts > most).sum()), len(_RAISES) - 1)
        excluded, raised = min(float(counts[raises]), most), _RAISES[raises]
        by_chance = excluded**2 / resources
        side_by_side = excluded * path.own_length / path.sensed_length
        by_both = by_chance + path.shared_length / path.own_length * (side_by_side - by_chance)
        unaware = 1 - (1 - 1 / rate) * path.sensed(path.to_sender, raised)
        same_choice = (resources - 2 * excluded + by_both) / (resources - excluded) ** 2
        return spared(path.harm * unaware * same_choice, density)


def _excluded(vehicles: Floats, resources: float) -> Floats:
    """Returns how many resources so many vehicles take up between them."""
    half = np.minimum(vehicles / 2, resources * (1 - 1e-9))
    terms = np.floor(np.minimum(half, resources - half))
    return np.asarray(half + terms - terms * (terms + 1) / (2 * (resources - half)))
