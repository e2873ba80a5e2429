"""Prepares the data of the report's map replay, cut down to a bounded size."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from colossumo_ros.core.signals import color_of
from colossumo_ros.report.coverage import for_replay
from colossumo_ros.report.digest import Digest
from colossumo_ros.results.tables import Column, select
from colossumo_ros.sensing.sensor import kind_by_size

# A pose takes up to 30 bytes of the page, and a point of road up to 20.
_MOST_POSES = 140_000
_MOST_FRAMES = 1200
_MOST_ROAD_POINTS = 100_000
_MOST_LETTERS = 500_000  # of signals' states
_USUAL_SIZE = np.array([4.0, 1.8])
_SURROUNDINGS = 300.0  # m of map around where the vehicles went
_PAINTS = {"vehicle": "#444444", "featured": "#0072b2", "crashed": "#c00000"}
_PAINTS |= {"cyclist": "#7b3fe4", "pedestrian": "#e6399b"}
_PAINTS |= {"lanes": "#c9c9c9", "paths": "#dadfd3"}
_PAINTS |= {"g": "#17a030", "y": "#f5b400", "r": "#ff2a1c", "o": "#888888"}  # lights


def replay(digest: Digest) -> dict[str, Any] | None:
    """Returns the replay's data, in decimetres from the corner of the area that was driven in.

    `follow` is a place in the list of `names` and then `stations`.
    """
    times, crowds = digest.instants
    if not len(times):
        return None
    count = min(len(times), _MOST_FRAMES, max(_MOST_POSES // int(crowds.max()), 2))
    times = np.union1d(times[:: math.ceil(len(times) / count)], times[-1:])
    names, samples = digest.poses(times)
    points = np.column_stack([samples["x"], samples["y"]])
    low, high = points.min(axis=0), points.max(axis=0)
    columns = [samples["car"], *((points - low) * 10).T, np.degrees(samples["yaw"])]
    poses = np.column_stack([*columns, samples["speed"] * 10]).round().astype(int)
    frames = np.split(poses, np.searchsorted(samples["time"], times[1:]))
    crashes = digest.happened("collision")
    crashed: dict[str, float] = {}
    for time, car, details in zip(*map(crashes.get, ["time", "vehicle", "details"]), strict=True):
        crashed.setdefault(car, time)
        crashed.setdefault(str(details.get("with")), time)
    featured = [names.index(car) for car in digest.featured if car in names]
    stations, road = digest.results.run["roadside"], digest.results.road
    sizes = _sizes(digest, names)
    kinds: list[str] = [kind_by_size(length / 10, width / 10) for length, width in sizes]
    for place in featured:
        kinds[place] = kinds[place].replace("vehicle", "featured")
    return {
        "names": names,
        "sizes": sizes,
        "kinds": kinds,
        "paints": _PAINTS,
        "times": times.tolist(),
        "frames": [frame.ravel().tolist() for frame in frames],
        "extent": _decimetres(high - low),
        "lanes": _lanes([lane for lane in road["lanes"] if lane["motor"]], low, high),
        "paths": _lanes([lane for lane in road["lanes"] if not lane["motor"]], low, high),
        "buildings": _buildings(road["buildings"], low, high),
        "signals": _signals(digest, road["lights"], times, low, high),
        "stations": [[name, *_decimetres(point - low)] for name, point in stations.items()],
        "jammers": _jammers(digest.results.run, low),
        "crashed": {place: crashed[car] for place, car in enumerate(names) if car in crashed},
        "featured": featured,
        "warnings": for_replay(digest, [*names, *stations], low),
        "follow": _follow(digest, [*names, *stations], featured),
    }


def _jammers(run: dict[str, Any], low: Column) -> list[list[Any]]:
    """Returns each jammer's name, its place, and the times at which it starts and ends, or None."""
    found = []
    for name, point in run["jammers"].items():
        jammer, begin = run["scenario"]["jammers"][name], run["begin"]
        end = begin + jammer["end"] if jammer["end"] else None
        found.append([name, *_decimetres(point - low), begin + jammer["start"], end])
    return found


def _follow(digest: Digest, names: list[str], featured: list[int]) -> int | None:
    if (asked := digest.results.run["scenario"]["follow"]) in names:
        return names.index(asked)
    return featured[len(featured) // 2] if featured and digest.platoons else None


def _signals(
    digest: Digest, lights: list[dict[str, Any]], times: Column, low: Column, high: Column
) -> list[dict[str, Any]]:
    """Returns each signal's lights, the frames at which they change, and their letters then."""
    near: defaultdict[str, list[list[int]]] = defaultdict(list)
    for light in lights:
        point = np.array([light["x"], light["y"]])
        if np.maximum(low - point, point - high).max() < _SURROUNDINGS:
            near[light["signal"]].append([light["link"], *_decimetres(point - low)])
    signals, room, changes = [], _MOST_LETTERS, digest.results.signals
    for name, own in near.items():
        rows = select(changes, changes["signal"] == name)
        if not len(rows["time"]):  # The run was killed before it wrote them.
            continue
        latest = np.maximum(np.searchsorted(rows["time"], times, "right") - 1, 0)
        kept, frames = np.unique(latest, return_index=True)
        if (room := room - len(kept) * (len(own) + 8)) < 0:
            break
        states = [
            "".join(color_of(state[link])[0] for link, *_ in own) for state in rows["state"][kept]
        ]
        signals.append({"lights": own, "frames": frames.tolist(), "states": states})
    return signals


def _sizes(digest: Digest, names: list[str]) -> list[list[int]]:
    """Returns lengths and widths. A killed run has none for those that were still on the road."""
    trips = digest.results.trips
    sizes = np.column_stack([trips["length"], trips["width"]])
    known = dict(zip(trips["vehicle"], sizes, strict=True))
    return [_decimetres(known.get(name, _USUAL_SIZE)) for name in names]


def _lanes(every_lane: list[dict[str, Any]], low: Column, high: Column) -> list[list[int]]:
    """Returns each lane as its width, then its points. A city keeps only its longest lanes."""
    near = []
    for lane in every_lane:
        shape = np.array(lane["shape"])[:, :2]
        least, most = shape.min(axis=0), shape.max(axis=0)
        if (most > low - _SURROUNDINGS).all() and (least < high + _SURROUNDINGS).all():
            near.append((np.hypot(*(most - least)), lane["width"], shape))
    lanes, room = [], _MOST_ROAD_POINTS
    for _, width, shape in sorted(near, key=lambda lane: -lane[0]):
        room -= len(shape)
        if room < 0:
            break
        lanes.append([round(width * 10), *_decimetres(shape - low)])
    return lanes


def _buildings(footprints: list[Any], low: Column, high: Column) -> list[list[int]]:
    """Returns the footprints' rings. A city keeps those nearest to where the vehicles went."""
    corners = np.reshape([footprint[0][0] for footprint in footprints], (-1, 2))
    outside = np.maximum(low - corners, corners - high).max(axis=1)
    rings, room = [], _MOST_ROAD_POINTS
    for place in np.argsort(outside, kind="stable"):
        room -= sum(map(len, footprints[place]))
        if room < 0 or outside[place] > _SURROUNDINGS:
            break
        rings += [_decimetres(np.array(ring) - low) for ring in footprints[place]]
    return rings


def _decimetres(metres: Column) -> list[int]:
    return [round(value * 10) for value in metres.ravel().tolist()]
