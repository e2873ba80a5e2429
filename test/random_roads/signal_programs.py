"""Draws signal programs of every kind from a seed, for a junction that is drawn too."""

from random import Random
from xml.etree import ElementTree

from random_roads.generator import add_crossings
from random_roads.networks import junction, xml

KINDS = ("static", "actuated", "delay_based", "branching", "conditions", "coordinated")
KINDS += ("timetable", "NEMA")


def draw(seed, folder):
    """Returns a scenario, whose signal `m` has the kind of program whose turn it is."""
    random, kind = Random(seed), KINDS[seed % len(KINDS)]
    plan = junction(random)
    plan.nodes["m"][2]["type"] = "traffic_light"
    if kind == "NEMA":
        plan.flags += ["--tls.default-type", "NEMA"]
    elif random.random() < 0.5:
        add_crossings(random, plan)
    network = plan.build(folder)
    states = [each.get("state") for each in ElementTree.parse(network).iter("phase")]
    if kind == "timetable":
        elements = _timetable(random, states)
    else:
        elements = [] if kind == "NEMA" else [_program(random, kind, "a", states)]
    (folder / "signal.xml").write_text(xml("additional", elements))
    options = ["-a", str(folder / "signal.xml"), "--begin", str(random.choice([0, 0, 3550]))]
    routes = random.sample(plan.routes, 4)
    x, y = plan.place_of("m")
    return {
        "sumo": {"network": str(network), "step": random.choice([0.2, 0.5, 1]), "options": options},
        "time": 240,
        "seed": seed,
        "traffic": {
            f"f{n}": {"route": route, "per_hour": random.choice([50, 300, 900])}
            for n, route in enumerate(routes)
        },
        "roadside": {"station": {"position": {"x": x, "y": y}, "signal": "m"}},
    }


def _is_green(state):
    return "y" not in state and "g" in state.lower()


def _phases(random, states):
    fraction = random.choice([0, 0, 0.3])  # which no step divides
    phases = []
    for state in states:
        phase = {"state": state, "duration": random.randint(2, 4) + fraction}
        if _is_green(state):
            phase["duration"] = random.randint(6, 20) + fraction
            if random.random() < 0.8:
                phase["minDur"] = random.randint(3, 6) + fraction
                if random.random() < 0.9:
                    phase["maxDur"] = random.randint(20, 30)
        elif random.random() < 0.1:
            phase |= {"minDur": 2, "maxDur": 6}
        phases.append(phase)
    return phases


def _program(random, kind, name, states):
    phases, more = _phases(random, states), []
    greens = [n for n, state in enumerate(states) if _is_green(state)]
    if kind == "branching" or (kind in ("static", "delay_based") and random.random() < 0.4):
        for n in random.sample(range(len(states)), 2):
            choices = [(n + 1) % len(states), random.choice(greens)]
            phases[n]["next"] = " ".join(map(str, random.sample(choices, 2)))
    if kind == "conditions":
        more += _conditions(random, phases, greens)
    if kind == "coordinated":
        more += [_parameter("coordinated", "true"), _parameter("cycleTime", 60)]
        for n in greens:
            earliest = random.randint(0, 50)
            phases[n] |= {"earliestEnd": earliest, "latestEnd": earliest + random.randint(0, 9)}
    if kind == "actuated" and random.random() < 0.3:
        more.append(_parameter(f"linkMinDur:{random.randrange(len(states[0]))}", 35))
    if kind == "delay_based" and random.random() < 0.3:
        more.append(_parameter("extendMaxDur", "true"))
    if kind == "static":
        more.append(_parameter("GSP", 2))
    sumo_type = kind if kind in ("static", "delay_based") else "actuated"
    logic = {"id": "m", "type": sumo_type, "programID": name, "offset": random.randint(-40, 40)}
    return "tlLogic", logic, more + [("phase", phase) for phase in phases]


def _parameter(key, value):
    return "param", {"key": key, "value": value}


def _conditions(random, phases, greens):
    """Ends each green by a rule of its own, and lets conditions work out one green's bounds."""
    for n in greens:
        link = phases[n]["state"].lower().index("g")
        rule = random.choice([f"g:{link} > {random.randint(4, 40)}", "0", "1"])
        phases[(n + 1) % len(phases)][random.choice(["earlyTarget", "finalTarget"])] = rule
    phases[n := random.choice(greens)] |= {"minDur": -1, "maxDur": -1}
    bounds = {f"minDur:{n}": random.randint(3, 9), f"maxDur:{n}": 25}
    return [("condition", {"id": name, "value": value}) for name, value in bounds.items()]


def _timetable(random, states):
    procedure = random.choice([None, None, "GSP", "Stretch"])
    kinds = ["static"] if procedure else ["static", "actuated", "delay_based"]
    programs = [_program(random, random.choice(kinds), name, states) for name in "ab"]
    if procedure == "Stretch":
        area = {"stretch.0.begin": 1, "stretch.0.end": 5, "stretch.0.factor": 1}
        for _, _, children in programs:
            children += [_parameter(*item) for item in (area | {"StretchUmlaufAnz": 1}).items()]
    switches = [(random.randint(20, 60), "b"), ("0:01:30", "a" if procedure else "off"), (110, "a")]
    start = random.choice([0, 3550])
    waut = {"id": "w", "startProg": "a", "refTime": start}
    if not start and random.random() < 0.5:
        waut["period"] = 130
    served = {"wautID": "w", "junctionID": "m"} | ({"procedure": procedure} if procedure else {})
    rows = [("wautSwitch", {"time": time, "to": to}) for time, to in switches]
    return [*programs, ("WAUT", waut, rows), ("wautJunction", served)]
