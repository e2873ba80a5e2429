"""What all manoeuvres share: a table of phases, the leader's permission, and the events."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from colossumo_ros import Application
from colossumo_ros.platooning.arbiter import LEASE, Content
from colossumo_ros.platooning.forms import Reply
from colossumo_ros.platooning.goals import Driving, Goal, Side
from colossumo_ros.platooning.settings import Settings

NO_LANE = "there is no lane on that side"
_UNANSWERED = 15.0  # s for which a car asks a silent leader
_LEASE_MARGIN = 1.0  # s, so that this car gives up before the leader lets another begin


class Order(NamedTuple):
    """What a manoeuvre was started with."""

    id: str
    kind: str
    platoon: str | None
    position: int | None
    direction: Side | None
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class Phase:
    """One row of a manoeuvre's table. Its functions are given the manoeuvre, ten times a second."""

    name: str
    timeout: float = 60.0  # s
    failure: str = ""  # the reason that a time-out gives
    goal: Callable[[Any], Goal | None] | None = None  # by default, the last phase's holds on
    until: Callable[[Any], object] | None = None  # by default, until the goal is reached
    begin: Callable[[Any], object] | None = None  # called only once
    firm: bool = False  # whether only its time-out can abort it


ASK = Phase("ask", 120, "the platoon stayed busy", until=lambda m: m.is_allowed())


class Maneuver:
    """Goes through `phases` in the car that asks for it.

    Each tick's request says where things stand, so any copy of it will do.
    """

    phases: Sequence[Phase] = ()
    reports_itself = True  # False if `complete` hands over to something that reports the events

    def __init__(
        self, application: Application, settings: Settings, driver: Driving, order: Order
    ) -> None:
        self.application, self.vehicle, self.v2x = application, application.vehicle, application.v2x
        self.settings, self.driver, self.order = settings, driver, order
        self.phase: Phase | None = None
        self.entered = -math.inf  # when the phase began
        self.grant: Reply | None = None
        self.over = False
        self._remaining = iter(self.phases)
        self._began = self._answered = self._renewed = -math.inf
        self._grantor = self._failure = ""
        self._own_plan: Content | None = None  # keeps the platoon that this car leads waiting
        self._start_reported = False

    @property
    def waited(self) -> float:
        """The seconds for which the present phase has lasted."""
        return self.application.now - self.entered

    @property
    def leads(self) -> bool:
        return self.v2x.platoon_role == "leader"

    def obstacle(self) -> str | None:
        """Returns why the manoeuvre cannot begin or go on, if there is a reason."""
        return None if self.settings.can_regroup else "consensus cars are fixed"

    def complete(self) -> str | None:
        """Acts once the last phase is over. It may return a reason to abort instead."""
        return None

    def undo(self) -> Phase | None:
        """Acts on an abort. It may return one more phase, which gets the car to safety."""
        return None

    def is_allowed(self) -> bool:
        """Says whether the leader has agreed. A leader itself waits until its platoon is free."""
        if self._impossibility():
            return False
        if not self.leads:
            return self.grant is not None
        if self.v2x.next_maneuver is None:
            kind, name = self.order.kind, self.order.id
            self._own_plan = {"maneuver_type": kind, "vehicle": self.vehicle.id, "id": name}
            self.v2x.next_maneuver = self._own_plan
        return self._own_plan is not None

    def tick(self) -> None:
        if self.phase is None:
            self._begin()
        phase = self.phase
        if phase is None:
            return
        self._pursue(phase)
        if phase.until(self) if phase.until else self.driver.reached:
            self._advance()
        elif not (phase.firm or self._failure) and (reason := self._hindrance(phase)):
            self._abort(reason)
        elif self.waited > phase.timeout:
            self._abort(phase.failure or f"'{phase.name}' took too long")
        if not self._must_ask():
            self._answered = self.application.now
        elif not (self.over or self._failure):
            self._ask({"id": self.order.id, "kind": self.order.kind})

    def hear_reply(self, sender: str, reply: Reply, sent: float) -> None:
        ended = self.over or self._failure or self.phase is None
        if ended or reply.id != self.order.id or self._grantor not in ("", sender):
            return
        self._answered = max(self._answered, sent)
        if reply.answer == "offer":
            self._hear_offer(reply)
        elif reply.answer == "granted" and sent > self._renewed:
            self.grant, self._grantor, self._renewed = reply, sender, sent
        elif reply.answer == "refused" and not (self.phase and self.phase.firm):
            self._abort(reply.reason or "the leader refused")

    def stop(self) -> None:
        self._end(self._failure or "the car's run ended")

    def _must_ask(self) -> bool:
        return self.v2x.platoon_role == "follower"

    def _ask(self, request: Content) -> None:
        self.v2x.send_to_platoon_leader("maneuver_request", request)

    def _hear_offer(self, offer: Reply) -> None:
        """Does nothing, since only a car that seeks a platoon has a use for offers."""

    def _begin(self) -> None:
        self._began = self._answered = self.application.now
        if self.reports_itself:
            self._report_start()
        side, in_junction = self.order.direction, self.vehicle.state.edge.startswith(":")
        if side and not in_junction and getattr(self.vehicle.road, f"{side}_lane") is None:
            self._end(NO_LANE)
        elif reason := self._impossibility():
            self._end(reason)
        else:
            self._advance()

    def _impossibility(self) -> str | None:
        left = not self.v2x.in_platoon()
        return "this car has left the platoon's messages" if left else self.obstacle()

    def _hindrance(self, phase: Phase) -> str | None:
        now = self.application.now
        if phase is ASK and now - self._answered > _UNANSWERED:
            return "the leader did not answer"
        if phase is not ASK and self.grant and now - self._renewed > LEASE - _LEASE_MARGIN:
            return "the leader fell silent"
        return self._impossibility()

    def _advance(self) -> None:
        if self._failure:
            self._end(self._failure)
        elif phase := next(self._remaining, None):
            self._enter(phase)
        elif (failure := self.complete()) or self.reports_itself:
            self._end(failure or "")
        else:
            self._let_go()

    def _enter(self, phase: Phase) -> None:
        self.phase, self.entered = phase, self.application.now
        if phase.begin:
            phase.begin(self)
        self._pursue(phase)

    def _pursue(self, phase: Phase) -> None:
        if phase.goal:
            self.driver.pursue(phase.goal(self))

    def _abort(self, reason: str) -> None:
        if not self._failure and (way_out := self.undo()):
            self._failure = reason
            self._enter(way_out)
        else:
            self._end(self._failure or reason)

    def _end(self, failure: str) -> None:
        self._report_start()  # so that starts and endings pair up
        self._let_go()
        if failure:
            self.v2x.report("maneuver_aborted", kind=self.order.kind, reason=failure)
        else:
            duration = round(self.application.now - self._began, 3)
            self.v2x.report("maneuver_completed", kind=self.order.kind, duration=duration)

    def _let_go(self) -> None:
        self.over = True
        self.driver.pursue(None)
        if self._own_plan and self.v2x.next_maneuver is self._own_plan:
            self.v2x.next_maneuver = None

    def _report_start(self) -> None:
        if not self._start_reported:
            self._start_reported = True
            self.v2x.report("maneuver_started", kind=self.order.kind)
