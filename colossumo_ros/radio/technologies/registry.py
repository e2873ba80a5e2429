"""Builds a channel's stages from the `v2x` settings, and checks those settings before a run."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from colossumo_ros.code.plugins import load_class, source_file
from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.core.exchange import Setup
from colossumo_ros.core.radio_settings import MODELS, V2XSettings
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.radio import delivery_stats
from colossumo_ros.radio.batch import Stage
from colossumo_ros.radio.channel import Channel
from colossumo_ros.radio.impairments.stages import Outages, Queues, RandomLoss, Range
from colossumo_ros.radio.models.budget import Budget
from colossumo_ros.radio.models.contention import Contention, Technology
from colossumo_ros.radio.models.custom import Custom
from colossumo_ros.radio.technologies.cv2x import PACKET_BYTES, Cv2x
from colossumo_ros.radio.technologies.ieee80211p import Ieee80211p
from colossumo_ros.radio.technologies.trace import Replay
from colossumo_ros.radio.technologies.trace_files import (
    Recording,
    is_table,
    read_recording,
    trace_files,
)

# The keys that only some models read.
_READ_BY = {
    "tx_power": ("80211p", "cv2x"),
    "data_rate": ("80211p",),
    "subchannels": ("cv2x",),
    "trace": ("trace",),
    "level": ("80211p", "cv2x"),
    "keep_probability": ("cv2x",),
    "cca_threshold": ("80211p",),
}
_AT_PACKET_LEVEL = (
    "propagation",
    "shadowing",
    "congestion_control",
    "keep_probability",
    "cca_threshold",
)


def stage_seed(setup: Setup, name: str) -> int:
    return derive_seed(setup.seed, f"radio/{name}")


def build_channel(setup: Setup, parameters: dict[str, Any]) -> tuple[list[Stage], float]:
    """Returns the channel's stages, of which a perfect channel has none, and its horizon.

    The horizon is the distance beyond which nothing can arrive, or delivery.csv's radius if that is
    more.
    """
    settings, clock, seed = setup.v2x, setup.clock, stage_seed(setup, "model")
    stages: list[Stage] = []
    horizon = settings.leader_reach
    if settings.outages:
        stages.append(Outages(settings, clock))
    if settings.bandwidth_limit:
        stages.append(Queues(settings.bandwidth_limit))
    if math.isfinite(settings.reach):
        stages.append(Range(settings))
    if settings.at_packet_level:
        horizon = min(horizon, Budget(settings).horizon)
    elif technology := _technology(settings):
        interval = parameters["beacon_interval"]
        stages.append(Contention(technology, clock, interval, seed))
        horizon = min(horizon, technology.propagation.distances[-1])
    elif settings.model == "trace":
        recording = read_recording(settings.trace) if settings.trace else {}
        stages.append(Replay(recording, _start_of(recording, setup), clock, seed))
    elif settings.model not in MODELS:
        stages.append(Custom(_load(settings.model), parameters, seed))
    if settings.channel:
        stages.append(Custom(_load_added(settings), parameters, stage_seed(setup, "channel")))
    if settings.message_loss_rate:
        stages.append(RandomLoss(settings, clock, stage_seed(setup, "loss")))
    return stages, max(horizon, delivery_stats.RADIUS)


def check_channel(settings: V2XSettings) -> None:
    """Raises InputError for a model that cannot be loaded, or a trace that cannot be read."""
    key = "trace" if settings.model == "trace" else "model"
    try:
        if settings.model not in MODELS:
            _load(settings.model)
        elif settings.model == "trace" and settings.trace:
            read_recording(settings.trace)
        if settings.channel:
            key = "channel"
            _load_added(settings)
    except InputError as error:
        raise InputError(f"v2x.{key}: {error}") from None


def channel_files(settings: V2XSettings) -> list[Path]:
    """Lists the recorded files that a run with these settings reads."""
    return trace_files(settings.trace) if settings.model == "trace" and settings.trace else []


def leader_range(settings: V2XSettings) -> float:
    """Returns how far a leader is heard. With fading, that is where half of its packets arrive."""
    if settings.at_packet_level:
        budget = Budget(settings)
        return min(settings.leader_reach, round(budget.distance_at(budget.threshold)))
    technology = _technology(settings)
    if not technology:
        return settings.leader_reach
    path = technology.propagation
    return min(settings.leader_reach, float(path.distances[np.argmax(path.clear < 0.5)]))


def idle_settings(settings: V2XSettings, beacon_bytes: int) -> Iterator[str]:
    """Yields a warning for each setting that would change nothing."""
    for key, models in _READ_BY.items():
        if settings.model not in models and getattr(settings, key) != getattr(V2XSettings(), key):
            yield f"v2x.{key} has no effect unless v2x.model is {' or '.join(models)}"
    for key in _AT_PACKET_LEVEL:
        if not settings.at_packet_level and getattr(settings, key) != getattr(V2XSettings(), key):
            yield f"v2x.{key} has no effect on this run's radio; it needs `v2x.level: packet`"
    for key in ("burst_length", "loss_until"):
        if getattr(settings, key) and not settings.message_loss_rate:
            yield f"v2x.{key} has no effect without a v2x.message_loss_rate"
    if (settings.platoon.leader_range or math.inf) < settings.reach:
        yield "v2x.platoon.leader_range has no effect: it can only extend v2x.communication_range"
    if settings.model == "cv2x" and not settings.at_packet_level and beacon_bytes != PACKET_BYTES:
        yield f"the cv2x model takes every packet for {PACKET_BYTES} bytes, not {beacon_bytes}"


def _start_of(recording: Recording, setup: Setup) -> float:
    """Returns the recorded time that plays at the run's first step.

    A packets.csv is on SUMO's clock. Logs are on the wall clock, and play from their first packet.
    """
    if all(map(is_table, channel_files(setup.v2x))):
        return setup.clock.time(1)
    return min(packets[0][0] for packets in recording.values())


def _technology(settings: V2XSettings) -> Technology | None:
    if settings.model == "80211p":
        return Ieee80211p(settings.tx_power, settings.data_rate)
    if settings.model == "cv2x":
        return Cv2x(settings.tx_power, settings.subchannels)
    return None


def _load(name: str) -> type[Channel]:
    """Loads the user's class that `v2x.model` names."""
    module, _, class_name = name.rpartition(".")
    if not source_file(name) and not (module and class_name.isidentifier()):
        hint = suggestion(name.lower(), MODELS)
        raise InputError(f"'{name}' is not a bundled model, file.py:Class or module.Class; {hint}")
    cls = load_class(name, Channel)
    if cls.transmit is Channel.transmit:
        raise InputError(f"{cls.__name__} must have a method transmit(self, links)")
    if cls.attenuation is not Channel.attenuation:
        raise InputError(f"{cls.__name__} has an attenuation, so name it as v2x.channel")
    return cls


def _load_added(settings: V2XSettings) -> type[Channel]:
    """Loads the user's class that `v2x.channel` names."""
    assert settings.channel
    if not (source_file(settings.channel) or "." in settings.channel):
        raise InputError(f"'{settings.channel}' is not file.py:Class; a model goes in v2x.model")
    cls = load_class(settings.channel, Channel)
    attenuates = cls.attenuation is not Channel.attenuation
    if attenuates and not settings.at_packet_level:
        raise InputError(f"the attenuation of {cls.__name__} needs `v2x.level: packet`")
    if not attenuates and cls.transmit is Channel.transmit:
        raise InputError(f"{cls.__name__} must have a method transmit or attenuation(self, links)")
    return cls
