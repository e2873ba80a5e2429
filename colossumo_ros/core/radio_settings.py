"""The scenario's `v2x` section."""

from colossumo_ros.core.settings import Section, Share


class V2XSettings(Section, frozen=True):
    model: str = "ideal"
    message_loss_rate: Share = 0.0
