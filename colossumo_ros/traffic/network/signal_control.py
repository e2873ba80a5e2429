"""Reads and controls the signals that roadside stations have been given.

A station only changes how long phases last. None is skipped, and a yellow or a clearance keeps
its time, so the signal stays as safe as its program.
"""

import math
from collections.abc import Sequence
from typing import Any

from colossumo_ros.core.commands import Command
from colossumo_ros.core.errors import CommandError, InputError, suggestion
from colossumo_ros.core.signals import Approach, Phase, SignalState, phases_until
from colossumo_ros.traffic.network.lanes import edge_of, index_of
from colossumo_ros.traffic.network.roads import Roads
from colossumo_ros.traffic.sumo.api import Point, TrafficLight
from colossumo_ros.traffic.sumo.session import Session

NEAREST = "nearest"
_FARTHEST = 200.0  # m from a station to its nearest signal
_MIN_GREEN = 5.0  # s, where the program gives none
_STATIC, _RAILWAY, _CONTROLLABLE = 0, (1, 2), (0, 3, 5)  # SUMO's types; 3 and 5 are actuated
_GREEN, _YELLOW = frozenset("Gg"), frozenset("yYu")
_TICK = 5e-4  # s: half of SUMO's resolution


def find_signal(session: Session, name: str, point: Point) -> str:
    """Returns the signal of this name or, for NEAREST, the one that is nearest to the point."""
    lights, shape = session.sumo.trafficlight, session.sumo.lane.getShape
    known = [each for each in lights.getIDList() if _program(lights, each).type not in _RAILWAY]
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

    def __init__(self, session: Session, roads: Roads, name: str) -> None:
        self._id = name
        self._lights = lights = session.sumo.trafficlight
        self._now = session.sumo.simulation.getTime
        self.links = road_links(lights, name)
        length, pose = session.sumo.lane.getLength, roads.pose
        self._approaches = tuple(
            Approach(link, edge_of(lane), index_of(lane), edge_of(to), *pose(lane, length(lane)))
            for link, lane, to in self.links
        )
        self._program_id: str | None = None
        self._ends: float | None = None  # the present phase's end, once a station has moved it
        self._requested: int | None = None
        self._phase = -1

    def read(self) -> SignalState:
        self._catch_up()
        lights, name, now = self._lights, self._id, self._now()
        end = lights.getNextSwitch(name)
        if self._requested is not None:
            end = min(end, self._earliest_end())
        return SignalState(
            name,
            self._phase,
            lights.getRedYellowGreenState(name),
            round(lights.getSpentDuration(name), 3),
            round(max(end - now, 0), 3),
            self._type == _STATIC,
            self._requested,
            self._phases,
            self._approaches,
        )

    def apply(self, command: Command) -> None:
        self._catch_up()
        if self._type not in _CONTROLLABLE:
            raise CommandError(
                f"{command.name}: only a static, actuated or delay_based program can be changed, "
                f"and {self._id} has another"
            )
        getattr(self, command.name)(*command.arguments)

    def before_step(self) -> None:
        """Ends the phase when a station wants it to, which an actuated program would not do."""
        if self._ends is None and self._requested is None:
            return
        self._catch_up()
        end, following = self._ends, self._phases[self._phase].next[0]
        if self._requested is not None:
            end = self._earliest_end()
            following = (self._way_to(self._requested) or [following])[0]
        if end is not None and self._now() > end - _TICK:
            self._ends, phase = None, self._phases[following]
            self._lights.setPhase(self._id, following)
            # The duration is set too, or an actuated program would first reconsider the new
            # phase at the time that it had planned for the old one.
            first_look = phase.duration if self._type == _STATIC else phase.min_duration
            self._lights.setPhaseDuration(self._id, first_look)

    def extend_phase(self, seconds: float) -> None:
        letters = set(self._phases[self._phase].state)
        if letters & _YELLOW or not letters & _GREEN:
            raise self._fixed("extend_phase")
        self._end_at(self._lights.getNextSwitch(self._id) + seconds)

    def shorten_phase(self, seconds: float) -> None:
        if not _is_stage(self._raw, self._phase):
            raise self._fixed("shorten_phase")
        end = self._lights.getNextSwitch(self._id) - seconds
        self._end_at(max(end, self._earliest_end(), self._now()))

    def request_phase(self, phase: int | None) -> None:
        if phase is not None and self._way_to(phase) is None:
            raise CommandError(f"request_phase: the program of {self._id} never comes to {phase}")
        self._requested = None if phase == self._phase else phase

    def _end_at(self, time: float) -> None:
        self._ends, self._requested = time, None
        self._lights.setPhaseDuration(self._id, time - self._now())

    def _earliest_end(self) -> float:
        began = self._now() - self._lights.getSpentDuration(self._id)
        return began + self._phases[self._phase].min_duration

    def _way_to(self, phase: int) -> list[int] | None:
        return phases_until(self._phases, self._phase, phase)

    def _fixed(self, command: str) -> CommandError:
        return CommandError(
            f"{command}: phase {self._phase} of {self._id} is a yellow or a clearance, "
            "whose time is fixed"
        )

    def _catch_up(self) -> None:
        """Notices a change of phase, or of program, which a config or a script may make."""
        if (program_id := self._lights.getProgram(self._id)) != self._program_id:
            program = _program(self._lights, self._id)
            self._program_id, self._type, self._raw = program_id, program.type, program.phases
            self._phases = tuple(_phase(self._raw, number) for number in range(len(self._raw)))
            self._ends = self._requested = None
        if (phase := self._lights.getPhase(self._id)) != self._phase:
            self._phase, self._ends = phase, None
        if self._requested == phase:
            self._requested = None


def _program(lights: TrafficLight, name: str) -> Any:
    programs, running = lights.getAllProgramLogics(name), lights.getProgram(name)
    return next((each for each in programs if each.programID == running), programs[0])


def _following(phases: Sequence[Any], number: int) -> tuple[int, ...]:
    return tuple(n for n in phases[number].next if n >= 0) or ((number + 1) % len(phases),)


def _is_stage(phases: Sequence[Any], number: int) -> bool:
    """Says whether a phase is a stage, which gives some traffic its turn to go.

    A yellow is not a stage, and nor is a clearance. A clearance may keep some links green, as for
    cars while a pedestrian crossing empties, but it turns no link green.
    """
    phase = phases[number]
    if set(phase.state) & _YELLOW or not set(phase.state) & _GREEN:
        return False
    earlier = [each.state for n, each in enumerate(phases) if number in _following(phases, n)]
    return phase.minDur < phase.maxDur or all(
        any(
            new in _GREEN and old not in (new, "G")
            for old, new in zip(state, phase.state, strict=True)
        )
        for state in earlier
    )


def _phase(phases: Sequence[Any], number: int) -> Phase:
    phase = phases[number]
    least = phase.duration
    if _is_stage(phases, number):
        least = phase.minDur if phase.minDur < phase.maxDur else min(least, _MIN_GREEN)
    return Phase(phase.state, phase.duration, least, _following(phases, number))
