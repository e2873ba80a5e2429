"""Runs a user's Channel as a stage."""

import copy
from typing import Any

import numpy as np

from colossumo_ros.core.errors import RunError
from colossumo_ros.core.plugins import users_traceback
from colossumo_ros.radio.batch import LONGEST_DELAY, Batch
from colossumo_ros.radio.channel import Channel
from colossumo_ros.radio.layout import Floats
from colossumo_ros.radio.links import Links


class Custom:
    def __init__(self, cls: type[Channel], parameters: dict[str, Any], seed: int) -> None:
        self._channel = cls.__new__(cls)
        self._channel.parameters = copy.deepcopy(parameters)
        self._channel.random = np.random.default_rng(seed)
        self._seed = seed
        self._started = False

    def __call__(self, batch: Batch) -> None:
        if not len(batch):
            return
        channel, links = self._channel, Links(batch, self._seed)
        failed = f"the channel {type(channel).__name__} failed at {links.time:g} s:"
        try:
            if not self._started:  # here, so that a failure is recorded like any other in the run
                self._started = True
                type(channel).__init__(channel)
            answer = channel.transmit(links)
        except (Exception, SystemExit) as error:
            raise RunError(f"{failed}\n{users_traceback(error)}") from None
        delays = _as_delays(answer, len(batch))
        if delays is None:
            raise RunError(
                f"{failed} transmit must return, for each of the {len(batch)} links, a delay "
                f"from 0 to {LONGEST_DELAY:g} s or inf for a loss, not {answer!r:.200}"
            )
        lost = np.isinf(delays)
        batch.lose(lost, "channel")
        batch.delay += np.where(lost, 0, delays)


def _as_delays(answer: Any, count: int) -> Floats | None:
    try:
        delays = np.broadcast_to(answer, count)
    except ValueError:
        return None
    # True and False are refused, since a mask of deliveries would pass for delays of 1 s and 0.
    if delays.dtype.kind not in "fiu":
        return None
    valid = (delays >= 0) & ((delays <= LONGEST_DELAY) | np.isinf(delays))
    return delays.astype(np.float64) if valid.all() else None
