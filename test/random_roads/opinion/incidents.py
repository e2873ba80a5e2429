"""Incidents and near misses, from SUMO's own outputs."""

import math

import numpy as np

from random_roads.opinion.bodies import contacts
from random_roads.opinion.evidence import Between, edge_of, once, spells

_HARD, _EASED = 4.5, 1  # m/s²
_STANDING = 0.1  # m/s


def collisions(run):
    ours = run.vehicles.keys()
    return Between(*(sum(not ours.isdisjoint(pair) for pair in found) for found in contacts(run)))


def background_collisions(run):
    halted = {event["vehicle"]: event["step"] for event in run.events("halted")}

    def left_to_sumo(name, step):
        track = run.everyone[name]
        from_config = name.startswith("rider") if track.on_foot else not track.ours
        return from_config and step <= halted.get(name, math.inf)

    counts = (
        sum(
            all(left_to_sumo(name, step) for name in pair) and not pair.isdisjoint(run.vehicles)
            for pair, step in found.items()
        )
        for found in contacts(run)
    )
    return Between(*counts)


@once
def teleported(run, track):
    """For each row but the first, whether the vehicle was moved there, and did not drive."""
    starts = [event["step"] for event in run.events("teleport") if event["vehicle"] == track.name]
    return np.isin(track.steps[1:], starts) | (np.diff(track.steps) > 1)


def _beyond_brakes(run, track):
    """The steps at which it lost speed faster than its brakes allow."""
    braking = -np.diff(track.speed) / run.step
    beyond = (braking > track.kind["emergencyDecel"] + 0.05) & ~teleported(run, track)
    return track.steps[1:][beyond]


def excess_brakings(run):
    """Steps that are less than a second apart are one braking. SUMO counts its forced stops."""
    count = 0
    for track in run.vehicles.values():
        times = _beyond_brakes(run, track) * run.step
        count += np.count_nonzero(np.diff(times, prepend=-math.inf) >= 1 - 1e-9)
    return count - int(run.statistic["safety"]["emergencyStops"])


def hard_brakings(run):
    """A driver's ordinary stop is at just 4.5 m/s², so rounding must not make it a hard one."""
    count = 0
    for track in run.vehicles.values():
        beyond, braking = set(_beyond_brakes(run, track)), False
        rates = np.where(teleported(run, track), 0, -np.diff(track.speed) / run.step)
        if not beyond and rates.max(initial=0) <= _HARD + 0.01:
            continue
        # The manual eases a dawdling driver's acceleration, and that decides when a braking ends.
        eased = run.column(track, "acceleration")[1:] > -_EASED
        for step, rate, over in zip(track.steps[1:], rates, eased, strict=True):
            if step in beyond or (run.is_survey(step) and rate > _HARD + 0.01):
                count += 1 if step > run.warm and not braking else 0
                braking = True
            elif run.is_survey(step) and over:
                braking = False
    return count


def red_crossings(run):
    lights = {run.sumo_step(row["time"]): row["state"] for row in run.sumo("lights", "tlsState")}
    links = [link.attrib for link in run.network.iter("connection") if link.get("tl")]
    count = 0
    for track in run.vehicles.values():
        edges = np.array([edge_of(lane) for lane in track.lane])
        for row in np.flatnonzero((edges[1:] != edges[:-1]) & ~teleported(run, track)):
            ways = [
                link
                for link in links
                if link["from"] == edges[row] and _leads_to(run, link, track.lane[row + 1])
            ]
            colors = {lights[track.steps[row + 1]][int(link["linkIndex"])] for link in ways}
            count += 1 if colors and colors <= {"r", "u"} else 0
    return count


def _leads_to(run, link, lane):
    before = run.lanes_before[lane]
    return link["to"] == edge_of(lane) or link["via"] in (lane, *before)


def route_departures(run):
    """Counts the platoon cars that drove on an edge that is not on the way that was planned."""
    count = 0
    for name, track in run.vehicles.items():
        if run.in_platoon(name):
            planned = _edges_between(run, *run.platoons[name[0]]["route"])
            driven = {edge_of(lane) for lane in track.lane if not lane.startswith(":")}
            count += 1 if driven - planned else 0
    return count


def _edges_between(run, start, end):
    """These maps have one shortest way, by its number of edges."""
    links = [(link.get("from"), link.get("to")) for link in run.network.iter("connection")]
    ways = [[start]]
    for way in ways:
        if way[-1] == end:
            return set(way)
        ways += [[*way, to] for origin, to in links if origin == way[-1] and to not in way]
    raise AssertionError(f"no way from {start} to {end}")


def stalls(run):
    """The manual does not say how near a junction or a queue is, so this tries near and far."""
    return Between(_stalls(run, reach=60, slack=1.5), _stalls(run, reach=3, slack=-1.5))


def _stalls(run, reach, slack):
    told = {event["vehicle"]: event["step"] for event in run.events("halted")}
    for name, platoon in run.platoons.items():
        if platoon.get("leader", {}).get("profile") == "brake":
            told[f"{name}.0"] = platoon["leader"]["start"] / run.step
    count = 0
    for name, track in run.vehicles.items():
        asked = run.at_stop(track) | (track.steps >= told.get(name, math.inf))
        standing = (track.speed < _STANDING) & ~asked
        standing[1:] &= np.diff(track.steps) == 1  # Where a teleport sets it down, it stands anew.
        if standing.sum() * run.step < 30 + slack:
            continue
        patience = np.zeros(len(standing))
        patience[standing] = [_patience(run, track, row, reach) for row in np.flatnonzero(standing)]
        stood = np.full(len(standing), -math.inf)
        for first, last in spells(standing & (patience < math.inf)):
            stood[first : last + 1] = np.arange(last + 1 - first) * run.step
        stalled = stood >= patience + slack
        count += sum(stalled[first : last + 1].any() for first, last in spells(standing))
    return count


def _patience(run, track, row, reach):
    front = run.everyone.get(track.leader[row])
    its_row = front and front.at(track.steps[row])
    if its_row is not None and track.gap[row] < reach + 5:
        return 300 if run.at_stop(front)[its_row] else math.inf
    to_go = float(run.lanes[track.lane[row]]["length"]) - track.position[row]
    return 300 if track.lane[row].startswith(":") or to_go < reach else 30


@once
def gaps(run, track):
    """The gap and the closing speed in each row, or NaN.

    Where the two are on different lanes, SUMO's leader may be crossing traffic, so vehicles.csv
    is taken instead.
    """
    gap, closing = run.column(track, "gap"), -run.column(track, "relative_speed")
    for name in set(track.leader) & run.everyone.keys():
        front = run.everyone[name]
        _, mine, its = np.intersect1d(track.steps, front.steps, True, return_indices=True)
        same = (track.leader[mine] == name) & (track.lane[mine] == front.lane[its])
        same &= track.gap[mine] < 250
        mine, its = mine[same], its[same]
        gap[mine] = front.position[its] - front.kind["length"] - track.position[mine]
        closing[mine] = track.speed[mine] - front.speed[its]
    return np.where(run.parked(track), np.nan, gap), closing


def min_time_to_collision(run):
    least = math.inf
    for track in run.vehicles.values():
        gap, closing = gaps(run, track)
        counts = (
            run.is_survey(track.steps) & (track.steps > run.warm) & (closing > 0.1) & (gap >= 0)
        )
        least = np.min(gap[counts] / closing[counts], initial=least)
    sure, maybe = (
        any(step > run.warm and not pair.isdisjoint(run.vehicles) for pair, step in found.items())
        for found in contacts(run)
    )
    if sure or maybe:
        return Between(0, 0 if sure else least, or_null=not sure and least == math.inf)
    return None if least == math.inf else least
