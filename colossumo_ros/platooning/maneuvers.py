"""Runs a car's own manoeuvres in turn."""

from collections import deque
from collections.abc import Mapping
from typing import Any, cast

from colossumo_ros import Application, V2XMessage
from colossumo_ros.platooning.forms import Reply, read
from colossumo_ros.platooning.goals import Driving, Side
from colossumo_ros.platooning.maneuver import Maneuver, Order
from colossumo_ros.platooning.settings import Settings

_MOST_WAITING = 100


class Maneuvers:
    def __init__(
        self,
        application: Application,
        settings: Settings,
        driver: Driving,
        kinds: Mapping[str, type[Maneuver]],
    ) -> None:
        self._application, self._v2x = application, application.v2x
        self._settings, self._driver, self._kinds = settings, driver, kinds
        self._queue: deque[Maneuver] = deque()
        self._count = 0
        for kind, cls in kinds.items():
            if not (isinstance(cls, type) and issubclass(cls, Maneuver) and cls.phases):
                raise TypeError(f"maneuvers[{kind!r}] must be a subclass of Maneuver, with phases")

    @property
    def busy(self) -> bool:
        return bool(self._queue)

    def start(
        self,
        kind: str,
        platoon: str | None,
        position: int | None,
        direction: str | None,
        parameters: Mapping[str, Any] | None = None,
    ) -> None:
        if kind not in self._kinds:
            raise ValueError(f"a manoeuvre is one of {', '.join(self._kinds)}, not {kind!r}")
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
        order = Order(name, kind, platoon, position, side, parameters or {})
        cls = self._kinds[kind]
        self._queue.append(cls(self._application, self._settings, self._driver, order))

    def tick(self) -> None:
        if self._queue and not self._queue[0].over:
            self._queue[0].tick()
        if self._queue and self._queue[0].over:
            self._queue.popleft()

    def hear_reply(self, message: V2XMessage) -> None:
        if self._queue and (reply := read(message, Reply)):
            self._queue[0].hear_reply(message.sender_id, reply, message.timestamp)

    def stop(self) -> None:
        for maneuver in self._queue:
            if not maneuver.over:
                maneuver.stop()
        plan = self._v2x.next_maneuver if self._v2x.platoon_role == "leader" else None
        if plan and plan.get("maneuver_type") == "lane_change" and "vehicle" not in plan:
            self._v2x.report("maneuver_aborted", kind="lane_change", reason="the car's run ended")
