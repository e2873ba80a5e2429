"""Makes a study from a seed: a scenario with all that a summary measures, and SUMO's own outputs.

Its draws come from streams of their own, so `generator.py`'s seeds keep their scenarios.
"""

import json
import math
from pathlib import Path
from random import Random
from xml.etree import ElementTree

from random_roads import generator, networks
from random_roads.demand import config_traffic
from random_roads.networks import xml

CHATTER = str(Path(__file__).with_name("chatter.py"))
_MOST_STEPS = 400
_FCD = "x,y,angle,type,speed,pos,lane,edge,odometer,vehicle,leaderID,leaderGap,leaderSpeed"
OUTPUTS = [
    *("--precision", "6", "--statistic-output", "statistic.xml"),
    *("--summary-output", "summary.xml", "--collision-output", "collision.xml"),
    *("--tripinfo-output", "tripinfo.xml", "--tripinfo-output.write-undeparted", "true"),
    *("--stop-output", "stop.xml", "--stop-output.write-unfinished", "true"),
    *("--fcd-output", "fcd.xml", "--fcd-output.attributes", _FCD),
    *("--fcd-output.max-leader-distance", "250"),
]


def generate_study(seed, folder, begin=None):
    """Writes the scenario into the folder. `begin` replaces the begin time that the seed draws.

    A study is of a config's traffic alone, of platoons among that traffic, or of a swinging leader.
    """
    random = Random(f"study {seed}")
    kind = random.choice(["config", "config", "platoons", "platoons", "platoons", "swing"])
    roads = [networks.open_road] if kind == "swing" else [*networks.KINDS, *[networks.junction] * 3]
    plan = random.choice(roads)(random)
    if "m" in plan.nodes and random.random() < 0.5:
        plan.nodes["m"][2]["type"] = "traffic_light"
        plan.flags += ["--tls.yellow.time", random.choice("13")]  # 1 s is too short to stop in
    if pavements := kind != "swing" and random.random() < 0.5:
        _add_pavements(random, plan)
    plan.build(folder, left_hand=random.random() < 0.3, turn=random.uniform(0, math.tau))
    steps = {
        "config": [0.1, 0.2, 0.5, 1, 1],
        "platoons": [0.1, 0.1, 0.1, 0.05],
        "swing": [0.02, 0.05],
    }
    step = random.choice(steps[kind])
    time = min(max(_MOST_STEPS * step, 32), 360)
    drawn = random.choice([0, 0, 100, 25_200])
    begin = drawn if begin is None else begin
    scenario = {
        "sumo": {"config": "config.sumocfg", "step": step, "options": OUTPUTS},
        "time": time,
        "warm_up": random.choice([0, round(time * random.uniform(0.1, 0.4))]),
        "seed": seed,
        "sample_rate": 1 / step,
        "vehicle_types": generator.TYPES,
        "v2x": _radio(Random(f"radio {seed}"), time),
        "equipped": {"share": 0},
    }
    if kind == "swing":
        _add_swing(random, scenario, plan)
    elif kind == "platoons":
        _add_platoons(random, scenario, plan, pavements)
    if kind != "swing":
        _add_flows(random, scenario, plan, pavements)
    _add_chatter(Random(f"chatter {seed}"), scenario, plan)
    light = kind == "swing"
    routes, more = config_traffic(Random(f"demand {seed}"), plan, begin, time, pavements, light)
    more += _detectors(random, scenario, plan, pavements) + _rerouter(random, scenario, plan)
    more += _watch_signal(plan, begin)
    (folder / "routes.xml").write_text(xml("routes", routes))
    (folder / "more.xml").write_text(xml("additional", more))
    _config(random, folder, begin)
    (folder / "scenario.yaml").write_text(json.dumps(scenario, indent=1))
    return folder / "scenario.yaml"


def _add_pavements(random, plan):
    for edge in plan.edges.values():
        edge["sidewalkWidth"] = 2
    for connection in plan.connections:
        connection["fromLane"] += 1
        connection["toLane"] += 1
    if "m" in plan.nodes:
        generator.add_crossings(random, plan)


def _radio(random, time):
    start = round(random.uniform(0.1, 0.7) * time, 1)
    outage = {"start": start, "end": start + random.choice([2, 8])}
    frames = {"model": random.choice(["80211p", "80211p", "cv2x"]), "level": "packet"}
    return random.choice(
        [
            {},
            {"time_delay": random.choice([0.05, 0.25])},
            {"message_loss_rate": random.choice([0.1, 0.6]), "burst_length": 4},
            {"communication_range": random.choice([40, 200]), "message_loss_rate": 0.1},
            {"outages": [outage]},
            {"bandwidth_limit": random.choice([0.004, 0.02, 0.1]), "outages": [outage]},
            {"model": random.choice(["80211p", "cv2x", "trace"])},
            frames | {"congestion_control": random.choice(["none", "reactive", "adaptive"])},
        ]
    )


def _add_swing(random, scenario, plan):
    leader = {"profile": random.choice(["sine", "sine", "square"]), "start": 1}
    leader |= {"frequency": random.choice([0.05, 0.15, 0.2, 0.2, 0.3, 0.3]), "amplitude": 1}
    platoon = {"size": random.randint(2, 4), "route": plan.routes[0], "leader": leader}
    platoon |= {"speed": 0.8 * plan.speed, "controller": random.choice(generator.CONTROLLERS)}
    scenario["platoons"] = {"p": platoon}
    if random.random() < 0.5:  # On a bad link the followers fall back, and have no steady swing.
        scenario["v2x"] = {}


def _add_platoons(random, scenario, plan, pavements):
    platoons = {name: generator.draw_platoon(random, plan) for name in "pq"[: random.randint(1, 2)]}
    for platoon in platoons.values():
        platoon["size"] = min(platoon["size"], 4)
        platoon["lane"] += 1 if pavements else 0
        platoon["type"] = random.choice(["car", "car", "van", "truck"])
        if profile := random.choice([None, None, None, "constant", "brake"]):
            platoon.setdefault("speed", plan.edges[platoon["route"][0]]["speed"])
            platoon["leader"] = {"profile": profile, "start": round(random.uniform(5, 30), 1)}
        if platoon["type"] == "truck" and "speed" in platoon:
            platoon["speed"] = min(platoon["speed"], 22)
    scenario["platoons"] = platoons
    scenario["maneuvers"] = generator.draw_maneuvers(random, platoons, plan)
    scenario["parameters"] = {"fallback": random.random() < 0.7}


def _add_flows(random, scenario, plan, pavements):
    """The scenario's own vehicles and people. A flow may be more than its entry can take."""
    flows = scenario["traffic"] = {}
    for number in range(random.randint(0, 2)):
        flows[f"f{number}"] = {
            "route": random.choice(plan.routes),
            "per_hour": random.choice([200, 400, 3000 if scenario["time"] < 100 else 800]),
            "type": random.choice(["sumo_car", "sumo_car", "van", "truck"]),
            "driver": random.choice(["krauss", "idm"]),
        }
    if pavements and "m" in plan.nodes:
        x, y = plan.place_of("m")
        turn = random.uniform(0, math.tau)
        ends = [{"x": x + r * math.cos(turn), "y": y + r * math.sin(turn)} for r in (18, -18)]
        scenario["pedestrians"] = {"w": {"route": ends, "per_hour": 400}}


def _add_chatter(random, scenario, plan):
    """Gives some a radio. A station in the middle of the map hears everything."""
    if random.random() < 0.2:
        return
    radios = {"application": CHATTER, "share": random.choice([0.15, 0.3])}
    scenario["equipped"] = radios
    for flow in scenario.get("traffic", {}).values():
        flow |= radios
    x, y = plan.place_of(next(node for node in "mib" if node in plan.nodes))
    scenario["roadside"] = {"mast": {"position": {"x": x, "y": y + 9}, "application": CHATTER}}
    scenario.setdefault("parameters", {})
    scenario["parameters"] |= {"chat_interval": scenario["time"] / random.choice([20, 50])}
    scenario["parameters"] |= {"halt_chance": random.choice([0, 0, 0.3])}


def _detectors(random, scenario, plan, pavements):
    """The scenario's detector, and SUMO's own loop at that place in each lane."""
    if random.random() < 0.4:
        return []
    edge = random.choice(plan.routes)[0]
    position = random.choice([30, round(random.uniform(30, 250), 1)])
    scenario["detector"] = {"edge": edge, "position": position}
    first = 1 if pavements else 0
    loop = {"pos": position, "file": "loops.xml"}
    lanes = [f"{edge}_{first + lane}" for lane in range(plan.lanes_of(edge))]
    return [("instantInductionLoop", {"id": lane, "lane": lane, **loop}) for lane in lanes]


def _rerouter(random, scenario, plan):
    """Sends all that enter with the first platoon to another exit."""
    start, end = scenario.get("platoons", {}).get("p", {}).get("route", ("", ""))
    others = [route[1] for route in plan.routes if route[0] == start and route[1] != end]
    if not others or random.random() < 0.5:
        return []
    interval = ("interval", {}, [("destProbReroute", {"id": random.choice(others)})])
    return [("rerouter", {"id": "diversion", "edges": start}, [interval])]


def _watch_signal(plan, begin):
    """Has SUMO write the signal's states, and starts its cycle at the begin time."""
    tree = ElementTree.parse(plan.file)
    if (program := tree.find("tlLogic")) is None:
        return []
    program.set("offset", str(begin))
    tree.write(plan.file)
    return [("timedEvent", {"type": "SaveTLSStates", "source": "m", "dest": "lights.xml"})]


def _config(random, folder, begin):
    options = {"net-file": "net.xml", "route-files": "routes.xml", "additional-files": "more.xml"}
    options |= {"begin": begin, "collision.check-junctions": "true", "collision.mingap-factor": 0}
    chances = {
        "collision.action": ("warn", 0.7),
        "max-depart-delay": (random.choice([3, 15]), 0.35),
        "time-to-teleport": (random.choice([10, 40]), 0.3),
        "step-method.ballistic": ("true", 0.15),
        "lanechange.duration": (2, 0.1),
        "default.action-step-length": (1, 0.1),
    }
    options |= {name: value for name, (value, odds) in chances.items() if random.random() < odds}
    elements = [(name, {"value": value}) for name, value in options.items()]
    (folder / "config.sumocfg").write_text(xml("configuration", elements))
