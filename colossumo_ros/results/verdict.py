"""A run's outcome in sentences."""

import numpy as np

from colossumo_ros.results.digest import Digest
from colossumo_ros.results.quantities import counted

_CLOSING = -0.1  # m/s, as in the summary
_NOTICEABLE = 0.1  # m/s^2: a leader that accelerates less has made no disturbance


def verdict(digest: Digest) -> list[str]:
    """The first sentence is the headline."""
    return [_collisions(digest), _gap(digest), _time_to_collision(digest), *_stability(digest)]


def _collisions(digest: Digest) -> str:
    crashes = digest.happened("collision")
    count = len(crashes["time"])
    so_far = "" if digest.results.status == "completed" else " in the part that was recorded"
    if not count:
        return f"No collision{so_far}."
    other = crashes["details"][0].get("with", "another vehicle")
    first = f"{crashes['vehicle'][0]} ran into {other} at {crashes['time'][0]:g} s"
    return f"{counted(count, 'collision')}{so_far}: {'first, ' * (count > 1)}{first}."


def _gap(digest: Digest) -> str:
    # The summary's is taken at every step, but only inside platoons.
    exact = digest.results.summary.get("min_gap")
    sampled = digest.smallest(digest.samples["gap"])
    if sampled and sampled[0] < 0 and (exact is None or exact > 0):
        return f"The smallest gap was below zero: {sampled[1]} overlapped the vehicle ahead."
    sentences = []
    if exact is not None:
        overlap = ", as cars collided" * (exact < 0)
        sentences.append(f"The smallest gap in a platoon was {exact:.2f} m{overlap}.")
    if sampled and (exact is None or 0 <= sampled[0] < exact - 0.005):
        gap, car, time = sampled
        sentences.append(
            f"The smallest gap sampled on the road was {gap:.2f} m, ahead of {car} at {time:g} s."
        )
    return " ".join(sentences) or "No vehicle had another ahead of it, so there is no gap."


def _time_to_collision(digest: Digest) -> str:
    gap, relative = digest.samples["gap"], digest.samples["relative_speed"]
    sampled = digest.smallest(np.maximum(gap, 0) / np.where(relative < _CLOSING, -relative, np.nan))
    value = digest.results.summary.get("min_time_to_collision")
    if value is None and sampled:
        value = sampled[0]
    if value is None:
        return "No vehicle closed in on another, so there is no time to collision."
    where = f", for {sampled[1]} at {sampled[2]:g} s" if sampled and digest.stride == 1 else ""
    return f"The smallest time to collision was {value:.2f} s{where}."


def _stability(digest: Digest) -> list[str]:
    platoons = [cars for cars in digest.platoons.values() if len(cars) > 1]
    if not platoons:
        return []
    if digest.results.status != "completed":
        return ["Whether disturbances grow down the platoon takes a whole run to tell."]
    ratio = digest.results.summary.get("amplitude_ratio")
    measure = "swing in speed, in the second half of the run,"
    if ratio is None:
        # A leader that has come to rest has no swing, but its braking was a disturbance.
        peaks = np.zeros(len(digest.names))
        np.maximum.at(peaks, digest.samples["car"], np.abs(digest.samples["acceleration"]))
        peak = dict(zip(digest.names, peaks, strict=True))
        ends = [(peak.get(cars[0], 0), peak.get(cars[-1])) for cars in platoons]
        ratios = [last / first for first, last in ends if first > _NOTICEABLE and last is not None]
        if not ratios:
            return ["No leader changed speed, so this run does not show whether disturbances grow."]
        ratio, measure = max(ratios), "hardest braking or acceleration"
    ratio = round(ratio, 2)
    trend = "grow" if ratio > 1 else "shrink" if ratio < 1 else "neither grow nor shrink"
    where = "the platoon" if len(platoons) == 1 else f"the worst of the {len(platoons)} platoons"
    return [
        f"Disturbances {trend} down {where}: the last car's {measure} was {ratio:.2f} times "
        "the leader's."
    ]
