"""What summary.json holds. What does not apply to a run is null."""

from typing import Any, Literal

from msgspec import Struct, to_builtins

from colossumo_ros.results.figure import Figure, ordered
from colossumo_ros.results.layout import SUMMARY_ORDER

Status = Literal["running", "completed", "stopped", "interrupted", "failed"]
VALID = ("completed", "stopped")  # A run with another status has figures of only a part of it.
SIMULATED_TIME = Figure(
    "simulated_time", "Simulated time", "s", "given", "not negative", in_groups=False
)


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
    real_time_factor: float | None = None
    overruns: int | None = None
    colosseum: NodesSummary | None = None
    trajectory_sha256: str | None = None
    formations: dict[str, list[str]] = {}
    metrics: dict[str, float] = {}
    warnings: list[str] = []
    string_gains: dict[str, float] = {}
    limits: dict[str, str] = {}
    figures: dict[str, Any] = {}  # Only the incidents are up to date before the run ends.

    def as_dict(self) -> dict[str, Any]:
        """Returns the content of summary.json, where each figure is a key of its own."""
        fields = to_builtins(self)
        whole = fields.pop("figures") | fields
        return {key: whole[key] for key in ordered(whole, SUMMARY_ORDER)}
