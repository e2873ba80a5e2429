"""Makes a small scenario from a seed: a road, platoons, traffic, manoeuvres and SUMO's options."""

import json
import math
from pathlib import Path
from random import Random

from random_roads.networks import KINDS, xml

CONTROLLERS = ("path", "path", "ploeg", "flatbed", "acc", "python_path")
STEPS = (0.1, 0.1, 0.1, 0.05, 0.05, 0.05, 0.02, 0.01)
OPTIONS = {
    "lanechange.duration": 2,
    "lateral-resolution": 0.8,
    "step-method.ballistic": "true",
    "collision.check-junctions": "true",
    "default.action-step-length": 0.5,
    "device.rerouting.probability": 0.5,
    "time-to-teleport": 30,
}
# Length and width, by the first letter of a vehicle's id. The checker needs them too.
SIZES = {"p": (4, 1.8), "q": (4, 1.8), "f": (5, 1.8), "c": (5, 1.8), "t": (12, 2.5)}
SIZES |= {"e": (4, 1.8), "v": (6.5, 2.1)}
MEDDLER = Path(__file__).with_name("meddler.py")
# The scenario's own types. They are as wide and as long as the letter's above.
TYPES = {"van": {"length": 6.5, "width": 2.1, "mass": 3500, "power": 100, "deceleration": 6}}


def generate(seed, folder, harsh=False, mixed=True):
    """Writes the scenario into the folder. A harsh one has a bad link, and any leader.

    Half of those that may be `mixed` have other vehicle types, and flows that form platoons. Most
    of their junctions have pedestrians, and often a signal that a station meddles with.
    """
    random = Random(seed)
    plan = random.choice(KINDS)(random)
    town = Random(f"town {seed}")
    if urban := mixed and "m" in plan.nodes and town.random() < 0.6:
        add_crossings(town, plan)
    plan.build(folder, left_hand=random.random() < 0.3, turn=random.uniform(0, math.tau))
    step = random.choice(STEPS)
    platoons = {name: draw_platoon(random, plan) for name in "pq"[: random.randint(1, 2)]}
    if "q" in platoons and random.random() < 0.7:
        _put_near(random, platoons["q"], platoons["p"], plan)
    scenario = {
        "sumo": {"config": "config.sumocfg", "step": step},
        "time": 60,
        "seed": seed,
        "sample_rate": round(1 / step),
        "platoons": platoons,
        "maneuvers": draw_maneuvers(random, platoons, plan),
        "traffic": _traffic(random, plan, folder),
    }
    _config(random, folder)
    if harsh:
        _make_harsh(random, scenario, plan)
    if mixed and (own := Random(f"mixed {seed}")).random() < 0.5:
        _mix(own, scenario)
    if urban:
        _add_people(town, scenario, plan)
    (folder / "scenario.yaml").write_text(json.dumps(scenario, indent=1))
    return folder / "scenario.yaml"


def draw_platoon(random, plan):
    route = random.choice(plan.routes)
    platoon = {
        "size": random.choice([1, 2, 3, 4, 5, 6]),
        "route": route,
        "lane": random.randrange(plan.lanes_of(route[0])),
        "controller": random.choice(CONTROLLERS),
        "depart": random.choice([0, 0, 5, 15]),
    }
    if random.random() < 0.8:
        platoon["speed"] = round(plan.edges[route[0]]["speed"] * random.uniform(0.6, 1), 1)
    return platoon


def _put_near(random, platoon, other, plan):
    """On the other's route, just behind it or beside it."""
    route = other["route"]
    platoon |= {"route": route, "lane": random.randrange(plan.lanes_of(route[0]))}
    platoon |= {"depart": other["depart"] + random.choice([0, 2]), "size": random.randint(1, 3)}
    if "speed" in other:
        platoon["speed"] = other["speed"]


def draw_maneuvers(random, platoons, plan):
    """Up to three of those that could succeed, in the platoon's first seconds."""
    choices = []
    for name, platoon in platoons.items():
        size, lanes = platoon["size"], plan.lanes_of(platoon["route"][0])
        own = [
            {"kind": "lane_change", "direction": side} for side in ("left", "right") * (lanes > 1)
        ]
        if size > 1:
            own.append({"kind": "split", "vehicle": f"{name}.{random.randrange(1, size)}"})
        if size > 1 and lanes > 1:
            own.append({"kind": "leave", "vehicle": f"{name}.{random.randrange(size)}"})
        if name == "q" and platoon["route"] == platoons["p"]["route"]:
            middle = {"position": random.randint(1, 3)} if size == 1 and lanes > 1 else {}
            own += [{"kind": "join" if size == 1 else "merge", "platoon": "p", **middle}] * 2
        for maneuver in own:
            time = round(platoon["depart"] + random.uniform(0.5, 15), 1)
            choices.append({"time": time, "vehicle": f"{name}.0", **maneuver})
    return random.sample(choices, min(random.randint(0, 3), len(choices)))


def _traffic(random, plan, folder):
    """The scenario's own flows. Some others, of cars and trucks, are left to the config."""
    flows, own = {}, [("vType", {"id": "truck", "vClass": "truck", "length": 12, "width": 2.5})]
    total = random.choice([0, 600, 1200, 2400])
    routes = random.sample(plan.routes * 2, min(2 * len(plan.routes), 5)) if total else []
    for number, route in enumerate(routes):
        rate, kind = total / len(routes), random.choice("ffffct")
        if kind == "f":
            flows[f"f{number}"] = {"per_hour": rate, "route": route}
            continue
        flow = {"id": f"{kind}{number}", "from": route[0], "to": route[1], "end": 60}
        flow |= {"period": f"exp({rate / 3600})", "departLane": "best", "departSpeed": "max"}
        own.append(("flow", flow | ({"type": "truck"} if kind == "t" else {})))
    (folder / "routes.xml").write_text(xml("routes", own))
    return flows


def _config(random, folder):
    options = {name: value for name, value in OPTIONS.items() if random.random() < 0.12}
    if "lateral-resolution" in options:  # SUMO takes one or the other
        options.pop("lanechange.duration", None)
    options |= {"net-file": "net.xml", "route-files": "routes.xml"}
    elements = [(name, {"value": value}) for name, value in options.items()]
    (folder / "config.sumocfg").write_text(xml("configuration", elements))


def _make_harsh(random, scenario, plan):
    start = random.uniform(5, 30)
    scenario["v2x"] = random.choice(
        [
            {"message_loss_rate": random.choice([0.3, 0.6, 0.9])},
            {"message_loss_rate": 0.4, "burst_length": 10},
            {"outages": [{"start": start, "end": start + 10}]},
            {"time_delay": random.choice([0.2, 0.4])},
            {"model": "range"},
        ]
    )
    scenario["parameters"] = {"fallback": random.random() < 0.5}
    for platoon in scenario["platoons"].values():
        if profile := random.choice([None, "constant", "constant", "brake", "square"]):
            platoon.setdefault("speed", plan.edges[platoon["route"][0]]["speed"])
            platoon["leader"] = {"profile": profile, "start": start}


def _mix(random, scenario):
    scenario["vehicle_types"] = TYPES
    for platoon in scenario["platoons"].values():
        vans = [place for place in range(platoon["size"]) if random.random() < 0.3]
        platoon["cars"] = {str(place): {"type": "van"} for place in vans}
    flows = {}
    for name, flow in scenario["traffic"].items():
        letter = random.choice("eevf")
        flow["driver"] = random.choice(["krauss", "idm"])
        if letter != "f":
            controller = random.choice(["ploeg", "ploeg", "path", "ovrv"])
            flow |= {"type": {"e": "car", "v": "van"}[letter], "application": "cacc"}
            flow |= {"share": random.choice([0.5, 1, 1]), "platooning": {"controller": controller}}
        flows[letter + name[1:]] = flow
    scenario["traffic"] = flows


def add_crossings(random, plan):
    if random.random() < 0.6:
        plan.nodes["m"][2]["type"] = "traffic_light"
    for edge in plan.edges.values():
        edge["sidewalkWidth"] = 2
    plan.flags += ["--crossings.guess", "--tls.default-type", random.choice(["static", "actuated"])]
    plan.flags += ["--tls.allred.time", str(random.choice([0, 2]))]


def _add_people(random, scenario, plan):
    for platoon in scenario["platoons"].values():
        platoon["lane"] += 1  # the pavement is lane 0
    # netconvert moves the map, so places are measured from where the junction has come to lie.
    x, y = plan.place_of("m")
    scenario["pedestrians"] = {}
    for number in range(random.randint(1, 3)):
        turn = random.uniform(0, math.tau)
        ends = [{"x": x + r * math.cos(turn), "y": y + r * math.sin(turn)} for r in (18, -18)]
        walk = {"route": ends, "per_hour": random.choice([200, 600]), "share": 0.3}
        scenario["pedestrians"][f"w{number}"] = walk
    if plan.nodes["m"][2]["type"] == "traffic_light" and random.random() < 0.7:
        station = {"position": {"x": x, "y": y}, "signal": "nearest", "application": str(MEDDLER)}
        scenario["roadside"] = {"station": station}


def sizes_in(file):
    """By a vehicle's id, or else by its first letter."""
    platoons = json.loads(file.read_text())["platoons"]
    vans = [f"{name}.{place}" for name, p in platoons.items() for place in p.get("cars", ())]
    return SIZES | dict.fromkeys(vans, SIZES["v"])
