"""One vehicle on a node: its application, its clock and its packets. It does no I/O."""

import contextlib
import heapq
import itertools
import math
from collections import deque
from collections.abc import Callable

from colossumo_ros.colosseum.protocol.agent_wire import (
    PUSH_INTERVAL,
    Assignment,
    Listens,
    Peer,
    Push,
    Reception,
    Transmission,
    is_listened_for,
)
from colossumo_ros.colosseum.protocol.wire import Malformed
from colossumo_ros.core.clock import milliseconds
from colossumo_ros.core.commands import Command
from colossumo_ros.core.exchange import NEVER, Arrival, Record, StepInput, StepOutput
from colossumo_ros.core.packets import CELLULAR, DIRECT, Link, Packet
from colossumo_ros.encoding.payloads import to_text
from colossumo_ros.radio.impairments.real import NodeImpairments
from colossumo_ros.vehicle.host import Host

# The clock runs with the wall clock up to just before the relay's next state is due. If that is
# late, it runs on for a little. So the application keeps sending through a hiccup, and stands still
# with a run that has stalled.
_OVERDUE = 0.02  # s of wall time before the clock runs on
_LONGEST_CARRY = 0.2  # s of wall time that it runs on for
_MOST_AHEAD = 5.0  # s of wall time that a sender may be further on than us
_MOST_HELD = 100_000

# Something to report, with the name of its list in a Report.
Entry = tuple[str, Record | Transmission | Reception]


class VehicleSession:
    """Runs a vehicle's application on the states that the relay pushes and the packets it hears.

    Each `now` is on a monotonic clock, and `wall()` reads the one that delays are measured on.
    """

    def __init__(
        self, assignment: Assignment, arrival: Arrival, host: Host, wall: Callable[[], float]
    ) -> None:
        self.allocation = assignment.allocation
        self.vehicle = arrival.vehicle
        self.station = arrival.setup.station.id
        self.running = False
        self.error = ""
        self.versions: dict[str, str] = {}  # of the code that it runs
        self.peers: list[Peer] = []
        self.listens: Listens = {}
        self.listening_since = 0.0
        # For the agent to empty.
        self.commands: deque[Command] = deque(maxlen=_MOST_HELD)
        self.to_send: list[Transmission] = []
        self.to_report: deque[Entry] = deque(maxlen=_MOST_HELD)
        self._arrival = arrival
        self._host = host
        self._wall = wall
        self._clock = arrival.setup.clock
        self._servers = arrival.setup.servers
        self._impairments = {
            via: NodeImpairments(arrival.setup, arrival.vehicle, via) for via in (DIRECT, CELLULAR)
        }
        self._last_listed: dict[str, float] = {}  # when each vehicle was last among the peers
        self._push: Push | None = None
        self._pushed_at = 0.0
        self._moment = 0
        self._wake = math.inf  # the moment of the application's next timer
        self._serials = itertools.count()
        # From neighbours that reached a step sooner: we may yet begin to listen in that step.
        self._early: deque[tuple[Transmission, float]] = deque(maxlen=1000)
        self._held: list[tuple[int, int, Packet]] = []  # a heap, by the moment at which each is due
        self._order = itertools.count()

    @property
    def time(self) -> float:
        return self._clock.time_at(self._moment)

    def update(self, push: Push, now: float) -> None:
        """Takes a state from the relay. The first after the start signal starts the application."""
        if push.allocation != self.allocation or not push.started or self.error:
            return
        self._push, self._pushed_at = push, now
        if not self.running:
            self.running, self._moment = True, push.step * self._clock.step_ms
            self._run([self._arrival], [])

    def set_peers(self, peers: list[Peer], now: float) -> None:
        """Takes the run's vehicles, and remembers those that left, whose packets may yet come."""
        recent = {name: at for name, at in self._last_listed.items() if now - at < _MOST_AHEAD}
        self.peers, self._last_listed = peers, recent | {peer.vehicle: now for peer in peers}

    def peers_for(self, sent: Transmission) -> list[Peer]:
        """Returns the peers that have the link which this packet takes."""
        return [p for p in self.peers if sent.via == CELLULAR or p.vehicle not in self._servers]

    def hear(self, sent: Transmission, clock: float) -> None:
        """Takes a packet from the radio, which `advance` hands to the application.

        Raises Malformed if its sender is not in this run.
        """
        if self._last_listed and sent.sender not in self._last_listed:
            raise Malformed(f"{sent.sender!r} is not in this run", "out of range")
        self.hear_anyone(sent, clock)

    def hear_anyone(self, sent: Transmission, clock: float) -> None:
        """Takes a packet as `hear` does, from a sender that need not be in this run."""
        if not self._push:
            self._early.append((sent, clock))
            return
        packet = sent.packet
        if not is_listened_for(packet, self.vehicle, self.listens, self.vehicle in self._servers):
            if packet.sent >= self.time:
                self._early.append((sent, clock))
            return
        if len(self._held) >= _MOST_HELD:
            raise Malformed(f"{_MOST_HELD} packets are being delayed", "too frequent")
        state, time = self._push.snapshot.state, self.time
        if packet.sent > time + _MOST_AHEAD * max(self._push.pace, 1):
            raise Malformed(
                f"it was sent at {packet.sent:g} s, and it is {time:g} s", "out of range"
            )
        link = self._impairments[packet.via].receive(packet, time, state.x, state.y)
        delay = 0.0 if link.received is None else link.received - time
        self.to_report.append(("heard", Reception(sent, clock, delay, link.fate)))
        if link.received is not None:
            due = self._moment + milliseconds(delay)
            heapq.heappush(self._held, (due, next(self._order), packet))

    def advance(self, now: float) -> None:
        """Moves the clock on, and runs whatever is due."""
        if not self._push or self.error:
            return
        pace, waited = self._push.pace, now - self._pushed_at
        between = self._clock.steps(PUSH_INTERVAL) * self._clock.step_ms
        on_time = min(int(waited * pace * 1000), between - 1)
        carried = min(max(waited - _OVERDUE, 0) * pace, between / 1000 + _LONGEST_CARRY * pace)
        pushed = self._push.step * self._clock.step_ms
        self._moment = max(self._moment, pushed + max(on_time, int(carried * 1000)))
        time, links = self.time, []
        while self._held and self._held[0][0] <= self._moment:
            packet = heapq.heappop(self._held)[2]
            # The sender's clock may be a moment ahead of ours.
            links.append(Link(packet, self.vehicle, max(time, packet.sent)))
        if links or self._wake <= self._moment:
            self._run([], links)

    def patience(self) -> float:
        """Returns the seconds of wall time until a timer or a delayed packet is due."""
        if not (self._push and self._push.pace) or self.error:
            return math.inf
        due = min(self._wake, self._held[0][0] if self._held else math.inf)
        return max(due - self._moment, 1) / 1000 / self._push.pace

    def end(self) -> None:
        if self._push and not self.error:
            given = StepInput(self._push.step + 1, self.time, [], [self.vehicle])
            given.last_states[self.vehicle] = self._push.snapshot
            self._take(self._host.advance(given))

    def _run(self, arrivals: list[Arrival], links: list[Link]) -> None:
        push = self._push
        assert push
        states = {self.vehicle: push.snapshot}
        given = StepInput(
            push.step, self.time, arrivals, [], states, links, push.nearby, walls=push.walls
        )
        self._take(self._host.advance(given))

    def _take(self, output: StepOutput) -> None:
        assert self._push
        self.error = output.error
        wake = output.wakes.get(self.vehicle, NEVER)
        self._wake = math.inf if wake == NEVER else wake
        self.commands += output.commands
        self.to_report += [("records", record) for record in output.records]
        listens = self.listens | {listen.type: listen.senders for listen in output.listens}
        if listens != self.listens:
            self.listens, self.listening_since = listens, self.time
            self._hear_early()
        state = self._push.snapshot.state
        for packet in output.packets:
            fields = packet.sender, packet.type, to_text(packet), packet.sent, self._wall()
            sent = Transmission(
                *fields,
                next(self._serials),
                packet.recipient,
                packet.codec,
                packet.size,
                packet.via,
            )
            on_air = self._impairments[packet.via].may_send(packet, state.x, state.y)
            if on_air:
                self.to_send.append(sent)
            self.to_report.append(("sent" if on_air else "silenced", sent))

    def _hear_early(self) -> None:
        """Takes packets that came just before the listening began, which would count as lost."""
        early = [each for each in self._early if each[0].sent >= self.listening_since]
        self._early.clear()
        for each in early:
            with contextlib.suppress(Malformed):
                self.hear_anyone(*each)
