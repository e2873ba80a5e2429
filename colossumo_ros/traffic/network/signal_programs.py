"""Reads a signal's running program, and the timetable by which SUMO changes programs."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.signals import CYCLIC, Phase
from colossumo_ros.traffic.sumo.inputs import elements_in
from colossumo_ros.traffic.sumo.options import seconds_in
from colossumo_ros.traffic.sumo.session import Session

GREEN, YELLOW = frozenset("Gg"), frozenset("yYu")
TICK = 5e-4  # s: half of SUMO's resolution
_KINDS = {0: "static", 1: "rail", 2: "rail", 3: "actuated", 4: "NEMA", 5: "delay_based", 13: "off"}
_MIN_GREEN = 5.0  # s, where the program gives none
_NO_MAXIMUM = 1e6  # s. SUMO reports more than this for a phase that has only a minDur.


class Program(NamedTuple):
    id: str
    kind: str
    phases: tuple[Phase, ...] = ()  # none for a kind whose phases SUMO does not report truly


def read_program(session: Session, signal: str) -> Program:
    lights = session.sumo.trafficlight
    logics, running = lights.getAllProgramLogics(signal), lights.getProgram(signal)
    logic = next((each for each in logics if each.programID == running), logics[0])
    kind = "scripted" if running == "online" else _KINDS.get(logic.type, "self-organising")
    if kind not in CYCLIC:
        return Program(running, kind)
    # With either of these parameters, a green can outlast its maxDur.
    is_open = any(key.startswith(("linkMinDur", "extendMaxDur")) for key in logic.subParameter)
    raw, clock = logic.phases, session.clock
    return Program(
        running, kind, tuple(_phase(raw, n, kind, is_open, clock) for n in range(len(raw)))
    )


def _phase(phases: Sequence[Any], number: int, kind: str, is_open: bool, clock: Clock) -> Phase:
    def rounded_up(seconds: float) -> float:
        return clock.steps(seconds) * clock.step_ms / 1000

    phase, stage = phases[number], _is_stage(phases, number)
    low, high = (phase.duration,) * 2 if kind == "static" else (phase.minDur, phase.maxDur)
    # A negative time stands for one that a condition works out. SUMO switches in the step in
    # which a time falls, and may look at a phase only once a second.
    shortest = -rounded_up(-low) if low > 0 else 0.0
    longest: float | None = rounded_up(low + math.ceil(high - low - TICK))
    if low < 0 or not 0 <= high < _NO_MAXIMUM or (is_open and GREEN & set(phase.state)):
        longest = None
    least = phase.duration
    if stage:
        is_given = phase.minDur >= 0 and phase.minDur != phase.maxDur
        least = phase.minDur if is_given else min(least, _MIN_GREEN)
    least = rounded_up(least)
    if low >= 0:
        least = min(least, shortest) if stage else shortest
    following = _following(phases, number)
    return Phase(phase.state, phase.duration, least, following, stage, shortest, longest)


def _following(phases: Sequence[Any], number: int) -> tuple[int, ...]:
    return tuple(n for n in phases[number].next if n >= 0) or ((number + 1) % len(phases),)


def _is_stage(phases: Sequence[Any], number: int) -> bool:
    """Says whether a phase is a stage, which gives some traffic its turn to go.

    A yellow is not a stage, and nor is a clearance. A clearance may keep some links green, as for
    cars while a pedestrian crossing empties, but it turns no link green.
    """
    phase = phases[number]
    if set(phase.state) & YELLOW or not set(phase.state) & GREEN:
        return False
    earlier = [
        each.state
        for n, each in enumerate(phases)
        if n != number and number in _following(phases, n)
    ]
    return phase.minDur != phase.maxDur or all(
        any(
            new in GREEN and old not in (new, "G")
            for old, new in zip(state, phase.state, strict=True)
        )
        for state in earlier
    )


class Timetable:
    """Knows the switches of SUMO's WAUTs, which its API does not tell."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def next_switch(self, signal: str, now: float) -> float:
        """Returns the first time, from now on, at which the signal may leave its program."""
        coming, begun = math.inf, [(-math.inf, "", "")]
        for time, period, to, procedure in self._switches.get(signal, ()):
            if period > 0:
                time += math.ceil((now - TICK - time) / period) * period
                begun.append((time - period, to, procedure))
            if time > now - TICK:
                coming = min(coming, time)
            else:
                begun.append((time, to, procedure))
        time, to, procedure = max(begun)
        # GSP waits for a point in the cycle. Stretch also changes the new program's durations.
        waits = procedure == "GSP" and self._session.sumo.trafficlight.getProgram(signal) != to
        is_changing = time >= self._session.clock.begin and (waits or procedure == "Stretch")
        return now if is_changing else coming

    @cached_property
    def _switches(self) -> dict[str, list[tuple[float, float, str, str]]]:
        """Each signal's switches: their time, their period, the new program and the procedure."""
        found, wauts, pending = defaultdict(list), {}, []
        for _, element in elements_in(self._session.inputs.additional_files):
            get = element.attrib.get
            if element.tag == "wautSwitch":
                pending.append((seconds_in(get("time", "0")), get("to", "")))
            elif element.tag == "WAUT":
                start, period = seconds_in(get("refTime", "0")), seconds_in(get("period", "0"))
                wauts[get("id")], pending = [(start + t, period, to) for t, to in pending], []
            elif element.tag == "wautJunction":
                for switch in wauts.get(get("wautID"), ()):
                    found[get("junctionID", "")].append((*switch, get("procedure", "")))
        return found
