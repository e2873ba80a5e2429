"""The compiled loops over links. They follow each past walls and vehicles, and sum its losses.

An obstacle is a row of x0, y0, x1, y1, its height and its vehicle's number. A *grid* lists those
in each square cell: it is its (x, y, cell size, columns, rows), each cell's first place in the
list, and the list.
"""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from colossumo_ros.radio.packet.compiled import compiled, helper

_WALL_LOSS, _LOSS_A_METRE = 9.0, 0.4  # dB, after Sommer et al.
# Shadowing is drawn at even steps along the way, and blended between them. Its correlation falls
# to 1/e over 0.9 of a step, which is 10 m in the open and 13 m behind buildings or vehicles.
_STEP, _STEP_BEHIND = 10 / 0.9, 13 / 0.9
_NORMAL = np.array([NormalDist().inv_cdf((place + 0.5) / 4096) for place in range(4096)])
_PAD = 1e-3  # m round an obstacle, so that rounding cannot leave it out of a cell


@compiled
def fill_grid(shape: Any, obstacles: Any, firsts: Any, listed: Any) -> None:
    """Sorts obstacles into a grid's cells, in two calls.

    The first, with an empty `listed`, counts each cell's obstacles in `firsts`. The second takes
    the running sum of those counts and fills each cell from its end, which moves `firsts` back to
    the starts.
    """
    x, y, size, columns, _ = shape
    for place in range(len(obstacles)):
        x0, y0 = obstacles[place, 0] - x, obstacles[place, 1] - y
        x1, y1 = obstacles[place, 2] - x, obstacles[place, 3] - y
        west, east = int((min(x0, x1) - _PAD) / size), int((max(x0, x1) + _PAD) / size)
        for row in range(int((min(y0, y1) - _PAD) / size), int((max(y0, y1) + _PAD) / size) + 1):
            for cell in range(row * columns + west, row * columns + east + 1):
                if len(listed):
                    firsts[cell] -= 1
                    for column in range(6):
                        listed[firsts[cell], column] = obstacles[place, column]
                else:
                    firsts[cell] += 1


@compiled
def path_losses(
    law: Any, antennas: Any, sources: Any, runs: Any, walls: Any, vehicles: Any, found: Any
) -> None:
    """Works out the loss from each source to each radio that it could disturb.

    `sources` are their rows, and the distance and loss up to which each has links. `runs` are
    their candidates, as `Layout.runs` gives them. It fills `found` with the end of each source's
    links, and with each link's receiver and its loss in dB.
    """
    (order, starts, counts), (ends, rows, losses) = runs, found
    total, rules = 0, law[0]
    for place in range(len(ends)):
        row, horizon, rules.most_loss = sources[0][place], sources[1][place], sources[2][place]
        sender = antennas[row]
        # From outside the map, to learn how many buildings the sender is in.
        west = min(walls[0][0], sender.x) - 1
        depth = _cross(walls, west, sender.y, sender.x, sender.y, 0, np.inf, np.inf, -1, -1)[2]
        for run in range(3 * place, 3 * place + 3):
            for candidate in range(starts[run], starts[run] + counts[run]):
                receiver = antennas[order[candidate]]
                squared = (receiver.x - sender.x) ** 2 + (receiver.y - sender.y) ** 2
                if squared <= horizon**2 and order[candidate] != row:
                    log_d = math.log(max(squared, rules.nearest**2)) * (0.5 / math.log(10))
                    loss = _loss(rules, sender, receiver, log_d, depth, walls, vehicles)
                    if loss < rules.most_loss:
                        rows[total], losses[total] = order[candidate], loss
                        total += 1
        ends[place] = total


@helper
def _loss(law: Any, a: Any, b: Any, log_d: float, depth: int, walls: Any, vehicles: Any) -> Any:
    """Returns the dB lost between two antennas. `depth` is how many buildings `a` stands in."""
    loss = -np.inf
    for line in range(len(law.near)):
        loss = max(loss, law.near[line] + law.slope[line] * log_d)
    pair, way = a.key + b.key, a.travelled + b.travelled  # sums, so the same in both directions
    if len(walls[2]):
        enough = 0.0 if law.is_3gpp else law.most_loss + 4 * law.shadowing - loss
        added = _cross(walls, a.x, a.y, b.x, b.y, depth, enough, np.inf, -1, -1)[0]
        if added and law.is_3gpp:
            loss = max(loss, law.behind_near + law.behind_slope * log_d)
            return loss + law.shadowing * 4 / 3 * _fading(~pair, way / _STEP_BEHIND)
        loss += added
    low, high = min(a.height, b.height), max(a.height, b.height)
    if len(vehicles[2]) and law.tallest >= low:
        enough = high + 1e-9 if law.tallest > high else low
        tallest = _cross(vehicles, a.x, a.y, b.x, b.y, 0, np.inf, enough, a.body, b.body)[1]
        if tallest >= low:
            mean, deviation = (9.0, 4.5) if tallest > high else (5.0, 4.0)
            luck = _fading(pair + np.uint64(1 << 63), way / _STEP_BEHIND)
            loss += max(mean + max(15 * log_d - 41, 0) + deviation * luck, 0)
    return loss + law.shadowing * _fading(pair, way / _STEP)


@helper
def _cross(
    grid: Any,
    x: float,
    y: float,
    end_x: float,
    end_y: float,
    depth: int,
    most_loss: float,
    most_height: float,
    own: int,
    other: int,
) -> tuple[float, float, int]:
    """Follows a line through a grid, past the obstacles of any vehicle but `own` and `other`.

    Returns the loss if the obstacles are walls, the tallest one's height, and the number of
    buildings that the line ends in. It stops early once the loss or the height is past its most.
    """
    (west, south, size, columns, rows), firsts, listed = grid
    dx, dy = end_x - x, end_y - y
    length = math.sqrt(dx * dx + dy * dy)
    column, row = math.floor((x - west) / size), math.floor((y - south) / size)
    # The shares of the line at which it leaves this column and this row, and those of a whole one.
    next_x = (west + (column + 1 if dx > 0 else column) * size - x) / dx if dx else np.inf
    next_y = (south + (row + 1 if dy > 0 else row) * size - y) / dy if dy else np.inf
    each_x, each_y = abs(size / dx), abs(size / dy)
    entered, crossed, inside, loss, tallest = 0.0, 0, 0.0, 0.0, 0.0
    while entered < 1 and loss <= most_loss and tallest < most_height:
        left = min(next_x, next_y, 1.0)
        if 0 <= column < columns and 0 <= row < rows:
            for place in range(firsts[row * columns + column], firsts[row * columns + column + 1]):
                x0, y0 = listed[place, 0] - x, listed[place, 1] - y
                x1, y1 = listed[place, 2] - x, listed[place, 3] - y
                first, second = dx * y0 - dy * x0, dx * y1 - dy * x1
                if (first > 0) != (second > 0) and own != listed[place, 5] != other:
                    share = (x0 * y1 - y0 * x1) / (second - first)
                    if entered <= share < left:  # else it is another cell's to count
                        inwards = 1 if first > 0 else -1
                        crossed, depth = crossed + 1, depth + inwards
                        inside -= inwards * share
                        tallest = max(tallest, listed[place, 4])
            if crossed or depth:
                metres = max(inside + depth * left, 0) * length
                loss = _WALL_LOSS * crossed + _LOSS_A_METRE * metres
        entered = max(left, entered)
        if next_x < next_y:
            column, next_x = column + (1 if dx > 0 else -1), next_x + each_x
        else:
            row, next_y = row + (1 if dy > 0 else -1), next_y + each_y
    return loss, tallest, depth


@helper
def _fading(pair: Any, steps: float) -> Any:
    """Returns a pair's standard normal value, which changes smoothly with `steps`."""
    pair = _mix(pair)
    steps += np.int64(pair >> np.uint64(54)) / 1024
    whole = int(steps)
    share = steps - whole
    before = _NORMAL[_mix(pair + np.uint64(whole)) >> np.uint64(52)]
    after = _NORMAL[_mix(pair + np.uint64(whole + 1)) >> np.uint64(52)]
    return (before * (1 - share) + after * share) / math.sqrt(1 - 2 * share * (1 - share))


@helper
def _mix(key: Any) -> Any:
    """SplitMix64's output function, as in draws.py."""
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


@compiled
def fill_links(links: Any, found: Any, packets: Any, radios: Any, levels: Any) -> None:
    """Gives each link its receiver, its power, and the most interference that it survives.

    `packets` are their keys, power and noise in mW, and the factor by which their data rate raises
    the SINR that they need. `radios` are their keys and slots. `levels` are the threshold in mW,
    and the SINR that each draw needs.
    """
    (ends, rows, losses), (keys, powers, noises, factors) = found, packets
    (radio_keys, slots), (threshold, needed) = radios, levels
    first = 0
    for packet in range(len(ends)):
        key, power, factor = _mix(keys[packet]), powers[packet], factors[packet]
        for place in range(first, ends[packet]):
            link = links[place]
            link.receiver = slots[rows[place]]
            link.power = power * np.exp(np.float32(losses[place] * (-math.log(10) / 10)))
            link.tolerance, link.interference, link.deaf, link.decoded = -1.0, 0.0, False, 0
            if link.power >= threshold:
                draw = _mix(key + radio_keys[rows[place]]) >> np.uint64(48)
                link.tolerance = link.power / (needed[draw] * factor) - noises[packet]
        first = ends[packet]


@compiled
def find_links(frames: Any, links: Any, asked: Any, scratch: Any, places: Any) -> None:
    """Fills `places` with each `asked` receiver's place among its frame's links, or -1."""
    (of_frames, receivers), current, first, last = asked, -1, 0, 0
    for query in range(len(places)):
        if of_frames[query] != current:
            current = of_frames[query]
            first, last = frames[current].first, frames[current].last
            for place in range(first, last):
                scratch[links[place].receiver] = place
        place = scratch[receivers[query]]
        is_there = first <= place < last and links[place].receiver == receivers[query]
        places[query] = place - first if is_there else -1


@compiled
def compact(frames: Any, links: Any, kept: Any) -> None:
    """Moves to the front the links of these frames, which are in the order of their links."""
    used = 0
    for index in kept:
        first, count = frames[index].first, frames[index].last - frames[index].first
        for place in range(count):
            links[used + place] = links[first + place]
        frames[index].first, frames[index].last = used, used + count
        used += count
