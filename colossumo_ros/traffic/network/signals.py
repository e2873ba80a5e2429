"""Reads the traffic lights, for drawing and recording them."""

import math
from collections import defaultdict
from collections.abc import Mapping

from colossumo_ros.traffic.network.signal_control import SignalControl, road_links
from colossumo_ros.traffic.network.signal_programs import Timetable
from colossumo_ros.traffic.sumo.session import Session


class Signals:
    """Places one light for each way out of a lane, side by side at its stop line."""

    def __init__(
        self, session: Session, controlled: Mapping[str, SignalControl], timetable: Timetable
    ) -> None:
        self._controlled, self._timetable = controlled, timetable
        self._sumo = sumo = session.sumo
        lanes: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
        for signal in sumo.trafficlight.getIDList():
            for link, lane, _ in road_links(sumo.trafficlight, signal):
                lanes[lane].append((signal, link))
        self._lights = [light for lights in lanes.values() for light in lights]
        self.ids = sorted({signal for signal, _ in self._lights})
        self.positions = [
            self._position(lane, (place + 0.5) / len(lights) - 0.5)
            for lane, lights in lanes.items()
            for place in range(len(lights))
        ]

    def states(self) -> list[str]:
        """Returns SUMO's letter for each light, in the order of `positions`."""
        states = dict(zip(self.ids, self.signal_states(), strict=True))
        return [states[signal][index] for signal, index in self._lights]

    def signal_states(self) -> list[str]:
        """Returns each signal's letters, in the order of `ids`."""
        return list(map(self._sumo.trafficlight.getRedYellowGreenState, self.ids))

    def timings(self, time: float) -> tuple[list[int], list[float]]:
        """Returns each signal's phase, and the seconds until it may end."""
        lights, phases, remaining = self._sumo.trafficlight, [], []
        for name in self.ids:
            if name in self._controlled:
                signal = self._controlled[name].read()
                phase, seconds = signal.phase, signal.remaining
            else:
                end = min(lights.getNextSwitch(name), self._timetable.next_switch(name, time))
                phase, seconds = lights.getPhase(name), round(max(end - time, 0), 3)
            phases.append(phase)
            remaining.append(seconds)
        return phases, remaining

    def geometry(self) -> list[dict[str, object]]:
        return [
            {"signal": signal, "link": link, "x": round(x, 2), "y": round(y, 2)}
            for (signal, link), (x, y) in zip(self._lights, self.positions, strict=True)
        ]

    def _position(self, lane: str, leftwards: float) -> tuple[float, float]:
        """Returns the point at a lane's end that is this share of its width left of its middle."""
        (x0, y0), (x, y) = self._sumo.lane.getShape(lane)[-2:]
        heading, offset = math.atan2(y - y0, x - x0), leftwards * self._sumo.lane.getWidth(lane)
        return x - offset * math.sin(heading), y + offset * math.cos(heading)
