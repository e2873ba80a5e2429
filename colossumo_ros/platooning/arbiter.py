"""The leader's side of manoeuvres: it allows one at a time, and lists the cars that join.

Permission is a lease that each request renews, so a car that falls silent cannot block the rest.
A leader knows no kinds of manoeuvre, but only whether the asker is a member or wants to be one.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

from msgspec import UNSET

from colossumo_ros import Application, V2XMessage
from colossumo_ros.platooning.forms import ListRequest, Request, read
from colossumo_ros.platooning.settings import Settings
from colossumo_ros.vehicle.messages import is_listable
from colossumo_ros.vehicle.radio import CLOCK_ERROR

LEASE = 5.0  # s
REQUEST_INTERVAL = 1.0  # s between a car's requests to be listed, and the life of one
_FRESH = 2.0  # s for which a follower's status counts, on top of three periods

Content = dict[str, Any]


def hears(leader: Application, car: str) -> bool:
    """Says whether a leader has had a follower's status lately."""
    sent = leader.v2x.last_status_time(car)
    return sent is not None and leader.now - sent < _FRESH + 3 / leader.v2x.update_frequency


class Arbiter:
    def __init__(
        self, application: Application, settings: Settings, accept: Callable[[str, str], bool]
    ) -> None:
        self._application, self._v2x = application, application.v2x
        self._settings, self._accept = settings, accept
        self._granted: Content | None = None  # as announced in the leader's commands
        self._renewed = 0.0
        # These keep requests' senders and ids, so that a late copy is not a new request.
        self._finished: deque[tuple[str, str]] = deque(maxlen=100)
        self._refused: deque[tuple[str, str]] = deque(maxlen=100)

    def tick(self) -> None:
        plan = self._granted
        if plan is None:
            return
        gone = "behind" not in plan and plan["vehicle"] not in self._v2x.formation
        lapsed = self._application.now - self._renewed > LEASE
        if gone or lapsed or self._v2x.next_maneuver is not plan:
            self._release()

    def hear_request(self, message: V2XMessage) -> None:
        v2x, sender, sent = self._v2x, message.sender_id, message.timestamp
        request = read(message, Request) if v2x.platoon_role == "leader" else None
        stale = self._application.now - sent > LEASE
        if request is None or stale or (sender, request.id) in self._finished:
            return
        if request.platoon is UNSET:
            answer = self._answer(sender, request, sent) if sender in v2x.formation else None
        elif sender in v2x.formation or self._settings.max_size:
            # A platoon that has formed by itself takes only those directly behind it.
            answer = None
        elif request.platoon is None:
            state = v2x.reported_state()
            answer = {"answer": "offer", "x": state.x, "y": state.y, "size": len(v2x.formation)}
        elif request.platoon in (v2x.platoon_id, *v2x.formation):
            answer = self._answer(sender, request, sent)
        else:
            answer = None
        if answer:
            reply = {"id": request.id, "platoon": v2x.platoon_id, **answer}
            v2x.send(sender, "maneuver_reply", reply)

    def hear_list_request(self, message: V2XMessage) -> None:
        """Lists a platoon at the back, if its request is fresh, it fits and this leader is free."""
        v2x, sender, most = self._v2x, message.sender_id, self._settings.max_size
        free = v2x.platoon_role == "leader" and v2x.next_maneuver is None
        request = read(message, ListRequest) if free else None
        if request is None or self._application.now - message.timestamp >= REQUEST_INTERVAL:
            return
        whole = [*v2x.formation, *request.cars]
        fits = len(whole) <= (min(most, request.max_size) if most else math.inf)
        in_line = request.behind == v2x.formation[-1] and request.cars[0] == sender
        kind = "merge" if request.cars[1:] else "join"
        if fits and in_line and self._may_list(whole) and self._accept(sender, kind):
            v2x.set_formation(whole)

    def _answer(self, sender: str, request: Request, sent: float) -> Content:
        v2x, asked = self._v2x, (sender, request.id)
        if not self._settings.can_regroup:
            return {"answer": "refused", "reason": "a consensus platoon's cars are fixed"}
        if not self._is_granted(asked):
            if asked not in self._refused and not self._accept(sender, request.kind):
                self._refused.append(asked)
            if asked in self._refused:
                return {"answer": "refused", "reason": "the leader refused"}
        elif request.behind is None and self._has_lost_its_place():
            self._release()
        if v2x.next_maneuver is None:
            self._granted = v2x.next_maneuver = self._plan(sender, request)
        plan = self._granted
        if plan is None or plan is not v2x.next_maneuver or not self._is_granted(asked):
            return {"answer": "busy"}
        self._renewed = max(self._renewed, sent)
        if "behind" not in plan:
            return {"answer": "granted"}
        if plan["behind"] not in v2x.formation:
            return {"answer": "refused", "reason": f"{plan['behind']} has left the platoon"}
        if request.behind == plan["behind"]:
            self._admit(sender, request, plan["behind"])
        return {"answer": "granted", "behind": plan["behind"], "into_gap": bool(plan["opener"])}

    def _is_granted(self, asked: tuple[str, str]) -> bool:
        plan = self._granted
        return plan is not None and (plan["vehicle"], plan["id"]) == asked

    def _has_lost_its_place(self) -> bool:
        """Says whether the car that the newcomer was to get behind is no longer listed."""
        behind = self._granted and self._granted.get("behind")
        return bool(behind) and behind not in self._v2x.formation

    def _plan(self, sender: str, request: Request) -> Content:
        plan: Content = {"maneuver_type": request.kind, "vehicle": sender, "id": request.id}
        if request.platoon is not UNSET:
            formation = self._v2x.formation
            place = min(request.position or len(formation), len(formation))
            opener = formation[place] if place < len(formation) else None
            plan |= {"behind": formation[place - 1], "opener": opener}
        return plan

    def _admit(self, sender: str, request: Request, behind: str) -> None:
        formation = self._v2x.formation
        in_time = self._application.now < request.expires - CLOCK_ERROR  # or the asker has given up
        place = formation.index(behind) + 1
        cars = [car for car in request.cars if car not in formation]
        whole = [*formation[:place], *cars, *formation[place:]]
        if in_time and cars[:1] == [sender] and self._may_list(whole):
            self._v2x.set_formation(whole)
            self._finished.append((sender, request.id))
            self._release()

    def _may_list(self, whole: list[str]) -> bool:
        """Says whether to claim these cars. That would take back a member that has left unheard."""
        followers = self._v2x.formation[1:]
        return is_listable(whole) and all(hears(self._application, car) for car in followers)

    def _release(self) -> None:
        if self._v2x.next_maneuver is self._granted:
            self._v2x.next_maneuver = None
        self._granted = None
