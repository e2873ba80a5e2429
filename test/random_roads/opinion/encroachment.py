"""Post-encroachment time, by trying each pose of one road user against each of another's."""

from collections import defaultdict
from itertools import combinations
from typing import NamedTuple

import numpy as np

from random_roads.opinion.bodies import ACROSS, PLAY, boxes_of, depth, is_exposed, trail_of
from random_roads.opinion.evidence import Between, edge_of, spells
from random_roads.opinion.incidents import teleported

_NEVER = 10  # s
_SURELY_ACROSS = np.sin(np.radians(45))
_STRIDE = 0.25  # m between two poses


class _Passage(NamedTuple):
    """One way through a junction. The arrays have an entry for each piece of each pose."""

    origin: str
    on_foot: bool
    boxes: list
    start: np.ndarray  # when the pose was taken up, in seconds into the run
    end: np.ndarray
    play: np.ndarray
    steady: np.ndarray  # whether it was in the junction, and not changing lane


def post_encroachment_time(run):
    passages = defaultdict(list)
    for track in run.everyone.values():
        for junction, passage in _passages(run, track):
            passages[junction].append(passage)
    pairs = [pair for each in passages.values() for pair in combinations(each, 2)]
    least, most = _NEVER, _NEVER
    for one, other in sorted(pairs, key=lambda pair: _time_apart(*pair)):
        if _time_apart(one, other) >= most:
            break
        if one.origin != other.origin and not (one.on_foot and other.on_foot):
            possible, certain = _waits(run, one, other, most)
            least, most = possible.min(initial=least), certain.min(initial=most)
    return None if least == _NEVER else Between(least, most, or_null=most == _NEVER)


def _time_apart(one, other):
    return max(one.start[0] - other.end[-1], other.start[0] - one.end[-1], 0)


def _waits(run, one, other, longest):
    """The times between poses that possibly cover one spot, and between those that surely do."""
    reach = one.boxes[2].max() + other.boxes[2].max() + 3
    i, j = np.nonzero(abs(one.boxes[0][:, None] - other.boxes[0]) < reach)
    waits = np.maximum(one.start[i] - other.end[j], other.start[j] - one.end[i]).clip(0)
    sine = abs((one.boxes[1][i] * np.conj(other.boxes[1][j])).imag)
    kept = (waits < longest) & (sine > ACROSS)
    i, j, waits, sine = i[kept], j[kept], waits[kept], sine[kept]
    deep = depth([part[i] for part in one.boxes], [part[j] for part in other.boxes])
    play = np.maximum(one.play[i], other.play[j]).clip(PLAY)
    possible = (deep > -play) & (np.maximum(one.end[i], other.end[j]) > (run.warm - 1) * run.step)
    certain = (deep > play) & (sine > _SURELY_ACROSS) & one.steady[i] & other.steady[j]
    certain &= np.maximum(one.start[i], other.start[j]) > (run.warm + run.survey) * run.step
    if one.on_foot or other.on_foot:  # SUMO's pedestrians brush past a vehicle that stands.
        certain &= (one.end - one.start)[i] + (other.end - other.start)[j] < 0.5
    return waits[possible], waits[certain]


def _passages(run, track):
    edges = track.lane if track.on_foot else np.array([edge_of(lane) for lane in track.lane])
    if track.on_foot:
        inside = is_exposed(run, track)
    else:
        # A long step can take a vehicle from one edge to the next, and a tail comes later.
        inside = np.char.startswith(edges, ":") | np.append(False, edges[1:] != edges[:-1])
        inside |= (track.position < track.kind["length"]) & (edges != edges[0])
        inside[1:] &= ~teleported(run, track)  # Its way up to a teleport still counts.
    along = np.append(0, np.cumsum(abs(np.diff(track.front))))
    # Whether each row follows from the one before. SUMO may make a pedestrian jump to a crossing.
    jumps = np.diff(along) > 2 * run.step + 1 if track.on_foot else teleported(run, track)
    joined = np.concatenate([[False], ~jumps, [False]])
    junctions = {edge.get("id"): edge.get("from") for edge in run.network.iter("edge")}
    for first, last in spells(inside):
        rows = np.arange(first - (1 if joined[first] else 0), last + (2 if joined[last + 1] else 1))
        moves = np.diff(track.front[rows])
        if not (joined[rows[1:]].all() and abs(moves).sum()):
            continue
        marks = np.append(np.arange(along[rows[0]], along[rows[-1]], _STRIDE), along[rows[-1]])
        start = np.interp(marks, along[rows] + 1e-9 * rows, track.steps[rows] * run.step)
        end = np.append(start[1:], track.steps[rows[-1]] * run.step)
        trail, play = (each[rows] for each in trail_of(run, track))
        points = np.array([np.interp(marks, along[rows], each) for each in trail.T]).T
        swerves = abs(abs(moves) - np.diff(track.odometer[rows])) > 0.5
        move = np.searchsorted(along[rows], marks).clip(1, len(moves)) - 1
        steady = ~swerves[move] & inside[rows][move] & inside[rows][move + 1]
        play = np.maximum(play[move], play[move + 1])
        boxes = [part.ravel() for part in boxes_of(points, track.kind["width"])]
        arrays = [np.repeat(each, points.shape[1] - 1) for each in (start, end, play, steady)]
        junction = junctions[edges[first]] or edges[first][1:].partition("_")[0]
        origin = track.name if track.on_foot else edges[max(first - 1, 0)]
        yield junction, _Passage(origin, track.on_foot, boxes, *arrays)
