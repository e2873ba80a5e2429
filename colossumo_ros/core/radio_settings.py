"""Defines the scenario's `v2x` section, and its `jammers`.

A key that is left out is None if its default depends on the technology or on another key. Use the
properties on the settings in a run's `Setup`, where the technology's defaults have been filled in.
"""

import math
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from colossumo_ros.core.clock import milliseconds
from colossumo_ros.core.settings import NonNegative, Place, Positive, Section, Share


class Airtime(Struct, frozen=True):
    """An estimate of how long a packet keeps the whole channel busy."""

    fixed: float  # µs
    per_byte: float = 0.0

    def of(self, size: Any) -> Any:
        """Returns the µs for a size in bytes, or for an array of them."""
        return self.fixed + self.per_byte * size


class Outage(Section, frozen=True):
    """From `start` until `end`, the radios of these vehicles in this area neither send nor hear."""

    start: NonNegative = 0.0
    end: NonNegative | None = None
    vehicles: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    position: Place | None = None
    radius: Positive | None = None

    def __post_init__(self) -> None:
        if self.end is not None and self.end < self.start:
            raise ValueError("an outage cannot end before its start")
        if (self.position is None) != (self.radius is None):
            raise ValueError("an outage's area needs both a position and a radius")

    def lasts_at(self, elapsed: float) -> bool:
        """Says whether the outage lasts, this long after the run began."""
        elapsed += 1e-9  # A difference of two times may fall just short of its true value.
        return self.start <= elapsed and (self.end is None or elapsed < self.end)

    def names(self, vehicle: str) -> bool:
        return not self.vehicles or vehicle in self.vehicles

    def reaches(self, x: Any, y: Any) -> Any:
        """Says whether the area holds a point, or arrays of them. Its position must be {x, y}."""
        if not (self.position and self.radius):
            return True
        return (x - self.position.x) ** 2 + (y - self.position.y) ** 2 <= self.radius**2

    def covers(self, vehicle: str, x: float, y: float) -> bool:
        return self.names(vehicle) and bool(self.reaches(x, y))


class Jammer(Section, frozen=True):
    """From `start` until `end`, it sends noise that is spread evenly over the channel."""

    position: Place
    tx_power: Annotated[float, Meta(ge=-50, le=60)] = 23.0  # dBm
    start: NonNegative = 0.0
    end: Positive | None = None

    def __post_init__(self) -> None:
        if self.end is not None and self.end <= self.start:
            raise ValueError("a jammer must end after its start")

    @property
    def switches(self) -> tuple[int, float]:
        """The moment from which it is on, and the one from which it is off again."""
        return milliseconds(self.start), milliseconds(self.end) if self.end else math.inf


class PlatoonRadio(Section, frozen=True):
    leader_range: Positive | None = None
    update_frequency: Annotated[float, Meta(ge=0, le=1000)] = 10.0  # Hz; 0 is off


class LogDistance(Section, frozen=True):
    exponent: Annotated[float, Meta(ge=1, le=10)]
    reference_loss: Annotated[float, Meta(ge=0, le=200)] = 47.86  # dB at 1 m: free space, 5.9 GHz


_Seconds = Annotated[float, Meta(ge=0.001, le=1)]
_Duty = Annotated[float, Meta(ge=1e-6, le=1)]


class ReactiveSettings(Section, frozen=True):
    """The states of reactive congestion control, from annex A of ETSI TS 102 687.

    The last state begins at the same load for short packets, where the standard has 0.65.
    """

    loads: tuple[Share, ...] = 0.3, 0.4, 0.5, 0.6  # from which each state but the first begins
    intervals: tuple[_Seconds, ...] = 0.1, 0.2, 0.4, 0.5, 1.0  # after a packet, in each state
    short_airtime: Annotated[float, Meta(ge=0, le=1)] = 0.0005  # s; up to it, intervals are halved

    def __post_init__(self) -> None:
        if len(self.intervals) != len(self.loads) + 1:
            raise ValueError("reactive control needs one more of `intervals` than of `loads`")
        if any(list(each) != sorted(each) for each in (self.loads, self.intervals)):
            raise ValueError("reactive control needs its `loads` and `intervals` in rising order")


class AdaptiveSettings(Section, frozen=True):
    """The parameters of adaptive congestion control (LIMERIC), from ETSI TS 102 687."""

    target: Share = 0.68  # busy ratio
    alpha: Share = 0.016  # the share of the duty cycle that each update takes away
    beta: Share = 0.0012  # the share of the spare capacity that each update adds
    max_increase: Share = 0.0005  # of that last term
    max_decrease: Share = 0.00025
    min_duty: _Duty = 0.0006
    max_duty: _Duty = 0.03
    min_interval: _Seconds = 0.025
    max_interval: _Seconds = 1.0

    def __post_init__(self) -> None:
        if self.min_duty > self.max_duty or self.min_interval > self.max_interval:
            raise ValueError("adaptive control cannot have a minimum above its maximum")


class V2XSettings(Section, frozen=True):
    model: str = "ideal"
    communication_range: NonNegative | None = None
    message_loss_rate: Share = 0.0
    loss_until: Positive | None = None  # s into the run at which `message_loss_rate` ends
    burst_length: Annotated[float, Meta(ge=1, le=1e6)] | None = None  # packets, on average
    time_delay: Annotated[float, Meta(ge=0, le=60)] | None = None
    bandwidth_limit: Positive | None = None  # Mbit/s
    loc_noise: NonNegative = 0.0
    yaw_noise: NonNegative = 0.0
    speed_noise: NonNegative | None = None
    platoon: PlatoonRadio = PlatoonRadio()
    outages: tuple[Outage, ...] = ()
    tx_power: Annotated[float, Meta(ge=0, le=33)] = 23.0  # dBm
    data_rate: Annotated[float, Meta(ge=3, le=27)] = 6.0  # Mbit/s
    subchannels: Literal[2, 4] = 4
    trace: str | None = None  # None: a preset with Colosseum's delays
    level: Literal["analytical", "packet"] = "analytical"
    propagation: Literal["two_slope", "winner", "highway", "urban"] | LogDistance = "two_slope"
    shadowing: Annotated[float, Meta(ge=0, le=12)] | None = None  # dB
    congestion_control: Literal["none", "reactive", "adaptive"] = "none"
    reactive: ReactiveSettings = ReactiveSettings()
    adaptive: AdaptiveSettings = AdaptiveSettings()
    keep_probability: Annotated[float, Meta(ge=0, le=0.8)] = 0.0  # of a sidelink's reservation
    cca_threshold: Annotated[float, Meta(ge=-95, le=0)] = -65.0  # dBm of any energy, on 802.11p
    channel: str | None = None  # a user's Channel, added to the model
    signature_overhead: bool = False  # whether ETSI's messages are as large as signed ones
    # NR's defaults give it LTE's 10 MHz, and its 400 resources of 190 bytes in 100 ms.
    bandwidth: Literal[10, 20, 40] = 10  # MHz
    subcarrier_spacing: Literal[15, 30, 60] = 30  # kHz
    mcs: Annotated[int, Meta(ge=0, le=28)] = 13
    transmissions: Literal[1, 2, 3] = 1  # of each packet
    sinr_threshold: Annotated[float, Meta(ge=-10, le=40)] | None = None  # dB; None: a curve
    reevaluation: bool = True

    def __post_init__(self) -> None:
        loss = self.message_loss_rate
        # Two bursts have at least one delivered packet between them.
        if self.burst_length and loss < 1 and loss > (1 - loss) * self.burst_length + 1e-9:
            raise ValueError(
                f"a message_loss_rate of {loss:g} needs a burst_length of at least "
                f"{math.ceil(loss / (1 - loss) * 100 - 1e-6) / 100:g}"
            )

    def loses_at(self, elapsed: float) -> bool:
        """Says whether `message_loss_rate` still holds, this long after the run began."""
        return self.loss_until is None or elapsed + 1e-9 < self.loss_until

    @property
    def at_packet_level(self) -> bool:
        return self.level == "packet"

    @property
    def as_published(self) -> bool:
        """Whether each technology keeps the settings of its published model."""
        return self.propagation == "winner"

    @property
    def reach(self) -> float:
        """How far an ordinary packet carries, in metres. Infinite if nothing limits it."""
        return math.inf if self.communication_range is None else self.communication_range

    @property
    def leader_reach(self) -> float:
        """How far a platoon leader's packets carry. It is never less than `reach`."""
        return max(self.reach, self.platoon.leader_range or 0.0)

    @property
    def delay(self) -> float:
        """Seconds added to every packet."""
        return self.time_delay or 0.0

    @property
    def velocity_noise(self) -> float:
        """The standard deviation of a reported speed, in m/s."""
        return self.loc_noise / 10 if self.speed_noise is None else self.speed_noise
