"""Puts together the medium that a run's `v2x` and `cellular` settings ask for."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

from msgspec.structs import replace

from colossumo_ros.core.exchange import Setup
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.radio.batch import Stage
from colossumo_ros.radio.carriers import Perfect, Staged
from colossumo_ros.radio.cellular.carrier import Cellular
from colossumo_ros.radio.delivery_stats import RADIUS
from colossumo_ros.radio.impairments.stages import Queues, RandomLoss, out_of_range, outages
from colossumo_ros.radio.layout import Locate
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
    settings = technology.impairments()
    if settings.time_delay is None:
        settings = replace(settings, time_delay=technology.usual_delay(setup.clock))
    setup = replace(setup, v2x=settings)

    @lru_cache(maxsize=1000)
    def horizon(tx_power: float | None) -> float:
        return max(min(setup.v2x.leader_reach, technology.horizon(tx_power)), RADIUS)

    stages = partial(_stages, technology, setup, parameters)
    cellular = partial(Cellular, setup.cellular, setup.seed) if setup.cellular else None
    new_medium = partial(Medium, setup, locate, horizon, stages, cellular)
    if not setup.v2x.at_packet_level:
        return new_medium(lambda medium: Staged(medium) if medium.stages else Perfect(medium))
    # Only a run at packet level loads the compiler.
    from colossumo_ros.radio.packet.jamming import Jamming
    from colossumo_ros.radio.packet.packet_level import PacketLevel
    from colossumo_ros.radio.packet.shared_channel import SharedChannel

    assert isinstance(technology, Standard)
    access = technology.access(parameters["beacon_interval"])
    channel = SharedChannel(setup, technology.budget(), access, surroundings)
    jamming = (
        Jamming(technology.budget(), surroundings, setup.seed) if surroundings.jammers else None
    )
    return new_medium(lambda medium: PacketLevel(medium, channel, jamming))


def _stages(technology: Technology, setup: Setup, parameters: dict[str, Any]) -> Iterator[Stage]:
    """Yields the stages that each link passes, of which a perfect channel has none."""
    settings, clock = setup.v2x, setup.clock
    if settings.outages:
        yield partial(outages, settings)
    if settings.bandwidth_limit:
        yield Queues(settings.bandwidth_limit)
    if math.isfinite(settings.reach):
        yield partial(out_of_range, settings)
    if stage := technology.stage(clock, parameters, derive_seed(setup.seed, "radio/model")):
        yield stage
    if settings.channel:
        seed = derive_seed(setup.seed, "radio/channel")
        yield Custom(load_channel(settings), parameters, seed)
    if settings.message_loss_rate:
        yield RandomLoss(settings, derive_seed(setup.seed, "radio/loss"))
