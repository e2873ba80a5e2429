"""Puts together the medium that a run's `v2x` settings ask for."""

import math
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from colossumo_ros.core.exchange import Setup
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.radio.air import Air
from colossumo_ros.radio.batch import Stage
from colossumo_ros.radio.carriers import Perfect, Staged
from colossumo_ros.radio.delivery_stats import RADIUS
from colossumo_ros.radio.impairments.stages import Outages, Queues, RandomLoss, Range
from colossumo_ros.radio.layout import Locate, Radios
from colossumo_ros.radio.medium import Medium
from colossumo_ros.radio.models.custom import Custom, load_channel
from colossumo_ros.radio.surroundings import Surroundings
from colossumo_ros.radio.technologies.base import Standard, Technology
from colossumo_ros.radio.technologies.registry import technology_of


def build_medium(
    setup: Setup, parameters: dict[str, Any], locate: Locate, surroundings: Surroundings
) -> Medium:
    """Takes the scenario's `parameters`. `locate` gives vehicles' positions at this step."""
    technology = technology_of(setup.v2x)
    setup = replace(setup, v2x=technology.impairments())
    horizon = max(min(setup.v2x.leader_reach, technology.horizon()), RADIUS)

    def new_air() -> Air:
        return Air(setup, Radios(locate), list(_stages(technology, setup, parameters)), horizon)

    air = new_air()
    if not setup.v2x.at_packet_level:
        return Medium(Staged(air) if air.stages else Perfect(air), new_air)
    # Only a run at packet level loads the compiler.
    from colossumo_ros.radio.packet.packet_level import PacketLevel
    from colossumo_ros.radio.packet.shared_channel import SharedChannel

    assert isinstance(technology, Standard)
    access = technology.access(parameters["beacon_interval"])
    channel = SharedChannel(setup, technology.budget(), access, surroundings)
    return Medium(PacketLevel(air, channel), new_air)


def _stages(technology: Technology, setup: Setup, parameters: dict[str, Any]) -> Iterator[Stage]:
    """Yields the stages that each link passes, of which a perfect channel has none."""
    settings, clock = setup.v2x, setup.clock
    if settings.outages:
        yield Outages(settings, clock)
    if settings.bandwidth_limit:
        yield Queues(settings.bandwidth_limit)
    if math.isfinite(settings.reach):
        yield Range(settings)
    if stage := technology.stage(clock, parameters, derive_seed(setup.seed, "radio/model")):
        yield stage
    if settings.channel:
        seed = derive_seed(setup.seed, "radio/channel")
        yield Custom(load_channel(settings), parameters, seed)
    if settings.message_loss_rate:
        yield RandomLoss(settings, clock, derive_seed(setup.seed, "radio/loss"))
