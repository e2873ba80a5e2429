"""Chooses how the car drives: with the platoon's controller, with ACC, or with SUMO's driver.

ACC does all that is out of the ordinary, because it is safe whatever becomes of the radio. But it
knows nothing of the road, so the driver has the car wherever the road asks something of it. A
`mate` is the front car's latest beacon, as long as that car says it is in this platoon.
"""

import math
from typing import Any

from colossumo_ros import Application
from colossumo_ros.core.spacing import CRUISE_MARGIN, DEFAULT_HEADWAY, STANDSTILL_GAP
from colossumo_ros.platooning.approach import NEAR, opening_headway, place_behind, speed_and_braking
from colossumo_ros.platooning.closing_up import ClosingUp
from colossumo_ros.platooning.controls import Controls
from colossumo_ros.platooning.fallback import Fallback
from colossumo_ros.platooning.follower import Beacon, Follower
from colossumo_ros.platooning.goals import DropBack, GetBehind, Goal, PullOut, Signal
from colossumo_ros.platooning.guard import Guard, safe_gap
from colossumo_ros.platooning.lanes import Lanes
from colossumo_ros.platooning.road_rules import (
    driver_can_take_over,
    extra_braking,
    invites_a_cut_in,
    lane_ends_soon,
    must_stop,
)
from colossumo_ros.platooning.sight import Sight

_DRIVE_OFF = 3.0  # m/s faster in an inner lane, or slower in an outer one
_OVER_THE_LIMIT = 3.0  # m/s, to catch up with a leader that keeps to it
_DEAD_RECKONING = 2.0  # s for which a beacon says where its sender is
_GLIMPSE = 0.3  # s for which the radar may lose the front car before the driver takes over
_MISSING = 5.0  # s for which the front car is neither heard nor seen before it counts as gone
_CLOSE = 10.0  # m beyond ACC's gap, within which the stiff gains behind a driver may close up
_OPEN_ENOUGH = 0.75  # of ACC's gap, which it only ever approaches
_PASSED = 5.0  # m by which a car that overtakes this one must be ahead
_FLOWING = 5.0  # m/s, below which a car is taken to be in a queue
_LEFT_BEHIND, _CAUGHT_UP = 0.5, 0.2  # m beyond the target gap


class Driver:
    """Chooses afresh at each call of `steer`, so that a lost or repeated call does no harm."""

    def __init__(self, application: Application, follower: Follower) -> None:
        self._application, self._follower = application, follower
        self._vehicle, self._v2x = application.vehicle, application.v2x
        platoon = application.parameters.get("platoon", {})
        self._nominal_speed: float = platoon.get("speed", self._vehicle._motion.speed)
        self._obeys_the_road = platoon.get("profile") == "driver"  # as its leader does
        self._falls_back: bool = application.parameters["fallback"]
        follows = bool(follower.front)
        self._controls = Controls(application, follows, self._nominal_speed + CRUISE_MARGIN)
        self._fallback = Fallback(application, follower.limit)
        self._sight = Sight(application, follower)
        self._lanes = Lanes(application, follower, self.steer)
        self._guard = Guard(application._context.setup.radar)
        self._formation = self._v2x.formation
        self._first_place = len(follower.ahead)
        self._goal: Goal | None = None
        self._speed = self._vehicle._motion.speed  # to keep when there is no car to follow
        self._yields = False  # to a car that the formation has put in front of this one
        self._steered = follows  # False while a leader is left to its profile or its driver
        self._cooperates = follows  # whether the platoon's controller has the car
        self.reached = False  # the goal
        self._self_formed = "max_size" in platoon
        self._weak_engine, self._left_behind = platoon.get("weak_engine", False), False
        self._closing_up = ClosingUp(self._vehicle, self._controls)

    @property
    def lost_for(self) -> float:
        return self._sight.lost_for

    @property
    def target_gap(self) -> float:
        return self._controls.target_gap + self._closing_up.slack

    @property
    def is_driven(self) -> bool:
        return self._controls.driven

    def pursue(self, goal: Goal | None) -> None:
        if goal != self._goal:
            self._goal, self.reached = goal, False
            if isinstance(goal, PullOut):
                self._lanes.exit = None
            self._find_place()

    def drive_off(self) -> None:
        if self._lanes.exit:
            self._speed = max(self._speed + _DRIVE_OFF * self._lanes.exit, self._speed / 2)
            self._steered = True

    def missing_car(self) -> str | None:
        follower, place = self._follower, self._formation.index(self._vehicle.id)
        if place and (listed := self._formation[place - 1]) in follower.arrived:
            return listed if self._application.now - follower.arrived[listed] > _MISSING else None
        lost = follower.front and not self._goal and self._sight.lost_for > _MISSING
        return follower.front if lost and follower.silence(follower.front) > _MISSING else None

    def signals(self) -> dict[str, Any]:
        """Returns fields for the beacon. With no `platoon`, the car behind must not copy it."""
        going = self._yields or isinstance(self._goal, Signal | PullOut)
        # A car that keeps a headway lags its leader, whose data would pull the next car into it.
        lags = self._controls.overridden or self._controls.controller in DEFAULT_HEADWAY
        lags |= self._controls.on_radar_alone or self._closing_up.slack > 0
        lags |= self._weak_engine and self._is_left_behind()
        keeps_up = self._cooperates and not lags
        return {
            "platoon": None if going else self._v2x.platoon_id,
            "reference": self._follower.reference if keeps_up else self._vehicle.id,
        }

    def note_beacon(self) -> None:
        """Steers at once, unless the front car's beacon can matter only to the controller.

        Steering reads the car's state, which would be a fifth of the cost of such a run.
        """
        messages_matter = self._falls_back or self._v2x.update_frequency
        if messages_matter or not self._cooperates or self._follower.lanes_to_front():
            self.steer()

    def steer(self) -> None:
        self._controls.adopt()
        if self._follower.note_arrivals() or self._v2x.formation is not self._formation:
            self._find_place()
        self._guard.observe(self._vehicle._motion, self._vehicle.radar)
        goal = self._goal
        if isinstance(goal, PullOut):
            self.reached = self._lanes.pull_out(goal.side)
        if isinstance(goal, GetBehind):
            self._get_behind(goal)
        elif self._follower.front:
            self._follow()
        else:
            self._lead()
        if self._obeys_the_road and self._controls.driven and not self._self_formed:
            begun = self._controls.holding is not None
            self._controls.hold(extra_braking(self._vehicle, begun))
        if isinstance(goal, DropBack):
            radar, speed = self._vehicle.radar, self._vehicle._motion.speed
            self.reached = not radar or radar.gap > _OPEN_ENOUGH * safe_gap(speed)

    def _find_place(self) -> None:
        formation = self._formation = self._v2x.formation
        ahead = formation[: formation.index(self._vehicle.id)]
        if isinstance(self._goal, GetBehind):
            ahead = (self._goal.car,)
        else:
            ahead = tuple(car for car in ahead if car not in self._follower.arrived)
        if ahead[-1:] != self._follower.ahead[-1:]:
            self._sight.forget()
            self._cooperates &= not self._self_formed
            self._yields = False
        if ahead != self._follower.ahead:
            self._follower.follow(ahead)

    def _lead(self) -> None:
        if not self._steered:
            self._speed = self._vehicle._motion.speed
            return
        self._fallback.active = False
        if self._obeys_the_road or self._controls.controller == "driver":
            self._use_driver()
            self._steered = not self._controls.driven
        else:
            self._use_acc(self._speed if self._controls.cruise_speed is None else math.inf)
            self._steered = self._guard.too_close(self._controls.safe_headway)

    def _follow(self) -> None:
        follower, sight = self._follower, self._sight
        self._steered = True
        if command := self._v2x.get_latest_platoon_command():
            self._speed = command["target_speed"]
        plan = self._v2x.next_maneuver or {}
        sight.look()
        beacon = follower.front_beacon(_DEAD_RECKONING + follower.limit)
        platoon = beacon.get("platoon", self._v2x.platoon_id) if beacon else self._v2x.platoon_id
        mate = beacon if platoon == self._v2x.platoon_id else None
        self._yields = bool(mate and not sight.sees_front and self._is_behind(mate))
        self._yields &= not self._self_formed
        driven = self._needs_driver(mate)
        if self._falls_back and not self._controls.on_radar_alone:
            excused = bool(plan or self._goal or follower.lanes_to_front()) or mate is not beacon
            self._fallback.update(self._fault(excused or driven))
        own_way = self._controls.lane is not None or isinstance(self._goal, PullOut)
        if not (self._yields or self._self_formed or own_way):
            self._lanes.keep_with(mate, plan)
        if driven:
            self._use_driver()
        elif mate and self._yields:
            self._let_pass(mate)
        else:
            self._keep_gap(mate, plan, front_stays=platoon is not None)

    def _keep_gap(self, mate: Beacon | None, plan: dict[str, Any], front_stays: bool) -> None:
        controls, speed = self._controls, self._vehicle._motion.speed
        if plan.get("opener") == self._vehicle.id:
            self._use_acc(self._top_speed(), opening_headway(speed, controls.safe_headway))
        elif not self._sight.sees_front and mate:
            wide = self._fallback.active and not self._cooperates
            self._follow_by_beacon(mate, safe_gap(speed) if wide else controls.target_gap)
        elif not self._sight.sees_front:
            self._use_acc(self._speed)
        elif front_stays and self._may_cooperate():
            if self._self_formed and (radar := self._vehicle.radar):
                if self._cooperates:
                    self._closing_up.narrow(radar, self._speed)
                else:
                    self._closing_up.begin(radar)
            self._cooperates = True
            controls.cooperate(self._top_speed(), self._closing_up.slack)
        else:
            self._use_acc(self._top_speed())

    def _is_left_behind(self) -> bool:
        radar = self._vehicle.radar
        surplus = radar.gap - self._controls.target_gap if radar else math.inf
        self._left_behind = surplus > (_CAUGHT_UP if self._left_behind else _LEFT_BEHIND)
        return self._left_behind

    def _needs_driver(self, mate: Beacon | None) -> bool:
        vehicle, sight = self._vehicle, self._sight
        if self._controls.controller == "driver":
            return True
        if self._obeys_the_road and must_stop(vehicle, self._controls.driven):
            return True
        if sight.sees_front or (sight.lost_for < _GLIMPSE and not self._controls.driven):
            return False
        if (must_merge := lane_ends_soon(vehicle)) or not self._obeys_the_road:
            return must_merge
        if mate and self._yields:
            return bool(mate["speed"] < _FLOWING)  # to wait for it in a queue could block it
        beside = mate and self._follower.lanes_to_front()
        near = safe_gap(vehicle._motion.speed) + NEAR
        return not (mate and beside and 0 < self._follower.gap_to(mate) < near)

    def _fault(self, excused: bool) -> str | None:
        follower = self._follower
        # Ploeg's controller makes no use of the leader's data.
        reference = follower.front if self._controls.controller == "ploeg" else follower.reference
        if max(follower.silence(follower.front), follower.silence(reference)) > follower.limit:
            return "silence"
        # Not at once: a front car that changes lane leaves the radar before its beacon says why.
        if self._sight.lost_for > follower.limit and not excused:
            return "stranger" if self._vehicle.radar else "nothing_ahead"
        return None

    def _may_cooperate(self) -> bool:
        follower, radar = self._follower, self._vehicle.radar
        if self._controls.controller == "consensus" and (
            follower.reference != follower.ahead[0] or len(follower.ahead) != self._first_place
        ):
            return False  # it steers by the distance to the leader, from a place that is fixed
        if self._self_formed and self._guard.emergency() and not self._controls.on_radar_alone:
            return False
        if self._obeys_the_road and radar and not self._self_formed:
            speed, controls = self._vehicle._motion.speed, self._controls
            wide = max(STANDSTILL_GAP + controls.safe_headway * speed, controls.spacing)
            if radar.gap > wide + _CLOSE or invites_a_cut_in(self._vehicle, controls.target_gap):
                return False
        return not self._fallback.active and not isinstance(self._goal, DropBack)

    def _is_behind(self, beacon: Beacon) -> bool:
        state = self._vehicle._motion
        limit = _PASSED if self._yields else -state.length
        return beacon.get("edge") == state.edge and self._follower.gap_to(beacon) < limit

    def _let_pass(self, mate: Beacon) -> None:
        if self._follower.lanes_to_front():
            self._follow_by_beacon(mate, 2 * _PASSED)
        else:  # to slow down here would slow that car too, until both stood still
            self._use_acc(self._speed)
            self._lanes.make_way()

    def _get_behind(self, goal: GetBehind) -> None:
        follower, state = self._follower, self._vehicle._motion
        self._steered = True
        self._sight.look()
        radar = self._vehicle.radar if self._sight.sees_front else None
        self.reached = radar is not None and radar.gap < safe_gap(state.speed) + NEAR
        beacon = follower.front_beacon(_DEAD_RECKONING + follower.limit)
        if self._obeys_the_road and (
            must_stop(self._vehicle, self._controls.driven)
            or not (radar or (beacon and beacon.get("edge") == state.edge))
        ):
            self._use_driver()
            return
        if beacon is None:
            self._use_acc(state.speed if radar else self._speed)
            return
        gap, lanes = follower.gap_to(beacon), follower.lanes_to_front()
        wanted, in_place = place_behind(beacon, gap, state.speed, goal.into_gap)
        self._follow_by_beacon(beacon, wanted)
        if in_place or abs(lanes) > 1:
            self._lanes.step(lanes, goal.car)
        elif (
            not (lanes or radar) and beacon.get("edge") == state.edge and (goal.into_gap or gap < 0)
        ):
            self._lanes.make_way()  # the platoon's own cars are in the way

    def _follow_by_beacon(self, beacon: Beacon, gap: float) -> None:
        """Keeps this gap behind a car that the radar may not show."""
        surplus = self._follower.gap_to(beacon) - gap
        cruise, braking = speed_and_braking(beacon, surplus, self._vehicle._motion.speed)
        self._use_acc(cruise, braking=braking)

    def _top_speed(self) -> float:
        fast = self._speed > self._nominal_speed + CRUISE_MARGIN / 2
        return (self._speed if fast else self._nominal_speed) + CRUISE_MARGIN

    def _use_acc(self, cruise: float, headway: float = 0.0, braking: float | None = None) -> None:
        self._cooperates = False
        headway = headway or self._controls.safe_headway
        if self._obeys_the_road and (limit := self._vehicle.road.speed_limit):
            cruise = min(cruise, limit + _OVER_THE_LIMIT)
        self._controls.use("acc", headway, cruise, self._guard.acceleration(headway, braking))

    def _use_driver(self) -> None:
        if self._controls.driven or driver_can_take_over(self._vehicle):
            self._cooperates = False
            self._controls.hand_to_driver()
        else:
            self._use_acc(self._vehicle._motion.speed)
