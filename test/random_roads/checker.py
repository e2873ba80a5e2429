"""Works out what happened in a run from its tables alone. It shares no code with the product.

vehicles.csv must have a row for every step.
"""

import cmath
import csv
import io
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import NamedTuple
from xml.etree import ElementTree

ROUNDING = 0.01  # m. A contact that is shallower than this may be there or not.
# m/s^2. An ordinary stop, at just 4.5, is not hard. The rounded table cannot tell between these.
MAYBE_HARD, SURELY_HARD = 4.505, 4.515
LONGEST_CAR = 7  # m
SIZE_ON_FOOT = (0.215, 0.478)
LIMITS = {(12, 2.5): 7.0, (6.5, 2.1): 6.0}  # m/s^2, of a truck and a van by their sizes; else 9


class Row(NamedTuple):
    time: float
    front: complex
    heading: complex
    speed: float
    acceleration: float
    lane: tuple
    driven: bool


@dataclass
class Findings:
    vehicles: int = 0
    contacts: dict = field(default_factory=dict)  # for each pair: when, and who is to blame
    grazes: set = field(default_factory=set)
    impossible_brakings: list = field(default_factory=list)  # (vehicle, time)
    hard_brakings: Counter = field(default_factory=Counter)  # by each of the two thresholds
    corners_cut: int = 0  # by a truck, into a platoon car

    def caused_by(self, letters):
        return {
            pair: time
            for pair, (time, blamed) in self.contacts.items()
            if any(name[0] in letters for name in blamed)
        }


def check(file, sizes):
    """`sizes` gives length and width by a vehicle's id, or else by its first letter.

    All bodies are rigid here. `opinion/bodies.py` has those that bend, which need the map.
    """
    tracks, instants = defaultdict(list), defaultdict(dict)
    with file.open(newline="") as stream:
        for cells in csv.DictReader(stream):
            time, x, y, yaw, speed, acceleration = (
                float(cells[name]) for name in ("time", "x", "y", "yaw", "speed", "acceleration")
            )
            lane = cells["edge"], cells["lane"]
            row = Row(
                time,
                complex(x, y),
                cmath.rect(1, yaw),
                speed,
                acceleration,
                lane,
                cells.get("controller") == "driver",
            )
            tracks[cells["vehicle"]].append(row)
            instants[time][cells["vehicle"]] = row
    found = Findings(len(tracks))
    sizes = {name: sizes.get(name) or sizes[name[0]] for name in tracks}
    step = min((b - a for a, b in pairwise(instants)), default=1)
    for name, track in tracks.items():
        _check_braking(name, track, step, found, LIMITS.get(sizes[name], 9))
    for name, row in _pedestrians(file.with_name("pedestrians.csv")):
        tracks[name].append(row)
        instants[row.time][name], sizes[name] = row, SIZE_ON_FOOT
    for rows in instants.values():
        _check_contacts(rows, tracks, sizes, found)
    return found


def _pedestrians(file):
    """Those on a crossing. The others are on a pavement."""
    with file.open(newline="") if file.exists() else io.StringIO() as stream:
        for cells in csv.DictReader(stream):
            time, x, y, yaw, v = (float(cells[name]) for name in ("time", "x", "y", "yaw", "speed"))
            row = Row(time, complex(x, y), cmath.rect(1, yaw), v, 0, ("on foot", 0), False)
            if "_c" in cells["edge"]:
                yield cells["pedestrian"], row


def unsafe_phases(network, changes):
    """Where a signal skipped a phase of its program, or cut one too short.

    `changes` are the rows of signals.csv. A green may be cut to 5 s, unless it only continues one.
    """
    program = [phase.attrib for phase in ElementTree.parse(network).iterfind("tlLogic/phase")]
    remarks = []
    for number, (row, following) in enumerate(pairwise(changes)):
        phase, before = program[number % len(program)], program[number % len(program) - 1]
        lasted, least = float(following["time"]) - float(row["time"]), float(phase["duration"])
        letters = zip(before["state"], phase["state"], strict=True)
        turns = any(old + new in ("rG", "rg", "gG", "yG") for old, new in letters)
        if "y" not in phase["state"] and (turns or "minDur" in phase):
            least = min(least, 5)
        if row["state"] != phase["state"] or lasted < least - 0.11:
            remarks.append(f"{row['state']} for {lasted:.1f} s at {row['time']} s, not {phase}")
    return remarks


def _check_braking(name, track, step, found, limit):
    last, braking = -1e9, set()
    for before, row in pairwise(track):
        teleported = row.time - before.time > 1.5 * step or abs(row.front - before.front) > 15
        if not teleported and (before.speed - row.speed) / step > limit + 0.05:
            if row.time - last >= 1:
                found.impossible_brakings.append((name, row.time))
            last = row.time
            found.hard_brakings.update({MAYBE_HARD, SURELY_HARD} - braking)
            braking = {MAYBE_HARD, SURELY_HARD}
        if round(row.time * 10, 6) % 1 == 0:
            # A driver's acceleration is reported as a mean, so its speeds tell instead.
            rate = (before.speed - row.speed) / step if row.driven else -row.acceleration
            hard = {each for each in (MAYBE_HARD, SURELY_HARD) if rate > each and not teleported}
            found.hard_brakings.update(hard - braking)
            braking = hard | (braking if row.acceleration <= -1 else set())


def _check_contacts(rows, tracks, sizes, found):
    for (one, first), (other, second) in combinations(rows.items(), 2):
        if (
            abs(first.front - second.front) > 26
            or (sizes[other] == SIZE_ON_FOOT and (sizes[one] == SIZE_ON_FOOT or not first.speed))
            or (pair := frozenset((one, other))) in found.contacts
        ):
            continue
        bodies = (first, *sizes[one]), (second, *sizes[other])
        if abs(first.front - second.front) > sum(sizes[one]) + sum(sizes[other]):
            continue
        if _overlap(*bodies, grow=ROUNDING):
            found.grazes.add(pair)
            if _overlap(
                *bodies, grow=-ROUNDING, cut=SIZE_ON_FOOT not in (sizes[one], sizes[other])
            ):
                blamed = _cut_the_corner(one, other, rows, tracks, sizes)
                found.corners_cut += bool(blamed) and any(name[0] in "pq" for name in pair)
                blamed = blamed or _blame(one, first, other, second, tracks)
                found.contacts[pair] = first.time, blamed


def _corners(row, length, width, grow, cut):
    """Counter-clockwise. With `cut`, a car's corners are cut off as SUMO cuts them."""
    side, tail = width / 2 + grow, -length - grow
    right = [(tail, -side), (grow, -side)]
    if cut and length < LONGEST_CAR:
        right = [
            (tail, -0.6 * side),
            (-0.9 * length, -side),
            (-0.1 * length, -side),
            (grow, -0.6 * side),
        ]
    local = right + [(along, -aside) for along, aside in reversed(right)]
    return [row.front + complex(*corner) * row.heading for corner in local]


def _overlap(one, other, grow, cut=False):
    """Clips one outline by each side of the other, and sees if anything is left."""
    left, fence = _corners(*one, grow, cut), _corners(*other, grow, cut)
    for start, end in pairwise([*fence, fence[0]]):
        depths = [((point - start) / (end - start)).imag for point in left]
        kept = []
        for place, (point, depth) in enumerate(zip(left, depths, strict=True)):
            if (depths[place - 1] >= 0) != (depth >= 0):
                kept.append(point + (left[place - 1] - point) * depth / (depth - depths[place - 1]))
            kept += [point] * (depth >= 0)
        if not (left := kept):
            return False
    return True


def _cut_the_corner(one, other, rows, tracks, sizes):
    """The truck, if it swung out in a turn: the other is clear of the way that its front took."""
    for truck, car in (one, other), (other, one):
        (length, width), now = sizes[truck], rows[truck]
        way = [row for row in tracks[truck] if row.time <= now.time]
        way = [row for row in way if abs(row.front - now.front) < length + 1]
        pieces = [(a.front, b.front - a.front) for a, b in pairwise(way) if a.front != b.front]
        strips = [
            (now._replace(front=start + step, heading=step / abs(step)), abs(step), width)
            for start, step in pieces
        ]
        body, turns = (rows[car], *sizes[car]), abs(way[0].heading - now.heading) > 0.05
        if truck[0] == "t" and turns and not any(_overlap(s, body, grow=0) for s in strips):
            return {truck}
    return set()


def _blame(one, first, other, second, tracks):
    """The one behind, and also one that had just cut in. In any other contact, those that moved."""
    if abs(cmath.phase(first.heading / second.heading)) > 0.3 or first.lane != second.lane:
        return {name for name, row in ((one, first), (other, second)) if row.speed} or {one, other}
    ahead = ((second.front - first.front) / first.heading).real > 0
    rear, front = (one, other) if ahead else (other, one)
    lately = {row.lane for row in tracks[front] if first.time - 2 <= row.time <= first.time}
    cut_in = any(edge == first.lane[0] and lane != first.lane[1] for edge, lane in lately)
    return {rear, front} if cut_in else {rear}


def disagreements(found, summary, events):
    """Where a run's own summary and events differ from the findings."""
    told = {frozenset((event["vehicle"], event["with"])) for event in events("collision")}
    background = [pair for pair in told if all(name[0] in "ct" for name in pair)]
    remarks = [f"missed a contact of {sorted(pair)}" for pair in found.contacts.keys() - told]
    remarks += [f"made up a contact of {sorted(pair)}" for pair in told - found.grazes]
    least, most = found.hard_brakings[SURELY_HARD], found.hard_brakings[MAYBE_HARD]
    if not least <= summary["hard_brakings"] <= most:
        remarks.append(f"{summary['hard_brakings']} hard brakings, not {least} to {most}")
    figures = {
        "contacts": (summary["collisions"], len(told)),
        "contacts of the config's own": (summary["background_collisions"], len(background)),
        "impossible brakings": (
            summary["forced_stops"] + summary["excess_brakings"],
            len(found.impossible_brakings),
        ),
        "vehicles": (summary["vehicles"], found.vehicles),
    }
    return remarks + [f"{a} {name}, not {b}" for name, (a, b) in figures.items() if a != b]
