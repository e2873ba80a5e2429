"""Shares what the sensor sees, as ETSI's collective perception message does (TS 103 324)."""

import math
from collections.abc import Callable
from functools import partial

from colossumo_ros.core.beliefs import Belief
from colossumo_ros.its import sizes
from colossumo_ros.its.congestion import control_of
from colossumo_ros.sensing.sensor import Detection, moved_on, newest
from colossumo_ros.vehicle.awareness import Awareness
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.its.cam_rules import CHECK, CongestionLimit, has_changed
from colossumo_ros.vehicle.vehicle import Vehicle

_LONGEST, _LONGEST_FOR_PEOPLE = 10, 5  # checks for which an object may go unreported
_MOST_OBJECTS = 255
# Seven checks share no factor with the rules' usual intervals, so the reports see every age.
_BELIEF_INTERVAL = 0.7  # s


class Sharing:
    """Checks the rules every 100 ms. Time is counted in those checks."""

    def __init__(self, context: Context, vehicle: Vehicle, awareness: Awareness) -> None:
        self._context, self._vehicle, self._awareness = context, vehicle, awareness
        self._included: dict[str, tuple[int, Detection]] = {}  # each object, as it last went out
        self._sight: tuple[float, list[Detection]] = math.nan, []  # with the time of its step
        self._start: float | None = None
        self._last_sent = self._last_full = -_LONGEST
        self._size, self._limit = 0, None
        if (control := control_of(context.setup.v2x)) and context.setup.airtime:
            self._limit = CongestionLimit(control, context.setup.airtime)
        clock = context.setup.clock
        awareness.hear_everyone()
        context.timers.add(0, CHECK, self._check)
        # In a long step, it reports once the others have had time to tell of that step's states.
        report: Callable[[], object] = self._tell_run
        if (wait := clock.step_length - CHECK) > 0:
            report = partial(context.timers.add, wait, 0, self._tell_run, exact=True)
        context.timers.in_step(clock.steps(_BELIEF_INTERVAL) * clock.step_length, report)

    def _seen(self) -> list[Detection]:
        if self._sight[0] != (time := self._context.snapshot.state.time):
            self._sight = time, self._vehicle.detections
        return self._sight[1]

    def _check(self) -> None:
        context, now = self._context, self._context.input.time
        self._start = now if self._start is None else self._start
        check = round((now - self._start) / CHECK)  # a testbed node's timers come a little late
        shortest = self._limit.shortest(context.busy_ratio, self._size) if self._limit else 1
        if check - self._last_sent < shortest:
            return
        objects = self._seen()
        if context.setup.clock.step_length > CHECK:  # or an object would go once a step at most
            objects = [moved_on(each, now) for each in objects]
        due = self._due(check, objects)[:_MOST_OBJECTS]
        # Once a second a message goes even if it is empty, as it then describes the sensors.
        full = check - self._last_full >= _LONGEST
        if not (due or full):
            return
        self._last_sent, self._last_full = check, check if full else self._last_full
        self._included |= {each.id: (check, each) for each in due}
        signature = sizes.WITH_CERTIFICATE if full else sizes.WITH_DIGEST
        extra = signature if context.setup.v2x.signature_overhead else 0
        self._size = self._awareness.send_detections(due, partial=True, extra_bytes=extra)

    def _due(self, check: int, objects: list[Detection]) -> list[Detection]:
        included = {name: e for name, e in self._included.items() if check - e[0] < _LONGEST}
        self._included = included
        vehicles = [each for each in objects if each.kind == "vehicle"]
        people = [each for each in objects if each.kind != "vehicle"]
        due = [v for v in vehicles if v.id not in included or has_changed(included[v.id][1], v)]
        waits = [check - included[p.id][0] if p.id in included else math.inf for p in people]
        return due + people if max(waits, default=0) >= _LONGEST_FOR_PEOPLE else due

    def _tell_run(self) -> None:
        seen = self._seen()
        known = {
            each.id: (each.time, each.x, each.y, each.yaw, each.speed)
            for each in newest([*seen, *self._awareness.told_of()])
        }
        self._context.confide(Belief(self._context.input.time, known, [each.id for each in seen]))
