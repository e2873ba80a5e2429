"""Puts a run's outcome into sentences."""

import contextlib

import msgspec
import numpy as np

from colossumo_ros.core.events import Collision, Incident
from colossumo_ros.monitors.catalogue import INCIDENTS
from colossumo_ros.monitors.gaps import CLOSING
from colossumo_ros.report.digest import Digest
from colossumo_ros.results.limits import FINE_STEP
from colossumo_ros.results.tables import select
from colossumo_ros.results.text import counted

_NOTICEABLE = 0.1  # m/s^2: a leader that accelerates less has made no disturbance
_WIDER = 1.1  # A ratio of ranges that exceeds the sine's by this factor is worth telling.


def verdict(digest: Digest) -> list[str]:
    """Returns the sentences, of which the first is the headline."""
    others = [text for kind in INCIDENTS if kind is not Collision and (text := _told(digest, kind))]
    but = ", but not a clean run" if others else ""
    headline = _told(digest, Collision) or f"No collision{_so_far(digest)}{but}."
    margins = _gap(digest), _time_to_collision(digest), *_encroachment(digest)
    limits = digest.results.summary["limits"] or {}
    return [headline, *others, *limits.values(), *margins, *_stability(digest)]


def _so_far(digest: Digest) -> str:
    return "" if digest.results.status == "completed" else " in the part that was recorded"


def _told(digest: Digest, kind: type[Incident]) -> str | None:
    """Says how many incidents of this kind there were, and describes the first."""
    rows = digest.happened(kind.NAME)
    if not (count := len(rows["time"])):
        return None
    first = rows["vehicle"][0]
    with contextlib.suppress(msgspec.ValidationError):  # The id will do if the details are odd.
        first = msgspec.convert(rows["details"][0], kind).describe(first)
    if count > 1:
        first = f"first, {first}"
    return f"{counted(count, kind.NOUN)}{_so_far(digest)}: {first} at {rows['time'][0]:g} s."


def _gap(digest: Digest) -> str:
    # The summary's gap is taken at every step, but only inside platoons.
    exact = digest.results.summary["min_gap"]
    sampled = digest.smallest(digest.samples["gap"])
    if sampled and sampled[0] < 0 and (exact is None or exact > 0):
        return f"The smallest gap was below zero: {sampled[1]} overlapped the vehicle ahead."
    sentences = []
    if exact is not None:
        overlap = ", as cars collided" if exact < 0 else ""
        sentences.append(f"The smallest gap in a platoon was {exact:.2f} m{overlap}.")
    if sampled and (exact is None or 0 <= sampled[0] < exact - 0.005):
        gap, car, time = sampled
        sentences.append(
            f"The smallest gap sampled on the road was {gap:.2f} m, ahead of {car} at {time:g} s."
        )
    return " ".join(sentences) or "No vehicle had another ahead of it, so there is no gap."


def _time_to_collision(digest: Digest) -> str:
    gap, relative = digest.samples["gap"], digest.samples["relative_speed"]
    sampled = digest.smallest(np.maximum(gap, 0) / np.where(relative < -CLOSING, -relative, np.nan))
    value = digest.results.summary["min_time_to_collision"]
    if value is None and sampled:
        value = sampled[0]
    if value is None:
        return "No vehicle closed in on another, so there is no time to collision."
    was_sampled = sampled and abs(sampled[0] - value) < 0.01 * max(value, 1)
    where = f", for {sampled[1]} at {sampled[2]:g} s" if sampled and was_sampled else ""
    return f"The smallest time to collision was {value:.2f} s{where}."


def _encroachment(digest: Digest) -> list[str]:
    value = digest.results.summary["min_post_encroachment_time"]
    if value is None:
        return []
    return [f"Where paths crossed, the smallest post-encroachment time was {value:.2f} s."]


def _stability(digest: Digest) -> list[str]:
    platoons = [cars for cars in digest.platoons.values() if len(cars) > 1]
    if not platoons:
        return []
    if digest.results.status != "completed":
        return ["Whether disturbances grow down the platoon takes a whole run to tell."]
    run, summary = digest.results.run, digest.results.summary
    whole = _stayed_whole(digest, platoons)
    if (ratio := summary["amplitude_ratio"]) is not None:
        span = "the warm-up" if run["scenario"]["warm_up"] else "half of the run"
        sentences = [_trend(ratio, f"swing in speed, after {span},", len(platoons))]
        if ratio < _WIDER and (wider := _peak_to_peak(digest, whole)) > _WIDER * max(ratio, 1):
            sentences = [
                f"At the leader's frequency the last car's swing was {ratio:.2f} times the "
                f"leader's, but from peak to peak {wider:.2f} times: other disturbances grow."
            ]
        if gains := summary["string_gains"]:
            car = max(gains, key=gains.get)
            sentences.append(
                f"The largest gain over the car in front was {gains[car]:.3f}, of {car}."
            )
        return sentences
    profiles = [platoon["leader"]["profile"] for platoon in run["scenario"]["platoons"].values()]
    if "sine" in profiles or "square" in profiles:
        return ["This run gives no steady gain, so it does not show what becomes of disturbances."]
    return [_hardest_braking(digest, whole)]


def _peak_to_peak(digest: Digest, platoons: list[list[str]]) -> float:
    """Returns the largest ratio of ranges in speed. A square wave has higher frequencies too."""
    results = digest.results
    start = results.measured_from
    if not results.run["scenario"]["warm_up"]:
        start += results.summary["simulated_time"] / 2
    ranges = []
    for cars in platoons:
        ends = [select(own, own["time"] > start) for own in map(digest.of, (cars[0], cars[-1]))]
        if all(len(own["speed"]) for own in ends):
            ranges.append([float(np.ptp(own["speed"])) for own in ends])
    return max((last / first for first, last in ranges if first > _NOTICEABLE), default=0.0)


def _hardest_braking(digest: Digest, platoons: list[list[str]]) -> str:
    """Judges a disturbance that is no steady swing, such as a stop."""
    if not platoons:
        return "No platoon stayed whole, so this run does not show whether disturbances grow."
    samples = select(digest.samples, digest.samples["time"] > digest.results.measured_from)
    peaks = np.zeros(len(digest.names))
    np.maximum.at(peaks, samples["car"], np.abs(samples["acceleration"]))
    peak = dict(zip(digest.names, peaks, strict=True))
    ends = [(peak.get(cars[0], 0), peak.get(cars[-1])) for cars in platoons]
    ratios = [last / first for first, last in ends if first > _NOTICEABLE and last is not None]
    if not ratios:
        return "No leader changed speed, so this run does not show whether disturbances grow."
    if (step := digest.results.run["step"]) > FINE_STEP:
        return f"Steps of {step:g} s are too long to show what becomes of a single disturbance."
    return _trend(max(ratios), "hardest braking or acceleration", len(platoons))


def _trend(ratio: float, measure: str, platoons: int) -> str:
    ratio = round(ratio, 2)
    trend = "grow" if ratio > 1 else "shrink" if ratio < 1 else "neither grow nor shrink"
    where = "the platoon" if platoons == 1 else f"the worst of the {platoons} platoons"
    return (
        f"Disturbances {trend} down {where}: the last car's {measure} was {ratio:.2f} times "
        "the leader's."
    )


def _stayed_whole(digest: Digest, platoons: list[list[str]]) -> list[list[str]]:
    formations = digest.results.summary["formations"] or {}
    crashes = digest.happened("collision")
    upset = {*crashes["vehicle"], *(details.get("with") for details in crashes["details"])}
    for event in ("separation", "junction_split"):
        upset.update(digest.happened(event)["vehicle"])
    unchanged = [cars for cars in platoons if formations.get(cars[0], cars) == cars]
    return [cars for cars in unchanged if upset.isdisjoint(cars)]
