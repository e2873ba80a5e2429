"""Holds the tables of totals against the summary, and against a recount.

Each comparison is its name, the row that it is about, the value, the opinion and the tolerance.
"""

import math
from collections import Counter, defaultdict

import numpy as np

from random_roads.opinion import platoons, radio, traffic
from random_roads.opinion.checks import BRACKET, CHECKS, DIGITS, EXACT, FUEL, ONE_STEP, Tolerance
from random_roads.opinion.evidence import Between, mean

_SUM = Tolerance("Each row is rounded", absolute=0.01, relative=1e-3)
_GAP = Tolerance("Gaps are kept to three digits", absolute=1e-3, relative=0.01)
_ADDED = ("vehicles", "unserved", "hard_brakings", "red_crossings", "stalls", "fuel", "co2")
# These are counted for a whole run only, or by SUMO without names.
_NOT_RECOUNTED = ("unserved", "teleports", "forced_stops", "excess_brakings", "pedestrians")


def comparisons(summary, run):
    for table in _trips, _groups, _messages, _delivery, _fates, _ages, _samples:
        for name, *rest in table(summary, run):
            yield f"{table.__name__[1:]}.{name}", *rest


def _number(cell):
    return float(cell) if cell else None


def _total(rows, column):
    cells = [float(row[column]) for row in rows if row[column]]
    return sum(cells) if cells else None


def _average(rows, column):
    return mean(float(row[column]) for row in rows if row[column])


def _trips(summary, run):
    rows = [row for row in run.table("trips") if row["type"] != "pedestrian"]
    whole = [
        row for row in rows if row["arrived"] == "1" and run.step_of(row["depart"]) >= run.warm
    ]
    yield "rows", "", len(rows), summary["vehicles"], EXACT
    yield "people", "", len(run.table("trips")) - len(rows), summary["pedestrians"], EXACT
    yield "mean_travel_time", "", _average(whole, "travel_time"), summary["travel_time"], _SUM
    for column in "time_loss", "stops", "entry_delay":
        yield f"mean_{column}", "", _average(rows, column), summary[column], _SUM
    for column in "fuel", "co2":
        yield f"total_{column}", "", _total(rows, column), summary[column], _SUM
    for row in rows:
        name, track = row["vehicle"], run.vehicles[row["vehicle"]]
        litres = Between(*traffic.litres(run, track)) if traffic.fuel_of(track) else None
        metres, lost = traffic.metres(run, track), Between(*traffic.lost_time(run, track))
        yield "time_loss", name, _number(row["time_loss"]), lost, ONE_STEP
        yield "fuel", name, _number(row["fuel"]), litres, FUEL
        yield "distance", name, float(row["distance"]), metres, _SUM


def _members(run):
    """The vehicles of each group, by its kind and its name."""
    members = defaultdict(set)
    radios = {event["vehicle"] for event in run.events("heard")}
    flows = run.scenario.get("traffic", {})
    for name, track in run.vehicles.items():
        head, dot, _ = name.partition(".")
        if run.in_platoon(name):
            members["platoon", head].add(name)
        else:
            members["flow", head if dot or head in flows else "config"].add(name)
        members["radio", "radio" if name in radios or run.in_platoon(name) else "no_radio"].add(
            name
        )
        members["type", track.type].add(name)
    return members


def _groups(summary, run):
    rows, members = run.table("groups"), _members(run)
    for kinds in ("platoon", "flow"), ("radio",), ("type",):
        part = [row for row in rows if row["kind"] in kinds]
        for column in _ADDED:
            if column == "unserved" and "flow" not in kinds:
                continue  # A vehicle has a type and a radio only once it enters.
            total = _total(part, column) or 0
            yield f"total_{column}", "/".join(kinds), total, summary[column] or 0, _SUM
    senders = [row for row in rows if row["kind"] in ("platoon", "flow", "station", "pedestrians")]
    sent = _total(senders, "packets_sent") or 0
    yield "total_packets_sent", "", sent, summary["packets_sent"], EXACT
    by_name = {(row["kind"], row["group"].removeprefix(f"{row['kind']}:")): row for row in rows}
    for group, names in members.items():
        part = run.among(names)
        if group not in by_name:
            yield "rows", group, 0, len(traffic.measured(part)), EXACT
            continue
        for column, cell in by_name[group].items():
            if (check := CHECKS.get(column)) and column not in _NOT_RECOUNTED:
                yield column, group, _number(cell), check.opinion(part), check.tolerance


def _messages(summary, run):
    rows = run.table("messages")
    for column, key in ("sent", "packets_sent"), ("on_air", "packets_on_air"):
        yield f"total_{column}", "", _total(rows, column) or 0, summary[key], EXACT
    links = _total(rows, "links")
    ratio = _total(rows, "delivered") / links if links else None
    yield "total_ratio", "", ratio, summary["delivery_ratio"], DIGITS
    for row in rows:
        part = run.of_type(row["type"])
        peaks, gaps, age, oldest = radio.streams(part)
        opinions = {
            "sent": (len(radio.sent(part)), EXACT),
            "on_air": (radio.packets_on_air(part), BRACKET),
            "links": (len(radio.links(part)), EXACT),
            "delivered": (sum(bool(link["received"]) for link in radio.links(part)), EXACT),
            "delivery_ratio": (radio.delivery_ratio(part), DIGITS),
            "air_delivery_ratio": (radio.air_delivery_ratio(part), DIGITS),
            "delay_p50": (radio.delay(part, 0.5), DIGITS),
            "delay_p99": (radio.delay(part, 0.99), DIGITS),
            "mean_age": (age, DIGITS),
            "peak_age": (mean(peaks), DIGITS),
            "max_age": (oldest, DIGITS),
            "gap_p50": (radio.percentile(gaps, 0.5), _GAP),
            "gap_p99": (radio.percentile(gaps, 0.99), _GAP),
        }
        for column, (opinion, tolerance) in opinions.items():
            yield column, row["type"], _number(row[column]), opinion, tolerance


def _places(run):
    """Where each radio was, by its name and the step."""
    places = {}
    for name in {row["sender"] for row in run.table("packets")} | {
        row["receiver"] for row in run.table("packets")
    }:
        places[name] = np.full(run.last + 1, math.nan, complex)
        if track := run.everyone.get(name):
            places[name][track.steps] = track.front
        else:
            places[name][:] = complex(*run.scenario["roadside"][name]["position"].values())
    return places


def _delivery(summary, run):
    """Where all listen to everything, packets.csv has the links that delivery.csv counts.

    It lacks those that were on their way as the run ended. Platoon cars listen only to their mates.
    """
    rows, places = [row for row in radio.all_links(run) if row["on_air"]], _places(run)
    metres = abs(
        np.array([places[r["sender"]][r["step"]] - places[r["receiver"]][r["step"]] for r in rows])
    )
    left = np.array([row["fate"] == "left" for row in rows], bool)
    heard = np.array([bool(row["received"]) for row in rows], bool)
    radios = sum(row["radio"] == "1" for row in run.table("equipment"))
    flying = _in_flight(run) * radios
    # On a channel with no loss the distances may be a second old.
    slack = 0.01 if radio.at_packet_level(run) else 80
    # A bin is named by its middle.
    for limit in 87.5, 287.5, 987.5:
        bins = [row for row in run.table("delivery") if float(row["distance"]) < limit]
        sure, maybe = (metres < limit - slack) & ~left, ~(metres > limit + slack)
        more = len(radio.sent(run)) * radios if run.platoons else flying
        for column, among in ("attempted", True), ("received", heard):
            opinion = Between((sure & among).sum(), (maybe & (among | left)).sum() + more)
            yield column, f"{limit} m", _total(bins, column) or 0, opinion, BRACKET


def _in_flight(run):
    """The packets that were sent too near the end to be sure of a row."""
    queued = not run.scenario["v2x"].keys().isdisjoint({"bandwidth_limit", "level", "model"})
    seconds = run.step + run.scenario["v2x"].get("time_delay", 0) + (2.5 if queued else 0)
    return sum(run.step_of(p.sent) >= run.last - seconds / run.step for p in run.handed_over)


def _fates(summary, run):
    if not radio.at_packet_level(run):
        return
    fates = Counter()
    for row in run.table("fates"):
        fates[row["fate"]] += int(row["links"])
    received = _total(run.table("delivery"), "received") or 0
    yield "delivered", "", fates["delivered"], received, EXACT
    on_air = fates.total() - fates["queue"] - fates["left"]
    attempted = _total(run.table("delivery"), "attempted") or 0
    yield "on_air", "", attempted, Between(on_air - fates["outage"], on_air), BRACKET


def _ages(summary, run):
    for row in run.table("ages"):
        track, end = run.vehicles[row["vehicle"]], run.step_of(row["time"])
        start = math.ceil(end * run.step - 1 - 1e-6) / run.step
        second = (track.steps > start + 1e-6) & (track.steps <= end)
        for which in "leader", "front":
            ages = platoons.ages(run, track, which)[second]
            ages, about = ages[~np.isnan(ages)], f"{row['vehicle']} at {row['time']}"
            yield "age", about, _number(row[f"{which}_age"]), mean(ages), DIGITS
            yield "peak", about, _number(row[f"{which}_peak"]), max(ages, default=None), DIGITS


def _samples(summary, run):
    """Some opinions rest on vehicles.csv, so it must be what SUMO itself wrote."""
    for name, track in run.vehicles.items():
        yield "x", name, 1 + abs(run.column(track, "x") - track.front.real).max(), 1, DIGITS
        excess = track.speed - run.column(track, "speed")
        if track.ours and track.type in ("truck", "van"):
            # What a driver asks beyond its engine's power is taken back after SUMO has written.
            excess -= np.clip(excess, 0, 2.6 * run.step)
        yield "speed", name, 1 + abs(excess).max(), 1, DIGITS
