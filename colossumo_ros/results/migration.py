"""Gives what an earlier release wrote today's form, as it is read. The files stay as they are.

Nothing else in the package knows of earlier releases. What one did not measure is None, NaN or
empty, and never zero.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from colossumo_ros.results.layout import BUILTIN, COLUMNS, SUMMARY_ORDER
from colossumo_ros.results.tables import Table, select

Json = dict[str, Any]

# The columns that each table has gained, with the cell that stands in for them.
LATER_COLUMNS = {
    "events": {"source": BUILTIN},
    "packets": {"on_air": "", "via": "direct"},
    "trips": {"group": "", "entry_delay": ""},
    "groups": dict.fromkeys(COLUMNS["groups"][2:], ""),
    "messages": dict.fromkeys(COLUMNS["messages"][1:], ""),
}
_UNCALIBRATED = {
    "krauss": {"headway": 1.0, "acceleration": 10.0, "deceleration": 4.5},
    "idm": {"model": "idm", "headway": 1.5, "acceleration": 1.4, "deceleration": 2.0},
}


def current_run(run: Json) -> Json:
    scenario = _with(run["scenario"], {"packet_log": "links", "follow": None, "warm_up": 0.0})
    _with(scenario, {"cellular": None, "servers": {}})
    for outage in scenario["v2x"]["outages"]:
        _with(outage, {"vehicles": None, "position": None})
    return _with(run, {"jammers": {}})


def current_radio(scenario: Json) -> Json:
    """Keeps a recorded scenario's path loss, which was `winner` by default, for a repeat."""
    v2x = scenario.get("v2x", {})
    if v2x.get("model") in ("80211p", "cv2x"):
        v2x.setdefault("propagation", "winner")
    elif v2x.get("model") != "nr" and v2x.get("propagation") == "winner":
        del v2x["propagation"]  # No other model reads it, so it would be warned of.
    return scenario


def current_drivers(scenario: Json) -> Json:
    """Keeps the values that a recorded scenario's drivers had before their calibration."""
    for flow in scenario.get("traffic", {}).values():
        if isinstance(name := flow.get("driver", "krauss"), str):
            flow["driver"] = _UNCALIBRATED.get(name, name)
    return scenario


def current_summary(summary: Json) -> Json:
    if nodes := summary.get("colosseum"):
        _with(nodes, {"clock_offsets": {}, "rehearsal": None})
    return _with(summary, dict.fromkeys(SUMMARY_ORDER))


def current_road(road: Json) -> Json:
    for lane in road["lanes"]:
        lane.setdefault("motor", True)
    return _with(road, {"lights": [], "buildings": []})


def ages_from(samples: Table) -> Table:
    """Makes up for a missing ages.csv with the ages that vehicles.csv has sampled."""
    rows = select(samples, np.isfinite(np.fmax(samples["leader_age"], samples["front_age"])))
    return rows | {"leader_peak": rows["leader_age"], "front_peak": rows["front_age"]}


def radios_from(run: Json, equipment: Table, trips: Table) -> Table:
    """Makes up for a missing radios.csv. Such a folder has every trip whole, with its warm-up."""
    equipped = set(equipment["vehicle"][equipment["radio"] > 0])
    rows = [(run["begin"] + run["step"], name, 1) for name in run["roadside"]]
    columns = (trips[name] for name in ("vehicle", "depart", "travel_time", "arrived"))
    for name, depart, seconds, arrived in zip(*columns, strict=True):
        if name in equipped:
            rows.append((depart, name, 1))
            if arrived:
                rows.append((depart + seconds, name, 0))
    time, vehicle, on = np.array(rows, object).reshape(-1, 3).T
    return {"time": time.astype(float), "vehicle": vehicle, "on": on.astype(np.int64)}


def current_sweep(table: Table, columns: Iterable[str]) -> Table:
    """Gives sweep.csv, read as text, an empty column for each of these that it lacks."""
    return _with(table, dict.fromkeys(columns, np.full(len(table["run"]), "", object)))


def _with(old: Json, additions: Json) -> Json:
    old.update({key: value for key, value in additions.items() if key not in old})
    return old
