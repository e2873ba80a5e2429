"""Who touched whom, by brute force on SUMO's floating car data."""

from itertools import combinations

import numpy as np

from random_roads.opinion.evidence import edge_of, once

_ROUNDING = 0.01  # m
PLAY = 0.4  # m by which a bent body may lie off its lanes, since its carriages are straight
_LANE = 3.2  # m
_PIECE = 3  # m
_BENDS = ("tram", "trailer", "bus/flexible", "truck/semitrailer")
ACROSS = np.sin(np.radians(15))  # The manual's 30°, less what two models of a body differ by.


def depth(one, other):
    """How far rectangles overlap, or below zero if they do not.

    Each is its middle, its heading, half its length and half its width.
    """

    def reach(box, axis):
        turn = box[1] * np.conj(axis)
        return box[2] * abs(turn.real) + box[3] * abs(turn.imag)

    axes = one[1], one[1] * 1j, other[1], other[1] * 1j
    apart = other[0] - one[0]
    return np.minimum.reduce(
        [reach(one, a) + reach(other, a) - abs((apart * np.conj(a)).real) for a in axes]
    )


@once
def trail_of(run, track):
    """For each row, points along the body from front to back, and how far off they may be."""
    length = track.kind["length"]
    bends = not {track.kind.get("vClass"), track.kind.get("guiShape")}.isdisjoint(_BENDS)
    back = np.linspace(0, length, round(length / _PIECE) + 1 if bends else 2)
    points = track.front[:, None] - track.heading[:, None] * back
    play = np.full(len(points), _ROUNDING)
    if bends:
        curved = np.array([len(_shape(run, lane)[0]) > 2 for lane in track.lane])
        straddles = (track.position < length) & (track.odometer > track.position)
        for row in np.flatnonzero(curved | straddles):
            points[row], play[row] = _along_lanes(run, track, row, back)
    return points, play


def _along_lanes(run, track, row, back):
    """Lays the body back along the lanes that lead to its own, from the edges that it came by.

    Returns the points, and how far off they may be.
    """
    came_by = {edge_of(lane) for lane in set(track.lane[:row].tolist())}
    lane, wanted = track.lane[row], track.position[row] - back
    (line, along), play = _shape(run, lane), PLAY
    while along[0] > wanted[-1]:
        if lane := _lane_before(run, lane, came_by):
            more, its_along = _shape(run, lane)
        else:
            # If it has changed lane since the junction, nobody can say where its tail lies.
            play = _LANE if len(came_by) > 1 else PLAY
            away = line[0] - line[1]
            more, its_along = line[0] + np.array([30, 0]) * away / abs(away), np.array([0, 30])
        line = np.append(more[:-1], line)
        along = np.append(its_along[:-1] - its_along[-1] + along[0], along)
    points = np.interp(wanted, along, line)
    aside = track.front[row] - points[0]
    return points + aside, play + abs(aside)


def _lane_before(run, lane, came_by):
    """A long step can skip a junction's own lanes, so the edge before them decides."""

    def was_driven(lane):
        inside = lane.startswith(":")
        return any(map(was_driven, run.lanes_before[lane])) if inside else edge_of(lane) in came_by

    return next(filter(was_driven, run.lanes_before[lane]), None)


@once
def _shape(run, lane):
    """A lane's corners, and the position of each on it. SUMO may stretch a lane to its length."""
    corners = [complex(*map(float, point.split(","))) for point in run.lanes[lane]["shape"].split()]
    along = np.append(0, np.cumsum(abs(np.diff(corners)) + 1e-9))
    return np.array(corners), along * float(run.lanes[lane]["length"]) / along[-1]


def boxes_of(points, width):
    """The rectangles between each two points of a trail."""
    along = points[..., :-1] - points[..., 1:]
    middle = (points[..., :-1] + points[..., 1:]) / 2
    return middle, np.exp(1j * np.angle(along)), abs(along) / 2, np.full(along.shape, width / 2)


def _without_corners(track, boxes):
    """A cross that lies within a car's outline, whose corners SUMO cuts off."""
    if track.kind.get("vClass", "passenger") != "passenger":
        return boxes
    middle, heading, length, width = (np.repeat(part, 2, axis=-1) for part in boxes)
    return middle, heading, length * [1, 0.8], width * [0.6, 1]


def _overlap(one, other):
    """The deepest overlap of two bodies in each row."""
    pieces = [part[..., :, None] for part in one], [part[..., None, :] for part in other]
    return depth(*pieces).max(axis=(-1, -2))


@once
def contacts(run):
    """The first step at which each pair surely touched, and that at which each may have."""
    sure, maybe = {}, {}
    trails = {name: trail_of(run, track) for name, track in run.everyone.items()}
    exposed = {name: is_exposed(run, track) for name, track in run.everyone.items()}
    for one, other in combinations(run.everyone.values(), 2):
        if one.steps[0] > other.steps[-1] or other.steps[0] > one.steps[-1]:
            continue
        steps, i, j = np.intersect1d(one.steps, other.steps, True, return_indices=True)
        reach = one.kind["length"] + other.kind["length"] + 3
        near = (
            abs(one.front[i] - other.front[j]) < reach + (one.speed[i] + other.speed[j]) * run.step
        )
        near &= exposed[one.name][i] & exposed[other.name][j]
        if one.on_foot or other.on_foot:
            near &= (other.speed[j] if one.on_foot else one.speed[i]) > 0
        if (one.on_foot and other.on_foot) or not near.any():
            continue
        (mine, my_play), (its, its_play) = trails[one.name], trails[other.name]
        steps, i, j = steps[near], i[near], j[near]
        boxes = boxes_of(mine[i], one.kind["width"]), boxes_of(its[j], other.kind["width"])
        deep = surely = _overlap(*boxes)
        if not (one.on_foot or other.on_foot) and (deep > 0).any():
            surely = _overlap(_without_corners(one, boxes[0]), _without_corners(other, boxes[1]))
        play = my_play[i] + its_play[j]
        within = _within_the_step(run, one, i, other, j) > -PLAY if run.step > 0.1 else False
        for found, touching in (sure, surely > play), (maybe, (deep > -play) | within):
            if touching.any():
                found[frozenset((one.name, other.name))] = steps[touching][0]
    # SUMO's own test is exact along a lane. In a junction it has bodies of its own.
    for crash in run.sumo("collision", "collision"):
        pair = frozenset((crash["collider"], crash["victim"]))
        for found in (sure, maybe) if crash["type"] == "collision" else (maybe,):
            found[pair] = min(found.get(pair, np.inf), run.sumo_step(crash["time"]))
    return sure, maybe


def _within_the_step(run, one, i, other, j):
    """The deepest overlap in the course of each step, of two whose paths cross.

    SUMO changes lane at the end of a step, so a vehicle that did is moved on in its old lane.
    """

    def earlier(track, rows):
        trail, before = trail_of(run, track)[0], np.maximum(rows - 1, 0)
        move = trail[rows] - trail[before]
        swerved = abs((move[:, 0] * np.conj(track.heading[before])).imag) > 2
        swerved &= abs(track.heading[rows] - track.heading[before]) < 0.1
        move[swerved] = (track.heading[before] * track.speed[rows] * run.step)[swerved, None]
        shares = np.linspace(0, 1, 11)[:, None, None]
        return boxes_of(trail[before] + shares * move, track.kind["width"])

    deep = np.full(len(i), -np.inf)
    across = abs((one.heading[i] * np.conj(other.heading[j])).imag) > ACROSS
    across &= one.speed[i] + other.speed[j] > 0
    if across.any():
        deep[across] = _overlap(earlier(one, i[across]), earlier(other, j[across])).max(axis=0)
    return deep


def is_exposed(run, track):
    """A parked vehicle is off the road, and so is a pedestrian who is not on a crossing."""
    if track.on_foot:
        return np.char.find(track.lane, "_c") >= 0
    return ~run.parked(track)
