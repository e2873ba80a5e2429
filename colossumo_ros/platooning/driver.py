"""Chooses how the car drives: with the platoon's controller, with ACC, or with SUMO's driver.

ACC does all that is out of the ordinary, because it is safe whatever becomes of the radio. But it
knows nothing of the road, so the driver has the car wherever the road asks something of it.
"""

import math
from typing import Any

from colossumo_ros import Application
from colossumo_ros.core.spacing import CRUISE_MARGIN, DEFAULT_HEADWAY
from colossumo_ros.platooning.approach import NEAR, opening_headway, place_behind, speed_and_braking
from colossumo_ros.platooning.closing_up import ClosingUp
from colossumo_ros.platooning.controls import OFF_TARGET, Controls
from colossumo_ros.platooning.fallback import Fallback
from colossumo_ros.platooning.follower import Follower
from colossumo_ros.platooning.forms import Beacon
from colossumo_ros.platooning.goals import DropBack, GetBehind, Goal, PullOut, Signal
from colossumo_ros.platooning.guard import safe_gap
from colossumo_ros.platooning.lanes import Lanes
from colossumo_ros.platooning.road_rules import braking_for_a_rear, extra_braking
from colossumo_ros.platooning.settings import Settings
from colossumo_ros.platooning.situation import PASSED, Situation

MISSING = 5.0  # s for which a car is neither heard nor seen before it counts as gone
_DRIVE_OFF = 3.0  # m/s faster in an inner lane, or slower in an outer one
_OVER_THE_LIMIT = 3.0  # m/s, to catch up with a leader that keeps to it
_UNDERSHOOT = 0.5  # m/s, since cruise control only ever approaches its speed
_OPEN_ENOUGH = 0.75  # of ACC's gap, which it only ever approaches
_WIDE = 1.0  # m beyond the target gap
_CAUGHT_UP = 0.2  # m beyond the target gap


class Driver:
    """Chooses afresh at each call of `steer`, so that a lost or repeated call does no harm."""

    def __init__(
        self,
        application: Application,
        settings: Settings,
        follower: Follower,
        fallback: type[Fallback],
    ) -> None:
        self._application, self._settings, self._follower = application, settings, follower
        self._vehicle, self._v2x = application.vehicle, application.v2x
        self._speed = self._vehicle.state.speed  # to keep when there is no car to follow
        self._nominal_speed = self._speed if settings.speed is None else settings.speed
        follows, cruise = bool(follower.front), self._nominal_speed + CRUISE_MARGIN
        self.controls = Controls(self._vehicle, settings, follows, cruise)
        self._now = Situation(application, settings, follower, self.controls)
        self.sight = self._now.sight
        if not (isinstance(fallback, type) and issubclass(fallback, Fallback)):
            raise TypeError(f"cacc's `fallback` must be a subclass of Fallback, not {fallback!r}")
        self._fallback = fallback(application, follower)
        self._lanes = Lanes(application, self.steer)
        self.closing_up = ClosingUp(self.controls, self._now.state)
        self._formation = self._v2x.formation
        self._left_behind = False
        self._for_a_rear = 0.0  # the braking for a car that only the sensor shows
        self._has_range = math.isfinite(self._v2x.reach)
        self.state = "controller" if follows else "unsteered"
        self.reached = False  # the goal
        self.handover_speed = math.inf  # m/s, to which the car slows before its driver takes over
        self.wide_headway = 0.0  # s that ACC keeps at least, while the car seeks a platoon

    def pursue(self, goal: Goal | None) -> None:
        if goal != self._now.goal:
            self._now.goal, self.reached = goal, False
            if isinstance(goal, PullOut):
                self._lanes.exit = None
            self._find_place()

    def drive_off(self) -> None:
        if self._lanes.exit:
            self._speed = max(self._speed + _DRIVE_OFF * self._lanes.exit, self._speed / 2)
            if self.state == "unsteered":
                self.state = "taking the lead"

    def fastest(self) -> float:
        """Returns the most that ACC may drive on this road. A seeker also heeds its top speed."""
        own = self._nominal_speed if self._settings.seek else math.inf
        return min(self._vehicle.road.speed_limit or math.inf, own) + _OVER_THE_LIMIT

    def missing_car(self) -> str | None:
        """Returns the car in front, if it has long been neither heard nor seen."""
        follower, now = self._follower, self._application.now
        if follower.arrived and (place := self._formation.index(self._vehicle.id)):
            listed = self._formation[place - 1]
            if listed in follower.arrived:
                return listed if now - follower.arrived[listed] > MISSING else None
        lost = follower.front and not self._now.goal and self.sight.lost_for > MISSING
        return follower.front if lost and follower.silence(follower.front) > MISSING else None

    def add_to(self, beacon: dict[str, Any]) -> None:
        """Adds this car's `platoon`, which is None if it is about to go, and its `reference`."""
        going = self._now.front_is_behind or isinstance(self._now.goal, (Signal, PullOut))
        beacon["platoon"] = None if going else self._v2x.platoon_id
        # A car that lags its leader stands in for it, or the next car would be pulled into it.
        lags = self._settings.weak_engine and self._is_left_behind()
        lags = lags or self.state != "controller" or self.closing_up.slack > 0
        lags = lags or self._seeks_new_gap()
        lags = lags or self.controls.lags or self._follower.front_stands_in
        beacon["reference"] = self._vehicle.id if lags else self._follower.reference

    def note_beacon(self, beacon: Beacon) -> None:
        """Steers at once, unless the front car's beacon is news only to the controller."""
        last, steady = self._now.beacon, self.state == "controller" and not self._now.goal
        if not (
            steady
            and last
            and beacon.get("lane") == last.get("lane")
            and beacon.get("platoon") == last.get("platoon")
            and beacon.get("reference") == last.get("reference")
        ):
            self.steer()

    def steer(self) -> None:
        now, controls, follower = self._now, self.controls, self._follower
        controls.adopt()
        regrouped = follower.note_arrivals() or self._v2x.formation is not self._formation
        if regrouped or follower.feeds_mates != self._vehicle.reads_mates:
            self._find_place()
        now.update()
        wary = now.state.time < now.guard.wary_until
        self._for_a_rear = braking_for_a_rear(self._vehicle) if wary else 0.0
        if now.goal:
            self._check_goal(now.goal)
        if now.leads:
            self._fallback.reason = None
        elif not now.joins:
            self._mind_the_front_car()
        self.state = self._drive()
        if now.leads and self._has_settled():
            self.state = "unsteered"
        if controls.driven:
            self._help_the_driver()
        self._vehicle.take_commands()  # so that `adopt` does not take cacc's own for another's

    def _find_place(self) -> None:
        formation, follower, goal = self._v2x.formation, self._follower, self._now.goal
        self._formation = formation
        ahead = formation[: formation.index(self._vehicle.id)]
        ahead = tuple(car for car in ahead if car not in follower.arrived)
        if isinstance(goal, GetBehind):
            ahead = (goal.car,)
        if ahead[-1:] != follower.ahead[-1:]:
            self.sight.forget()
            self._now.front_is_behind = False
            if self._settings.max_size and self.state == "controller":
                self.state = "held back"  # so that it closes up to the new car gently
        follower.follow(ahead)

    def _check_goal(self, goal: Goal) -> None:
        radar, gap = self._now.radar, safe_gap(self._now.state.speed)
        if isinstance(goal, PullOut):
            self.reached = self._lanes.pull_out(goal.side)
        elif isinstance(goal, DropBack):
            self.reached = not radar or radar.gap > _OPEN_ENOUGH * gap
        elif isinstance(goal, GetBehind):
            self.reached = bool(radar and self.sight.sees_front and radar.gap < gap + NEAR)

    def _mind_the_front_car(self) -> None:
        """Takes the leader's speed, judges the link, and follows the front car into its lane."""
        now, follower, controls = self._now, self._follower, self.controls
        if (speed := self._v2x.target_speed) is not None:
            self._speed = speed
        if self._settings.fallback and controls.law.needs_beacons:
            silence = follower.silence(follower.front)
            follower.front_stands_in = self._has_range and self._is_kept_out_of_range()
            needs_leader = controls.law.needs_leader and not follower.front_stands_in
            unseen = self.sight.lost_for
            self._fallback.update(
                silence,
                follower.silence(follower.reference) if needs_leader else silence,
                unseen if unseen and not now.is_excused() else 0.0,
            )
        if (now.plan or now.lanes_to_front) and not self._settings.max_size:
            own_way = controls.lane is not None or isinstance(now.goal, PullOut)
            if not (own_way or now.front_is_behind):
                self._lanes.keep_with(now.mate, now.plan, now.lanes_to_front)

    def _is_kept_out_of_range(self) -> bool:
        """Says whether a leader that was once heard may be silent only for this car's wide gap."""
        now, follower = self._now, self._follower
        wide = now.radar and now.radar.gap > self.controls.target_gap(now.state.speed) + _WIDE
        silent = follower.silence(follower.reference) > follower.limit
        return bool(wide and silent and follower.leader_beacon())

    def _help_the_driver(self) -> None:
        braking, controls = self._for_a_rear, self.controls
        if self._settings.obeys_the_road and not self._settings.max_size:
            braking = max(braking, extra_braking(self._vehicle, begun=controls.holding > 0))
        controls.hold(braking)

    def _has_settled(self) -> bool:
        """Says whether a new leader can be left to its driver or its cruise control."""
        if self.state == "taking the lead":
            return not self._now.guard.too_close(self.controls.safe_headway)
        return self.state == "driver"

    def _seeks_new_gap(self) -> bool:
        controls = self.controls
        if controls.seeks_new_gap and (radar := self._vehicle.radar):
            error = radar.gap - controls.target_gap(self._vehicle.state.speed)
            controls.seeks_new_gap = abs(error) > OFF_TARGET
        return controls.seeks_new_gap

    def _is_left_behind(self) -> bool:
        radar, speed = self._vehicle.radar, self._vehicle.state.speed
        surplus = radar.gap - self.controls.target_gap(speed) if radar else math.inf
        self._left_behind = surplus > (_CAUGHT_UP if self._left_behind else OFF_TARGET)
        return self._left_behind

    def _drive(self) -> str:
        """Drives in the first state that applies, and returns it. `self.state` is the one before.

        In `unsteered` a leader is left to its profile or its driver. All other states use ACC, but
        for `driver`, `controller` and a user's fallback.
        """
        now, controls = self._now, self.controls
        if now.leads and self.state == "unsteered":
            self._speed = now.state.speed
            return "unsteered"
        if now.needs_driver and now.driver_can_take_over(self.handover_speed):
            controls.hand_to_driver()
            return "driver"
        if now.needs_driver:
            self._use_acc(min(now.state.speed, max(self.handover_speed - _UNDERSHOOT, 0)))
            return "not fit for the driver"
        if now.leads:
            self._use_acc(self._speed if controls.cruise_speed is None else math.inf)
            return "taking the lead"
        if isinstance(now.goal, GetBehind):
            self._get_behind(now.goal)
            return "joining"
        if now.front_is_behind:
            self._let_pass()
            return "letting pass"
        if now.opens_gap:
            headway = opening_headway(now.state.speed, controls.safe_headway)
            self._use_acc(self._top_speed(), headway)
            return "opening a gap"
        if not self.sight.sees_front:
            self._follow_unseen()
            return "front car unseen"
        if now.drops_back:
            self._use_acc(self._top_speed())
            return "dropping back"
        if self._fallback.reason is not None:
            self._fall_back()
            return "fallback"
        if now.may_cooperate():
            self._cooperate()
            return "controller"
        self._use_acc(self._top_speed())
        return "held back"

    def _get_behind(self, goal: GetBehind) -> None:
        now, seen = self._now, self.sight.sees_front
        if now.beacon is None:
            self._use_acc(now.state.speed if seen else self._speed)
            return
        gap, lanes = self._follower.gap_to(now.beacon, now.state), now.lanes_to_front
        wanted, in_place = place_behind(now.beacon, gap, now.state.speed, goal.into_gap)
        self._follow_by_beacon(now.beacon, wanted)
        same_lane = not lanes and now.beacon.get("edge") == now.state.edge
        if in_place or abs(lanes) > 1:
            # A seeker has agreed nothing with that car, so it leaves it a stranger's gap.
            self._lanes.step(lanes, mates=() if self._settings.seek else (goal.car,))
        elif same_lane and not seen and (goal.into_gap or gap < 0):
            self._lanes.make_way()  # the platoon's own cars are in the way

    def _let_pass(self) -> None:
        if self._now.mate and self._now.lanes_to_front:
            self._follow_by_beacon(self._now.mate, 2 * PASSED)
        else:  # to slow down here would slow that car too, until both stood still
            self._use_acc(self._speed)
            self._lanes.make_way()

    def _follow_unseen(self) -> None:
        if mate := self._now.mate:
            speed = self._now.state.speed
            wide = self._fallback.reason and self.state != "controller"
            gap = safe_gap(speed) if wide else self.controls.target_gap(speed)
            self._follow_by_beacon(mate, gap)
        else:
            self._use_acc(self._speed)

    def _fall_back(self) -> None:
        controller, headway, spacing = self._fallback.law()
        if spacing and controller in DEFAULT_HEADWAY:
            raise ValueError(f"{controller} keeps a headway, so its Law takes no spacing")
        if controller == "acc":
            self._use_acc(self._top_speed(), headway)
        elif controller == "driver" and self._now.driver_can_take_over():
            self.controls.hand_to_driver()
        elif controller != "driver" and self._now.may_cooperate():
            headway = headway or DEFAULT_HEADWAY.get(controller)
            self.controls.cooperate(controller, headway, spacing, self._top_speed())
        else:
            self._use_acc(self._top_speed())

    def _cooperate(self) -> None:
        now, controls = self._now, self.controls
        headway, spacing = controls.headway, controls.spacing
        if self._settings.max_size and now.radar:
            self.closing_up.update(now.state, now.radar, self._speed, self.state != "controller")
            headway, spacing = self.closing_up.widened(headway, spacing)
        controls.cooperate(controls.controller, headway, spacing, self._top_speed())

    def _follow_by_beacon(self, beacon: Beacon, gap: float) -> None:
        """Keeps this gap behind a car that the radar may not show."""
        state = self._now.state
        surplus = self._follower.gap_to(beacon, state) - gap
        cruise, braking = speed_and_braking(beacon, surplus, state.speed)
        self._use_acc(cruise, braking=braking)

    def _top_speed(self) -> float:
        fast = self._speed > self._nominal_speed + CRUISE_MARGIN / 2
        return (self._speed if fast else self._nominal_speed) + CRUISE_MARGIN

    def _use_acc(
        self, cruise: float, headway: float | None = None, braking: float | None = None
    ) -> None:
        headway = headway or max(self.controls.safe_headway, self.wide_headway)
        if self._settings.obeys_the_road:
            cruise = min(cruise, self.fastest())
        if self._for_a_rear:
            braking = min(braking or 0, -self._for_a_rear)
        self.controls.use("acc", headway, cruise, self._now.guard.acceleration(headway, braking))
