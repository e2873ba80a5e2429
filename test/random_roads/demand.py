"""The traffic of a study's config: all sorts of vehicles, their stops, and people who ride."""

CAR = {"vClass": "passenger", "length": 5, "width": 1.8, "height": 1.5, "mass": 1500}
CAR |= {"emergencyDecel": 9, "maxSpeed": 50}
HEAVY = {"width": 2.5, "height": 3.4, "mass": 12_000, "emergencyDecel": 7, "maxSpeed": 22}
# Each type states all that the checks need to know of it.
TYPES = {
    "saloon": CAR,
    "electric": CAR | {"emissionClass": "Energy/unknown", "mass": 1800},
    "reckless": CAR
    | {"jmDriveAfterRedTime": 300, "jmIgnoreFoeProb": 1, "jmIgnoreFoeSpeed": 50}
    | {"jmIgnoreJunctionFoeProb": 1, "speedFactor": 1.2},
    "broken": CAR | {"maxSpeed": 0.05},
    "lorry": HEAVY | {"vClass": "truck", "length": 12},
    "bus": HEAVY | {"vClass": "bus", "length": 12},
    "bendy": HEAVY | {"vClass": "bus", "length": 18, "guiShape": "bus/flexible"},
    "trailer": HEAVY | {"vClass": "trailer", "length": 16.5, "mass": 30_000},
    "tram": HEAVY | {"vClass": "tram", "length": 22, "width": 2.4, "mass": 38_000},
}
_IN_FLOWS = ("saloon", "saloon", "saloon", "electric", "reckless", "reckless", "lorry", "trailer")
_ENTRY = {"departLane": "best", "departSpeed": "max"}


def config_traffic(random, plan, begin, time, pavements, light):
    """Returns the elements of the route file, and those of an additional file."""
    types = [("vType", {"id": name, **kind}) for name, kind in TYPES.items()]
    timed, stops = [], []
    for number in range(random.randint(0, 1) if light else random.randint(1, 3)):
        timed.append((0, _flow(random, f"c{number}", plan, begin, time, light)))
    for number in range(0 if light else random.randint(0, 4)):
        start, end = random.choice(plan.routes)
        kind = random.choice(["bus", "bendy", "tram", "trailer", "saloon", "reckless"])
        depart = round(random.uniform(0, 0.5) * time, 2)
        trip = {"id": f"lone{number}", "type": kind, "from": start, "to": end, **_ENTRY}
        # It starts part of the way along, so that it reaches the junction within a short run.
        trip |= {"depart": begin + depart, "departPos": random.choice([30, 200])}
        timed.append((depart, ("trip", trip)))
    if not light and random.random() < 0.6:
        line, stops = _bus_line(random, plan, begin, time, pavements)
        timed += line
    if not light and random.random() < 0.2:
        start, end = random.choice(plan.routes)
        wreck = {"id": "wreck", "type": "broken", "from": start, "to": end, "departPos": 220}
        timed.append((0, ("trip", wreck | {"depart": begin, "departLane": "best"})))
    return types + [element for _, element in sorted(timed, key=lambda pair: pair[0])], stops


def _flow(random, name, plan, begin, time, light):
    start, end = random.choice(plan.routes)
    flow = {"id": name, "type": random.choice(_IN_FLOWS), "from": start, "to": end}
    flow |= {"begin": begin, "end": begin + time} | _ENTRY
    if light or random.random() < 0.7:
        period = random.uniform(6, 15)
        return "flow", flow | {"period": random.choice([round(period, 1), f"exp({1 / period})"])}
    # Cars that start from rest in one lane enter far more slowly than this.
    return "flow", flow | {"period": 1.3, "departSpeed": 0, "departLane": "first"}


def _bus_line(random, plan, begin, time, pavements):
    """A bus or a tram with two stops, of which one may be long, and people who ride between."""
    start, end = random.choice(plan.routes)
    lane = f"{start}_{1 if pavements else 0}"
    places = {"near": 70, "far": 130}
    stops = [
        ("busStop", {"id": name, "lane": lane, "startPos": place - 25, "endPos": place})
        for name, place in places.items()
    ]
    halts = [
        {"busStop": "near", "duration": 2},
        {"busStop": "far", "duration": random.choice([2, 2, round(0.7 * time), 1000])},
    ]
    if random.random() < 0.25:
        halts[1]["parking"] = "true"
    bus = {"id": "line", "type": random.choice(["bus", "bendy", "tram"]), "line": "one"}
    bus |= {"from": start, "to": end, "depart": begin + 2, "departPos": 40}
    timed = [(2, ("trip", bus, [("stop", halt) for halt in halts]))]
    for number in range(random.randint(0, 2) if pavements else 0):
        plans = [
            ("walk", {"from": start, "busStop": "near"}),
            ("ride", {"busStop": "far", "lines": "one"}),
            ("walk", {"to": start, "arrivalPos": 128 + 6 * number}),
        ]
        person = {"id": f"rider{number}", "depart": begin + number, "departPos": 55}
        timed.append((number, ("person", person, plans)))
    return timed, stops
