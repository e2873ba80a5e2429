"""Chooses how the car drives: with the platoon's controller, or on its own radar with ACC.

ACC does all that is out of the ordinary, because it is safe whatever becomes of the radio.
"""

import math
from typing import Any

from _cacc.fallback import Fallback
from _cacc.follower import Beacon, Follower
from _cacc.goals import DropBack, GetBehind, Goal, PullOut, Side, Signal
from _cacc.guard import STANDSTILL, Guard
from _cacc.sight import Sight
from colossumo_ros import Application

_SAFE_HEADWAY = 1.2  # s
_CRUISE_MARGIN = 20.0  # m/s, so that cruise control never holds back a car that follows
_USUAL_SPEED = 13.9  # m/s, for a new leader with a driver, if the scenario gives none
_DRIVE_OFF = 3.0  # m/s faster on the left, or slower on the right
_CATCH_UP, _HANG_BACK, _PULL = 5.0, 4.0, 0.25  # m/s, m/s, and m/s for each metre out of place
_DEAD_RECKONING = 2.0  # s for which a beacon says where its sender is
_MISSING = 5.0  # s
_NEAR = 25.0  # m beyond ACC's gap
_ALIGNED, _MATCHED = 3.0, 1.5  # m and m/s, for moving into a gap
_OPEN_ENOUGH = 0.75  # of ACC's gap, which it only ever approaches
_SPARE_ROOM = 20.0  # m, for the joining car and the same reason
_PASSED = 5.0  # m
_LANE_RETRY = 1.0  # s
_NEXT_STEPS = 0.02  # s


def _safe_gap(speed: float) -> float:
    return STANDSTILL + _SAFE_HEADWAY * speed


def _joining_gap(speed: float) -> float:
    return 4 + 0.4 * speed


class Driver:
    """`steer` looks at how things are now, so a lost or repeated call does no harm."""

    def __init__(self, application: Application, follower: Follower) -> None:
        self._application, self._follower = application, follower
        self._vehicle, self._v2x = application.vehicle, application.v2x
        platoon = application.parameters.get("platoon", {})
        self._controller: str = platoon.get("controller", "path")
        self._headway: float | None = platoon.get("headway")
        self._spacing: float = platoon.get("spacing", 5.0)
        self._nominal_speed: float = platoon.get("speed", self._vehicle.state.speed)
        self._has_driver = platoon.get("profile") == "driver"
        self._falls_back: bool = application.parameters["fallback"]
        self._fallback = Fallback(application, follower.limit)
        self._sight = Sight(application, follower)
        self._guard = Guard()
        self._formation = self._v2x.formation
        self._first_place = len(follower.ahead)
        self._goal: Goal | None = None
        self._speed = self._vehicle.state.speed  # to keep when there is no car to follow
        self._exit: tuple[int, int] | None = None  # the lane to pull out into, and the step to it
        self._yields = False  # to a car that the formation has put in front of this one
        self._lane_asked = -math.inf
        self._lane_plan_seen = -math.inf
        # What the car was last told. A leader is left to its profile until it must be steered.
        self._steered = self._cooperates = bool(follower.front)
        self._mode = (self._controller, self._headway) if follower.front else None
        self._cruise = self._nominal_speed + _CRUISE_MARGIN if follower.front else math.inf
        self.reached = False

    def pursue(self, goal: Goal | None) -> None:
        if goal != self._goal:
            self._goal, self.reached = goal, False
            self._exit = None if isinstance(goal, PullOut) else self._exit
            self._find_place()

    def drive_off(self) -> None:
        if self._exit:
            self._speed = max(self._speed + _DRIVE_OFF * self._exit[1], self._speed / 2)
            self._steered = True

    def missing_car(self) -> str | None:
        front = self._follower.front
        lost = front and not self._goal and self._sight.lost_for > _MISSING
        return front if lost and self._follower.silence(front) > _MISSING else None

    def signals(self) -> dict[str, Any]:
        """What the beacon tells the car behind. With no `platoon`, this car is not to be copied."""
        going = self._yields or isinstance(self._goal, Signal | PullOut)
        return {
            "platoon": None if going else self._v2x.platoon_id,
            "reference": self._follower.reference if self._cooperates else self._vehicle.id,
        }

    def steer(self) -> None:
        if self._v2x.formation is not self._formation:
            self._find_place()
        self._guard.observe(self._vehicle.state, self._vehicle.radar)
        goal = self._goal
        if isinstance(goal, PullOut):
            self._pull_out(goal.side)
        if isinstance(goal, GetBehind):
            self._get_behind(goal.into_gap)
        elif self._follower.front:
            self._follow()
        else:
            self._lead()

    def _find_place(self) -> None:
        formation = self._formation = self._v2x.formation
        ahead = formation[: formation.index(self._vehicle.id)]
        if isinstance(self._goal, GetBehind):
            ahead = (self._goal.car,)
        if ahead[-1:] != self._follower.ahead[-1:]:
            self._sight.forget()
            self._yields = False
        if ahead != self._follower.ahead:
            self._follower.follow(ahead)

    def _lead(self) -> None:
        if not self._steered:
            self._speed = self._vehicle.state.speed
            return
        self._fallback.active = False
        self._use_acc(self._speed)
        if self._guard.too_close(_SAFE_HEADWAY) and not self._has_driver:
            return
        self._steered = False
        if self._has_driver:
            self._vehicle.set_controller("driver")
            self._vehicle.set_safety_checks(True)
            self._vehicle.release()
            self._vehicle.set_cruise_speed(self._nominal_speed or _USUAL_SPEED)
        self._mode, self._cruise = None, math.inf  # its application may now change either

    def _follow(self) -> None:
        follower, sight, state = self._follower, self._sight, self._vehicle.state
        self._steered = True
        if command := self._v2x.get_latest_platoon_command():
            self._speed = command["target_speed"]
        plan = self._v2x.next_maneuver or {}
        if self._falls_back or plan or not sight.sees_front:
            sight.look()
        beacon = follower.front_beacon(_DEAD_RECKONING + follower.limit)
        platoon = beacon.get("platoon", self._v2x.platoon_id) if beacon else self._v2x.platoon_id
        mate = beacon if platoon == self._v2x.platoon_id else None
        if self._falls_back and self._controller != "acc":
            excused = bool(plan or self._goal or follower.lanes_to_front()) or mate is not beacon
            self._fallback.update(self._fault(excused))
        self._yields = bool(mate and not sight.sees_front and self._is_behind(mate))
        if mate and self._yields:
            self._let_pass(mate)
            return
        self._keep_lane(mate, plan)
        if plan.get("opener") == self._vehicle.id:
            room = 2 * _joining_gap(state.speed) + _SPARE_ROOM
            headway = min(max(room / max(state.speed, 1), _SAFE_HEADWAY), 10)
            self._use_acc(self._top_speed(), round(headway, 1))
        elif not sight.sees_front:
            gap = STANDSTILL + self._headway * state.speed if self._headway else self._spacing
            gap = gap if self._cooperates or not self._fallback.active else _safe_gap(state.speed)
            self._use_acc(self._speed_to_keep(gap, mate) if mate else self._speed)
        elif self._may_cooperate() and platoon is not None:
            self._cooperates = True
            self._use(self._controller, self._headway, self._top_speed())
        else:
            self._use_acc(self._top_speed())
        if isinstance(self._goal, DropBack):
            radar = self._vehicle.radar
            self.reached = not radar or radar.gap > _OPEN_ENOUGH * _safe_gap(state.speed)

    def _fault(self, excused: bool) -> str | None:
        follower = self._follower
        # Ploeg's controller makes no use of the leader's data.
        reference = follower.front if self._controller == "ploeg" else follower.reference
        if max(follower.silence(follower.front), follower.silence(reference)) > follower.limit:
            return "silence"
        # Not at once: a front car that changes lane leaves the radar before its beacon says why.
        if self._sight.lost_for > follower.limit and not excused:
            return "stranger" if self._vehicle.radar else "nothing_ahead"
        return None

    def _may_cooperate(self) -> bool:
        follower = self._follower
        if self._controller == "consensus" and (
            follower.reference != follower.ahead[0] or len(follower.ahead) != self._first_place
        ):
            return False  # it steers by the distance to the leader, from a place that is fixed
        return not self._fallback.active and not isinstance(self._goal, DropBack)

    def _keep_lane(self, mate: Beacon | None, plan: dict[str, Any]) -> None:
        """Radar sees one lane, so a follower that kept its own would lose the car in front."""
        if plan.get("maneuver_type") == "lane_change":
            self._lane_plan_seen = self._application.now
        elif mate and mate["time"] > self._lane_plan_seen and not isinstance(self._goal, PullOut):
            self._step_aside(self._follower.lanes_to_front())

    def _is_behind(self, beacon: Beacon) -> bool:
        state = self._vehicle.state
        limit = _PASSED if self._yields else -state.length
        return beacon.get("edge") == state.edge and self._follower.gap_to(beacon) < limit

    def _let_pass(self, mate: Beacon) -> None:
        if self._follower.lanes_to_front():
            self._use_acc(self._speed_to_keep(2 * _PASSED, mate))
        else:  # to slow down here would slow that car too, until both stood still
            self._use_acc(self._speed)
            self._step_aside(-1 if self._vehicle.state.lane else 1)

    def _get_behind(self, into_gap: bool) -> None:
        follower, state = self._follower, self._vehicle.state
        self._steered = True
        self._sight.look()
        radar = self._vehicle.radar if self._sight.sees_front else None
        self.reached = radar is not None and radar.gap < _safe_gap(state.speed) + _NEAR
        beacon = follower.front_beacon(_DEAD_RECKONING + follower.limit)
        if beacon is None:
            self._use_acc(state.speed if radar else self._speed)
            return
        gap, lanes = follower.gap_to(beacon), follower.lanes_to_front()
        if into_gap:
            wanted = _joining_gap(beacon["speed"])
            there = abs(gap - wanted) < _ALIGNED and abs(beacon["speed"] - state.speed) < _MATCHED
        else:
            wanted = _safe_gap(beacon["speed"])
            there = wanted / 2 < gap < wanted + _NEAR
        self._use_acc(self._speed_to_keep(wanted, beacon))
        if there or abs(lanes) > 1:
            self._step_aside(lanes)
        elif not (lanes or radar) and beacon.get("edge") == state.edge and (into_gap or gap < 0):
            self._step_aside(-1 if state.lane else 1)  # the platoon's own cars are in the way

    def _pull_out(self, side: Side | None) -> None:
        lane = self._vehicle.state.lane
        if self._exit is None:
            step = 1 if side == "left" or (side is None and lane == 0) else -1
            self._exit = lane + step, step
        self.reached = lane == self._exit[0]
        self._step_aside(self._exit[0] - lane)

    def _step_aside(self, lanes: int) -> None:
        """Moves one lane that way, to the left if positive, once there is room."""
        now, vehicle = self._application.now, self._vehicle
        lane = vehicle.state.lane + (1 if lanes > 0 else -1)
        if not lanes or lane < 0 or now - self._lane_asked < _LANE_RETRY:
            return
        if vehicle.lane_is_clear("left" if lanes > 0 else "right", self._formation):
            self._lane_asked = now
            vehicle.set_safety_checks(False)  # SUMO's own would never allow a platoon's gaps
            vehicle.change_lane(lane)
            self._application.after(_NEXT_STEPS, self.steer)

    def _speed_to_keep(self, gap: float, beacon: Beacon) -> float:
        """The cruise speed that brings the car to this gap behind one that radar does not show."""
        surplus = _PULL * (self._follower.gap_to(beacon) - gap)
        return float(max(beacon["speed"] + min(max(surplus, -_HANG_BACK), _CATCH_UP), 0))

    def _top_speed(self) -> float:
        fast = self._speed > self._nominal_speed + _CRUISE_MARGIN / 2
        return (self._speed if fast else self._nominal_speed) + _CRUISE_MARGIN

    def _use_acc(self, cruise: float, headway: float = _SAFE_HEADWAY) -> None:
        self._cooperates = False
        braking = self._guard.acceleration(headway)
        self._use("acc", headway, cruise if braking is None else self._cruise)
        if braking is not None:
            self._vehicle.set_acceleration(braking)
            self._cruise = math.inf  # the next cruise speed must be sent, to end the braking

    def _use(self, controller: str, headway: float | None, cruise: float) -> None:
        if (controller, headway) != self._mode:
            self._mode = controller, headway
            self._vehicle.set_spacing(headway=headway)
            self._vehicle.set_controller(controller)
        if not math.isclose(cruise, self._cruise, abs_tol=0.01):
            self._cruise = cruise
            self._vehicle.set_cruise_speed(min(cruise, 150))
