"""The events of a run on a testbed."""

from colossumo_ros.core.events import Event


class NodeAssigned(Event, frozen=True):
    NAME = "node"
    node: int


class NodeStarted(Event, frozen=True):
    NAME = "node_started"
    node: int
    versions: dict[str, str]


class NodeSilent(Event, frozen=True):
    NAME = "node_silent"
    node: int


class StartSignal(Event, frozen=True):
    NAME = "start_simulation"


class StopSignal(Event, frozen=True):
    NAME = "stop_simulation"


class BrokerLost(Event, frozen=True):
    NAME = "broker_lost"
    reason: str


class BrokerBack(Event, frozen=True):
    NAME = "broker_back"
    after: float
