"""A signal's timing as a SPATEM, and its lanes as a MAPEM (ETSI TS 103 301)."""

import itertools
import math
import zlib
from collections.abc import Sequence
from statistics import fmean

from msgspec.structs import replace

from colossumo_ros.core.forecast import PhaseEnd, lights_of, phase_ends, promised_greens
from colossumo_ros.core.its_station import JunctionLane
from colossumo_ros.its import units
from colossumo_ros.its.contents import Timing
from colossumo_ros.its.earth import around_zero, metres_per_degree
from colossumo_ros.its.records import (
    EventRecord,
    Frame,
    GeometryRecord,
    LaneRecord,
    MapemRecord,
    SpatemRecord,
    TimingRecord,
)
from colossumo_ros.vehicle.its.transmitter import Transmitter
from colossumo_ros.vehicle.signal import Signal

_HORIZON = 120.0  # s
_MOST_EVENTS, _MOST_GROUPS, _MOST_LANES, _LONGEST_NAME = 16, 254, 254, 63
_MOST_CONNECTIONS, _LONGEST_STEP = 16, 32_767
_MAP_INTERVAL = 1.0  # s
_YEAR = 365 * 24 * units.HOUR
# MovementPhaseState, for each of SUMO's letters.
_STATES = {"O": 1, "s": 2, "r": 3, "u": 4, "g": 5, "G": 6, "y": 7, "Y": 8, "o": 9}


def intersection_name(signal: str) -> str:
    """Returns SUMO's id or, where the standard has no room for that, its start and a checksum."""
    if signal.isascii() and len(signal) <= _LONGEST_NAME:
        return signal
    start = signal.encode("ascii", "replace").decode()[: _LONGEST_NAME - 9]
    return f"{start}~{zlib.crc32(signal.encode()):08x}"


def greens_of(timing: Timing, link: int, now: float) -> list[tuple[float, float]]:
    """Returns the times for which this link is sure to be green, if they are not yet over."""
    lights = next((group.phases for group in timing.groups if group.id == link + 1), ())
    if timing.fixed_time:  # Another stack may give such a signal's ends only once.
        lights = tuple(replace(x, latest_end=x.latest_end or x.earliest_end) for x in lights)
    return [green for green in promised_greens(lights, timing.time) if green[1] > now]


class SignalService:
    """Sends a station's SPATEMs and MAPEMs.

    Link n of the signal is signal group n + 1, since group 0 means an unknown group.
    """

    def __init__(self, transmitter: Transmitter, interval: float) -> None:
        self._transmitter = transmitter
        self._context = context = transmitter.context
        self._signal = Signal(context)
        lanes = transmitter.station.lanes
        if not lanes or not self._fits(lanes):
            raise ValueError(
                f"the standard cannot describe the signal {self._signal.id}: it has room for 1 to "
                f"{_MOST_LANES} lanes, {_MOST_GROUPS} links, and {_MOST_CONNECTIONS} from one lane"
            )
        self._id = transmitter.station.id % 2**16
        self._name = intersection_name(self._signal.id)
        self._map = MapemRecord(transmitter.station.id, (self._geometry(lanes),))
        self.timers = [
            context.timers.add(0, _MAP_INTERVAL, self._send_map),
            context.timers.add(0, interval, self._send_timing),
        ]

    def _fits(self, lanes: Sequence[JunctionLane]) -> bool:
        return (
            len(self._signal.phases[0].state) <= _MOST_GROUPS
            and len(lanes) <= _MOST_LANES
            and all(len(lane.links) <= _MOST_CONNECTIONS for lane in lanes)
        )

    def _send_map(self) -> None:
        source = self._transmitter.source(self._context.snapshot.state)
        self._transmitter.send("mapem", Frame(self._map, source))

    def _send_timing(self) -> None:
        state = self._context.snapshot.state
        ends = phase_ends(self._signal._now, state.time, _HORIZON)
        groups = [(link + 1, self._events(link, ends)) for link in range(len(ends[0].state))]
        time = units.milliseconds(state.time) % _YEAR
        timing = TimingRecord(self._id, self._name, self._signal.fixed_time, time, tuple(groups))
        record = SpatemRecord(self._transmitter.station.id, (timing,))
        self._transmitter.send("spatem", Frame(record, self._transmitter.source(state)))

    def _events(self, link: int, ends: list[PhaseEnd]) -> tuple[EventRecord, ...]:
        events = []
        for letter, light in itertools.islice(lights_of(ends, link), _MOST_EVENTS):
            likely = None if self._signal.fixed_time else light.likely_end
            times = light.latest_end, likely
            marks = [None if time is None else units.time_mark(time) for time in times]
            earliest = units.time_mark(light.earliest_end or 0)
            events.append(EventRecord(_STATES.get(letter, 0), earliest, *marks))
        return tuple(events)

    def _geometry(self, lanes: Sequence[JunctionLane]) -> GeometryRecord:
        middle = (fmean(lane.points[0][axis] for lane in lanes) for axis in (0, 1))
        lat, lon = self._transmitter.position(*middle)
        records = [
            LaneRecord(
                place + 1,
                bool(lane.links),
                self._nodes(lane, lon / units.LONGITUDE.per_si, lat / units.LATITUDE.per_si),
                tuple((exit_place + 1, link + 1) for link, exit_place in lane.links),
            )
            for place, lane in enumerate(lanes)
        ]
        return GeometryRecord(self._id, self._name, lat, lon, tuple(records))

    def _nodes(self, lane: JunctionLane, lon: float, lat: float) -> tuple[tuple[int, int], ...]:
        """Returns a lane's points as steps in cm, the first from the junction's middle."""
        east, north = metres_per_degree(lat)
        places = [self._transmitter.earth.lon_lat(*point) for point in lane.points]
        offsets = [
            (round(around_zero(each[0] - lon) * east * 100), round((each[1] - lat) * north * 100))
            for each in places
        ]
        steps = [(b[0] - a[0], b[1] - a[1]) for a, b in itertools.pairwise([(0, 0), *offsets])]
        if math.hypot(*steps[0]) > _LONGEST_STEP:
            raise ValueError(
                f"the standard cannot describe the signal {self._signal.id}: "
                f"a stop line is over {_LONGEST_STEP // 100} m from its middle"
            )
        return tuple(steps)
