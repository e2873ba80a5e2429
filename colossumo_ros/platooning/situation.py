"""Sums up what a car knows each time that it steers, for the driver to choose a state by."""

import math
from typing import Any

from colossumo_ros import Application
from colossumo_ros.core.spacing import STANDSTILL_GAP
from colossumo_ros.platooning import road_rules
from colossumo_ros.platooning.approach import NEAR
from colossumo_ros.platooning.controls import Controls
from colossumo_ros.platooning.follower import Follower
from colossumo_ros.platooning.forms import Beacon
from colossumo_ros.platooning.goals import DropBack, GetBehind, Goal
from colossumo_ros.platooning.guard import Guard, safe_gap
from colossumo_ros.platooning.settings import Settings
from colossumo_ros.platooning.sight import Sight

PASSED = 5.0  # m by which a car that overtakes this one must be ahead
_DEAD_RECKONING = 2.0  # s for which a beacon says where its sender is
_GLIMPSE = 0.3  # s for which the radar may lose the front car before the driver takes over
_CLOSE = 10.0  # m beyond ACC's gap, within which the stiff gains behind a driver may close up
_FLOWING = 5.0  # m/s, below which a car is taken to be in a queue


class Situation:
    """Holds the findings of the latest `update`. Those on the front car are void in a leader."""

    def __init__(
        self, application: Application, settings: Settings, follower: Follower, controls: Controls
    ) -> None:
        self._vehicle, self._v2x = application.vehicle, application.v2x
        self._follower, self._controls = follower, controls
        self._obeys_the_road, self._self_formed = settings.obeys_the_road, bool(settings.max_size)
        self._first_place = len(follower.ahead)
        self.sight, self.guard = Sight(self._vehicle, follower), Guard(self._vehicle.radar_settings)
        self.state, self.radar = self._vehicle.state, self._vehicle.radar
        self.goal: Goal | None = None
        self.plan: dict[str, Any] = {}  # the manoeuvre that the leader has announced
        self.beacon: Beacon | None = None  # the front car's latest, if it is recent
        self.mate: Beacon | None = None  # the same, if that car says that it is in this platoon
        self.lanes_to_front = 0
        self.leads = self.joins = self.needs_driver = False
        self.front_is_behind = self.opens_gap = self.drops_back = False

    def update(self) -> None:
        vehicle, follower = self._vehicle, self._follower
        state, radar = self.state, self.radar = vehicle.state, vehicle.radar
        self.guard.observe(state, radar)
        self.joins = isinstance(self.goal, GetBehind)
        self.leads = not (follower.front or self.joins)
        if self.leads:
            self.needs_driver = self._obeys_the_road or self._controls.controller == "driver"
            return
        self.lanes_to_front = follower.lanes_to_front(state)
        self.sight.look(state, radar)
        beacon = self.beacon = follower.front_beacon(_DEAD_RECKONING + follower.limit)
        if self.joins:
            in_touch = self.sight.sees_front or (beacon and beacon.get("edge") == state.edge)
            self.needs_driver = self._obeys_the_road and (self._must_stop() or not in_touch)
            return
        self.plan = self._v2x.next_maneuver or {}
        self.opens_gap = "opener" in self.plan and self.plan["opener"] == vehicle.id
        own = self._v2x.platoon_id
        platoon = beacon.get("platoon", own) if beacon else own
        self.mate = beacon if platoon == own else None
        front_leaves = platoon is None
        self.drops_back = front_leaves or type(self.goal) is DropBack
        self.front_is_behind = not self.sight.sees_front and self._is_behind()
        self.needs_driver = self._follower_needs_driver()

    def driver_can_take_over(self, top_speed: float = math.inf) -> bool:
        if self._controls.driven:
            return True
        return self.state.speed <= top_speed and road_rules.driver_can_take_over(self._vehicle)

    def is_excused(self) -> bool:
        """Says whether there is a known cause for the radar not to show the front car."""
        parted = self.mate is not self.beacon
        return bool(self.plan or self.goal or self.lanes_to_front or parted or self.needs_driver)

    def may_cooperate(self) -> bool:
        """Says whether the road and the traffic allow a cooperative controller."""
        follower, controls, radar = self._follower, self._controls, self.radar
        if controls.controller == "consensus" and (
            follower.reference != follower.ahead[0] or len(follower.ahead) != self._first_place
        ):
            return False  # it steers by the distance to the leader, from a place that is fixed
        if self._self_formed:
            return not (self.guard.emergency() and controls.law.needs_beacons)
        if not (self._obeys_the_road and radar):
            return True
        wide = max(STANDSTILL_GAP + controls.safe_headway * self.state.speed, controls.spacing)
        return radar.gap <= wide + _CLOSE and not road_rules.invites_a_cut_in(
            self._vehicle, controls.target_gap(self.state.speed)
        )

    def _must_stop(self) -> bool:
        return road_rules.must_stop(self._vehicle, self._controls.driven)

    def _follower_needs_driver(self) -> bool:
        sight, mate = self.sight, self.mate
        if self._controls.controller == "driver" or (self._obeys_the_road and self._must_stop()):
            return True
        if sight.sees_front or (sight.lost_for < _GLIMPSE and not self._controls.driven):
            return False
        if (must_merge := road_rules.lane_ends_soon(self._vehicle)) or not self._obeys_the_road:
            return must_merge
        if mate and self.front_is_behind:
            return mate["speed"] < _FLOWING  # to wait for it in a queue could block it
        near = safe_gap(self.state.speed) + NEAR
        beside = mate and self.lanes_to_front and 0 < self._follower.gap_to(mate, self.state) < near
        return not beside

    def _is_behind(self) -> bool:
        if self._self_formed or not self.mate or self.mate.get("edge") != self.state.edge:
            return False
        limit = PASSED if self.front_is_behind else -self.state.length
        return self._follower.gap_to(self.mate, self.state) < limit
