"""A car's part in a platoon: the leader's commands, the followers' status, and the formation."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from colossumo_ros.core.events import FormationChange
from colossumo_ros.core.packets import Packet
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.formation import after_hearing, claim, claim_in, is_credible, is_newer
from colossumo_ros.vehicle.lane_change import LaneChange
from colossumo_ros.vehicle.messages import (
    USUAL_BRAKES,
    Formation,
    Join,
    PlatoonCommand,
    Role,
    Status,
    Vector,
)
from colossumo_ros.vehicle.radio import CLOCK_ERROR, Radio, content_of
from colossumo_ros.vehicle.timers import Timer
from colossumo_ros.vehicle.vehicle import Vehicle

_SILENT_PERIODS = 10
_STEADY = 2.0  # m/s of relative speed, within which a follower is ready for a manoeuvre
_PLAN_LIFE = 5.0  # s without a command, after which the leader's plan is void
_JOIN_LIFE = 2.0  # s, so that a delayed request cannot bring back a car that has left


class Membership:
    def __init__(self, context: Context, vehicle: Vehicle, radio: Radio) -> None:
        self._context, self._vehicle, self._radio = context, vehicle, radio
        frequency = context.setup.v2x.platoon.update_frequency
        self._period = 1 / frequency if frequency else 0.0
        self._timer: Timer | None = None
        self._updated = -math.inf
        self._unintroduced: Role | None = None
        self._behind: dict[str, float] = {}  # how far each car was that asked to be listed
        self._untold: list[str] = []  # members that may not be listening to this leader yet
        self._corrected: tuple[float, set[str]] = -math.inf, set()  # a time, and who was told then
        self._commanded = -math.inf  # when the latest command was sent
        own = context.parameters.get("platoon") if context.kind == "platoon" else None
        self.deceleration: float = (own or {}).get("deceleration", USUAL_BRAKES)
        self.held = Formation(None, (context.id,), 0)
        self._held_since = -math.inf
        self.unlisted = False  # a follower that no leader has listed yet
        self.leader: str | None = None
        self.leads = False
        self._accept: Callable[[str], bool] = lambda car: True
        self.command: PlatoonCommand | None = None
        self.statuses: dict[str, tuple[Status, float]] = {}  # with when each was sent
        self.announced: dict[str, Any] | None = None  # the application's plan, if it leads
        self.lane_change = LaneChange(context, vehicle, radio, self)

    @property
    def next_maneuver(self) -> dict[str, Any] | None:
        if self.lane_change.plan:
            return self.lane_change.announcement
        if self.leads:
            return self.announced
        plan = self.command.next_maneuver if self.command else None
        return plan if plan and self._context.input.time - self._commanded < _PLAN_LIFE else None

    def join(
        self,
        platoon_id: str,
        role: Role,
        members: Sequence[str] | None,
        accept: Callable[[str], bool],
    ) -> None:
        context, radio, self._accept = self._context, self._radio, accept
        self.unlisted = role == "follower" and not members
        formation = Formation(platoon_id, tuple(members or [context.id]), 0)
        if self.held.version and not self.unlisted:  # it must outdo what this car has held
            formation = claim(self.held, platoon_id, formation.formation, context.input.time)
        self._hold(formation)
        self._untold = []
        radio.handle("platoon_status", None, self._on_status)
        radio.handle("platoon_formation", None, self._on_formation)
        if self._period and not self._timer and context.setup.v2x.congestion_control != "none":
            # A gate spaces a car's packets out. These go halfway between its beacons, and the
            # introduction takes the first one's turn, so that no beacon has to wait for them.
            self._unintroduced = role
            self._timer = context.timers.add(self._period / 2, self._period, self._send_update)
        elif self._period or not members:
            self._introduce(role)
        if self._period and not self._timer:
            self._timer = context.timers.add(0, self._period, self._send_update)

    def leave(self) -> None:
        leader = None if self.leads else self.leader
        self.claim(None, [self._context.id])
        if self._timer:
            self._timer.cancel()
            self._timer = None
        # Each command that still lists this car is answered, until the leader has heard.
        self._radio.handle("platoon_command", (leader,) if leader else (), self._on_command)

    def claim(self, platoon_id: str | None, members: Sequence[str]) -> None:
        self.unlisted = False
        self._hold(claim(self.held, platoon_id, members, self._context.input.time))

    def update(self) -> None:
        """Sends the command or the status, unless the timer has done so within its period."""
        if self._context.input.time - self._updated > 1.5 * self._period:
            self._send_update()

    def _send_update(self) -> None:
        held, radio = self.held, self._radio
        self._updated = self._context.input.time
        if role := self._unintroduced:
            self._unintroduced = None
            self._introduce(role)
            return
        if self.leads:
            speed = self._context.cruise_speed
            speed = self._vehicle.state.speed if speed is None else speed
            fields = held.platoon_id, held.formation, held.version, speed, self.next_maneuver
            radio.broadcast("platoon_command", PlatoonCommand(*fields))
            for member in self._untold:
                radio.send(member, "platoon_formation", held)
            return
        if self.unlisted:
            self._introduce("follower")
        if self.leader:
            radio.send(self.leader, "platoon_status", self._status())

    def _status(self) -> Status:
        radar, lane = self._vehicle.radar, self._vehicle.state.lane
        gap, version = radar.gap if radar else None, self.held.version
        brakes = UNSET if self.deceleration == USUAL_BRAKES else self.deceleration
        rest = lane, version, not self.lane_change.plan or self.lane_change.in_order, brakes
        if self._context.input.time - self._commanded > max(_SILENT_PERIODS * self._period, 1):
            return Status(gap, False, "leader_silent", *rest)
        if radar is None:
            return Status(gap, False, "nothing_ahead", *rest)
        ready = abs(radar.relative_speed) < _STEADY and not self.lane_change.blocked
        return Status(gap, ready, "ok", *rest)

    def _introduce(self, role: Role) -> None:
        context, state = self._context, self._vehicle.state
        v2x = context.setup.v2x
        reach = v2x.leader_reach if role == "leader" else v2x.reach
        capabilities = {
            "cooperative_control": context.kind == "platoon",
            "length": state.length,
            "sensor_range": context.setup.sensor.range,
            "communication_range": reach if math.isfinite(reach) else None,
        }
        join = Join(self.held.platoon_id or "", role, capabilities, Vector(state.x, state.y))
        self._radio.broadcast("platoon_join", join)

    def _hold(self, formation: Formation) -> None:
        before, self.held, self._held_since = self.held, formation, self._context.input.time
        members, radio = formation.formation, self._radio
        self._vehicle._note_formation(members)
        belongs = formation.platoon_id is not None and not self.unlisted
        leader = members[0] if belongs else None
        if leader != self.leader or not belongs:
            self.leader, self.command, self.announced = leader, None, None
            self.leads, self._commanded = leader == self._context.id, -math.inf
            self.lane_change.cancel()
            if self.leads and before.formation[0] != leader:
                self._context.cruise_speed = None  # a follower's is only an upper limit
        radio.leads = self.leads
        followers = members[1:] if self.leads else ()
        self._untold = list(followers)
        self.statuses = {car: self.statuses[car] for car in followers if car in self.statuses}
        self._behind = {car: self._behind[car] for car in followers if car in self._behind}
        # A leader listens to its followers, because any of them may become a leader.
        leaders = (leader,) if leader and not self.leads else ()
        commanders = None if self.unlisted else followers or leaders
        radio.handle("platoon_command", commanders, self._on_command)
        radio.handle("coordinated_maneuver", leaders, self.lane_change.on_plan)
        radio.handle("platoon_join", None if self.leads else (), self._on_join)
        changed = (before.platoon_id, before.formation) != (formation.platoon_id, members)
        if changed and not self.unlisted:
            self._context.report(FormationChange(members, formation.platoon_id))

    def _on_command(self, packet: Packet) -> None:
        command = content_of(packet, PlatoonCommand)
        if command is None or command.formation[0] != packet.sender:
            return
        if self.unlisted and command.platoon_id == self.held.platoon_id:
            self.leader = packet.sender
        if (heard := claim_in(command)) != self.held:
            # A leader never goes back on a claim, so what it keeps saying undoes a false one.
            later = packet.sent > max(self._held_since + CLOCK_ERROR, self._commanded)
            repeated = self.command is not None and claim_in(self.command) == heard
            self._consider(packet.sender, heard, corrects=later and repeated)
        if packet.sender == self.leader and packet.sent > self._commanded:
            self.command, self._commanded = command, packet.sent
            self.lane_change.on_command(command.next_maneuver, packet.sent)

    def _on_formation(self, packet: Packet) -> None:
        if formation := content_of(packet, Formation):
            self._consider(packet.sender, formation)

    def _consider(self, sender: str, heard: Formation, corrects: bool = False) -> None:
        car, held, now = self._context.id, self.held, self._context.input.time
        if heard == held or not is_credible(heard, sender, now):
            return
        if self.leads and heard.formation[0] == car:
            return  # it knows its own claims best
        if self.unlisted:
            if heard.platoon_id == held.platoon_id and car in heard.formation[1:]:
                self.unlisted = False
                self._hold(heard)
        elif corrects:
            self._hold(after_hearing(car, replace(held, version=heard.version - 1), heard, now))
        elif (formation := after_hearing(car, held, heard, now)) is not held:
            self._hold(formation)
        elif car in heard.formation and sender != self.leader and is_newer(held, heard):
            self._correct(sender)

    def _correct(self, car: str) -> None:
        """Tells a car the formation, only once at a time, so that answers cannot multiply."""
        if self._corrected[0] != self._context.input.time:
            self._corrected = self._context.input.time, set()
        if car not in self._corrected[1]:
            self._corrected[1].add(car)
            self._radio.send(car, "platoon_formation", self.held)

    def _on_status(self, packet: Packet) -> None:
        status, sender = content_of(packet, Status), packet.sender
        if status is None:
            return
        if self.leads and sender in self.held.formation:
            if sender not in self.statuses or packet.sent > self.statuses[sender][1]:
                self.statuses[sender] = (status, packet.sent)
            if status.version == self.held.version and sender in self._untold:
                self._untold.remove(sender)
        elif self.held.version > status.version:  # it takes this car for its leader still
            self._correct(sender)

    def _on_join(self, packet: Packet) -> None:
        join, held, state = content_of(packet, Join), self.held, self._vehicle.state
        age = self._context.input.time - packet.sent
        if not join or join.role != "follower" or join.platoon_id != held.platoon_id:
            return
        fresh = age < _JOIN_LIFE + self._context.setup.v2x.delay
        if fresh and packet.sender not in held.formation and self._accept(packet.sender):
            distance = math.hypot(join.position.x - state.x, join.position.y - state.y)
            self._behind[packet.sender] = distance - age * state.speed
            members = [*held.formation, packet.sender]
            members.sort(key=lambda car: self._behind.get(car, -math.inf))
            self.claim(held.platoon_id, members)
