"""What a run on the graph is made of. It imports no ROS."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from colossumo_ros.results.summary import Summary
from colossumo_ros.ros.bridge.parameters import Parameters

if TYPE_CHECKING:
    from colossumo_ros.colosseum.relay.relay import Relay


class Wiring(Struct, frozen=True):
    """What is on the graph beside the bridge."""

    parameters: Parameters
    # The --ros-args of a bridge that someone else started, who starts the other nodes too.
    launched: Sequence[str] | None = None
    relay: "Relay | None" = None
    # Takes the summary of a run that the bridge outlasts, and whether to draw its report.
    conclude: Callable[[Summary, bool], object] = lambda *_: None
    # Runs once the last run's results are written. The nodes then take a while to leave the graph.
    on_results: Callable[[], None] = lambda: None

    @property
    def on_testbed(self) -> bool:
        return bool(self.relay and not self.relay.settings.test)

    @property
    def hosts(self) -> list[str]:
        return [] if self.on_testbed else [f"host_{n}" for n in range(self.parameters.hosts)]
