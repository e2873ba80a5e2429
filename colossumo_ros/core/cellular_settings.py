"""Defines the scenario's `cellular` and `servers` sections."""

from typing import Annotated

from msgspec import Meta

from colossumo_ros.core.radio_settings import Outage
from colossumo_ros.core.settings import NonNegative, Section, Share

DELAY_KEYS = ("delay", "jitter", "stall_rate", "stall_duration")  # A trace replaces these.


class CellularSettings(Section, frozen=True):
    """A *leg* runs between one radio and the network. The defaults fit CICV5G's urban runs."""

    delay: Annotated[float, Meta(ge=0.001, le=10)] = 0.0088  # s that a leg takes on average
    jitter: Annotated[float, Meta(ge=0, le=10)] = 0.0022  # s: the standard deviation of that
    stall_rate: NonNegative = 0.009  # stalls a second, at each radio
    stall_duration: Annotated[float, Meta(ge=0.001, le=30)] = 0.25  # s
    trace: str | None = None
    loss: Share = 0.0
    outages: tuple[Outage, ...] = ()

    def __post_init__(self) -> None:
        if self.stall_rate * self.stall_duration > 0.5:
            raise ValueError(
                "stalls may take half of the time at most, so lower stall_rate or stall_duration"
            )

    def changed(self, *keys: str) -> list[str]:
        """Returns the full names of those of these keys that do not have their defaults."""
        usual = CellularSettings()
        return [f"cellular.{key}" for key in keys if getattr(self, key) != getattr(usual, key)]


class ServerSettings(Section, frozen=True):
    application: str
