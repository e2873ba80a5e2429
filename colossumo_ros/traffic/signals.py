"""Reads the traffic lights, for drawing them."""

import math
from collections import defaultdict

from colossumo_ros.traffic.session import Session


class Signals:
    """One light for each way out of a lane, side by side at its stop line."""

    def __init__(self, session: Session) -> None:
        self._sumo = sumo = session.sumo
        lanes: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
        for signal in sumo.trafficlight.getIDList():
            for index, links in enumerate(sumo.trafficlight.getControlledLinks(signal)):
                for lane, *_ in links:
                    if not lane.startswith(":"):  # those are pedestrians' crossings
                        lanes[lane].append((signal, index))
        self._lights = [light for lights in lanes.values() for light in lights]
        self._signals = {signal for signal, _ in self._lights}
        self.positions = [
            self._position(lane, (place + 0.5) / len(lights) - 0.5)
            for lane, lights in lanes.items()
            for place in range(len(lights))
        ]

    def states(self) -> list[str]:
        """SUMO's letter for each light, in the order of `positions`."""
        read = self._sumo.trafficlight.getRedYellowGreenState
        states = {signal: read(signal) for signal in self._signals}
        return [states[signal][index] for signal, index in self._lights]

    def _position(self, lane: str, leftwards: float) -> tuple[float, float]:
        """At the lane's end, this share of its width to the left of its middle."""
        (x0, y0), (x, y) = self._sumo.lane.getShape(lane)[-2:]
        heading, offset = math.atan2(y - y0, x - x0), leftwards * self._sumo.lane.getWidth(lane)
        return x - offset * math.sin(heading), y + offset * math.cos(heading)
