"""Chooses the medium for `v2x.level`. Only a run at packet level loads the compiler."""

from typing import Any

from colossumo_ros.core.exchange import Setup
from colossumo_ros.radio.layout import Locate
from colossumo_ros.radio.medium import Medium
from colossumo_ros.radio.surroundings import Surroundings


def build_medium(
    setup: Setup, parameters: dict[str, Any], locate: Locate, surroundings: Surroundings
) -> Medium:
    if not setup.v2x.at_packet_level:
        return Medium(setup, parameters, locate)
    from colossumo_ros.radio.packet.packet_level import PacketMedium

    return PacketMedium(setup, parameters, locate, surroundings)
