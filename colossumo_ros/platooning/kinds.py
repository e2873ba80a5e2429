"""The bundled manoeuvres, each with its table of phases."""

import math
from functools import cached_property

from colossumo_ros.platooning.arbiter import Content
from colossumo_ros.platooning.forms import Reply
from colossumo_ros.platooning.goals import DropBack, GetBehind, PullOut, Signal
from colossumo_ros.platooning.maneuver import ASK, NO_LANE, Maneuver, Phase

_OFFERS = 2.0  # s to collect leaders' offers
_SIGNALLING = 3.0  # s for the car behind to drop back
_FOLLOWER = "this car is a follower"


class Join(Maneuver):
    """Brings a lone car, or a leader with its platoon, into another platoon."""

    phases = (
        Phase("seek", 10, "no platoon answered", until=lambda m: m.choose_platoon()),
        ASK,
        Phase("approach", 90, "could not get into place", goal=lambda m: m.take_place()),
        # The leader may have listed this car already, and only the time-out can undo that.
        Phase("confirm", 8, "the leader did not confirm", until=lambda m: not m.leads, firm=True),
    )
    _platoon: str | None = None  # the one that it has chosen
    _place: GetBehind | None = None

    def obstacle(self) -> str | None:
        if not self.leads:
            return _FOLLOWER
        if self.order.position and len(self.v2x.formation) > 1:
            return "only a lone car can join in the middle"
        return super().obstacle()

    def choose_platoon(self) -> str | None:
        """Takes the platoon that was named, or else the best offer once there has been time."""
        self._platoon = self.order.platoon
        if not self._platoon and self._offers and self.waited > _OFFERS:
            self._platoon = min(self._offers, key=lambda name: (self._offers[name], name))
        return self._platoon

    def is_allowed(self) -> bool:
        return super().is_allowed() and self.grant is not None

    def take_place(self) -> GetBehind | None:
        """Aims for the place that the latest answer gives, since an earlier one may be outdated."""
        self._place = GetBehind(self.grant.behind, self.grant.into_gap) if self.grant else None
        return self._place

    def undo(self) -> Phase | None:
        if self.phase and self.phase.name == "confirm":
            # A newer formation overrides any that the leader made and this car never heard.
            self.v2x.set_formation(self.v2x.formation)
        in_the_gap = self._place and self._place.into_gap and self.driver.reached
        return Phase("withdraw", 30, goal=lambda _: PullOut()) if in_the_gap else None

    @cached_property
    def _offers(self) -> dict[str, tuple[bool, bool, float]]:
        """For each platoon: whether it is a lone car, whether it is behind, and how far it is."""
        return {}

    def _hear_offer(self, offer: Reply) -> None:
        state = self.vehicle.state
        dx, dy = offer.x - state.x, offer.y - state.y
        behind = dx * math.cos(state.yaw) + dy * math.sin(state.yaw) < 0
        if offer.platoon:
            self._offers[offer.platoon] = offer.size == 1, behind, math.hypot(dx, dy)

    def _must_ask(self) -> bool:
        return self.phase is not ASK or self._own_plan is not None  # its own platoon must be free

    def _ask(self, request: Content) -> None:
        platoon = self._platoon or self.order.platoon
        request |= {"platoon": platoon, "position": self.order.position, "behind": None}
        if self.phase and self.phase.name == "confirm" and self._place:
            request["behind"], request["cars"] = self._place.car, self.v2x.formation
            request["expires"] = self.entered + self.phase.timeout
        self.v2x.broadcast("maneuver_request", request)


class Leave(Maneuver):
    """Takes any member into the next lane, where it drives on alone."""

    phases = (
        ASK,
        Phase("signal", goal=lambda _: Signal(), until=lambda m: m.waited >= _SIGNALLING),
        Phase(
            "pull out", 60, "found no room in the next lane", lambda m: PullOut(m.order.direction)
        ),
    )

    def obstacle(self) -> str | None:
        return "this car is alone already" if len(self.v2x.formation) == 1 else super().obstacle()

    def complete(self) -> None:
        car = self.vehicle.id
        self.v2x.set_formation([car], f"{car}@{self.application.now:.1f}")
        self.driver.drive_off()


class Split(Maneuver):
    """Makes a follower the leader of the cars behind it."""

    phases = (ASK, Phase("drop back", 60, "could not open the gap", lambda _: DropBack()))

    def obstacle(self) -> str | None:
        return "this car leads already" if self.leads else super().obstacle()

    def complete(self) -> None:
        formation = self.v2x.formation
        self.v2x.set_formation(formation[formation.index(self.vehicle.id) :])


class LaneChange(Maneuver):
    """Waits until the platoon is free, and then has the V2X manager move it over."""

    phases = (ASK,)
    reports_itself = False

    def obstacle(self) -> str | None:
        return None if self.leads else _FOLLOWER

    def is_allowed(self) -> bool:
        in_junction = self.vehicle.state.edge.startswith(":")
        return self.leads and self.v2x.next_maneuver is None and not in_junction

    def complete(self) -> str | None:
        announced = self.v2x.execute_coordinated_lane_change(self.order.direction or "left")
        return None if announced else NO_LANE


KINDS = {"join": Join, "merge": Join, "leave": Leave, "split": Split, "lane_change": LaneChange}
