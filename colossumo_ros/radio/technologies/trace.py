"""The `trace` model: links play back recorded delays and losses."""

import math
from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate, pairwise
from operator import attrgetter
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from msgspec.structs import replace

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.errors import naming
from colossumo_ros.core.packets import ANY_TYPE
from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.radio.batch import Batch
from colossumo_ros.radio.draws import uniform
from colossumo_ros.radio.layout import Floats
from colossumo_ros.radio.technologies.base import Technology
from colossumo_ros.radio.technologies.trace_files import (
    Recording,
    is_table,
    read_recording,
    recorded_settings,
    trace_files,
)

_USUAL_INTERVAL = 0.1  # s between packets, where a recording is too short to tell

# Measured on 3,661 packets of a three-car run over 5G on Colosseum: shares, and delays in ms.
_SHARES = (0, 0.05, 0.25, 0.5, 0.75, 0.9, 0.95, 0.98, 0.99, 1)
_DELAYS = (15.3, 19.8, 28.4, 32.6, 39.0, 51.8, 80, 174, 216, 362)
_LOSS = 2 / 3663
_PERSISTENCE = 0.92  # of the hidden series, which makes successive delays correlate at 0.77
_PRESET = (100, 500)  # stretches, and the packets in each

# Each impairment that adds up when it is applied twice, with all the keys that shape it. A range
# or an outage takes the same packets both times.
_ADD_UP = {
    "message_loss_rate": attrgetter("message_loss_rate", "burst_length", "loss_until"),
    "time_delay": attrgetter("time_delay"),
    "bandwidth_limit": attrgetter("bandwidth_limit"),
}


class Trace(Technology):
    keys = ("trace",)

    def usual_delay(self, clock: Clock) -> float:
        return 0.0

    def files(self) -> list[Path]:
        return trace_files(self.settings.trace) if self.settings.trace else []

    def check(self) -> None:
        with naming("v2x.trace"):
            read_recording(self.settings.trace)
            recorded_settings(self.files())

    def stage(self, clock: Clock, parameters: dict[str, Any], seed: int) -> "Replay":
        recording = read_recording(self.settings.trace)
        # A packets.csv is on SUMO's clock. Logs are on the wall clock, and play from their start.
        origin = clock.time(1)
        if not all(map(is_table, self.files())):
            origin = min(packets[0][0] for packets in recording.values())
        return Replay(recording, origin, clock, seed)

    def impairments(self) -> V2XSettings:
        """Leaves out each impairment that the recorded run had with the very same values."""
        settings, recorded = self.settings, recorded_settings(self.files())
        held = [key for key, of in _ADD_UP.items() if recorded and of(recorded) == of(settings)]
        return replace(settings, **{key: getattr(V2XSettings(), key) for key in held})

    def warnings(self, parameters: dict[str, Any]) -> Iterator[str]:
        """Yields a warning for each impairment that the recording holds already, or may hold."""
        recorded = recorded_settings(self.files())
        for key, of in _ADD_UP.items():
            if not (getattr(self.settings, key) and any(map(is_table, self.files()))):
                continue
            if not recorded:
                yield (
                    f"v2x.{key} is added to what the recording holds. With no run.json beside it, "
                    "nothing tells whether the recorded run had that too"
                )
            elif of(recorded) == of(self.settings):
                yield f"v2x.{key} is in the recording already, so it is not added again"
            elif getattr(recorded, key):
                yield (
                    f"v2x.{key} is added on top of the recording, which holds one of "
                    f"{getattr(recorded, key):g} already; leave it out to replay the run as it was"
                )


class _Loop:
    """One recorded stream, played again and again."""

    def __init__(self, times: list[float], delays: list[float], interval: float) -> None:
        self._delays = delays
        self._midpoints = [(one + other) / 2 for one, other in pairwise(times)]
        self._start, self._period = times[0] - interval / 2, times[-1] - times[0] + interval

    def delay_at(self, elapsed: float) -> float:
        """Returns the delay of the recorded packet that was sent nearest to this time."""
        time = self._start + (elapsed - self._start) % self._period
        return self._delays[bisect(self._midpoints, time)]


class Replay:
    """The stage that gives each link a recorded delay or loss.

    A stream that was recorded plays its own packets. Any other plays all the recorded streams end
    to end, from its link's own starting point. An empty recording stands for the preset. `origin`
    is the recorded time that plays at the run's first step.
    """

    def __init__(self, recording: Recording, origin: float, clock: Clock, seed: int) -> None:
        self._clock = clock
        self._seed = seed
        delays = [delay for packets in recording.values() for _, delay in packets]
        self._tape = np.array(delays) if delays else colosseum_preset(np.random.default_rng(seed))
        gaps = [b - a for rows in recording.values() for (a, _), (b, _) in pairwise(rows) if b > a]
        self._interval = median(gaps) if gaps else _USUAL_INTERVAL
        self._loops = {
            stream: _Loop([sent - origin for sent, _ in rows], [d for _, d in rows], self._interval)
            for stream, rows in recording.items()
        }
        self._recorded = {name for stream in recording for name in stream[:2]}

    def __call__(self, batch: Batch) -> None:
        elapsed = (batch.moment - self._clock.step_ms) / 1000
        roster, length = batch.layout.roster, len(self._tape)
        start = uniform(self._seed, roster.keys, batch.sender, roster.keys[batch.receiver]) * length
        delays = self._tape[(start.astype(np.int64) + round(elapsed / self._interval)) % length]
        recorded = np.zeros(len(roster.names), np.bool_)
        recorded[roster.rows(self._recorded & roster.row.keys())] = True
        for index in np.flatnonzero(recorded[batch.sender] & recorded[batch.receiver]).tolist():
            packet = batch.packets[batch.packet[index]]
            link = packet.sender, roster.names[batch.receiver[index]]
            if loop := self._loops.get((*link, packet.type)) or self._loops.get((*link, ANY_TYPE)):
                delays[index] = loop.delay_at(elapsed)
        # A log's delay is a difference of two large times, so it may lie just past a millisecond.
        batch.add_delays(delays.round(6))


def colosseum_preset(random: np.random.Generator) -> Floats:
    """Makes a series of delays like Colosseum's, with inf for a loss.

    An autoregressive series puts them in order. Each stretch has the whole of Colosseum's
    distribution, since its bursts came steadily, and so that a short run does not miss them.
    """
    shocks = random.standard_normal(math.prod(_PRESET)).tolist()
    levels = list(accumulate(shocks, lambda level, shock: _PERSISTENCE * level + shock))
    ranks = np.reshape(levels, _PRESET).argsort().argsort()
    shares = (ranks + random.random(_PRESET)).ravel() / _PRESET[1]
    delays = np.exp(np.interp(shares, _SHARES, np.log(_DELAYS))) / 1000
    return np.where(random.random(len(delays)) < _LOSS, math.inf, delays)
