"""summary.json. What does not apply to a run is null."""

import math
from fractions import Fraction
from typing import Literal

from msgspec import Struct

Status = Literal["running", "completed", "stopped", "interrupted", "failed"]
CLOSING = 0.1  # m/s, below which there is no time to collision


class NodesSummary(Struct):
    """A run's dealings with a broker and the testbed's nodes."""

    nodes: int
    waited: int = 0  # vehicles that found no node free
    unserved: int = 0  # those of them that never had one
    silent: list[str] = []  # vehicles whose node was not heard from
    calls: int = 0
    failed_calls: int = 0
    dropped: dict[str, int] = {}  # messages, by the reason
    broker_outages: int = 0
    drift: float | None = None  # s behind the pace, at the last step
    clock_offsets: dict[str, float | None] = {}  # s that each agent's clock is ahead
    rehearsal: bool | None = None  # whether every agent's radio was the loopback interface


class Summary(Struct):
    status: Status = "running"
    error: str | None = None
    repeatable: bool = True
    simulated_time: float = 0.0
    vehicles: int = 0
    collisions: int = 0
    teleports: int = 0
    red_crossings: int = 0
    min_gap: float | None = None
    max_gap_error: float | None = None
    min_time_to_collision: float | None = None
    amplitude_ratio: float | None = None
    hard_brakings: int = 0
    travel_time: float | None = None
    time_loss: float | None = None
    throughput: float | None = None
    packets_sent: int = 0
    delivery_ratio: float | None = None
    delay_p50: float | None = None
    delay_p99: float | None = None
    fallbacks: int = 0
    real_time_factor: float | None = None
    overruns: int | None = None
    colosseum: NodesSummary | None = None
    trajectory_sha256: str | None = None
    formations: dict[str, list[str]] = {}
    metrics: dict[str, float] = {}
    warnings: list[str] = []
    background_collisions: int = 0
    forced_stops: int = 0
    excess_brakings: int = 0
    route_departures: int = 0
    stalls: int = 0
    separations: int = 0
    stops: float | None = None
    fuel: float | None = None
    co2: float | None = None
    fuel_per_100km: float | None = None
    busy_ratio: float | None = None
    access_delay_p99: float | None = None
    reception_gap_p99: float | None = None
    min_post_encroachment_time: float | None = None
    pedestrians: int = 0
    junction_splits: int = 0
    unserved: int | None = None
    entry_delay: float | None = None
    mean_age: float | None = None
    string_gain: float | None = None
    string_gains: dict[str, float] = {}
    packets_on_air: int = 0
    air_delivery_ratio: float | None = None
    limits: dict[str, str] = {}


class Mean:
    def __init__(self) -> None:
        self._total, self.count = Fraction(), 0  # exact, so that huge values cannot overflow

    def add(self, value: float) -> None:
        self._total += Fraction(value)
        self.count += 1

    @property
    def value(self) -> float | None:
        return float(self._total / self.count) if self.count else None


def finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
