"""The leader's side of manoeuvres: it allows one at a time, and lists the cars that join.

Permission is a lease that each request renews, so a car that falls silent cannot block the rest.
"""

from collections import deque
from typing import Any

from colossumo_ros import Application
from colossumo_ros.vehicle.messages import is_listable
from colossumo_ros.vehicle.radio import CLOCK_ERROR

LEASE = 5.0  # s
ARRIVALS = ("join", "merge")  # the manoeuvres that bring new cars
_FRESH = 2.0  # s for which a follower's status counts, on top of three periods
_FIRST_WORD = 15.0  # s within which a newcomer must be heard, or it is taken not to exist

Content = dict[str, Any]


class Arbiter:
    def __init__(self, application: Application) -> None:
        self._application, self._v2x = application, application.v2x
        self._granted: Content | None = None  # as announced in the leader's commands
        self._renewed = 0.0
        # Each with its sender, so that a late copy is not a new request.
        self._finished: deque[tuple[str, str]] = deque(maxlen=100)
        self._formation = self._v2x.formation
        self._unheard: dict[str, float] = {}  # newcomers, and when each was listed

    @property
    def _settings(self) -> Content:
        settings: Content = self._application.parameters.get("platoon", {})
        return settings

    def tick(self) -> None:
        if self._unheard or self._v2x.formation is not self._formation:
            self._drop_unheard()
        plan = self._granted
        if plan is None:
            return
        gone = plan["maneuver_type"] not in ARRIVALS and plan["vehicle"] not in self._v2x.formation
        lapsed = self._application.now - self._renewed > LEASE
        if gone or lapsed or self._v2x.next_maneuver is not plan:
            self._release()

    def hear_request(self, sender: str, request: Content, sent: float) -> None:
        v2x = self._v2x
        if v2x.platoon_role != "leader" or (sender, request["id"]) in self._finished:
            return
        if self._application.now - sent > LEASE:
            return
        if request["kind"] not in ARRIVALS:
            answer = self._answer(sender, request, sent) if sender in v2x.formation else None
        elif sender in v2x.formation or "max_size" in self._settings:
            # A platoon that has formed by itself takes only those directly behind it.
            answer = None
        elif request["platoon"] is None:
            state = v2x.reported_state()
            answer = {"answer": "offer", "x": state.x, "y": state.y, "size": len(v2x.formation)}
        elif request["platoon"] in (v2x.platoon_id, *v2x.formation):
            answer = self._answer(sender, request, sent)
        else:
            answer = None
        if answer:
            reply = {"id": request["id"], "platoon": v2x.platoon_id, **answer}
            v2x.send(sender, "maneuver_reply", reply)

    def hear_missing(self, car: str) -> None:
        """Drops a car that its follower reports missing, unless the leader still hears it."""
        formation = self._v2x.formation
        if self._v2x.platoon_role == "leader" and car in formation[1:] and not self.hears(car):
            self._v2x.set_formation([member for member in formation if member != car])

    def _answer(self, sender: str, request: Content, sent: float) -> Content:
        v2x = self._v2x
        if self._settings.get("controller") == "consensus":
            return {"answer": "refused", "reason": "a consensus platoon's cars are fixed"}
        if v2x.next_maneuver is None:
            self._granted = v2x.next_maneuver = self._plan(sender, request)
        plan = self._granted
        if plan is None or plan is not v2x.next_maneuver:
            return {"answer": "busy"}
        if (plan["vehicle"], plan["id"]) != (sender, request["id"]):
            return {"answer": "busy"}
        self._renewed = max(self._renewed, sent)
        if request["kind"] not in ARRIVALS:
            return {"answer": "granted"}
        if plan["behind"] not in v2x.formation:
            return {"answer": "refused", "reason": f"{plan['behind']} has left the platoon"}
        if request["behind"] == plan["behind"]:
            self._admit(sender, request)
        return {"answer": "granted", "behind": plan["behind"], "into_gap": bool(plan["opener"])}

    def _plan(self, sender: str, request: Content) -> Content:
        plan = {"maneuver_type": request["kind"], "vehicle": sender, "id": request["id"]}
        if request["kind"] in ARRIVALS:
            formation = self._v2x.formation
            place = min(request["position"] or len(formation), len(formation))
            opener = formation[place] if place < len(formation) else None
            plan |= {"behind": formation[place - 1], "opener": opener}
        return plan

    def _admit(self, sender: str, request: Content) -> None:
        # After `expires` the newcomers have given up. And the new formation claims every car that
        # it lists, so it would take back one that has left unheard.
        formation = self._v2x.formation
        in_time = self._application.now < request["expires"] - CLOCK_ERROR
        place = formation.index(request["behind"]) + 1
        cars = [car for car in request["cars"] if car not in formation]
        whole = [*formation[:place], *cars, *formation[place:]]
        fits = cars[:1] == [sender] and is_listable(whole)
        if in_time and fits and all(map(self.hears, formation[1:])):
            self._v2x.set_formation(whole)
            self._finished.append((sender, request["id"]))
            self._release()

    def _drop_unheard(self) -> None:
        """Drops newcomers that never report. At the back, no follower would miss them."""
        v2x, now = self._v2x, self._application.now
        before, self._formation = set(self._formation), v2x.formation
        followers = v2x.formation[1:] if v2x.platoon_role == "leader" else ()
        heard = v2x.get_platoon_status()
        self._unheard = {
            car: self._unheard.get(car, now)
            for car in followers
            if car not in heard and (car in self._unheard or car not in before)
        }
        patience = _FIRST_WORD + 3 / v2x.update_frequency
        if gone := {car for car, since in self._unheard.items() if now - since > patience}:
            v2x.set_formation([car for car in v2x.formation if car not in gone])

    def hears(self, car: str) -> bool:
        status = self._v2x.get_platoon_status().get(car)
        fresh = _FRESH + 3 / self._v2x.update_frequency
        return status is not None and self._application.now - status["last_update"] < fresh

    def _release(self) -> None:
        if self._v2x.next_maneuver is self._granted:
            self._v2x.next_maneuver = None
        self._granted = None
