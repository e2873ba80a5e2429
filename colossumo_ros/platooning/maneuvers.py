"""Runs a car's own manoeuvres in turn, answers others' if it leads, and drops missing cars."""

from collections import deque
from typing import cast

from colossumo_ros import Application, V2XMessage
from colossumo_ros.core.events import ManeuverAborted
from colossumo_ros.platooning.arbiter import Arbiter
from colossumo_ros.platooning.forms import content_for_cacc
from colossumo_ros.platooning.goals import Driving, Side
from colossumo_ros.platooning.maneuver import PHASES, Maneuver
from colossumo_ros.platooning.reporting import report

_MOST_WAITING = 100
_NO_ANSWER = 3.0  # s after reporting a missing car


class Maneuvers:
    def __init__(self, application: Application, driver: Driving) -> None:
        self._application, self._v2x, self._driver = application, application.v2x, driver
        self._arbiter = Arbiter(application)
        self.hears = self._arbiter.hears
        self._queue: deque[Maneuver] = deque()
        self._count = 0
        self._missing: tuple[str, float] | None = None  # with when it was first reported
        if self._v2x.update_frequency:
            for message_type in ("maneuver_request", "maneuver_reply", "platoon_missing"):
                self._v2x._radio.listen_by_default(message_type)

    @property
    def busy(self) -> bool:
        return bool(self._queue)

    def start(
        self, kind: str, platoon: str | None, position: int | None, direction: str | None
    ) -> None:
        if kind not in PHASES:
            raise ValueError(f"a manoeuvre is one of {', '.join(PHASES)}, not {kind!r}")
        if direction not in (None, "left", "right"):
            raise ValueError(f"a direction is 'left' or 'right', not {direction!r}")
        if position is not None and not (isinstance(position, int) and position >= 1):
            raise ValueError(f"a position is 1, behind the leader, or more; not {position!r}")
        if not self._v2x.update_frequency:
            raise RuntimeError("manoeuvres need v2x.platoon.update_frequency to be more than 0")
        if len(self._queue) >= _MOST_WAITING:
            raise RuntimeError(f"more than {_MOST_WAITING} manoeuvres are waiting")
        self._count += 1
        name, side = f"{self._application.vehicle.id}/{self._count}", cast(Side | None, direction)
        self._queue.append(
            Maneuver(self._application, self._driver, name, kind, platoon, position, side)
        )

    def tick(self) -> None:
        if not self._v2x.update_frequency:
            return
        self._arbiter.tick()
        if self._queue and not self._queue[0].over:
            self._queue[0].tick()
        if self._queue and self._queue[0].over:
            self._queue.popleft()
        self._mend()

    def hear(self, message: V2XMessage) -> None:
        sender, content, sent = message.sender_id, content_for_cacc(message), message.timestamp
        if content is None or not self._v2x.update_frequency:
            return
        if message.message_type == "maneuver_request":
            self._arbiter.hear_request(sender, content, sent)
        elif message.message_type == "platoon_missing":
            self._arbiter.hear_missing(content["vehicle"])
        elif message.message_type == "maneuver_reply" and self._queue:
            self._queue[0].hear_reply(sender, content, sent)

    def stop(self) -> None:
        for maneuver in self._queue:
            if not maneuver.over:
                maneuver.stop()
        plan = self._v2x.next_maneuver if self._v2x.platoon_role == "leader" else None
        if plan and plan.get("maneuver_type") == "lane_change":
            report(self._application, ManeuverAborted("lane_change", "the car's run ended"))

    def _mend(self) -> None:
        """Reports a missing front car and, if no leader takes it off the list, takes the lead."""
        car, now = self._driver.missing_car(), self._application.now
        if car is None or self._v2x.next_maneuver or self._v2x.platoon_role != "follower":
            self._missing = None
            return
        if not self._missing or self._missing[0] != car:
            self._missing = car, now
        formation = self._v2x.formation
        if car == formation[0] or now - self._missing[1] > _NO_ANSWER:
            own = formation[formation.index(self._application.vehicle.id) :]
            self._v2x.set_formation(own, self._v2x.platoon_id if car == formation[0] else None)
        else:
            self._v2x.send_to_platoon_leader("platoon_missing", {"vehicle": car})
