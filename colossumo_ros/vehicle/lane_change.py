"""A whole platoon changes lane: the leader announces a plan, and each car carries out its part.

The last car goes first, and each waits for the one behind it. That shuts the lane to traffic from
behind, and lets a car that is alongside pass, where it would otherwise be boxed in.
"""

import math
from typing import Any, Protocol

import msgspec

from colossumo_ros.core.events import ManeuverAborted, ManeuverCompleted, ManeuverStarted
from colossumo_ros.core.packets import Packet
from colossumo_ros.sensing.sensor import LANE_WIDTH
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.messages import Formation, LanePlan, Side, Status, is_listable
from colossumo_ros.vehicle.radio import CLOCK_ERROR, Radio, content_of
from colossumo_ros.vehicle.timers import Timer
from colossumo_ros.vehicle.vehicle import Vehicle

_NOTICE = 3.0  # s
_TURN = 0.1  # s between one car and the next
_PATIENCE = 20.0  # s that each car has to find room, from when the one behind it has moved
_CONFIRMATION = 5.0  # s more, for the leader to hear how it went
_WORD = 1.0  # s for which a follower keeps trying after a command has repeated the plan
_BRAKING = -1.5  # m/s^2. A car that brakes harder needs its radar on the car in front.


class Platoon(Protocol):
    """What a lane change needs to know of the car's platoon."""

    held: Formation
    statuses: dict[str, tuple[Status, float]]
    leads: bool

    @property
    def next_maneuver(self) -> dict[str, Any] | None: ...

    def update(self) -> None: ...


class LaneChange:
    """Idle while `plan` is None. Then: wait for the turn, wait for room, move, and report."""

    def __init__(
        self, context: Context, vehicle: Vehicle, radio: Radio, membership: Platoon
    ) -> None:
        self._context, self._vehicle, self._radio = context, vehicle, radio
        self._membership = membership
        self._timer: Timer | None = None
        self._newest = -math.inf  # when the latest word on a plan was sent
        self._leads = False
        self._tried = False  # to move, under this plan
        self._arrived: float | None = None  # since when it has been in the new lane
        self._deadline = -math.inf  # to move
        self._moved = 0  # the most followers that the leader has known to be in the new lane
        self.plan: LanePlan | None = None

    @property
    def announcement(self) -> dict[str, Any] | None:
        if self.plan is None:
            return None
        return msgspec.structs.asdict(self.plan) | {"sequence": list(self.plan.sequence)}

    @property
    def blocked(self) -> bool:
        plan = self.plan
        if plan is None or self._vehicle.state.lane == plan.lane:
            return False
        return not self._vehicle.lane_is_clear(plan.direction, plan.sequence)

    @property
    def in_order(self) -> bool:
        cars, state = self._membership.held.formation, self._vehicle.state
        place = cars.index(self._context.id)
        return all(
            (car.seen_from(state)[0] > 0) == (cars.index(car.id) < place)
            for car in self._vehicle.detections
            if car.id in cars and math.cos(car.yaw - state.yaw) > 0
        )

    def start(self, direction: Side) -> bool:
        membership = self._membership
        lane = self._lane_to(direction)
        if not membership.leads or membership.next_maneuver or lane is None:
            return False
        time = round(self._context.input.time + _NOTICE, 6)
        self._begin(LanePlan("lane_change", direction, time, membership.held.formation[::-1], lane))
        self._radio.broadcast("coordinated_maneuver", self.plan)
        self._context.report(ManeuverStarted("lane_change"))
        return True

    def on_plan(self, packet: Packet) -> None:
        if plan := content_of(packet, LanePlan):
            self._hear(plan, packet.sent)

    def on_command(self, next_maneuver: dict[str, Any] | None, sent: float) -> None:
        """Takes the plan that a command repeats. The first command without it ends it."""
        try:
            plan = msgspec.convert(next_maneuver, LanePlan) if next_maneuver else None
        except msgspec.ValidationError:  # another manoeuvre
            plan = None
        self._hear(plan, sent)

    def cancel(self) -> None:
        if self.plan:
            self._end("the platoon has another leader")

    def _hear(self, plan: LanePlan | None, sent: float) -> None:
        # A command from the step in which the plan was made may have gone out just before it.
        if plan != self.plan and (sent > self._newest or (plan and sent == self._newest)):
            self._end("")
            if plan and self._is_for_this_car(plan, sent):
                self._begin(plan)
        self._newest = max(self._newest, sent)

    def _is_for_this_car(self, plan: LanePlan, sent: float) -> bool:
        soon = plan.execution_time <= sent + _NOTICE + CLOCK_ERROR
        return soon and self._context.id in plan.sequence and is_listable(plan.sequence)

    def _begin(self, plan: LanePlan) -> None:
        self.plan, self._leads = plan, self._membership.leads
        self._deadline = plan.execution_time + _TURN * len(plan.sequence) + _PATIENCE
        self._moved = 0
        self._timer = self._context.timers.add(0, _TURN, self._tick)

    def _tick(self) -> None:
        plan, now = self.plan, self._context.input.time
        assert plan
        self._membership.update()
        deadline = self._deadline = max(self._deadline, self._extension(plan, now))
        state = self._vehicle.state
        # A lane's number may change from one edge to the next, with no move at all.
        if state.lane == plan.lane and (self._tried or not self._leads):
            self._arrived = now if self._arrived is None else self._arrived
        else:
            self._arrived = None
            if now < deadline and self._may_move(plan, now):
                self._tried = True
                self._vehicle.try_lane_change(plan.lane, plan.sequence)
        off_plan = not self._arrived and self._lane_to(plan.direction) != plan.lane
        if self._leads and self._all_confirmed(plan):
            self._end("")
        elif self._leads and off_plan and not state.edge.startswith(":"):
            self._end("the road's lanes have changed")
        elif now >= deadline + _CONFIRMATION:
            self._end("not every car reported the new lane in time")

    def _extension(self, plan: LanePlan, now: float) -> float:
        """Returns a later deadline while the move gets on. Traffic needs long to pass wide gaps."""
        if not self._leads:
            return self._newest + _WORD
        moved = [status.lane for status, _ in self._membership.statuses.values()].count(plan.lane)
        if moved <= self._moved:
            return -math.inf
        self._moved = moved
        return now + _PATIENCE

    def _lane_to(self, side: Side) -> int | None:
        road = self._vehicle.road
        return road.left_lane if side == "left" else road.right_lane

    def _may_move(self, plan: LanePlan, now: float) -> bool:
        state, place = self._vehicle.state, plan.sequence.index(self._context.id)
        if now < plan.execution_time + _TURN * place - 1e-6 or state.acceleration < _BRAKING:
            return False
        if self._lane_to(plan.direction) != plan.lane or not self.in_order:
            return False
        earlier = plan.sequence[:place]
        return not any(
            car.id in earlier and abs(car.seen_from(state)[1]) < LANE_WIDTH / 2
            for car in self._vehicle.detections
        )

    def _all_confirmed(self, plan: LanePlan) -> bool:
        """Says whether all have reported the new lane, and their order, since the leader moved."""
        statuses, arrived = self._membership.statuses, self._arrived
        return arrived is not None and all(
            car in statuses
            and statuses[car][1] >= arrived
            and statuses[car][0].lane == plan.lane
            and statuses[car][0].in_order
            for car in self._membership.held.formation[1:]
        )

    def _end(self, failure: str) -> None:
        if self._timer:
            self._timer.cancel()
        if self.plan and self._leads:
            kind = self.plan.maneuver_type
            ending = ManeuverAborted(kind, failure) if failure else ManeuverCompleted(kind)
            self._context.report(ending)
        self.plan, self._tried, self._arrived = None, False, None
