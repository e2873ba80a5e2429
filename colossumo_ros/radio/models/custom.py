"""Loads a user's Channel, and runs it as a stage."""

import copy
import math
from contextlib import suppress
from typing import Any

import numpy as np

from colossumo_ros.code.plugins import load_class, source_file, users_traceback
from colossumo_ros.core.errors import InputError, RunError, naming
from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.radio.batch import LONGEST_DELAY, Batch, Links
from colossumo_ros.radio.channel import Channel
from colossumo_ros.radio.layout import Floats

_MOST_GAIN = 6.0  # dB; more would need links that were left out as too weak


def load_model(name: str) -> type[Channel]:
    """Loads the user's class that `v2x.model` names."""
    with naming("v2x.model"):
        cls = load_class(name, Channel)
        if cls.transmit is Channel.transmit:
            raise InputError(f"{cls.__name__} must have a method transmit(self, links)")
        if cls.attenuation is not Channel.attenuation:
            raise InputError(f"{cls.__name__} has an attenuation, so name it as v2x.channel")
        return cls


def load_channel(settings: V2XSettings) -> type[Channel]:
    """Loads the user's class that `v2x.channel` names."""
    name = settings.channel or ""
    with naming("v2x.channel"):
        if not (source_file(name) or "." in name):
            raise InputError(f"'{name}' is not file.py:Class; a model goes in v2x.model")
        cls = load_class(name, Channel)
        attenuates = cls.attenuation is not Channel.attenuation
        if attenuates and not settings.at_packet_level:
            raise InputError(f"the attenuation of {cls.__name__} needs `v2x.level: packet`")
        if not attenuates and cls.transmit is Channel.transmit:
            raise InputError(
                f"{cls.__name__} must have a method transmit or attenuation(self, links)"
            )
        return cls


class Custom:
    """Calls a user's Channel, and ends the run if it raises or returns what cannot be used."""

    def __init__(self, cls: type[Channel], parameters: dict[str, Any], seed: int) -> None:
        self._channel = cls.__new__(cls)
        self._channel.parameters = copy.deepcopy(parameters)
        self._channel.random = np.random.default_rng(seed)
        self._seed = seed
        self._started = False
        self._transmits = cls.transmit is not Channel.transmit
        self.attenuates = cls.attenuation is not Channel.attenuation

    def __call__(self, batch: Batch) -> None:
        if len(batch) and self._transmits:
            wanted = f"a delay from 0 to {LONGEST_DELAY:g} s or inf for a loss"
            links = Links(batch, self._seed)
            batch.add_delays(self._ask("transmit", links, (0, LONGEST_DELAY), wanted))

    def attenuation(self, batch: Batch) -> Floats:
        links, wanted = Links(batch, self._seed ^ 1), f"a number of dB from {-_MOST_GAIN:g} up"
        return self._ask("attenuation", links, (-_MOST_GAIN, math.inf), wanted)

    def _ask(self, method: str, links: Links, limits: tuple[float, float], wanted: str) -> Floats:
        """Calls one of the Channel's methods, which must give numbers within `limits`, or inf."""
        channel, count = self._channel, len(links)
        failed = f"the channel {type(channel).__name__} failed at {links.time:g} s:"
        try:
            if not self._started:  # here, so that a failure is recorded like any other in the run
                self._started = True
                type(channel).__init__(channel)
            answer = getattr(channel, method)(links)
        except (Exception, SystemExit) as error:
            raise RunError(f"{failed}\n{users_traceback(error)}") from None
        with suppress(ValueError):  # raised for an answer of the wrong shape
            values = np.broadcast_to(answer, count)
            # True and False are refused, since a mask of deliveries would pass for delays.
            if values.dtype.kind in "fiu":
                least, most = limits
                if ((values >= least) & ((values <= most) | np.isinf(values))).all():
                    return values.astype(np.float64)
        raise RunError(
            f"{failed} {method} must return, for each of the {count} links, {wanted}, "
            f"not {answer!r:.200}"
        )
