"""Reads and controls the signals that roadside stations have been given.

A station only changes how long phases last. None is skipped, and a yellow or a clearance keeps
its time, so the signal stays as safe as its program.
"""

import math

from colossumo_ros.core.commands import Command
from colossumo_ros.core.errors import CommandError, InputError, suggestion
from colossumo_ros.core.signals import Approach, Phase, SignalState, check_cyclic, phases_until
from colossumo_ros.traffic.network.lanes import edge_of, index_of
from colossumo_ros.traffic.network.roads import Roads
from colossumo_ros.traffic.network.signal_programs import (
    GREEN,
    TICK,
    YELLOW,
    Program,
    Timetable,
    read_program,
)
from colossumo_ros.traffic.sumo.api import Point, TrafficLight
from colossumo_ros.traffic.sumo.session import Session

NEAREST = "nearest"
_FARTHEST = 200.0  # m from a station to its nearest signal


def find_signal(session: Session, name: str, point: Point) -> str:
    """Returns the signal of this name or, for NEAREST, the one that is nearest to the point."""
    lights, shape = session.sumo.trafficlight, session.sumo.lane.getShape
    known = [each for each in lights.getIDList() if read_program(session, each).kind != "rail"]
    if name in lights.getIDList() and name not in known:
        raise InputError(f"'{name}' is a railway's signal or crossing, which only trains control")
    if not known:
        raise InputError("the network has no traffic signal")
    if name in known:
        return name
    if name != NEAREST:
        raise InputError(f"no signal is named '{name}'; {suggestion(name, [NEAREST, *known])}")
    distance, nearest = min(
        (math.dist(point, shape(lane)[-1]), each)
        for each in known
        for lane in lights.getControlledLanes(each)
    )
    if distance > _FARTHEST:
        raise InputError(
            f"the nearest signal, '{nearest}', is {distance:.0f} m away; name it if it is meant"
        )
    return nearest


def road_links(lights: TrafficLight, signal: str) -> list[tuple[int, str, str]]:
    """Lists each of a signal's links by its number, its lane in and its lane out."""
    return [
        (link, lane, to)
        for link, ways in enumerate(lights.getControlledLinks(signal))
        for lane, to, _ in ways
        if not lane.startswith(":")  # A link that begins in the junction is a pedestrian crossing.
    ]


class SignalControl:
    """Controls one signal. Each command is the method of the same name."""

    def __init__(self, session: Session, roads: Roads, timetable: Timetable, name: str) -> None:
        self._session, self._timetable, self._id = session, timetable, name
        self._lights = lights = session.sumo.trafficlight
        self._now, self._step = session.sumo.simulation.getTime, session.clock.step_length
        self.links = road_links(lights, name)
        length, pose = session.sumo.lane.getLength, roads.pose
        self._approaches = tuple(
            Approach(link, edge_of(lane), index_of(lane), edge_of(to), *pose(lane, length(lane)))
            for link, lane, to in self.links
        )
        self._program, self._is_stale = Program("", ""), True
        self._usual: list[float] = []
        self._shown: int | str | None = None  # the phase, or the letters if there are no phases
        self._phase, self._began = 0, 0.0
        self._requested: int | None = None
        self._ends: float | None = None  # the present phase's end, once a station has settled it
        self._extra = 0.0  # s for which it goes on once traffic would have ended it
        self._chosen: int | None = None  # the phase that traffic would then have gone on to
        self._is_masked = self._asked = False
        self._catch_up()

    def read(self) -> SignalState:
        self._catch_up()
        program, now = self._program, self._now()
        state = self._lights.getRedYellowGreenState(self._id)
        switch = self._timetable.next_switch(self._id, now) if program.phases else now
        earliest, latest = self._bounds() if switch > now else (now, math.inf)

        def left(time: float) -> float | None:
            return round(max(time - now, 0), 3) if time < math.inf else None

        return SignalState(
            self._id,
            self._phase,
            state,
            round(now - self._began, 3),
            left(min(earliest, switch)) or 0.0,
            self._is_fixed,
            self._requested,
            program.phases or (Phase(state, 0.0, 0.0, (0,)),),
            self._approaches,
            program.kind,
            left(latest),
            self._following() if program.phases else None,
            left(switch),
            tuple(self._usual or [0.0]),
        )

    def apply(self, command: Command) -> None:
        self._catch_up()
        try:
            check_cyclic(self._id, self._program.kind)
            getattr(self, command.name)(*command.arguments)
        except CommandError as error:
            raise CommandError(f"{command.name}: {error}") from None

    def before_step(self) -> None:
        """Ends the phase when a station wants it to, and keeps one going that it has extended."""
        if self._ends is None and self._requested is None and not self._extra:
            return
        self._catch_up()
        lights, name, now = self._lights, self._id, self._now()
        if (end := self._planned_end()) is not None:
            if now > end - TICK:
                self._switch()
        elif self._is_extended:
            # Setting a duration would stop SUMO from asking its detectors. So the program decides
            # unseen, behind a copy of the present lights, and `after_step` looks at its decision.
            switch = self._timetable.next_switch(name, now)
            if lights.getNextSwitch(name) < now + self._step - TICK < switch:
                lights.setRedYellowGreenState(name, self._present.state)
                self._is_masked = True

    def after_step(self, scripted: bool) -> None:
        if self._is_masked:
            self._is_masked = False
            self._lights.setProgram(self._id, self._program.id)
            if (chosen := self._lights.getPhase(self._id)) != self._phase:
                self._lights.setPhase(self._id, self._phase)
                self._end_at(self._now() - self._step + self._extra)
                self._chosen = chosen
        self._catch_up()
        self._is_stale = scripted  # A script may now rewrite the program, and keep its name.

    def extend_phase(self, seconds: float, meant: int | None = None) -> None:
        letters = set(self._present.state)
        self._check(meant, bool(letters & GREEN) and not letters & YELLOW)
        if self._is_fixed or self._ends is not None:
            self._end_at(self._own_end() + seconds)
        else:
            self._extra, self._requested = self._extra + seconds, None

    def shorten_phase(self, seconds: float, meant: int | None = None) -> None:
        self._check(meant, self._present.stage)
        if seconds < self._extra + TICK:
            self._extra, self._requested = max(self._extra - seconds, 0), None
        else:
            self._end_at(max(self._own_end() - seconds, self._earliest_end(), self._now()))

    def request_phase(self, phase: int | None) -> None:
        if phase is not None and self._way_to(phase) is None:
            raise CommandError(f"the program of {self._id} never comes to {phase}")
        self._requested = None if phase == self._phase else phase

    @property
    def _present(self) -> Phase:
        return self._program.phases[self._phase]

    @property
    def _is_fixed(self) -> bool:
        return self._program.kind == "static"

    @property
    def _is_extended(self) -> bool:
        return self._extra > 0 and self._requested is None

    def _check(self, meant: int | None, can_change: bool) -> None:
        if meant not in (None, self._phase):
            raise CommandError(f"phase {meant} of {self._id} ended before the command could act")
        if not can_change:
            raise CommandError(
                f"phase {self._phase} of {self._id} is a yellow or a clearance, whose time is fixed"
            )

    def _bounds(self) -> tuple[float, float]:
        """Returns the earliest and the latest end of the present phase."""
        look, longest = self._lights.getNextSwitch(self._id), self._present.longest
        if (end := self._planned_end()) is not None:
            return min(end, look), min(end, look) if self._is_fixed else end
        if self._is_fixed:
            return look, look
        extra = self._extra if self._is_extended else 0.0
        if longest is None:
            return look + extra, math.inf
        return look + extra, look + extra + max(math.ceil(self._began + longest - look - TICK), 0)

    def _own_end(self) -> float:
        """Returns when the phase may end, if there is no request."""
        if self._ends is not None:
            return self._ends
        return self._lights.getNextSwitch(self._id) + self._extra

    def _planned_end(self) -> float | None:
        if self._requested is not None and (self._present.can_be_hurried or self._ends is not None):
            return self._earliest_end()
        return self._ends

    def _earliest_end(self) -> float:
        return self._began + self._present.min_duration

    def _end_at(self, time: float) -> None:
        self._ends, self._extra, self._requested = time, 0.0, None
        # Any other program is kept from deciding until `before_step` has ended the phase.
        look = time if self._is_fixed else time + self._step
        self._lights.setPhaseDuration(self._id, max(look - self._now(), 0))

    def _following(self) -> int | None:
        if self._requested is not None and (way := self._way_to(self._requested)):
            return way[0]
        if self._ends is None or self._is_fixed:
            return self._present.following(self._is_fixed)
        if self._chosen is not None:
            return self._chosen
        return next((n for n in self._present.next if n != self._phase), self._phase)

    def _switch(self) -> None:
        following = self._following()
        assert following is not None
        phase, is_actuated = self._program.phases[following], self._program.kind == "actuated"
        if is_actuated and phase.stage and self._present.next == (following,) and not self._asked:
            # SUMO asks its detectors only in a green that it has begun itself. A condition in the
            # program may refuse, and then the next step overrules it.
            self._lights.setPhaseDuration(self._id, 0)
            self._asked = True
            return
        self._ends = None
        self._lights.setPhase(self._id, following)
        # The duration is set too, or an actuated program would first reconsider the new phase at
        # the time that it had planned for the old one.
        first_look = phase.duration if self._is_fixed else max(phase.shortest, phase.min_duration)
        self._lights.setPhaseDuration(self._id, first_look)

    def _way_to(self, phase: int) -> list[int] | None:
        return phases_until(self._program.phases, self._phase, phase)

    def _catch_up(self) -> None:
        """Notices a change of phase, or of program, which a config or a script may make."""
        lights, name = self._lights, self._id
        if self._is_stale or lights.getProgram(name) != self._program.id:
            program, self._is_stale = read_program(self._session, name), False
            if program != self._program:
                self._program, self._shown, self._requested = program, None, None
                self._usual = [phase.duration for phase in program.phases]
        has_phases = bool(self._program.phases)
        shown = lights.getPhase(name) if has_phases else lights.getRedYellowGreenState(name)
        if shown == self._shown:
            return
        spent = lights.getSpentDuration(name) if has_phases else self._step
        began = max(self._now() - spent, self._session.clock.begin)
        if isinstance(self._shown, int):
            self._usual[self._shown] = round(began - self._began, 3)
        self._shown, self._began = shown, began
        self._phase = shown if isinstance(shown, int) else 0
        self._ends, self._extra, self._chosen, self._asked = None, 0.0, None, False
        if self._requested == self._phase:
            self._requested = None
