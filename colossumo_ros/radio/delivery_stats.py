"""Counts delivery on the air by distance, over all radios, whether they listen or not.

Every packet has a link to each radio within a kilometre, which is too many to follow in a large
fleet. So beyond 100 radios, one packet in k is followed and counted k times. At packet level
it is 100 receivers that are followed.
"""

import math
from collections import Counter
from operator import attrgetter

import numpy as np

from colossumo_ros.core.packets import Packet
from colossumo_ros.radio.layout import Flags, Floats, Ints, Layout

RADIUS = 1000.0  # m
EXACT_UP_TO = 100  # radios
BIN = 25  # m
BINS = int(RADIUS) // BIN + 1


class DeliveryStats:
    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._survey: Layout | None = None
        self.restart()

    def restart(self) -> None:
        self._attempted, self._received = np.zeros(BINS), np.zeros(BINS)
        self._delivered: Counter[tuple[str, str]] = Counter()  # by sender and recipient

    def sample(self, layout: Layout, count: int) -> range:
        """Chooses which of `count` packets to follow. Each stands for the range's `step`."""
        weight = math.ceil(len(layout.x) / EXACT_UP_TO)
        return range(self._random.integers(weight) if weight > 1 else 0, count, weight)

    def add(self, distance: Floats, received: Flags, weight: int | Ints | Floats) -> None:
        bins = bins_of(distance)
        self._attempted += np.bincount(bins, np.broadcast_to(weight, len(bins)), BINS)
        self._received += np.bincount(bins, np.where(received, weight, 0), BINS)

    def add_links(self, links: list[tuple[float, bool]]) -> None:
        """Counts links that are each given as a distance, and whether the packet arrived."""
        distance, received = np.reshape([link for link in links if link[0] <= RADIUS], (-1, 2)).T
        self.add(distance, received > 0, 1)

    def note_delivered(self, packets: list[Packet]) -> None:
        """Takes packets that reached everyone. The next survey counts their links."""
        self._delivered.update(map(attrgetter("sender", "recipient"), packets))

    def survey(self, layout: Layout | None) -> None:
        """Counts the delivered packets at the last survey's positions, and takes new ones."""
        if self._survey:
            self._count_delivered(self._survey)
        self._survey, self._delivered = layout, Counter()

    def _count_delivered(self, layout: Layout) -> None:
        counts = self._delivered
        known = [ends for ends in counts if ends[0] in layout.roster.row]
        places = self.sample(layout, len(known))
        chosen = [known[place] for place in places]
        place, _, distance = links_within_radius(layout, chosen, layout.roster.all)
        weights = np.array([counts[ends] * places.step for ends in chosen], np.float64)
        links = np.bincount(bins_of(distance), weights[place], BINS)
        self._attempted += links
        self._received += links

    def rows(self) -> list[tuple[int, int, int]]:
        """Returns the distance, and the links attempted and received, for each bin that has any."""
        self.survey(self._survey)
        return [
            (index * BIN, round(self._attempted[index]), round(self._received[index]))
            for index in np.flatnonzero(self._attempted).tolist()
        ]


def bins_of(distance: Floats) -> Ints:
    return (distance / BIN + 0.5).astype(np.int64)


def links_within_radius(
    layout: Layout, ends: list[tuple[str, str]], receivers: Ints
) -> tuple[Ints, Ints, Floats]:
    """Finds each link's packet, receiver and distance, given packets as (sender, recipient)."""
    roster = layout.roster
    place, row, distance = layout.near(roster.rows([end[0] for end in ends]), receivers, RADIUS)
    if not any(recipient for _, recipient in ends):
        return place, row, distance
    anyone, absent = -1, -2
    wanted = np.array([roster.row.get(name, absent) if name else anyone for _, name in ends])[place]
    keep = (wanted == anyone) | (wanted == row)
    return place[keep], row[keep], distance[keep]
