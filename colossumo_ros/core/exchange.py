"""The step exchange between the simulation and a participant, the same on every transport."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.commands import Command, Kind
from colossumo_ros.core.georeference import Georeference
from colossumo_ros.core.its_station import Station
from colossumo_ros.core.packets import Link, Listen, Packet
from colossumo_ros.core.radio_settings import Airtime, V2XSettings
from colossumo_ros.core.settings import RadarSettings, SensorSettings
from colossumo_ros.core.state import EdgeAndLane, Fleet, Snapshot, State

NEVER = 0
EXTERNAL = "external"  # as an application, and as the participant that runs it: any ROS node


class Setup(Struct, frozen=True):
    """What a vehicle is told about its run. All but `station` is the same for every vehicle."""

    clock: Clock
    seed: int = 1
    v2x: V2XSettings = V2XSettings()
    sensor: SensorSettings = SensorSettings()
    radar: RadarSettings = RadarSettings()
    georeference: Georeference = Georeference()
    station: Station = Station()
    airtime: Airtime | None = None  # on a radio that has congestion control


class Arrival(Struct, frozen=True):
    vehicle: str
    kind: Kind
    application: str
    parameters: str  # a JSON object
    setup: Setup


class Record(Struct, frozen=True):
    """An event with its details as a JSON object or, with no details, a metric and its value."""

    vehicle: str
    name: str
    details: str = ""
    value: float = 0.0
    builtin: bool = False  # one of core.events, and not the application's own


class Idle(Struct, frozen=True, gc=False):
    """Before step `until`, a vehicle would wake only to find that no CAM is called for yet.

    The simulation can see that more cheaply. It changes no result, so a transport may drop it.
    """

    since: State  # as of its latest CAM
    until: int


class StepInput(Struct):
    step: int
    time: float
    arrivals: list[Arrival] = []
    departures: list[str] = []
    states: dict[str, Snapshot] = {}  # of the due vehicles, less those that depart
    packets: list[Link] = []
    fleet: Fleet = Fleet()  # for the sensor model alone
    last: bool = False
    last_states: dict[str, Snapshot] = {}  # of the vehicles that depart
    walls: list[float] = []  # for the sensor model, as in `Walls`. Empty: as they were
    busy_ratios: dict[str, float] = {}  # for those that are `due`, at packet level
    # What has been left out until an application needs it, and `FillIn` then adds.
    unread_fleet: bool = False
    unread_states: dict[str, EdgeAndLane] = {}  # where each is that is due, but not in `states`
    unread_controllers: set[str] = set()  # their `controller_acceleration` is only a stand-in

    @property
    def due(self) -> list[str]:
        names = [*self.states, *self.unread_states]
        return sorted(names) if self.unread_states else names


Part = Literal["fleet", "states", "controllers"]  # asking for the last brings the states too
PARTS: tuple[Part, ...] = ("fleet", "states", "controllers")
FillIn = Callable[[StepInput, Part], None]  # only while the step is under way


class StepOutput(Struct):
    step: int
    commands: list[Command] = []
    packets: list[Packet] = []
    listens: list[Listen] = []
    records: list[Record] = []
    wakes: dict[str, int] = {}  # the step at which each vehicle is next due, or NEVER
    error: str = ""
    idle: dict[str, Idle] = {}
