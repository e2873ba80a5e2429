"""Demand, trips, flow and fuel, from SUMO's own outputs and from physics."""

import hashlib
import math
from collections import defaultdict
from random import Random

import numpy as np

from random_roads.opinion.evidence import Between, mean, once
from random_roads.opinion.incidents import teleported

_AIR, _GRAVITY = 1.2, 9.81
_FUELS = {"petrol": (32e6, 2330), "diesel": (35.8e6, 2650)}  # J and g of CO2 in a litre
# As the manual has them: the frontal area and drag area in m², rolling resistance, efficiency, l/h.
_ENGINES = {
    "petrol": (1.8 * 1.5, 0.65, 0.01, 0.3, 0.8),
    "diesel": (2.55 * 4, 5.5, 0.0055, 0.4, 2.5),
}
_MOST_SHELTER, _SHELTER_REACH = 0.5, 150  # a share of the drag; m


def measured(run):
    """The vehicles that were on the road after the warm-up."""
    return [track for track in run.vehicles.values() if arrival(run, track.name) > run.warm]


def arrival(run, name):
    return run.sumo_step(run.trips[name]["arrival"])


def entered_late(run, name):
    return run.sumo_step(run.trips[name]["depart"]) >= run.warm


def pedestrians(run):
    people = run.sumo("tripinfo", "personinfo")
    started = [person for person in people if float(person["depart"]) >= 0]
    ends = {p["id"]: float(p["depart"]) + float(p["duration"]) for p in started}
    finished = {p["id"] for p in started if float(p["duration"]) > 0}
    return sum(name not in finished or run.sumo_step(end) > run.warm for name, end in ends.items())


@once
def due_times(run):
    """When each car of the scenario's flows was due, in seconds into the run.

    SUMO never hears of those that wait behind the first, so this draws the demand again.
    """
    due = {}
    for name, flow in run.scenario.get("traffic", {}).items():
        digest = hashlib.sha256(f"{run.scenario['seed']}:traffic/{name}".encode()).digest()
        random, number = Random(int.from_bytes(digest[:8], "big")), 0
        time = random.expovariate(flow["per_hour"] / 3600)
        while time <= run.last * run.step:
            due[f"{name}.{number}"] = time
            random.choice(["its one route"])
            time += random.expovariate(flow["per_hour"] / 3600)
            number += 1
    return due


def unserved(run):
    """Those that SUMO dropped or still holds, and those that the run had yet to give it."""
    waiting = {trip["id"] for trip in run.waiting if not run.in_platoon(trip["id"])}
    dropped, sure, unsure = [0], len(waiting), 0
    if "max-depart-delay" in run.options:
        dropped += [int(step["discarded"]) for step in run.sumo("summary", "step")]
        # SUMO also counts a platoon's cars as discarded each time that it finds no room.
        if any(entry_wait(run, f"{name}.0") for name in run.platoons):
            unsure += dropped[-1] - dropped[run.warm]
        else:
            sure += dropped[-1] - dropped[run.warm]
    sure += sum(p["size"] for name, p in run.platoons.items() if f"{name}.0" not in run.trips)
    due = due_times(run)
    for flow in run.scenario.get("traffic", {}):
        cars = [name for name in due if name.startswith(f"{flow}.")]
        known = [place for place, name in enumerate(cars) if name in waiting or name in run.trips]
        rest = cars[known[-1] + 1 :] if known else cars
        # SUMO does not name those that it drops, so some of the rest may be counted already.
        held_up = not dropped[-1] or (known and cars[known[-1]] in waiting)
        certain = [name for name in rest if held_up and due[name] < (run.last - 1) * run.step]
        sure, unsure = sure + len(certain), unsure + len(rest) - len(certain)
    return Between(sure, sure + unsure)


def entry_wait(run, name):
    """The scenario's own times are on the tables' clock, and a config's on SUMO's."""
    if name not in run.trips:
        return math.inf
    entered = run.sumo_step(run.trips[name]["depart"]) * run.step
    if run.in_platoon(name):
        return round(entered - max(run.platoons[name[0]].get("depart", 0), run.step), 6)
    due = due_times(run)
    return entered - due[name] if name in due else float(run.trips[name]["departDelay"])


def entry_delay(run):
    return mean(entry_wait(run, name) for name in run.vehicles if entered_late(run, name))


def travel_time(run):
    whole = [name for name in run.vehicles if entered_late(run, name)]
    trips = [run.trips[name] for name in whole if arrival(run, name) < math.inf]
    least = mean(float(trip["duration"]) for trip in trips)
    # SUMO may list a vehicle for one more step after teleporting it beyond its route's end.
    late = sum(trip["vaporized"] == "teleport" for trip in trips)
    return Between(least, least + run.step * late / len(trips)) if late else least


@once
def lost_time(run, track):
    """The least and the most: SUMO's own figure, less the warm-up and any gain from speeding."""
    trip = run.trips[track.name]
    limits = np.array([float(run.lanes[lane]["speed"]) for lane in track.lane])
    factor = 1 if run.in_platoon(track.name) else float(trip["speedFactor"])
    limits = np.minimum(limits * factor, track.kind.get("maxSpeed", math.inf))
    losses = np.where(run.at_stop(track), 0, 1 - track.speed / limits)[1:] * run.step
    late = track.steps[1:] > run.warm
    if run.in_platoon(track.name):
        return np.full(2, np.maximum(losses[late], 0).sum())
    # A teleport hides how the vehicle moved in that step.
    moved = teleported(run, track)
    losses[moved] = 0
    whole = float(trip["timeLoss"]) - np.minimum(losses[late], 0).sum()
    # SUMO does not count the braking for a scheduled stop, or the start from it, as lost time.
    early = losses[~late].sum() * np.array([1, 0 if track.name == "line" else 1])
    return whole - early - np.array([np.count_nonzero(moved & ~late) * run.step, 0])


def time_loss(run):
    losses = [lost_time(run, track) for track in measured(run)]
    return Between(*np.mean(losses, axis=0)) if losses else None


@once
def stops_of(run, track):
    count, moving = 0, False
    for step, speed in zip(track.steps, track.speed, strict=True):
        if moving and speed < 0.1 and run.is_survey(step):
            count, moving = count + (1 if step > run.warm else 0), False
        elif speed > 1 and run.is_survey(step):
            moving = True
    return count


def stops(run):
    return mean(stops_of(run, track) for track in measured(run))


def _only_platoons_on_their_way(run):
    staying = (run.in_platoon(name) and arrival(run, name) == math.inf for name in run.trips)
    return not run.scenario.get("traffic") and all(staying)


def throughput(run):
    if "detector" in run.scenario:
        passes = [row for row in run.sumo("loops", "instantOut") if row["state"] == "enter"]
        # A platoon that finds no room is put on the loops and taken off again.
        departs = {name: float(trip["depart"]) for name, trip in run.trips.items()}
        passes = [p for p in passes if float(p["time"]) >= departs.get(p["vehID"], 0) - run.step]
        # A car that changes lane over the loops enters two of them.
        first = {row["vehID"]: float(row["time"]) for row in reversed(passes)}
        # A loop dates a passing between the starts of two steps.
        steps = [
            math.ceil((time - run.begin) / run.step - 1e-6) + 1
            for name, time in first.items()
            if name in run.vehicles
        ]
    elif _only_platoons_on_their_way(run):
        return None
    else:
        steps = [arrival(run, name) for name in run.vehicles]
    return 3600 * sum(run.warm < step <= run.last for step in steps) / run.seconds


def fuel_of(track):
    if "emissionClass" in track.kind or track.kind.get("vClass") == "tram":
        return None
    return "petrol" if track.kind.get("vClass", "passenger") == "passenger" else "diesel"


def _is_engine_off(stop):
    return stop["parking"] == "1" or stop["planned"] > 300


def _accelerations(run, track, rows):
    """By the manual, a driver pays only for changes of speed beyond its jitter."""
    reported = run.column(track, "acceleration")[rows][1:]
    # SUMO's drivers lose up to half of their class's acceleration in a step.
    usual = {"passenger": 2.6, "truck": 1.3, "trailer": 1.1, "bus": 1.2}
    dawdling = 0 if track.ours else usual[track.kind["vClass"]] / 2
    most = max(dawdling, min(1.3, 0.13 / run.step))
    most *= run.driven(track)[rows][1:]
    speeds = run.column(track, "speed")[rows]
    steady = list(speeds[:1])
    for speed, play in zip(speeds[1:], most * run.step / 2, strict=True):
        steady.append(np.clip(steady[-1], speed - play, speed + play))
    change = np.diff(steady) / (run.survey * run.step)
    return np.clip(change, reported - most, reported + most)  # A teleport is no launch.


@once
def litres(run, track):
    """The least and the most that the manual's engine burns: in a slipstream, and in free air."""
    kind, fuel = track.kind, fuel_of(track)
    area, drag_area, rolling, efficiency, idle = _ENGINES[fuel]
    if not track.ours:
        drag_area *= kind["width"] * kind["height"] / area
    rows = np.flatnonzero(run.is_survey(track.steps))
    seconds = run.survey * run.step
    speed = (track.speed[rows][1:] + track.speed[rows][:-1]) / 2
    force = kind["mass"] * (_accelerations(run, track, rows) + rolling * _GRAVITY)
    counted = (track.steps[rows][1:] > run.warm) & ~run.at_stop(track, _is_engine_off)[rows][1:]
    shelter = np.where(_has_neighbour(run, track)[rows][1:], _MOST_SHELTER, 0)

    def burnt(drag_share):
        power = (force + drag_share * _AIR / 2 * drag_area * speed**2) * speed
        rate = np.maximum(idle / 3600 + power / efficiency / _FUELS[fuel][0], 0)
        return (rate * seconds)[counted].sum()

    return np.array([burnt(1 - shelter), burnt(1)])


@once
def _followed(run):
    """For each vehicle, the steps at which another was near behind it."""
    steps = defaultdict(list)
    for track in run.everyone.values():
        for name in set(track.leader):
            steps[name] += list(track.steps[(track.leader == name) & (track.gap < _SHELTER_REACH)])
    return steps


def _has_neighbour(run, track):
    follows = (track.leader != "") & (track.gap < _SHELTER_REACH)
    return follows | np.isin(track.steps, _followed(run)[track.name])


def _burners(run):
    return [track for track in measured(run) if fuel_of(track)]


def fuel(run):
    tracks = _burners(run)
    return Between(*sum(litres(run, track) for track in tracks)) if tracks else None


def co2(run):
    """Each trip's litres are held against physics, so this takes them from trips.csv."""
    burnt = {row["vehicle"]: row["fuel"] for row in run.table("trips")}
    grams = [float(burnt[each.name]) * _FUELS[fuel_of(each)][1] for each in _burners(run)]
    return sum(grams) if grams else None


def metres(run, track):
    """What it drove between the surveys at which it was on the road."""
    rows = np.flatnonzero(run.is_survey(track.steps) & (track.steps >= run.warm))
    if not len(rows):
        return 0
    return track.odometer[rows[-1]] - (track.odometer[rows[0]] if track.steps[0] < run.warm else 0)


def fuel_per_100km(run):
    burnt = {row["vehicle"]: row["fuel"] for row in run.table("trips")}
    distance = sum(metres(run, track) for track in _burners(run))
    if distance < 1:
        return Between(0, math.inf, or_null=True)
    return 1e5 * sum(float(burnt[track.name]) for track in _burners(run)) / distance
