"""The step exchange between the simulation and a participant, the same on every transport."""

from msgspec import Struct

from colossumo_ros.core.beliefs import AttackSettings
from colossumo_ros.core.cellular_settings import CellularSettings
from colossumo_ros.core.clock import Clock
from colossumo_ros.core.commands import Command, Kind
from colossumo_ros.core.georeference import Georeference
from colossumo_ros.core.its_station import Station
from colossumo_ros.core.packets import CELLULAR, DIRECT, Link, Listen, Packet
from colossumo_ros.core.radio_settings import Airtime, V2XSettings
from colossumo_ros.core.settings import RadarSettings, SensorSettings
from colossumo_ros.core.state import Fleet, Snapshot

NEVER = 0
EXTERNAL = "external"  # as an application, and as the participant that runs it: any ROS node


class Setup(Struct, frozen=True):
    """What a vehicle is told about its run. Only `station` and `attack` are its own."""

    clock: Clock
    seed: int = 1
    v2x: V2XSettings = V2XSettings()
    sensor: SensorSettings = SensorSettings()
    radar: RadarSettings = RadarSettings()
    georeference: Georeference = Georeference()
    station: Station = Station()
    airtime: Airtime | None = None  # on a radio that has congestion control
    adjustable: tuple[str, ...] = ()  # the keys of `v2x` that a packet may set for itself
    cellular: CellularSettings | None = None
    servers: tuple[str, ...] = ()
    attack: AttackSettings | None = None

    def check_link(self, packet: Packet) -> None:
        """Raises ValueError unless the packet can take the link that it names."""
        if packet.via == DIRECT:
            for end in (packet.sender, packet.recipient):
                if end in self.servers:
                    raise ValueError(f"{end} is a server, so its only link is via 'cellular'")
        elif packet.via != CELLULAR:
            raise ValueError(f"via is 'direct' or 'cellular', not {packet.via!r:.100}")
        elif not self.cellular:
            raise ValueError("this scenario has no cellular link; add `cellular: {}` to it")
        elif packet.tx_power is not None or packet.data_rate is not None:
            raise ValueError("the cellular link takes no tx_power or data_rate")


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


class StepInput(Struct, frozen=True):
    """All that a participant's vehicles know at one moment. Nothing is asked for later."""

    step: int  # the latest that SUMO has made; the states and the fleet are of its end
    time: float
    arrivals: list[Arrival] = []
    departures: list[str] = []
    states: dict[str, Snapshot] = {}  # of the vehicles that are due and do not depart, sorted
    packets: list[Link] = []
    fleet: Fleet = Fleet()  # for the sensor model alone
    last: bool = False
    last_states: dict[str, Snapshot] = {}  # of the vehicles that depart
    walls: list[float] = []  # for the sensor model, as in `Walls`; empty if they are unchanged
    busy_ratios: dict[str, float] = {}  # of the vehicles in `states`, at packet level


class StepOutput(Struct):
    step: int
    commands: list[Command] = []
    packets: list[Packet] = []
    listens: list[Listen] = []
    records: list[Record] = []
    wakes: dict[str, int] = {}  # the moment at which each vehicle is next due, or NEVER
    error: str = ""
