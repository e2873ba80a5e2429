"""Gaps, swings and the age of data in platoons."""

import math

import numpy as np

from random_roads.opinion.bodies import contacts
from random_roads.opinion.evidence import Between, mean, once, spells
from random_roads.opinion.incidents import gaps

# The manual's target gaps: metres, and seconds at the car's speed.
_TARGETS = {"acc": (2, 1.2), "ploeg": (2, 0.5)}
_TARGETS |= dict.fromkeys(("path", "flatbed", "python_path"), (5, 0))
_CHANGES = ("controller", "maneuver_started", "fallback", "junction_split")


@once
def _views(run, track):
    """For each row, the cars that this one takes for its platoon. A view counts from the next."""
    views = [[]] * len(track.steps)
    for event in run.events("formation"):
        if event["vehicle"] == track.name and (since := track.at(event["step"])) is not None:
            since += 1 if since else 0
            views[since:] = [event["members"]] * (len(views) - since)
    return views


@once
def fronts(run, track):
    """For each row, its front car, or an empty text."""
    pairs = (dict(zip(view[1:], view, strict=False)) for view in _views(run, track))
    return np.array([front_of.get(track.name, "") for front_of in pairs], object)


def _cars(run):
    return [track for name, track in run.vehicles.items() if run.in_platoon(name)]


def _unharmed(run, track):
    crashes = [
        e["step"] for e in run.events("collision") if track.name in (e["vehicle"], e["with"])
    ]
    return track.steps <= min(crashes, default=math.inf)


def _until_crash(run, track):
    return (track.steps > run.warm) & _unharmed(run, track)


def min_gap(run):
    found = []
    for track in _cars(run):
        gap = gaps(run, track)[0]
        found += list(gap[(fronts(run, track) != "") & _until_crash(run, track) & ~np.isnan(gap)])
    return min(found, default=None)


def max_gap_error(run):
    """It is the gap less the law's target, until something in the platoon changes a target."""
    changes = [event for name in _CHANGES for event in run.events(name)]
    found = []
    for track in _cars(run):
        platoon = track.name[0]
        change = min((e["step"] for e in changes if e["vehicle"][0] == platoon), default=math.inf)
        standstill, headway = _TARGETS[run.platoons[platoon]["controller"]]
        errors = run.column(track, "gap_error")
        steady = (
            (track.steps < change) & (track.leader == fronts(run, track)) & (track.leader != "")
        )
        errors[steady] = (gaps(run, track)[0] - standstill - headway * track.speed)[steady]
        found += list(abs(errors[_until_crash(run, track) & ~np.isnan(errors)]))
    return max(found, default=None)


def ages(run, track, which):
    """In each row in which the car was a follower, or NaN."""
    return np.where(fronts(run, track) == "", np.nan, run.column(track, f"{which}_age"))


def mean_age(run):
    late = [
        ages(run, track, which)[track.steps > run.warm]
        for track in _cars(run)
        for which in ("leader", "front")
    ]
    return mean(age for each in late for age in each[~np.isnan(each)])


def formations(run):
    views = {event["vehicle"]: event["members"] for event in run.events("formation")}
    return {name: members for name, members in views.items() if members}


def separations(run):
    return Between(*(_separations(run, seconds) for seconds in (4.3, 3.7)))


def _separations(run, seconds):
    count = 0
    for track in _cars(run):
        front = fronts(run, track)
        present = [
            name and run.everyone[name].at(step) is not None
            for name, step in zip(front, track.steps, strict=True)
        ]
        far = track.gap > 2 + 1.2 * track.speed + 50
        apart = np.array(present, bool) & ((track.leader != front) | far)
        apart &= ~_manoeuvring(run, track) & _unharmed(run, track)
        count += sum((last - first) * run.step >= seconds for first, last in spells(apart))
    return count


def _manoeuvring(run, track):
    """For each row, whether a car of its formation had begun more manoeuvres than it had ended."""
    busy = np.zeros(len(track.steps), bool)
    for name in {event["vehicle"] for event in run.events("maneuver_started")}:
        under_way = np.zeros(len(track.steps))
        for kind, change in ("started", 1), ("completed", -1), ("aborted", -1):
            for event in run.events(f"maneuver_{kind}"):
                under_way[(track.steps > event["step"]) & (event["vehicle"] == name)] += change
        busy |= (under_way > 0) & [name in members for members in _views(run, track)]
    return busy


def _swings(run):
    """Each car's Fourier amplitude in each whole period of the window, the last period first."""
    leader = run.platoons.get("p", {}).get("leader", {})
    crashed = any(run.in_platoon(name) for pair in contacts(run)[0] for name in pair)
    if "frequency" not in leader or crashed or "p.0" not in run.vehicles:
        return None
    period = 1 / leader["frequency"] / run.step
    whole = int((run.last - (run.warm or run.last / 2)) / period + 1e-6)
    if whole < 2:
        return None
    swings = []
    for number in range(run.platoons["p"]["size"]):
        track = run.everyone[f"p.{number}"]
        phases = (run.last - track.steps[:, None] - period * np.arange(whole)) / period
        inside = (phases >= 0) & (phases < 1)
        level = (track.speed[:, None] * inside).sum(0) / inside.sum(0)
        waves = (track.speed[:, None] - level) * np.exp(2j * np.pi * phases) * inside
        swings.append(2 * waves.sum(0) / inside.sum(0))
    return np.array(swings)


def _ratio(run, swings, car, other):
    """The ratio of two cars' swings. It must be given if the periods agree, and the step allows."""
    whole = abs(swings[car].mean() / swings[other].mean())
    each = abs(swings[car] / swings[other])
    spread = abs(swings - swings.mean(1)[:, None]).max(1) / abs(swings.mean(1)).clip(
        abs(swings[0].mean())
    )
    disturbed = any(run.events(name) for name in ("fallback", "separation", "collision"))
    may_lack = spread.max() > 0.02 or run.step > 0.02 or disturbed
    return Between(min(whole, each.min()), max(whole, each.max()), or_null=may_lack)


def string_gains(run):
    swings = _swings(run)
    cars = range(1, 0 if swings is None else len(swings))
    return {f"p.{car}": _ratio(run, swings, car, car - 1) for car in cars}


def string_gain(run):
    if not (gains := list(string_gains(run).values())):
        return None
    low, high = max(gain.low for gain in gains), max(gain.high for gain in gains)
    return Between(low, high, gains[0].or_null)


def amplitude_ratio(run):
    swings = _swings(run)
    return None if swings is None else _ratio(run, swings, -1, 0)
