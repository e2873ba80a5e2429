"""What is known of a study's run without the product's figures: SUMO's outputs and the raw tables.

Times become step numbers. SUMO's outputs date a step by its start, and the tables by its end.
"""

import copy
import csv
import json
import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, wraps
from xml.etree import ElementTree

import numpy as np

from random_roads.demand import TYPES

# The scenario's types, as the manual and the generator give them.
_CAR = {"length": 4, "width": 1.8, "height": 1.5, "mass": 1500, "emergencyDecel": 9}
_OURS = {
    "car": _CAR,
    "sumo_car": _CAR | {"length": 5},
    "van": _CAR | {"length": 6.5, "width": 2.1, "mass": 3500, "emergencyDecel": 6},
    "truck": {"length": 16.5, "width": 2.55, "height": 4, "mass": 40_000, "emergencyDecel": 6}
    | {"maxSpeed": 25, "vClass": "truck", "guiShape": "truck/semitrailer"},
}
_ON_FOOT = {"length": 0.215, "width": 0.478}


@dataclass(frozen=True)
class Between:
    """A value that the evidence only brackets. With `or_null`, it may also be null."""

    low: float
    high: float
    or_null: bool = False

    def __str__(self):
        return f"from {self.low:.7g} to {self.high:.7g}{', or null' if self.or_null else ''}"


class Track:
    """One road user's rows of SUMO's floating car data, as arrays."""

    def __init__(self, name, rows):
        def numbers(key):
            return np.array([row.get(key, "nan") for _, row in rows], float)

        self.name = name
        self.steps = np.array([step for step, _ in rows])
        self.front = numbers("x") + 1j * numbers("y")
        self.heading = np.exp(1j * np.radians(90 - numbers("angle")))
        self.speed, self.position = numbers("speed"), numbers("pos")
        self.odometer = numbers("odometer")
        self.lane = np.array([row.get("lane") or row["edge"] for _, row in rows])
        self.leader = np.array([row.get("leaderID", "") for _, row in rows])
        self.gap, self.leader_speed = numbers("leaderGap"), numbers("leaderSpeed")
        sumo_type = rows[0][1]["type"].partition("@")[0]
        self.on_foot = "lane" not in rows[0][1]
        self.ours = sumo_type.startswith("colossumo.")
        self.type = [*sumo_type.split("."), "car"][2] if self.ours else sumo_type
        self.kind = _ON_FOOT if self.on_foot else (_OURS if self.ours else TYPES)[self.type]

    def at(self, step):
        """The row of that step, or None."""
        row = int(np.searchsorted(self.steps, step))
        return row if row < len(self.steps) and self.steps[row] == step else None


class Evidence:
    senders = message_type = None

    def __init__(self, folder, handed_over):
        """`handed_over` are the packets that the applications gave to their radios."""
        self.out, self._tables, self.found = folder / "out", {}, {}
        self.scenario = json.loads((folder / "scenario.yaml").read_text())
        self.platoons = self.scenario.get("platoons", {})
        self.step = self.scenario["sumo"]["step"]
        self.statistic = {each.tag: each.attrib for each in self._root("statistic")}
        self.begin = float(self.sumo("summary", "step")[0]["time"])
        self.last = len(self.sumo("summary", "step"))
        self.warm = round(self.scenario["warm_up"] / self.step)
        self.seconds = (self.last - self.warm) * self.step
        self.survey = max(round(0.1 / self.step), 1)
        self.options = {
            option.tag for option in ElementTree.parse(folder / "config.sumocfg").iter()
        }
        self.network = ElementTree.parse(folder / "net.xml").getroot()
        self.lanes = {lane.get("id"): lane.attrib for lane in self.network.iter("lane")}
        self.handed_over = handed_over
        trips = self.sumo("tripinfo", "tripinfo")
        # A platoon that finds no room is taken off again within the step, and tries later.
        tries = [trip for trip in trips if trip["vaporized"] == "traci"]
        self.waiting = [trip for trip in trips if trip["depart"] == "-1" and trip not in tries]
        self.trips = {t["id"]: t for t in trips if t["depart"] != "-1" and t not in tries}
        self.everyone = self._tracks()
        self._samples, self._stops = defaultdict(dict), defaultdict(list)
        for row in self.table("vehicles"):
            self._samples[row["vehicle"]][self.step_of(row["time"])] = row
        stops = ElementTree.parse(folder / "routes.xml").iter("stop")
        planned = {stop.get("busStop"): float(stop.get("duration")) for stop in stops}
        for stop in self.sumo("stop", "stopinfo"):
            self._stops[stop["id"]].append(stop | {"planned": planned[stop["busStop"]]})
        self.vehicles = {name: track for name, track in self.everyone.items() if not track.on_foot}
        self.walkers = {name: track for name, track in self.everyone.items() if track.on_foot}

    def among(self, names):
        """The same run, with only these vehicles and their packets."""
        part = copy.copy(self)
        part.vehicles = {name: track for name, track in self.vehicles.items() if name in names}
        part.senders = frozenset(names)
        return part

    def of_type(self, message_type):
        """The same run, with only these packets."""
        part = copy.copy(self)
        part.message_type = message_type
        return part

    def _step_from(self, time):
        """The first step that ends at or after a time, which may lie between two."""
        return math.ceil((float(time) - self.begin) / self.step - 1e-4)

    def step_of(self, time):
        """The step that ends at a time in the tables."""
        return round((float(time) - self.begin) / self.step)

    def sumo_step(self, time):
        """The step that starts at a time in SUMO's outputs. For -1, which is never, it is inf."""
        return math.inf if float(time) < 0 else self.step_of(time) + 1

    def sumo(self, output, tag):
        if not (self.out / f"sumo/{output}.xml").exists():
            return []
        return [element.attrib for element in self._root(output).iter(tag)]

    def table(self, name):
        if name not in self._tables:
            with (self.out / f"{name}.csv").open(newline="", encoding="utf-8") as file:
                self._tables[name] = list(csv.DictReader(file))
        return self._tables[name]

    def events(self, event):
        return [
            {"step": self._step_from(row["time"]), "vehicle": row["vehicle"]}
            | json.loads(row["details"])
            for row in self.table("events")
            if row["event"] == event
        ]

    def in_platoon(self, name):
        return name.partition(".")[0] in self.platoons

    def is_survey(self, steps):
        return steps % self.survey == 0

    def at_stop(self, track, chosen=lambda stop: True):
        """For each row, whether the vehicle was at a stop of its schedule."""
        found = np.zeros(len(track.steps), bool)
        for stop in self._stops[track.name]:
            if chosen(stop):
                start, end = self.sumo_step(stop["started"]), self.sumo_step(stop["ended"])
                found |= (track.steps >= start) & (track.steps < end)
        return found

    def parked(self, track):
        return self.at_stop(track, lambda stop: stop["parking"] == "1")

    def driven(self, track):
        """For each row, whether a driver had the vehicle."""
        rows = self._samples[track.name]
        laws = [rows.get(step, {}).get("controller") for step in track.steps.tolist()]
        return np.array(laws) == "driver"

    def column(self, track, name):
        """A column of vehicles.csv, in step with the track's rows."""
        if (key := (track.name, name)) not in self.found:
            rows = self._samples[track.name]
            cells = [rows.get(step, {}).get(name) or "nan" for step in track.steps.tolist()]
            self.found[key] = np.array(cells, float)
        return self.found[key].copy()

    @cached_property
    def lanes_before(self):
        before = defaultdict(list)
        for link in self.network.iter("connection"):
            following = link.get("via") or f"{link.get('to')}_{link.get('toLane')}"
            before[following].append(f"{link.get('from')}_{link.get('fromLane')}")
        return before

    def _root(self, output):
        if output not in self.found:
            self.found[output] = ElementTree.parse(self.out / f"sumo/{output}.xml").getroot()
        return self.found[output]

    def _tracks(self):
        rows = defaultdict(list)
        entered = {name: self.sumo_step(trip["depart"]) for name, trip in self.trips.items()}
        for instant in self._root("fcd"):
            step = self.sumo_step(instant.get("time"))
            for element in instant:
                name = element.get("id")
                walks = element.tag == "person" and not element.get("vehicle")
                if walks or step >= entered.get(name, math.inf):
                    rows[name].append((step, element.attrib))
        return {name: Track(name, found) for name, found in rows.items()}


def once(work):
    """Keeps what a function finds about a whole run or a track, for other checks that need it."""

    @wraps(work)
    def kept(run, *track):
        if (work, *track) not in run.found:
            run.found[(work, *track)] = work(run, *track)
        return run.found[(work, *track)]

    return kept


def mean(values):
    values = list(values)
    return float(np.mean(values)) if values else None


def spells(flags):
    """The first and the last index of each unbroken run of true values."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], flags, [0]]).astype(int)))
    return list(zip(edges[::2], edges[1::2] - 1, strict=True))


def edge_of(lane):
    return lane.rpartition("_")[0]
