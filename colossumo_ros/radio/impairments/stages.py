"""The stages that can be added to any model."""

import numpy as np

from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.radio.batch import Batch
from colossumo_ros.radio.impairments.loss import Loss

_LONGEST_WAIT = 1.0  # s in a sender's queue


def outages(settings: V2XSettings, batch: Batch) -> None:
    """Loses the packets whose sender or receiver is in an outage."""
    layout = batch.layout
    for outage in settings.outages:
        if outage.lasts_at(batch.moment / 1000):
            named = np.array([outage.names(name) for name in layout.roster.names], np.bool_)
            out = named & outage.reaches(layout.x, layout.y)
            batch.withhold(out[batch.sources], "outage")
            batch.lose(out[batch.receiver], "outage")


class Queues:
    """Delays packets, so that each radio sends them one after another at the bandwidth limit."""

    def __init__(self, megabits: float) -> None:
        self._byte_time = 8 / (megabits * 1e6)
        self._free_at: dict[str, float] = {}  # of the radios that are still busy

    def __call__(self, batch: Batch) -> None:
        now = batch.packets[0].sent
        free_at = self._free_at = {name: at for name, at in self._free_at.items() if at > now}
        delays, full = np.zeros(len(batch.packets)), np.zeros(len(batch.packets), np.bool_)
        for place in np.flatnonzero(batch.aired).tolist():
            packet = batch.packets[place]
            start = free_at.get(packet.sender, now)
            # Unrounded, a wait of just the limit would fall either way with the clock's digits.
            if round(start - now, 7) > _LONGEST_WAIT:
                full[place] = True
            else:
                free_at[packet.sender] = start + packet.size * self._byte_time
                delays[place] = free_at[packet.sender] - now
        batch.withhold(full, "queue")
        batch.held += delays
        batch.delay += delays[batch.packet]


def out_of_range(settings: V2XSettings, batch: Batch) -> None:
    """Loses the links that are longer than their sender's range."""
    leads = [packet.from_leader for packet in batch.packets]
    reach = np.where(leads, settings.leader_reach, settings.reach)
    batch.lose(batch.distance > reach[batch.packet], "range")


class RandomLoss:
    """Applies `message_loss_rate`, in bursts if there is a `burst_length`."""

    def __init__(self, settings: V2XSettings, seed: int) -> None:
        self._loses_at = settings.loses_at
        self._rate = settings.message_loss_rate
        self._bursts = Loss(settings) if settings.burst_length else None
        self._seed = seed

    def __call__(self, batch: Batch) -> None:
        if not self._loses_at(batch.moment / 1000):
            return
        draws = batch.draws(self._seed)
        lost = draws < self._rate
        if self._bursts:
            # The other links are only counted, and bursts do not change their mean.
            names, count = batch.layout.roster.names, batch.listened
            columns = (column[:count].tolist() for column in (batch.packet, batch.receiver, draws))
            lost[:count] = [
                self._bursts.strikes(batch.packets[place], names[row], draw)
                for place, row, draw in zip(*columns, strict=True)
            ]
        batch.lose(lost, "loss")
