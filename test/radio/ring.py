"""Evenly spaced cars on a ring road, and the published curves that they are held against."""

import csv
import math
from collections import Counter, defaultdict

HARDEST_CURVE = "c_0.3_20Hz_20dBm_190B_S4"  # the analytical model itself misses this one
# The radio of the 2 km circle that was also run in ns-3.
CIRCLE = {"model": "80211p", "level": "packet", "propagation": {"exponent": 2.5}, "shadowing": 0}
_LONGEST_EDGE = 5000  # m


def ring_scenario(folder, cars, density):
    """Writes a one-lane ring whose cars all run `awareness`, and returns its scenario file."""
    circumference = cars / density
    # SUMO's step slows down far more than in proportion to the cars on one lane.
    count = max(2, math.ceil(circumference / _LONGEST_EDGE))
    (folder / "ring.net.xml").write_text(_network(circumference, count))
    routes = ""
    for edge in range(count):
        edges = " ".join(f"e{(edge + ahead) % count}" for ahead in range(count))
        routes += f'<route id="r{edge}" edges="{edges}" repeat="99"/>'
    speed = min(1 / density - 2, 25)  # at which a one-second headway fits between short cars
    vehicles = "".join(
        f'<vehicle id="v{car}" type="short" route="r{int(edge)}" depart="0" '
        f'departPos="{position}" departSpeed="{speed}" insertionChecks="none"/>'
        for car in range(cars)
        for edge, position in [divmod((car + 0.5) / density, circumference / count)]
    )
    (folder / "ring.rou.xml").write_text(
        f"""<routes><vType id="short" length="1" minGap="0.5" sigma="0" maxSpeed="{speed}"
        speedDev="0"/>{routes}{vehicles}</routes>"""
    )
    (folder / "ring.sumocfg").write_text(
        '<configuration><net-file value="ring.net.xml"/><route-files value="ring.rou.xml"/>'
        "</configuration>"
    )
    (folder / "ring.yaml").write_text("sumo: {config: ring.sumocfg, step: 0.1}\n")
    return folder / "ring.yaml"


def _network(circumference, count):
    radius = circumference / 2 / math.pi
    edges = junctions = connections = ""
    for edge in range(count):
        before, after = (edge - 1) % count, (edge + 1) % count
        angles = [2 * math.pi * (edge + part / 180) / count for part in range(181)]
        points = [(radius * math.cos(angle), radius * math.sin(angle)) for angle in angles]
        shape = " ".join(f"{x:.2f},{y:.2f}" for x, y in points)
        edges += f"""<edge id="e{edge}" from="j{edge}" to="j{after}"><lane id="e{edge}_0" index="0"
            speed="30" length="{circumference / count}" shape="{shape}"/></edge>"""
        junctions += f"""<junction id="j{edge}" type="priority" x="{points[0][0]:.2f}"
            y="{points[0][1]:.2f}" incLanes="e{before}_0" intLanes="">
            <request index="0" response="0" foes="0"/></junction>"""
        connections += f"""<connection from="e{edge}" to="e{after}" fromLane="0" toLane="0"
            dir="s" state="M"/>"""
    return f'<net version="1.20">{edges}{junctions}{connections}</net>'


def reference_curves(file):
    """Each curve's rows, by its name."""
    curves = defaultdict(list)
    with file.open(newline="") as stream:
        for row in csv.DictReader(stream):
            curves[row["curve_id"]].append(row)
    return curves


def error_in_points(rows, simulate, folder, circumference, rounds):
    """Runs a curve's setting, and returns delivery.csv's mean absolute error against it."""
    return _error(rows, delivery_ratios(_run(rows, simulate, folder, circumference, rounds, {})))


def errors_at_packet_level(rows, simulate, folder, circumference, seconds):
    """The same after a warm-up, and the busy ratio over the published one, if there is one."""
    warm_up = 2 if rows[0]["subchannels"] else 0.2  # C-V2X must have sensed, and chosen again
    rounds = round((warm_up + seconds) * float(rows[0]["rate_hz"]))
    changes = {"v2x.level": "packet", "warm_up": warm_up}
    results = _run(rows, simulate, folder, circumference, rounds, changes)
    links, delivered = Counter(), Counter()
    for row in results.rows("fates"):
        links[int(row["distance"])] += int(row["links"])
        delivered[int(row["distance"])] += int(row["links"]) * (row["fate"] == "delivered")
    error = _error(rows, {distance: delivered[distance] / links[distance] for distance in links})
    return error, results.summary["busy_ratio"] / float(rows[0]["cbr"]) if rows[0]["cbr"] else None


def _run(rows, simulate, folder, circumference, rounds, more):
    first = rows[0]
    density, interval = float(first["density_veh_m"]), 1 / float(first["rate_hz"])
    changes = {
        "time": rounds * interval,
        "sample_rate": 0.01,
        "sumo.step": interval,
        "parameters.beacon_interval": interval,
        "parameters.beacon_bytes": int(first["packet_bytes"]),
        "v2x.propagation": "winner",
        "v2x.tx_power": float(first["power_dbm"]),
    }
    if first["subchannels"]:
        changes |= {"v2x.model": "cv2x", "v2x.subchannels": int(first["subchannels"])}
    else:
        changes |= {"v2x.model": "80211p", "v2x.data_rate": float(first["data_rate_mbps"])}
    return simulate(ring_scenario(folder, round(circumference * density), density), changes | more)


def _error(rows, ratios):
    # At the lowest density no two cars are near enough for the bin at 0 m.
    points = [row for row in rows if int(row["distance_m"]) or 0 in ratios]
    errors = [abs(ratios[int(row["distance_m"])] - float(row["pdr"])) for row in points]
    return 100 * sum(errors) / len(errors)


def delivery_ratios(results):
    return {
        int(row["distance"]): int(row["received"]) / int(row["attempted"])
        for row in results.rows("delivery")
    }
