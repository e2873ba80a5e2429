"""Evenly spaced cars on a ring road, and the published curves that they are held against."""

import csv
import math
from collections import defaultdict

HARDEST_CURVE = "c_0.3_20Hz_20dBm_190B_S4"  # the analytical model itself misses this one


def ring_scenario(folder, cars, density):
    """Writes a one-lane ring whose cars all run `awareness`, and returns its scenario file."""
    half = cars / density / 2
    radius = half / math.pi
    edges = ""
    for edge, start, ends in [("a", 0, 'from="A" to="B"'), ("b", 180, 'from="B" to="A"')]:
        angles = map(math.radians, range(start, start + 181))
        shape = " ".join(f"{radius * math.cos(a):.2f},{radius * math.sin(a):.2f}" for a in angles)
        lane = f'<lane id="{edge}_0" index="0" speed="30" length="{half}" shape="{shape}"/>'
        edges += f'<edge id="{edge}" {ends}>{lane}</edge>'
    (folder / "ring.net.xml").write_text(
        f"""<net version="1.20">{edges}
        <junction id="A" type="priority" x="{radius}" y="0" incLanes="b_0" intLanes="">
          <request index="0" response="0" foes="0"/></junction>
        <junction id="B" type="priority" x="{-radius}" y="0" incLanes="a_0" intLanes="">
          <request index="0" response="0" foes="0"/></junction>
        <connection from="a" to="b" fromLane="0" toLane="0" dir="s" state="M"/>
        <connection from="b" to="a" fromLane="0" toLane="0" dir="s" state="M"/></net>"""
    )
    speed = min(1 / density - 2, 25)  # at which a one-second headway fits between short cars
    vehicles = "".join(
        f'<vehicle id="v{car}" type="short" route="{"ab"[int(side)]}" depart="0" '
        f'departPos="{position}" departSpeed="{speed}" insertionChecks="none"/>'
        for car in range(cars)
        for side, position in [divmod((car + 0.5) / density, half)]
    )
    (folder / "ring.rou.xml").write_text(
        f"""<routes><vType id="short" length="1" minGap="0.5" sigma="0" maxSpeed="{speed}"
        speedDev="0"/><route id="a" edges="a b" repeat="99"/><route id="b" edges="b a" repeat="99"/>
        {vehicles}</routes>"""
    )
    (folder / "ring.sumocfg").write_text(
        '<configuration><net-file value="ring.net.xml"/><route-files value="ring.rou.xml"/>'
        "</configuration>"
    )
    (folder / "ring.yaml").write_text("sumo: {config: ring.sumocfg, step: 0.1}\n")
    return folder / "ring.yaml"


def reference_curves(file):
    """Each curve's rows, by its name."""
    curves = defaultdict(list)
    with file.open(newline="") as stream:
        for row in csv.DictReader(stream):
            curves[row["curve_id"]].append(row)
    return curves


def error_in_points(rows, simulate, folder, circumference, rounds):
    """Runs a curve's setting, and returns delivery.csv's mean absolute error against it."""
    first = rows[0]
    density, interval = float(first["density_veh_m"]), 1 / float(first["rate_hz"])
    changes = {
        "time": rounds * interval,
        "sample_rate": 0.01,
        "sumo.step": interval,
        "parameters.beacon_interval": interval,
        "parameters.beacon_bytes": int(first["packet_bytes"]),
        "v2x.tx_power": float(first["power_dbm"]),
    }
    if first["subchannels"]:
        changes |= {"v2x.model": "cv2x", "v2x.subchannels": int(first["subchannels"])}
    else:
        changes |= {"v2x.model": "80211p", "v2x.data_rate": float(first["data_rate_mbps"])}
    results = simulate(ring_scenario(folder, round(circumference * density), density), changes)
    ratios = delivery_ratios(results)
    # At the lowest density no two cars are near enough for the bin at 0 m.
    points = [row for row in rows if int(row["distance_m"]) or 0 in ratios]
    errors = [abs(ratios[int(row["distance_m"])] - float(row["pdr"])) for row in points]
    return 100 * sum(errors) / len(errors)


def delivery_ratios(results):
    return {
        int(row["distance"]): int(row["received"]) / int(row["attempted"])
        for row in results.rows("delivery")
    }
