"""The data of the report's map replay, cut down to a size that any run fits."""

import math
from typing import Any

import numpy as np

from colossumo_ros.results.reading import read_json
from colossumo_ros.results.report.digest import Digest
from colossumo_ros.results.tables import Column

# A pose takes up to 30 bytes of the page, and a point of road up to 20.
_MOST_POSES = 140_000
_MOST_FRAMES = 1200
_MOST_ROAD_POINTS = 100_000
_USUAL_SIZE = np.array([4.0, 1.8])
_SURROUNDINGS = 300.0  # m of map around where the vehicles went


def replay(digest: Digest) -> dict[str, Any] | None:
    """Lengths are whole decimetres from the corner of the area that was driven in."""
    samples = digest.samples
    if not len(samples["time"]):
        return None
    points = np.column_stack([samples["x"], samples["y"]])
    low, high = points.min(axis=0), points.max(axis=0)
    times, starts, sizes = np.unique(samples["time"], return_index=True, return_counts=True)
    count = min(len(times), _MOST_FRAMES, max(_MOST_POSES // int(sizes.max()), 2))
    kept = np.unique([*range(0, len(times), math.ceil(len(times) / count)), len(times) - 1])
    rows = np.concatenate([np.arange(int(sizes[frame])) + starts[frame] for frame in kept])
    cars, places = np.unique(samples["car"][rows], return_inverse=True)
    names = [digest.names[car] for car in cars]
    columns = [places, *((points[rows] - low) * 10).T, np.degrees(samples["yaw"][rows])]
    poses = np.column_stack([*columns, samples["speed"][rows] * 10]).round().astype(int)
    crashes = digest.happened("collision")
    crashed: dict[str, float] = {}
    for time, car, details in zip(*map(crashes.get, ["time", "vehicle", "details"]), strict=True):
        crashed.setdefault(car, time)
        crashed.setdefault(str(details.get("with")), time)
    featured = [names.index(car) for car in digest.featured if car in names]
    stations = digest.results.run.get("roadside", {})
    road = read_json(digest.results.folder / "road.json")
    return {
        "names": names,
        "sizes": _sizes(digest, names),
        "times": times[kept].tolist(),
        "frames": [frame.ravel().tolist() for frame in np.split(poses, sizes[kept].cumsum()[:-1])],
        "extent": _decimetres(high - low),
        "lanes": _lanes(road["lanes"], low, high),
        "buildings": _buildings(road.get("buildings", []), low, high),
        "stations": [[name, *_decimetres(point - low)] for name, point in stations.items()],
        "crashed": {place: crashed[car] for place, car in enumerate(names) if car in crashed},
        "featured": featured,
        "follow": featured[len(featured) // 2] if featured and digest.platoons else None,
    }


def _sizes(digest: Digest, names: list[str]) -> list[list[int]]:
    """Length and width. An older folder has none, nor has a killed run for those on the road."""
    trips = digest.results.trips
    sizes = np.column_stack([trips["length"], trips["width"]])
    known = dict(zip(trips["vehicle"], sizes, strict=True))
    return [_decimetres(known.get(name, _USUAL_SIZE)) for name in names]


def _lanes(every_lane: list[dict[str, Any]], low: Column, high: Column) -> list[list[int]]:
    """Each lane as its width, then its points. A city keeps only its longest lanes."""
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
    """The rings of their footprints. A city keeps those nearest to where the vehicles went."""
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
