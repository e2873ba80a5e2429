"""One manoeuvre, as the state machine of the car that asks for it."""

import math
from collections.abc import Callable
from enum import Enum

from colossumo_ros import Application, State
from colossumo_ros.core.events import ManeuverAborted, ManeuverCompleted, ManeuverStarted
from colossumo_ros.platooning.arbiter import ARRIVALS, LEASE, Content
from colossumo_ros.platooning.goals import Driving, DropBack, GetBehind, PullOut, Side, Signal
from colossumo_ros.platooning.reporting import report


class Phase(Enum):
    """A stage of a manoeuvre, with its time-out in seconds and the reason given for one."""

    SEEK = 10, "no platoon answered"
    ASK = 120, "the platoon stayed busy"
    APPROACH = 90, "could not get into place"
    CONFIRM = 8, "the leader did not confirm"
    WITHDRAW = 30, ""  # only after a failure, which gives the reason
    SIGNAL = 3, ""  # ends by its time alone
    PULL_OUT = 60, "found no room in the next lane"
    DROP_BACK = 60, "could not open the gap"


PHASES = {
    "join": (Phase.SEEK, Phase.ASK, Phase.APPROACH, Phase.CONFIRM),
    "merge": (Phase.SEEK, Phase.ASK, Phase.APPROACH, Phase.CONFIRM),
    "leave": (Phase.ASK, Phase.SIGNAL, Phase.PULL_OUT),
    "split": (Phase.ASK, Phase.DROP_BACK),
    "lane_change": (Phase.ASK,),  # the V2X manager does the rest
}
_UNDER_LEASE = (Phase.APPROACH, Phase.SIGNAL, Phase.PULL_OUT, Phase.DROP_BACK)
_NO_LANE = "there is no lane on that side"
_OFFERS = 2.0  # s to collect leaders' offers
_UNANSWERED = 15.0  # s for which a car asks a silent leader
_LEASE_MARGIN = 1.0  # s, so that this car gives up before the leader lets another begin


class Maneuver:
    """Goes through its phases. Each tick's request says where things stand, so any copy will do."""

    def __init__(
        self,
        application: Application,
        driver: Driving,
        name: str,
        kind: str,
        platoon: str | None,
        position: int | None,
        direction: Side | None,
    ) -> None:
        self._application, self._v2x, self._driver = application, application.v2x, driver
        self._id, self.kind, self._platoon = name, kind, platoon
        self._position, self._direction = position, direction
        self._phases = iter(PHASES[kind])
        self._phase: Phase | None = None
        self._began = self._entered = self._answered = self._renewed = -math.inf
        self._offers: dict[str, tuple[bool, bool, float]] = {}  # the least is the best
        self._grant: Content | None = None
        self._grantor = ""
        self._own_plan: Content | None = None  # keeps the platoon that this car leads waiting
        self._failure = ""
        self._start_recorded = False
        self.over = False

    def tick(self) -> None:
        now = self._application.now
        if self._phase is None:
            self._begin()
        if self._phase is None:
            return
        if self._is_done(self._phase):
            self._advance()
        elif self._phase is not Phase.WITHDRAW and (reason := self._obstacle(self._phase)):
            self._abort(reason)
        elif now - self._entered > self._phase.value[0]:
            self._abort(self._phase.value[1])
        if not self.over and not self._failure:
            self._request()

    def hear_reply(self, sender: str, reply: Content, sent: float) -> None:
        ended = self.over or self._failure
        if ended or reply["id"] != self._id or self._grantor not in ("", sender):
            return
        self._answered = max(self._answered, sent)
        if reply["answer"] == "offer" and reply["platoon"]:
            state = self._application.vehicle._motion
            dx, dy = reply["x"] - state.x, reply["y"] - state.y
            behind = dx * math.cos(state.yaw) + dy * math.sin(state.yaw) < 0
            self._offers[reply["platoon"]] = reply["size"] == 1, behind, math.hypot(dx, dy)
        elif reply["answer"] == "granted" and sent > self._renewed:
            earlier, self._grant, self._grantor, self._renewed = self._grant, reply, sender, sent
            if self._phase is Phase.APPROACH and reply != earlier:
                self._approach()  # the earlier answer was false, or this one is
        elif reply["answer"] == "refused" and self._phase is not Phase.CONFIRM:
            self._abort(reply["reason"])

    def stop(self) -> None:
        self._end(self._failure or "the car's run ended")

    def _begin(self) -> None:
        self._began = self._answered = self._application.now
        if self.kind != "lane_change":  # the V2X manager records that one, when it announces it
            self._record_start()
        if reason := self._impossibility():
            self._end(reason)
        else:
            self._advance()

    def _record_start(self) -> None:
        if not self._start_recorded:
            self._start_recorded = True
            report(self._application, ManeuverStarted(self.kind))

    def _impossibility(self) -> str | None:
        leads, size = self._v2x.platoon_role == "leader", len(self._v2x.formation)
        controller = self._application.parameters.get("platoon", {}).get("controller")
        vehicle = self._application.vehicle
        into_verge = (
            bool(self._direction) and getattr(vehicle.road, f"{self._direction}_lane") is None
        )
        rules = [
            (self._phase is None and into_verge and not _in_a_junction(vehicle._motion), _NO_LANE),
            (not self._v2x.in_platoon(), "this car has left the platoon's messages"),
            (self.kind in ("join", "merge", "lane_change") and not leads, "this car is a follower"),
            (self.kind == "split" and leads, "this car leads already"),
            (self.kind == "leave" and size == 1, "this car is alone already"),
            (bool(self._position) and size > 1, "only a lone car can join in the middle"),
            (self.kind != "lane_change" and controller == "consensus", "consensus cars are fixed"),
        ]
        return next((reason for broken, reason in rules if broken), None)

    def _is_done(self, phase: Phase) -> bool:
        waited = self._application.now - self._entered
        tests: dict[Phase, Callable[[], bool]] = {
            Phase.SEEK: lambda: bool(self._platoon or (self._offers and waited > _OFFERS)),
            Phase.ASK: self._is_allowed,
            Phase.CONFIRM: lambda: self._v2x.platoon_role == "follower",
            Phase.SIGNAL: lambda: waited >= phase.value[0],
        }
        return tests[phase]() if phase in tests else self._driver.reached

    def _is_allowed(self) -> bool:
        if self._v2x.platoon_role != "leader":
            return self._grant is not None and self.kind in ("leave", "split")
        if self.kind == "lane_change":
            state = self._application.vehicle._motion
            return self._v2x.next_maneuver is None and not _in_a_junction(state)
        if self._v2x.next_maneuver is None and self.kind != "split":
            car = self._application.vehicle.id
            self._own_plan = {"maneuver_type": self.kind, "vehicle": car, "id": self._id}
            self._v2x.next_maneuver = self._own_plan
        return self._own_plan is not None and (self.kind == "leave" or self._grant is not None)

    def _obstacle(self, phase: Phase) -> str | None:
        now = self._application.now
        if phase is Phase.CONFIRM:
            return None  # the leader may have listed this car, and only its deadline can undo that
        if phase is Phase.ASK and self._must_ask() and now - self._answered > _UNANSWERED:
            return "the leader did not answer"
        if phase in _UNDER_LEASE and self._grant and now - self._renewed > LEASE - _LEASE_MARGIN:
            return "the leader fell silent"
        return self._impossibility()

    def _must_ask(self) -> bool:
        if self._v2x.platoon_role == "follower":
            return True
        waits_for_own_platoon = self._phase is Phase.ASK and self._own_plan is None
        if waits_for_own_platoon:
            self._answered = self._application.now
        return self.kind in ARRIVALS and not waits_for_own_platoon

    def _advance(self) -> None:
        if self._phase is Phase.WITHDRAW:
            self._end(self._failure)
            return
        if self._phase is Phase.SEEK and not self._platoon:
            self._platoon = min(self._offers, key=lambda name: (self._offers[name], name))
        phase = next(self._phases, None)
        if phase is None:
            self._complete()
            return
        self._phase, self._entered = phase, self._application.now
        if phase is Phase.APPROACH:
            self._approach()
        elif phase is Phase.SIGNAL:
            self._driver.pursue(Signal())
        elif phase is Phase.PULL_OUT:
            self._driver.pursue(PullOut(self._direction))
        elif phase is Phase.DROP_BACK:
            self._driver.pursue(DropBack())

    def _approach(self) -> None:
        assert self._grant
        self._driver.pursue(GetBehind(self._grant["behind"], self._grant["into_gap"]))

    def _request(self) -> None:
        if not self._must_ask() or (self._phase is Phase.SEEK and self._platoon):
            return
        request: Content = {"id": self._id, "kind": self.kind}
        if self.kind not in ARRIVALS:
            self._v2x.send_to_platoon_leader("maneuver_request", request)
            return
        request |= {"platoon": self._platoon, "position": self._position, "behind": None}
        if self._phase is Phase.CONFIRM and self._grant:
            request["behind"], request["cars"] = self._grant["behind"], self._v2x.formation
            request["expires"] = self._entered + Phase.CONFIRM.value[0]
        self._v2x.broadcast("maneuver_request", request)

    def _complete(self) -> None:
        v2x, car = self._v2x, self._application.vehicle.id
        if self.kind == "lane_change":
            self.over = v2x.execute_coordinated_lane_change(self._direction or "left")
            if not self.over:
                self._end(_NO_LANE)
            return
        if self.kind == "leave":
            v2x.set_formation([car], f"{car}@{self._application.now:.1f}")
            self._driver.drive_off()
        elif self.kind == "split":
            v2x.set_formation(v2x.formation[v2x.formation.index(car) :])
        self._end("")

    def _abort(self, reason: str) -> None:
        if self._phase is Phase.CONFIRM:
            # A newer formation overrides any that the leader made and this car never heard.
            self._v2x.set_formation(self._v2x.formation)
        in_the_gap = self._grant and self._grant.get("into_gap") and self._driver.reached
        if in_the_gap and not self._failure:
            self._failure = reason
            self._phase, self._entered = Phase.WITHDRAW, self._application.now
            self._driver.pursue(PullOut())
        else:
            self._end(self._failure or reason)

    def _end(self, failure: str) -> None:
        self.over = True
        self._record_start()  # so that starts and endings pair up
        self._driver.pursue(None)
        if self._own_plan and self._v2x.next_maneuver is self._own_plan:
            self._v2x.next_maneuver = None
        if failure:
            report(self._application, ManeuverAborted(self.kind, failure))
        else:
            duration = round(self._application.now - self._began, 3)
            report(self._application, ManeuverCompleted(self.kind, duration))


def _in_a_junction(state: State) -> bool:
    return state.edge.startswith(":")
