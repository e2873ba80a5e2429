"""The node agent: runs the application of whichever vehicle the relay gives this node."""

import itertools
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from colossumo_ros.colosseum.node.allowed_code import AllowedCode
from colossumo_ros.colosseum.node.its_gateway import GatewaySettings, ItsGateway
from colossumo_ros.colosseum.node.udp import UdpRadio
from colossumo_ros.colosseum.node.vehicle_session import VehicleSession
from colossumo_ros.colosseum.protocol import agent_wire, udp_codec, wire
from colossumo_ros.colosseum.protocol.addresses import Address, parse_address
from colossumo_ros.colosseum.protocol.agent_wire import (
    FROM_AGENT,
    HEARTBEAT,
    TO_AGENT,
    Assignment,
    Report,
)
from colossumo_ros.colosseum.protocol.connection import Broker, Connection
from colossumo_ros.colosseum.protocol.limits import Drops, RateLimit
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.packets import to_json
from colossumo_ros.core.version import VERSION

MOST_DATAGRAMS = 20_000  # a second
_REPORT_INTERVAL = 0.1
_REPORT_BYTES = 300_000
_RELAY_RETURN_SECONDS = 5.0  # for the relay to find a broker that is back
_BUSY_POLL, _IDLE_POLL = 0.02, 0.1


class AgentSettings(msgspec.Struct, frozen=True):
    broker: Broker
    listen: Address
    node: int | None = None
    vehicle: str | None = None  # the only one to run; the agent ends when it leaves
    addresses: Sequence[Address] = ()  # in place of those that the relay knows
    gateway: GatewaySettings | None = None  # to another ETSI stack

    @property
    def key(self) -> str:
        """The last level of this agent's topics."""
        return f"@{wire.topic_level(self.vehicle or '')}" if self.node is None else str(self.node)


class Agent:
    def __init__(
        self,
        settings: AgentSettings,
        allowed: AllowedCode,
        say: Callable[[str], None],
        warn: Callable[[str], None],
    ) -> None:
        self._settings = settings
        self._allowed = allowed
        self._versions = allowed.versions()
        self._say = say
        self._drops = Drops(warn)
        self._connection = Connection(
            settings.broker, [TO_AGENT + settings.key], self._handle, self._drops
        )
        self._gateway = ItsGateway(settings.gateway, warn) if settings.gateway else None
        self._radio = UdpRadio(settings.listen, warn)
        self._sockets = [self._radio.socket, *([self._gateway.udp.socket] if self._gateway else [])]
        self._limit = RateLimit(MOST_DATAGRAMS, "datagrams")
        self._instance = uuid.uuid4().hex[:12]
        self._serials, self._transactions = itertools.count(), itertools.count()
        self._session: VehicleSession | None = None
        self._probe_asker = ""  # the checkup that the latest probe was sent for
        self._probed_by: set[str] = set()  # the agents whose probes for it have arrived
        self._reported = self._hold_until = 0.0
        self._finished = self._failed = self._reported_running = False

    def serve(self) -> bool:
        """Runs each vehicle that it is given, and returns whether the last had no error.

        It returns only if it was started for one vehicle, once that has left.
        """
        try:
            self._connection.open()
            self._say(f"ready, with its radio on {self._radio.address}")
            if self._gateway:
                self._say(f"listening for another ETSI stack on {self._gateway.udp.address}")
            self._report()  # at once, since its vehicle may be waiting
            while not self._finished:
                self._turn()
            return not self._failed
        finally:
            self._end_session()
            self._connection.close()
            self._radio.close()
            if self._gateway:
                self._gateway.udp.close()

    def _turn(self) -> None:
        connection = self._connection
        was_up = connection.up
        busy = self._session if self._session and self._session.running else None
        connection.poll(min(busy.patience(), _BUSY_POLL) if busy else _IDLE_POLL, self._sockets)
        if connection.up != was_up:
            self._say("the broker is back" if connection.up else "lost the broker; trying again")
        for datagram in self._radio.waiting():
            try:
                self._hear(datagram)
            except wire.Malformed as problem:
                self._drops.add("UDP", problem)
        now = time.monotonic()
        if session := self._session:
            session.advance(now)
        if self._gateway:
            self._serve_gateway(self._gateway)
        if session:
            self._transmit(session)
        if not connection.up:
            self._hold_until = now + _RELAY_RETURN_SECONDS if session else now
        elif now >= self._hold_until:
            self._tell_relay(now)

    def _transmit(self, session: VehicleSession) -> None:
        addresses = self._settings.addresses
        try:
            for sent in session.to_send:
                for datagram, to in udp_codec.datagrams(sent, session.peers_for(sent), addresses):
                    self._radio.send(datagram, to)
        except InputError as error:  # pycrate is missing
            session.error = str(error)
        session.to_send.clear()

    def _serve_gateway(self, gateway: ItsGateway) -> None:
        """Trades messages with the other stack, and drops its messages while no vehicle runs."""
        session, datagrams = self._session, list(gateway.udp.waiting())
        if not (session and session.running):
            return
        gateway.keep_time(session.time, time.time())
        for sent in session.to_send:
            gateway.send(sent, session.station)
        for datagram in datagrams:
            try:
                self._limit.check()
                if heard := gateway.read(datagram, session.station, session.time):
                    session.hear_anyone(heard, time.time())
            except wire.Malformed as problem:
                self._drops.add("--its-listen", problem)

    def _tell_relay(self, now: float) -> None:
        """Sends the application's commands, and a report if one is due."""
        session = self._session
        while session and session.commands:
            command = session.commands.popleft()
            arguments = to_json(command.arguments)
            call = wire.Call(next(self._transactions), command.name, arguments, session.vehicle)
            self._connection.publish(
                wire.CALLS + wire.topic_level(session.vehicle), wire.encode(call)
            )
        news = session and (session.to_report or session.error)
        urgent = session and any(kind == "records" for kind, _ in session.to_report)
        urgent = urgent or (session and session.running != self._reported_running)
        if urgent or now - self._reported >= (_REPORT_INTERVAL if news else HEARTBEAT):
            self._report()

    def _hear(self, datagram: bytes) -> None:
        self._limit.check()
        found = udp_codec.read(datagram, self._session.vehicle if self._session else "")
        if isinstance(found, udp_codec.UdpProbe):
            earlier = self._probed_by if self._probe_asker == found.asker else set()
            self._probe_asker = found.asker
            self._probed_by = {*itertools.islice(earlier, 1000), found.sender}
        elif found and self._session:
            self._session.hear(found, time.time())

    def _handle(self, _topic: str, payload: bytes) -> None:
        order = wire.decode(payload, *agent_wire.ORDERS)
        self._hold_until = 0.0
        match order:
            case agent_wire.Push() if self._session:
                self._session.update(order, time.monotonic())
            case agent_wire.Ping():
                probed_by = sorted(self._probed_by) if self._probe_asker == order.asker else []
                files = self._allowed.manifests() if order.wants_files else {}
                if order.wants_files:
                    self._versions = self._allowed.versions()
                self._report(
                    ping=order, applications=self._versions, files=files, probed_by=probed_by
                )
            case agent_wire.Probe():
                self._send_probes(order)
            case agent_wire.Peers() if self._session:
                self._session.set_peers(order.peers, time.monotonic())
            case Assignment() if not self._session or self._session.allocation != order.allocation:
                self._end_session()
                self._begin_session(order)
            case wire.DeleteVehicle() if self._session:
                self._end_session()
                self._finished = self._settings.vehicle is not None

    def _send_probes(self, probe: agent_wire.Probe) -> None:
        known = [parse_address(peer.address) for peer in probe.peers if peer.address]
        for to in self._settings.addresses or known:
            self._radio.send(wire.encode(udp_codec.UdpProbe(probe.asker, self._settings.key)), to)

    def _begin_session(self, assignment: Assignment) -> None:
        arrival = self._allowed.arrival(assignment)
        self._session = session = VehicleSession(
            assignment, arrival, self._allowed.host(), time.time
        )
        try:
            if self._settings.vehicle not in (None, session.vehicle):
                raise InputError(
                    f"it was given {session.vehicle}, but started for {self._settings.vehicle}; "
                    "pin the vehicle in the nodes file, or leave out one of the two ids"
                )
            session.versions = self._allowed.check(arrival, assignment)
            self._allowed.prepare(arrival)
            self._say(f"has {session.vehicle}, with {arrival.application}")
        except InputError as error:
            session.error = str(error)
        self._report()

    def _end_session(self) -> None:
        if session := self._session:
            session.end()
            self._report(ended=True)
            self._say(session.error or f"{session.vehicle} has left")
            self._session, self._failed = None, bool(session.error)

    def _report(self, **more: Any) -> None:
        """Sends a report, in several parts if there is much to tell. `more` goes in the last."""
        session = self._session
        while True:
            lists: defaultdict[str, list[Any]] = defaultdict(list)
            size = 0
            while session and session.to_report and size < _REPORT_BYTES:
                kind, entry = session.to_report.popleft()
                lists[kind].append(entry)
                size += len(msgspec.json.encode(entry))
            if not (session and session.to_report):
                self._publish_report(**lists, **more)
                return
            self._publish_report(**lists)

    def _publish_report(self, **fields: Any) -> None:
        if session := self._session:
            fields |= {
                "allocation": session.allocation,
                "running": session.running,
                "error": session.error[-10_000:],
                "listens": session.listens,
                "listening_since": session.listening_since,
                "in_use": session.versions,
                **self._allowed.newly_read(fields.get("ended", False)),
            }
        who = self._instance, next(self._serials), VERSION, self._radio.address
        report = Report(*who, time.time(), self._drops.counts.total(), **fields)
        self._connection.publish(FROM_AGENT + self._settings.key, wire.encode(report))
        self._reported, self._reported_running = time.monotonic(), report.running
