"""What the relay and our node agents say to each other, on topics that ColosSUMO does not use.

An allocation is one vehicle's use of one node. Any message may be lost, so each report names the
allocation that the agent holds, and the relay corrects it if it is out of date.
An agent's key, the last level of both its topics, is its node id, or `@` and a vehicle's id.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct

from colossumo_ros.code.fingerprints import Manifest
from colossumo_ros.colosseum.protocol.addresses import parse_address
from colossumo_ros.colosseum.protocol.wire import (
    Content,
    DeleteVehicle,
    Name,
    NewVehicle,
    Number,
    WallTime,
    parse,
    parse_content,
)
from colossumo_ros.core.commands import Kind
from colossumo_ros.core.exchange import Record, Setup
from colossumo_ros.core.packets import (
    DELIVERED,
    DIRECT,
    MAX_CONTENT_BYTES,
    Codec,
    Packet,
    Via,
    listens_for,
)
from colossumo_ros.core.state import Fleet, Snapshot
from colossumo_ros.encoding.payloads import check_payload, from_text
from colossumo_ros.encoding.sizes import payload_size

TO_AGENT = "state/"
FROM_AGENT = "agent/"
RELAYS = "relay"

HEARTBEAT = 0.5  # s
PUSH_INTERVAL = 0.01  # simulated s between two states, or one step if that is longer
MOST_UNCHECKED = 5
MOST_READ = 500  # files in one report

Listens = dict[str, tuple[str, ...] | None]  # for each type, its senders; None is anyone
Size = Annotated[int, Meta(ge=0, le=MAX_CONTENT_BYTES)]  # on the air; 0: that of the payload
Count = Annotated[int, Meta(ge=0, le=10**12)]


class DataFile(Struct, frozen=True):
    """A file that an application needs, as one machine has it."""

    paths: tuple[str, str]  # from the folder of the code, and from the working folder
    digest: Name


class Assignment(NewVehicle, frozen=True):
    """Gives an agent a vehicle to run."""

    allocation: Name  # unique, even across runs
    kind: Kind
    setup: Setup
    code: dict[Name, Manifest] = {}  # what the node must have, for each of the vehicle's classes
    data: dict[str, DataFile] = {}  # the files that parameters name, by the run's paths
    included: list[DataFile] = []

    def __post_init__(self) -> None:
        parse(self.parameters or "", dict[str, Any])
        if not 0 < self.setup.clock.step_ms <= 60_000:
            raise ValueError("the step's length is out of range")


class Push(Content, frozen=True):
    """Gives an agent its vehicle's state and surroundings at one step."""

    TYPE = "state"
    allocation: Name
    step: Count
    started: bool
    pace: Annotated[float, Meta(ge=0, le=1e6)]  # 0: the clock cannot be carried forward
    snapshot: Snapshot
    nearby: Fleet  # for the sensor model
    walls: list[Annotated[float, Meta(ge=-1e8, le=1e8)]] = []  # near it, as in `Walls`

    def __post_init__(self) -> None:
        columns = [getattr(self.nearby, name) for name in Fleet.__struct_fields__[1:]]
        if len(set(map(len, columns))) > 1:
            raise ValueError("the columns differ in length")
        if len(self.walls) % 4:
            raise ValueError("a wall is four numbers")


class Peer(Struct, frozen=True):
    vehicle: Name
    address: str | None
    ours: bool  # whether it is one of our agents, and so can read more than beacons

    def __post_init__(self) -> None:
        if self.address is not None:
            parse_address(self.address)


class Peers(Content, frozen=True):
    """Lists the vehicles that have a node, and where their radios are."""

    TYPE = "peers"
    peers: Annotated[list[Peer], Meta(max_length=1000)]


class Ping(Content, frozen=True):
    """Asks for a report at once, which carries this ping back."""

    TYPE = "ping"
    asker: Name
    clock: WallTime
    wants_files: bool = False


class Probe(Peers, frozen=True):
    """Asks for a datagram to be sent to each peer."""

    TYPE = "probe"
    asker: Name


ORDERS = (Push, Ping, Peers, Assignment, DeleteVehicle, Probe)


class Transmission(Struct, frozen=True, omit_defaults=True):
    """A packet that a node's radio sent."""

    sender: Name
    type: Annotated[str, Meta(min_length=1, max_length=100)]
    content: Annotated[str, Meta(max_length=MAX_CONTENT_BYTES * 4 // 3)]  # see payloads.to_text
    sent: Number  # on the simulation's clock
    clock: WallTime | None  # the same moment, on the sender's
    serial: Count | None  # None: it is not from one of our agents
    recipient: Name = ""
    codec: Codec = "json"
    size: Size = 0
    via: Via = DIRECT

    def __post_init__(self) -> None:
        if self.codec != "json":
            check_payload(from_text(self.content, self.codec), self.codec)
        elif len(self.content) > MAX_CONTENT_BYTES:
            raise ValueError(f"the content is longer than {MAX_CONTENT_BYTES} bytes")
        else:
            parse_content(self.content)

    @property
    def packet(self) -> Packet:
        payload = from_text(self.content, self.codec)
        fields = self.sender, self.type, payload, self.sent, self.recipient
        size = self.size or payload_size(self.type, payload, self.codec)
        return Packet(*fields, size, codec=self.codec, via=self.via)


class Reception(Struct, frozen=True, omit_defaults=True):
    """A packet that reached a node's radio, and what the scenario's impairments made of it."""

    packet: Transmission
    clock: WallTime
    added_delay: Annotated[float, Meta(ge=0, le=1e9)] = 0.0
    fate: Name = DELIVERED


class Report(Content, frozen=True, omit_defaults=True):
    """Tells the relay an agent's state, and what its vehicle did since the last report."""

    TYPE = "report"
    instance: Name  # of the agent's process
    serial: Count
    version: Name
    address: str
    clock: WallTime
    dropped: Count = 0
    ping: Ping | None = None
    applications: dict[Name, Name] = {}  # with a ping: each one's version
    files: dict[Name, Manifest] = {}  # with a ping that wants them: what each version is of
    # With a ping: the agents whose probes have arrived, of those that its asker ordered.
    probed_by: list[Name] = []
    allocation: Name = ""
    in_use: dict[Name, Name] = {}  # the version of its application, and of its controller
    # The files that each of those has read since the last report, and those that lie far from it.
    read: dict[Name, Annotated[list[DataFile], Meta(max_length=MOST_READ)]] = {}
    unchecked: Annotated[list[str], Meta(max_length=MOST_UNCHECKED)] = []
    running: bool = False
    ended: bool = False  # the allocation's last report
    error: Annotated[str, Meta(max_length=20_000)] = ""
    listens: Listens = {}
    listening_since: Number = 0.0
    records: list[Record] = []
    sent: list[Transmission] = []
    silenced: list[Transmission] = []  # by an outage at the sender
    heard: list[Reception] = []

    def __post_init__(self) -> None:
        parse_address(self.address)
        for record in self.records:
            if record.details:
                parse(record.details, dict[str, Any])


class Presence(Content, frozen=True):
    """Announces a relay to any other on the broker, because two would both answer every call."""

    TYPE = "presence"
    run: Name
    asking: bool  # whether it has only just connected


def is_listened_for(packet: Packet, vehicle: str, listens: Listens, is_server: bool) -> bool:
    if is_server and packet.via == DIRECT:
        return False
    addressed = packet.sender != vehicle and packet.recipient in ("", vehicle)
    return addressed and listens_for(listens, packet.type, packet.sender)
